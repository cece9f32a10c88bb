// Which CPUs each rank of a host may run on.
#pragma once

#include <string>
#include <vector>

#include "mpirun/control.hpp"
#include "mpirun/io/spawn.hpp"

namespace minimpi::launcher {

/// A hardware thread by the kernel's number, and the parts of the machine that it is in.
struct Cpu {
    int number = 0;
    int core = 0;
    int numa = 0;
    int socket = 0;
};

using CpuList = std::vector<int>;

/// The CPUs that this process may run on, neighbours next to each other. Loads hwloc, or throws std::runtime_error.
std::vector<Cpu> discover_cpus();

/// For each of `ranks` ranks, its CPUs in ascending order. When they run out, ranks share. Throws std::runtime_error if
/// a single rank cannot be given what it asks for.
std::vector<CpuList> assign_cpus(const std::vector<Cpu>& cpus, const Binding& binding, int ranks);

/// The same for this host's ranks of `launch`. Empty if they are not to be bound.
std::vector<CpuList> cpus_of_local_ranks(const Launch& launch);

CpuMask mask_of(const CpuList& cpus);

/// Such as "0-3,8".
std::string describe_cpus(const CpuList& cpus);

}  // namespace minimpi::launcher
