// Open MPI's rank files, which give each rank its host and CPUs. Functions throw UsageError.
#pragma once

#include "mpirun/launch.hpp"
#include "mpirun/plan/host_list.hpp"

namespace minimpi::launcher {

struct RankPlace {
    /// Without a name if `host_number` is given.
    HostEntry host;
    /// `+n2`: the job's third host.
    std::optional<int> host_number;
    /// Empty: any.
    std::vector<CpuRange> cpus;
};

/// Lines such as "rank 0=a slot=1:0-2", in any order. Returns them by rank, of which none may be left out.
std::vector<RankPlace> parse_rank_file(const TextFile& file);

/// Such as "0-3,8". "1:0-2" counts within socket 1, up to the next socket or semicolon, and "1:*" is all of it.
std::vector<CpuRange> parse_cpu_list(std::string_view list);

}  // namespace minimpi::launcher
