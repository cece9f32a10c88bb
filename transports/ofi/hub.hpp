#pragma once

#include <chrono>
#include <deque>
#include <mutex>

#include "transports/ofi/deputy.hpp"
#include "transports/ofi/endpoint.hpp"
#include "transports/ofi/packet.hpp"
#include "transports/setup.hpp"

namespace minimpi::transports::ofi {

using Clock = std::chrono::steady_clock;

/// What the peers of one transport share.
struct Hub {
    struct HeldFrame {
        Peer* from;
        Bytes bytes;
    };

    ProcessName self;
    Listener& listener;
    Directory& directory;
    Clock::duration network_timeout;
    std::unique_ptr<Endpoint> endpoint;
    Contact contact;

    /// Guards everything, libfabric included. Recursive, since callbacks run under it and may send.
    std::recursive_mutex mutex;
    Deputy deputy;

    /// Peers that have something to send or read, and could not yet.
    std::vector<Peer*> stalled;
    /// Whether the listener may be called, which it may only from `Transport::poll`.
    bool polling = false;
    // What waits for the next poll.
    std::deque<HeldFrame> held;
    std::vector<BulkTransfer*> transferred;

    /// The clock for time limits. It advances in ticks, and stands still while this process is stopped.
    Clock::duration now{};
};

}  // namespace minimpi::transports::ofi
