#pragma once

#include <memory>

#include "mpirun/control.hpp"
#include "mpirun/io/spawn.hpp"
#include "mpirun/plan/placement.hpp"

namespace minimpi::launcher {

/// The coordinator's way to one agent. Handlers run from the event loop, never from within a call of these.
class AgentLink {
public:
    struct Handlers {
        std::function<void(FromAgent)> received;
        /// The last call. `trouble` is empty after `close`, and otherwise says why the host is lost.
        std::function<void(const std::string& trouble)> ended;
    };

    virtual ~AgentLink() = default;

    virtual void send(ToAgent message) = 0;

    /// Dismisses an agent that has no ranks, or none left.
    virtual void close() = 0;

    /// Of both directions, over a connection.
    virtual std::size_t bytes_moved() const = 0;
};

/// Runs the agent in this process.
std::unique_ptr<AgentLink> link_locally(EventLoop& loop, Signals& signals, AgentLink::Handlers handlers);

/// Starts the agent on `host`, and talks to it over the standard input and output of ssh or srun. Throws
/// std::runtime_error.
std::unique_ptr<AgentLink> link_remotely(EventLoop& loop, Signals& signals, const RemoteStart& how, const Host& host,
                                         AgentLink::Handlers handlers);

}  // namespace minimpi::launcher
