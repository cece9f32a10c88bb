#pragma once

#include <mutex>
#include <optional>

#include "transports/setup.hpp"
#include "transports/tcp/connect/relay.hpp"
#include "transports/tcp/connect/service.hpp"
#include "transports/tcp/network/splicer.hpp"

namespace minimpi::transports::tcp {

/// What the peers and links of one transport share.
struct Hub {
    ProcessName self;
    Listener& listener;
    Directory& directory;
    Duration network_timeout;
    /// No launcher watches the peers, so one that goes without a goodbye is reported lost.
    bool between_jobs;
    /// For connections that leave this host.
    Terms terms;
    /// This process's Contact, encoded.
    Bytes contact;
    /// Holds the socket of every link. Only the rank waits on it, so messages never wake the service thread.
    UniqueFd epoll;

    /// Guards all that the rank and the service thread share. Recursive, since callbacks run under it and may send.
    std::recursive_mutex mutex;
    Service service{mutex};
    std::optional<Relay> relay;
    Splicer splicer;

    /// The clock for time limits. It advances in ticks, and stands still while this process is stopped.
    Duration now{};
};

}  // namespace minimpi::transports::tcp
