#include "mpirun/agent/rank_process.hpp"

#include <unistd.h>

#include <csignal>

#include "oob/lifeline.hpp"

namespace minimpi::launcher {

RankProcess::RankProcess(const Executable& executable, const RankPosition& position, std::array<int, 3> streams,
                         const CpuMask* cpus)
    : in_foreground_(streams[0] == STDIN_FILENO && ::tcgetpgrp(STDIN_FILENO) >= 0) {
    Pipe lifeline = make_pipe();
    pid_ = executable.start(
        position,
        {.streams = streams, .cpus = cpus, .own_process_group = !in_foreground_, .lifeline = lifeline.reading.get()});
    group_reading_end_ = set_aside(std::move(lifeline.reading));
    group_lifeline_ = set_aside(std::move(lifeline.writing));
}

void RankProcess::signal(int signal, bool from_terminal) const {
    if (in_foreground_ && from_terminal) return;
    // The foreground group is mpirun's own, so a program behind a wrapper has to be named.
    const bool to_group = running_ && !in_foreground_;
    if (member_ > 0 && member_ != pid_ && !(to_group && ::getpgid(member_) == pid_)) ::kill(member_, signal);
    if (running_) ::kill(to_group ? -pid_ : pid_, signal);
}

bool RankProcess::includes(const ProcessStatus& process) const {
    return process.pid == member_ || (running_ && (in_foreground_ ? process.pid : process.group) == pid_);
}

void RankProcess::exited() {
    running_ = false;
    if (member_ == pid_) member_left();
}

UniqueFd RankProcess::joined_by(pid_t member) {
    member_ = member;
    Pipe lifeline = make_pipe();
    member_lifeline_ = set_aside(std::move(lifeline.writing));
    return std::move(lifeline.reading);
}

void RankProcess::spare_children() { oob::disarm_lifeline(group_reading_end_.get()); }

}  // namespace minimpi::launcher
