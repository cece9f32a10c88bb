#include "mpirun/agent/rank_process.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "oob/lifeline.hpp"

namespace minimpi::launcher {
namespace {

/// Moves out of `group` the processes that read what one of `writers` prints, directly or through each other.
std::size_t remove_filters(std::vector<ProcessStatus>& group, std::array<pid_t, 2> writers) {
    std::set<PipeId> pipes;
    const auto note_output_of = [&](pid_t pid) {
        for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
            if (const std::optional<PipeId> pipe = pipe_of(pid, fd)) pipes.insert(*pipe);
        }
    };
    const auto is_filter = [&](const ProcessStatus& process) {
        if (std::ranges::count(writers, process.pid) > 0) return false;
        const std::optional<PipeId> input = pipe_of(process.pid, STDIN_FILENO);
        if (!input || !pipes.contains(*input)) return false;
        note_output_of(process.pid);
        return true;
    };
    const std::size_t before = group.size();
    if (before > 1) std::ranges::for_each(writers, note_output_of);
    while (!pipes.empty() && std::erase_if(group, is_filter) > 0) {
    }
    return before - group.size();
}

}  // namespace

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

std::vector<ProcessStatus> RankProcess::ask_to_end(int signal, bool from_terminal,
                                                   const std::vector<ProcessStatus>& processes) const {
    // Once the group is empty, a stranger may be given its number.
    const bool has_group = !in_foreground_ && (running_ || (left_orphans_ && !status_of(pid_)));
    std::vector<ProcessStatus> reached;
    std::ranges::copy_if(processes, std::back_inserter(reached), [&](const ProcessStatus& process) {
        return process.pid == member_ || (has_group && process.group == pid_) || (running_ && process.pid == pid_);
    });
    // A signal to the group also reaches what has been forked since `processes` was listed.
    if (remove_filters(reached, {running_ ? pid_ : 0, member_}) == 0 && (running_ || in_foreground_)) {
        this->signal(signal, from_terminal);
    } else {
        for (const ProcessStatus& process : reached) ::kill(process.pid, signal);
    }
    return reached;
}

void RankProcess::exited() {
    running_ = false;
    left_orphans_ = !in_foreground_ && ::kill(-pid_, 0) == 0;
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
