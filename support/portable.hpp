// Stand-ins for the functions that glibc has gained since 2.28, the oldest that MiniMPI runs on.
#pragma once

#include <unistd.h>

namespace minimpi {

/// close_range(2) from `first` on, which fails before Linux 5.9. With `unshare`, a descriptor table that is shared is
/// first copied, up to `first`. A bare system call, which is safe in the child of vfork.
inline int close_range_from(int first, bool unshare) {
    constexpr long system_call = 436;  // On every architecture.
    constexpr unsigned close_range_unshare = 2;
    return static_cast<int>(::syscall(system_call, first, ~0U, unshare ? close_range_unshare : 0U));
}

/// closefrom(3), for a process with one thread.
void close_from(int first);

/// Such as "TERM"; null for a real-time signal. As sigabbrev_np(3).
const char* signal_abbreviation(int signal);

}  // namespace minimpi
