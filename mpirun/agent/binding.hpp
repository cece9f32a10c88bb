// Which CPUs each rank of a host may run on. Functions throw std::runtime_error if that cannot be as asked.
#pragma once

#include <string>
#include <vector>

#include "mpirun/io/spawn.hpp"
#include "mpirun/launch.hpp"

namespace minimpi::launcher {

/// A hardware thread by the kernel's number, and the parts of the machine that it is in.
struct Cpu {
    int number = 0;
    /// For each CpuLevel, a number that only the CPUs of the same part have.
    std::array<int, cpu_levels> parts{};

    int part(CpuLevel level) const { return parts[static_cast<std::size_t>(level)]; }
};

using CpuList = std::vector<int>;

/// Those of `allowed`, neighbours next to each other. Loads hwloc.
std::vector<Cpu> discover_cpus(const CpuMask& allowed);

/// The same for the CPUs that this process may run on.
const std::vector<Cpu>& own_cpus();

/// The CPUs that `set` names, in its order.
std::vector<Cpu> select_cpus(const std::vector<Cpu>& cpus, const CpuSet& set);

/// How many parts of `level` have any of `cpus`.
int count_parts(const std::vector<Cpu>& cpus, CpuLevel level);

/// For each of `ranks` ranks, its CPUs in ascending order. When they run out, ranks share.
std::vector<CpuList> assign_cpus(const std::vector<Cpu>& cpus, const Binding& binding, int ranks);

/// The same for this host's ranks of `launch`. Empty if they are not to be bound.
std::vector<CpuList> cpus_of_local_ranks(const Launch& launch);

CpuMask mask_of(const CpuList& cpus);

/// Such as "0-3,8".
std::string describe_cpus(const CpuList& cpus);

// What an agent tells the coordinator about its host, before ranks are placed.

/// `cgroup_root` is for tests; see support/cgroup.hpp.
HostFacts describe_this_host(const Inquiry& inquiry, const std::string& cgroup_root = "");

/// The name of the account that this process runs in, or else its number.
std::string account_name();

}  // namespace minimpi::launcher
