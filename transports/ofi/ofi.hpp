// The libfabric transport, for RDMA networks. Frames travel as messages between reliable-datagram endpoints, and large
// buffers are read remotely. Every frame arrives once and in order, or the peer is reported lost within
// MINIMPI_NETWORK_TIMEOUT.
//
//     providers   loads libfabric, and knows the ways of each provider
//     choice      which of them a job may use
//     endpoint    one provider's objects, and its demands on their use
//     packet      what is sent
//     peer        the channel: order, flow control and the time limit
//     transfers   a channel's large buffers
//     deputy      the thread that keeps things moving while the rank is outside MPI
#pragma once

#include <memory>

#include "transports/setup.hpp"

namespace minimpi::transports {

#ifdef MINIMPI_OFI
/// Reaches the other ranks of this job that have the same provider. If no provider may be used and works, it is null,
/// or throws if the user has asked for it and not for TCP. A forked child must neither use nor destroy it.
std::unique_ptr<Transport> open_ofi(const Setup& setup);
#else
inline constexpr std::nullptr_t open_ofi = nullptr;
#endif

}  // namespace minimpi::transports
