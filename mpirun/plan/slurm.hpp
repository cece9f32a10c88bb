// The hosts and slots of the Slurm allocation that mpirun runs in. Functions throw UsageError.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mpirun/environment.hpp"
#include "mpirun/plan/host_list.hpp"

namespace minimpi::launcher {

/// Such as "login,rack[1-2]n[08-11,15]".
std::vector<std::string> expand_node_list(std::string_view list);

/// Such as "2(x3),1", for 2, 2, 2 and 1.
std::vector<int> expand_task_counts(std::string_view list);

/// With a slot for each task.
std::vector<HostEntry> slurm_nodes(const Environment& inherited, int slots_per_rank);

}  // namespace minimpi::launcher
