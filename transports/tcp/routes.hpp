// Where a process listens, and which ways lead there from another. Both ends of a pair work out the same lanes.
#pragma once

#include <vector>

#include "support/network/address.hpp"
#include "support/network/socket.hpp"

namespace minimpi::transports::tcp {

// The transport speaks of addresses, interfaces and sockets throughout, and so without their namespace.
using namespace minimpi::network;

struct Contact {
    std::uint16_t port = 0;
    /// Without loopback.
    std::vector<Interface> interfaces;

    static auto fields(auto& self) { return std::tie(self.port, self.interfaces); }
};

/// The addresses at which to call a peer for one lane.
struct Route {
    /// Those on the lane's own network.
    std::vector<Endpoint> preferred;
    std::vector<Endpoint> others;
};

/// One route for each lane, and at least one. There is a lane for each network that both are on, except for those
/// much slower than the best. Both sides arrive at the same lanes if exactly one of them says `own_comes_first`.
std::vector<Route> plan_routes(const Contact& own, const Contact& peer, bool own_comes_first);

}  // namespace minimpi::transports::tcp
