// The TCP transport. Every frame arrives once and in order, whatever happens to connections, or the peer is reported
// lost within MINIMPI_NETWORK_TIMEOUT.
//
//     protocol/   sessions and handshakes, as state machines without I/O
//     network/    addresses, interfaces and sockets
//     connect/    the service thread, which calls, accepts and shakes hands
//
// Between hosts, the bytes of a lane travel in the records of support/crypto/protection.hpp.
//
// A Link joins the three for one lane of a session, and a Peer is the channel made of a session's links.
#pragma once

#include <memory>

#include "transports/setup.hpp"

namespace minimpi::transports {

/// Reaches every other process that has it too. Throws BadSetting or std::system_error if it cannot listen. A forked
/// child must neither use nor destroy it.
std::unique_ptr<Transport> open_tcp(const Setup& setup);

/// Likewise, for processes of other jobs, on any host. It also reports the loss of a peer to which it owes nothing,
/// unless that peer has closed its own transport.
std::unique_ptr<Transport> open_tcp_between_jobs(ProcessName self, const Settings& settings, Listener& listener,
                                                 Directory& directory);

}  // namespace minimpi::transports
