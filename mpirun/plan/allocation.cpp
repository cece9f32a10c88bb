#include "mpirun/plan/allocation.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "mpirun/plan/placement.hpp"
#include "mpirun/plan/slurm.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

using Nodes = std::vector<HostEntry>;

/// A line for each rank.
Nodes read_node_file(const std::string& path) {
    return line_by_line(parse_host_file(read_text_file("node file", path)));
}

/// Such as "a 1 b 2".
Nodes parse_lsf_hosts(const std::string& list) {
    const std::vector<std::string> words = split(list, " \t\n");
    if (words.empty() || words.size() % 2 != 0) throw UsageError("each host needs its number of slots");
    Nodes nodes;
    for (std::size_t word = 0; word < words.size(); word += 2) {
        nodes.push_back({.name = checked_host_name(words[word]), .slots = parse_count(words[word + 1], "a count", 0)});
    }
    return line_by_line(std::move(nodes));
}

/// Lines such as "a 2 all.q@a UNDEFINED": a host, its slots, the queue and a binding.
Nodes read_grid_engine_file(const std::string& path) {
    Nodes nodes;
    for_each_line(read_text_file("node file", path), 64 * KiB, [&](std::string_view line) {
        const std::vector<std::string> words = split(line, " \t");
        if (words.empty()) return;
        const int slots = parse_count(words.size() > 1 ? words[1] : "", "the number of slots", 0);
        nodes.push_back({.name = checked_host_name(words[0]), .slots = slots});
    });
    if (nodes.empty()) throw UsageError(text("node file {} names no host", quote(path)));
    return nodes;
}

/// An allocation shows in two variables: the job's number, and its nodes.
struct NodeSource {
    BatchSystem system;
    /// For -rmk.
    std::string_view name;
    const char* job_variable;
    const char* nodes_variable;
    /// Null for Slurm, whose counts are in further variables.
    Nodes (*read)(const std::string& value);
};

/// Slurm is first, because its wrappers for other systems' scripts set their variables too.
constexpr std::array node_sources{
    NodeSource{BatchSystem::slurm, "slurm", "SLURM_JOB_ID", "SLURM_JOB_NODELIST", nullptr},
    NodeSource{BatchSystem::pbs, "pbs", "PBS_JOBID", "PBS_NODEFILE", read_node_file},
    NodeSource{BatchSystem::lsf, "lsf", "LSB_JOBID", "LSB_MCPU_HOSTS", parse_lsf_hosts},
    NodeSource{BatchSystem::lsf, "lsf", "LSB_JOBID", "LSB_DJOB_HOSTFILE", read_node_file},
    NodeSource{BatchSystem::grid_engine, "sge", "JOB_ID", "PE_HOSTFILE", read_grid_engine_file},
    NodeSource{BatchSystem::load_leveler, "ll", "LOADL_STEP_ID", "LOADL_HOSTFILE", read_node_file},
    NodeSource{BatchSystem::cobalt, "cobalt", "COBALT_JOBID", "COBALT_NODEFILE", read_node_file},
};

const NodeSource* find_node_source(const Environment& inherited, std::optional<BatchSystem> only) {
    for (const NodeSource& source : node_sources) {
        if (only.value_or(source.system) == source.system && inherited.get(source.job_variable) &&
            !inherited.get(source.nodes_variable).value_or("").empty()) {
            return &source;
        }
    }
    return nullptr;
}

Nodes read_nodes(const NodeSource& source, const Environment& inherited, const Request& request) {
    if (!source.read) return slurm_nodes(inherited, request.distribution.slots_per_rank);
    try {
        return source.read(inherited.get(source.nodes_variable).value_or(""));
    } catch (const UsageError& error) {
        throw UsageError(text("cannot use the allocation in {}: {}. To run without it, pass -rmk user",
                              source.nodes_variable, error.what()));
    }
}

/// Finds the nodes that the user means, each with all its slots.
class NodeIndex {
public:
    NodeIndex(const Nodes& nodes, const std::vector<std::string>& local_names) {
        for (const HostEntry& node : nodes) {
            const auto [entry, is_new] = by_name_.emplace(lower_case(node.name), node);
            if (!is_new) entry->second.slots = std::min(max_job_size, *entry->second.slots + node.slots.value_or(1));
        }
        std::multimap<std::string, HostEntry> by_short_name;
        for (const auto& [name, node] : by_name_) by_short_name.emplace(short_host_name(name), node);
        for (auto node = by_short_name.begin(); node != by_short_name.end();) {
            const auto next = by_short_name.upper_bound(node->first);
            if (std::next(node) == next) by_name_.insert(*node);
            node = next;
        }
        // Where mpirun runs on a login node, a rank may run there too.
        HostEntry own{.name = local_names.at(0)};
        for (const std::string& name : local_names) {
            if (by_name_.contains(name)) own = by_name_.at(name);
        }
        for (const std::string& name : local_names) by_name_.emplace(name, own);
    }

    const HostEntry* find(const std::string& name) const {
        if (const auto node = by_name_.find(lower_case(name)); node != by_name_.end()) return &node->second;
        const auto node = by_name_.find(short_host_name(name));
        return node == by_name_.end() || has_domain(node->second.name) ? nullptr : &node->second;
    }

    /// A bare name stands for all the node's slots, unless it is repeated, as in the output of srun hostname.
    void give_slots(std::vector<HostEntry>& hosts) const {
        std::map<std::string, int> mentions;
        for (const HostEntry& host : hosts) {
            if (const HostEntry* node = find(host.name)) ++mentions[node->name];
        }
        for (HostEntry& host : hosts) {
            const HostEntry* node = find(host.name);
            if (node && !host.slots) host.slots = mentions[node->name] > 1 ? 1 : node->slots.value_or(1);
        }
    }

private:
    std::map<std::string, HostEntry> by_name_;
};

}  // namespace

BatchSystem batch_system_named(std::string_view name) {
    if (name == "user") return BatchSystem::none;
    const auto* const source = std::ranges::find(node_sources, name, &NodeSource::name);
    if (source != node_sources.end()) return source->system;
    throw UsageError(text("-rmk takes user, slurm, pbs, lsf, sge, ll or cobalt, not {}", quote(name)));
}

bool has_allocation(const Environment& inherited, std::optional<BatchSystem> only) {
    return find_node_source(inherited, only) != nullptr;
}

void use_allocation(const Environment& inherited, std::optional<BatchSystem> only, Request& request) {
    using Launcher = RemoteStart::Launcher;
    Launcher& launcher = request.remote.launcher;
    const NodeSource* source = find_node_source(inherited, only);
    if (!source && only.value_or(BatchSystem::none) != BatchSystem::none) {
        throw UsageError("-rmk names a batch system that has no allocation here");
    }
    const bool slurm = source && source->system == BatchSystem::slurm;
    if (launcher == Launcher::slurm && !slurm) {
        throw UsageError("-launcher slurm needs an allocation. Run mpirun under salloc or sbatch");
    }
    if (!source) return;
    request.batch_system = source->system;
    if (slurm && request.own_node.empty()) request.own_node = inherited.get("SLURMD_NODENAME").value_or("");
    // Whoever names a stand-in for ssh wants it used.
    if (slurm && launcher == Launcher::automatic && request.remote.command.empty()) launcher = Launcher::slurm;

    ProgramRequest& first = request.programs.at(0);
    const bool hosts_given = first.names_hosts();
    if (hosts_given && slurm && launcher != Launcher::slurm) return;
    Nodes nodes = read_nodes(*source, inherited, request);
    const NodeIndex index(nodes, names_of_this_host(request));
    for (ProgramRequest& program : request.programs) {
        index.give_slots(program.host_file);
        // A list picks from a file, which then has the slots.
        if (!program.host_file.empty() || !first.host_file.empty()) continue;
        for (HostEntry& host : program.host_list) {
            if (!slurm && !host.slots && !host.all_slots) host.slots = 1;
        }
        index.give_slots(program.host_list);
    }
    for (const HostEntry& node : nodes) {
        if (!slurm) request.allocated_nodes.push_back(node.name);
    }
    if (!hosts_given) first.host_list = std::move(nodes);
}

void keep_to_allocation(const Environment& inherited, Request& request) {
    if (request.remote.launcher != RemoteStart::Launcher::slurm) return;
    const NodeIndex index(slurm_nodes(inherited, 1), names_of_this_host(request));
    for (ProgramRequest& program : request.programs) {
        for (std::vector<HostEntry>* hosts : {&program.host_file, &program.host_list}) {
            for (HostEntry& host : *hosts) {
                const HostEntry* node = index.find(host.name);
                if (!node) {
                    throw UsageError(text(
                        "host {} is not in this Slurm allocation. To reach it by ssh, pass -launcher ssh", host.name));
                }
                host.name = node->name;
            }
        }
    }
}

}  // namespace minimpi::launcher
