// The hosts and slots that a batch system has given the job in which mpirun runs. Functions throw UsageError.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mpirun/environment.hpp"
#include "mpirun/plan/host_list.hpp"
#include "mpirun/plan/request.hpp"

namespace minimpi::launcher {

// The hosts and slots of the Slurm allocation that mpirun runs in. Functions throw UsageError.

/// Such as "login,rack[1-2]n[08-11,15]".
std::vector<std::string> expand_node_list(std::string_view list);

/// Such as "2(x3),1", for 2, 2, 2 and 1.
std::vector<int> expand_task_counts(std::string_view list);

/// With a slot for each task.
std::vector<HostEntry> slurm_nodes(const Environment& inherited, int slots_per_rank);

/// For -rmk, where "user" is none.
BatchSystem batch_system_named(std::string_view name);

/// With `only`, no other system is looked for.
bool has_allocation(const Environment& inherited, std::optional<BatchSystem> only);

/// If `inherited` shows an allocation, its nodes become the hosts of programs that name none, and give their slots to
/// hosts that a file names without a count. Under Slurm they do so in a list too, and srun becomes the launcher unless
/// another is chosen.
void use_allocation(const Environment& inherited, std::optional<BatchSystem> only, Request& request);

/// Gives the hosts that srun is to reach Slurm's names for them. They must be among its nodes.
void keep_to_allocation(const Environment& inherited, Request& request);

}  // namespace minimpi::launcher
