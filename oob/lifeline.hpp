// A lifeline is a pipe that carries nothing. The agent holds its writing end, and when that closes, for whatever
// reason, the kernel kills the owner of the reading end. Unlike PR_SET_PDEATHSIG this works for a process group and
// for a process that is not the agent's child.
#pragma once

#include <fcntl.h>

#include <csignal>

namespace minimpi::oob {

/// `victim` is a process, or the negated id of a process group. Returns whether it worked. Safe after vfork.
inline bool arm_lifeline(int reading_end, pid_t victim) {
    return ::fcntl(reading_end, F_SETOWN, victim) == 0 && ::fcntl(reading_end, F_SETSIG, SIGKILL) == 0 &&
           ::fcntl(reading_end, F_SETFL, O_ASYNC) == 0;
}

inline void disarm_lifeline(int reading_end) { ::fcntl(reading_end, F_SETFL, 0); }

inline bool is_armed_lifeline(int fd) {
    return ::fcntl(fd, F_GETSIG) == SIGKILL && (::fcntl(fd, F_GETFL) & O_ASYNC) != 0;
}

}  // namespace minimpi::oob
