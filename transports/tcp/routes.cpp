// Pairs the interfaces of two hosts into rails. The result depends only on the two contacts and their order.
#include "transports/tcp/routes.hpp"

#include <algorithm>

namespace minimpi::transports::tcp {
namespace {

constexpr std::size_t most_lanes = 8;

/// The last chunk on a rail that is more than this many times slower would cost more than the rail gains.
constexpr std::uint32_t tolerable_slowdown = 4;

/// A network that two hosts are on, by the interface of each.
struct Rail {
    const Interface* first;
    const Interface* second;

    std::uint32_t speed() const { return std::min(first->megabits_per_second, second->megabits_per_second); }
};

bool has_address(const Contact& contact, const Address& address) {
    for (const Interface& interface : contact.interfaces) {
        for (const Subnet& subnet : interface.subnets) {
            if (subnet.address == address) return true;
        }
    }
    return false;
}

/// Two bridges that have the same address, as every docker0 has, are two networks and not one.
bool on_one_network(const Interface& one, const Interface& other) {
    bool shared = false;
    for (const Subnet& a : one.subnets) {
        for (const Subnet& b : other.subnets) {
            shared |= a.address != b.address && a.contains(b.address) && b.contains(a.address);
        }
    }
    return shared;
}

std::vector<Rail> find_rails(const Contact& first, const Contact& second) {
    std::vector<Rail> rails;
    for (const Interface& a : first.interfaces) {
        for (const Interface& b : second.interfaces) {
            const auto taken = [&](const Rail& rail) { return rail.first == &a || rail.second == &b; };
            if (on_one_network(a, b) && std::none_of(rails.begin(), rails.end(), taken)) rails.push_back({&a, &b});
        }
    }
    std::stable_sort(rails.begin(), rails.end(), [](const Rail& a, const Rail& b) { return a.speed() > b.speed(); });
    while (rails.size() > most_lanes ||
           (!rails.empty() && rails.back().speed() < rails.front().speed() / tolerable_slowdown)) {
        rails.pop_back();
    }
    return rails;
}

Route route_to(const Contact& peer, const Interface* preferred, const Contact& own) {
    Route route;
    for (const Interface& interface : peer.interfaces) {
        for (const Subnet& subnet : interface.subnets) {
            if (has_address(own, subnet.address)) continue;
            (!preferred || &interface == preferred ? route.preferred : route.others)
                .push_back({subnet.address, peer.port});
        }
    }
    // A peer that has no address but ours is on this host, if anywhere.
    if (route.preferred.empty() && route.others.empty()) route.preferred.push_back({Address::loopback(), peer.port});
    return route;
}

}  // namespace

std::vector<Route> plan_routes(const Contact& own, const Contact& peer, bool own_comes_first) {
    std::vector<Route> routes;
    if (own.interfaces != peer.interfaces) {
        for (const Rail& rail : own_comes_first ? find_rails(own, peer) : find_rails(peer, own)) {
            routes.push_back(route_to(peer, own_comes_first ? rail.second : rail.first, own));
        }
    }
    if (routes.empty()) routes.push_back(route_to(peer, nullptr, own));
    return routes;
}

}  // namespace minimpi::transports::tcp
