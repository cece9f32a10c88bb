// Which rank runs on which host.
#pragma once

#include <cstdint>
#include <map>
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
    std::vector<int> slots_of_host;
    int slots = 0;
};

/// The hosts of a job, each once, and their slots. Functions throw UsageError.
class Cluster {
public:
    /// `request` outlives this. A host by one of `local_names`, in lower case, is this machine.
    Cluster(const Request& request, std::vector<std::string> local_names);

    std::vector<Host> hosts;

    /// For an entry of the request.
    bool is_local(const HostEntry& entry) const;

    /// Whether `place` needs the hosts' `facts`, and their `domains` among those.
    bool needs_facts() const;
    bool counts_domains() const;

    /// Fills the slots in order, and goes round again while ranks are left.
    Placement place() const;

private:
    /// An entry of a host list or file, once its host is known.
    struct PoolEntry {
        std::uint32_t host;
        /// Absent: one for each CPU.
        std::optional<int> slots;
        std::optional<int> max_slots;
        bool in_order;
    };
    /// The hosts of one or more programs.
    using Pool = std::vector<PoolEntry>;

    /// A host's turn to take ranks, in each round. A host whose entries keep their order has several.
    struct Turn {
        std::uint32_t host;
        /// The ranks that the host has by the end of this turn in the first round, and by the end of that round.
        std::int64_t up_to = 0;
        std::int64_t per_round = 0;
        std::int64_t most = 0;
    };

    Pool pool_of(const std::vector<HostEntry>& entries);
    void learn_domains();
    bool names_other_user(const HostEntry& entry) const;
    std::string key_of(const HostEntry& entry) const;
    int ranks_fitting(std::int64_t slots) const;
    std::optional<int> ranks_asked_of(const Host& host) const;
    std::vector<Turn> turns_of(const Pool& pool) const;
    std::vector<std::uint32_t> deal(std::vector<Turn> turns, Dealing dealing, int ranks, std::vector<int>& used) const;
    std::vector<std::uint32_t> renumbered(const std::vector<std::uint32_t>& host_of_rank, Dealing dealing) const;

    const Request& request_;
    std::vector<std::string> local_names_;
    /// By a name without a domain: the job's only host that it can mean.
    std::map<std::string, std::string> full_name_of_;
    /// For each user that is named. Looking one up may ask a directory server.
    std::map<std::string, bool> is_other_user_;
    /// By `key_of`.
    std::map<std::string, std::uint32_t> index_of_;
    /// For each program. Empty: it has the first program's.
    std::vector<Pool> pools_;
};

/// What the first program's host list picks from its host file. Throws UsageError.
std::vector<HostEntry> hosts_of_first_program(const Request& request);

/// The names by which a user can mean this machine, its own name first. Asks no name server. Includes its addresses
/// only if `request` names hosts.
std::vector<std::string> names_of_this_host(const Request& request);

}  // namespace minimpi::launcher
