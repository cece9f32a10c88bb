// The limits that a container or a batch system sets on this process through control groups, of version 1 or 2. A
// group is bound by each group above it. What cannot be read counts as no limit.
//
// Every call reads several files. `root` stands before their paths, so that a test can supply its own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace minimpi::cgroup {

/// How many CPUs the quota of CPU time is worth, rounded up; nothing if there is no quota.
std::optional<int> cpu_quota(const std::string& root = "");

/// How many bytes of a host's `ram` and `swap` the processes of this group may hold together.
std::uint64_t usable_memory(std::uint64_t ram, std::uint64_t swap, const std::string& root = "");

}  // namespace minimpi::cgroup
