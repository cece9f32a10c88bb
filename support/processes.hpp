// What /proc says of the processes of this host.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace minimpi {

struct ProcessStatus {
    pid_t pid = 0;
    /// 0 if it has none that we can see.
    pid_t parent = 0;
    pid_t group = 0;
    /// Tells it from a later process with the same id.
    std::int64_t start_time = 0;
    /// The first 15 bytes of its program's file name.
    std::string name;
    /// The letter that ps shows.
    char state = 0;
    /// Hundredths of a second.
    std::int64_t cpu_time = 0;
    std::int64_t ignored_signals = 0;

    bool stopped() const { return state == 'T' || state == 't'; }
    /// It has a CPU, or waits for one or for a disk.
    bool working() const { return state == 'R' || state == 'D'; }
    /// Not for real-time signals.
    bool ignores(int signal) const { return (ignored_signals >> (signal - 1) & 1) != 0; }
};

/// Nothing if the process has ended, reaped or not.
std::optional<ProcessStatus> status_of(pid_t pid);

/// The process, its parent, and so on.
std::vector<ProcessStatus> lineage_of(pid_t pid);

std::vector<ProcessStatus> all_processes();

/// A pipe's inode.
using PipeId = ino_t;

/// Nothing unless that descriptor of that process is a pipe, and ours to see.
std::optional<PipeId> pipe_of(pid_t pid, int fd);

/// The names in a folder such as /proc/PID/fd or /proc/PID/task that are numbers.
std::vector<int> numbers_in(const std::string& folder);

}  // namespace minimpi
