// The named sets of processes from which all groups derive.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "libmpi/comm/group.hpp"

namespace minimpi {

enum class ProcessSet { world, self };
inline constexpr std::array<std::string_view, 2> process_set_names{"mpi://WORLD", "mpi://SELF"};

/// Ignores case, as programs written for other libraries expect.
std::optional<ProcessSet> find_process_set(std::string_view name);

/// `session` is null in the world model.
Ref<Group> group_of(Process& process, ProcessSet set, Session* session = nullptr);

}  // namespace minimpi
