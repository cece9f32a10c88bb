#pragma once

#include <map>

#include "mpirun/agent/output_pipes.hpp"

namespace minimpi::launcher {

/// Waits for the processes that outlive the ranks of a good job and still hold their output: a filter such as gzip
/// that has its last lines to write, say. Nothing tells such a process from a daemon that will never end, so the wait
/// lasts while any of them works or prints, and some seconds more.
class OrphanWait {
public:
    /// `give_up` is called if they are all idle. It is for the caller to notice when the pipes have closed.
    OrphanWait(EventLoop& loop, OutputPipes& output, const Uplink& uplink, std::string host, Callback give_up);

private:
    void look();
    void look_later();

    OutputPipes& output_;
    const Uplink& uplink_;
    std::string host_;
    Callback give_up_;
    Timer next_look_;
    /// Of each orphan, at the last look.
    std::map<pid_t, std::int64_t> cpu_times_;
    int seconds_waited_ = 0;
    int seconds_idle_ = 0;
};

}  // namespace minimpi::launcher
