// Which rank runs on which host.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mpirun/plan/request.hpp"

namespace minimpi::launcher {

struct Host {
    /// As the user first wrote it.
    std::string name;
    std::string user;
    /// It is the machine that mpirun runs on.
    bool local = false;
    /// Of its sshd.
    std::optional<int> port;
    /// Known once its agent has answered.
    HostFacts facts;
};

struct Placement {
    /// For each rank, its index in `Cluster::hosts`.
    std::vector<std::uint32_t> host_of_rank;
    std::vector<int> ranks_of_program;
    int slots = 0;
};

/// The hosts of a job, each once, and their slots. Functions throw UsageError.
class Cluster {
public:
    /// `request` outlives this. A host by one of `local_names`, in lower case, is this machine.
    Cluster(const Request& request, const std::vector<std::string>& local_names);

    std::vector<Host> hosts;

    /// Whether `place` needs the `cpus` of a host that is not local.
    bool needs_remote_cpus() const;

    /// Fills the slots in order, and goes round again while ranks are left.
    Placement place() const;

private:
    /// What one program may use of one host.
    struct Share {
        std::uint32_t host;
        std::int64_t slots = 0;
        /// How often it was named with a slot for each CPU.
        std::int64_t times_per_cpu = 0;
        std::int64_t max_slots = 0;
    };

    int ranks_fitting(std::int64_t slots) const;
    int slots_of(const Share& share) const;
    void place_program(const std::vector<Share>& shares, int ranks, std::vector<int>& used, Placement& placement) const;

    const Request& request_;
    /// For each program.
    std::vector<std::vector<Share>> shares_;
};

/// The names by which a user can mean this machine, its own name first. Asks no name server. Includes its addresses
/// only if `request` names hosts.
std::vector<std::string> names_of_this_host(const Request& request);

}  // namespace minimpi::launcher
