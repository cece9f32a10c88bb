#include "support/network/listening.hpp"

#include <algorithm>
#include <cerrno>

#include "support/network/socket.hpp"
#include "support/text.hpp"

namespace minimpi::network {
namespace {

/// The kernel picks a port that is free on the first address, and it may be taken on another.
constexpr unsigned tries_without_a_range = 100;

std::vector<Address> addresses_to_bind(const std::vector<Interface>& interfaces, bool filtered) {
    // Where all are allowed, one socket does for both families.
    if (!filtered && !interfaces.empty()) return {Address{}};
    std::vector<Address> addresses{Address::loopback()};
    for (const Interface& interface : interfaces) {
        for (const Subnet& subnet : interface.subnets) {
            if (std::ranges::find(addresses, subnet.address) == addresses.end()) addresses.push_back(subnet.address);
        }
    }
    return addresses;
}

/// None, with the reason in errno, unless it gets `port` on every address.
std::vector<UniqueFd> listen_on_each(const std::vector<Address>& addresses, std::uint16_t port) {
    std::vector<UniqueFd> sockets;
    for (const Address& address : addresses) {
        UniqueFd socket = listen_on({address, port});
        if (!socket && errno == EAFNOSUPPORT && address == Address{}) {
            socket = listen_on({*Address::parse("0.0.0.0"), port});
        }
        if (!socket) return {};
        port = port_of(socket);
        sockets.push_back(std::move(socket));
    }
    return sockets;
}

}  // namespace

ListeningPort listen_for(Callers callers, const Settings& settings) {
    const InterfaceFilter filter(settings.tcp_interfaces);
    std::vector<Interface> interfaces;
    if (callers == Callers::of_any_host) interfaces = usable_interfaces(filter);
    const std::vector<Address> addresses = addresses_to_bind(interfaces, !settings.tcp_interfaces.empty());

    const PortRange ports = settings.tcp_ports;
    const unsigned tries = ports.low == 0 ? tries_without_a_range : ports.high - ports.low + 1;
    for (unsigned tried = 0; tried < tries; ++tried) {
        const auto port = static_cast<std::uint16_t>(ports.low == 0 ? 0 : ports.low + tried);
        std::vector<UniqueFd> sockets = listen_on_each(addresses, port);
        if (!sockets.empty()) return {port_of(sockets.front()), std::move(interfaces), std::move(sockets)};
        if (errno != EADDRINUSE) break;
    }
    if (ports.low == 0) throw_errno("cannot listen for TCP connections");
    throw_errno(text("cannot listen on any port of MINIMPI_TCP_PORTS={}-{}, of which each rank of a host needs one",
                     ports.low, ports.high));
}

}  // namespace minimpi::network
