// What a transport is given when it starts.
#pragma once

#include <sys/types.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "support/posix.hpp"
#include "support/settings.hpp"
#include "support/shared_arena.hpp"
#include "transports/transport.hpp"

namespace minimpi::transports {

/// What is known out of band about other processes. Safe to call from any thread unless a call says otherwise.
class Directory {
public:
    /// What the named transport's `contact()` returned in `peer`; empty if it has no such transport. Waits until the
    /// peer has started. Only from within `Transport::open`.
    virtual Bytes contact(ProcessName peer, std::string_view transport) = 0;

    /// The name by which the user knows the peer's host.
    virtual std::string host_of(ProcessName peer) = 0;

    /// The secret that this process shares with the processes of `job`; nothing if they are strangers.
    virtual std::optional<Secret> secret_for(JobId job) = 0;

    /// Opens a SOCK_SEQPACKET socket for short notes to processes that cannot be reached directly. A packet is a
    /// ProcessName (the addressee when written, the author when read) and up to 4 KiB. Empty if the launcher carries no
    /// notes. Only while the transport is being made, and for one transport of a process.
    ///
    /// A note may be lost, and none that is written may be empty. An empty one that is read comes from the launcher: it
    /// answers a note to a process that has exited, and names that process as its author. Had that exit been a fault,
    /// the launcher would end the job, so the reader stops trying and reports no loss.
    virtual UniqueFd open_relay() = 0;

    /// `peer` cannot be reached for good; `report` says what was tried. Ends the job, unless this process is done with
    /// MPI. If it returns, frames to that peer are dropped.
    virtual void lose(ProcessName peer, const std::string& report) = 0;

protected:
    ~Directory() = default;
};

/// Everything that it refers to outlives the transport.
struct Setup {
    ProcessName self;
    int job_size;
    /// The ranks of this job on this host, in ascending order.
    std::span<const int> neighbours;
    /// Shared with the neighbours; null if there are none.
    SharedArena* arena;
    /// An ancestor of all neighbours, or 0.
    pid_t launcher;
    const Settings& settings;
    Listener& listener;
    Directory& directory;
    /// Whether the neighbours outnumber their CPUs, so that a peer seldom runs at the same time as this process.
    bool oversubscribed = false;
    /// A process may have several `self` and `shm` transports. Each reaches those with the same number.
    std::size_t instance = 0;

    /// Whether the user has named this transport, and not merely left it in.
    bool asks_for(std::string_view transport) const {
        const std::vector<std::string>& choice = settings.transports;
        return std::ranges::find(choice, transport) != choice.end() && !choice.front().starts_with('^');
    }

    bool on_one_host() const { return neighbours.size() == static_cast<std::size_t>(job_size); }
};

}  // namespace minimpi::transports
