#include "mpirun/plan/allocation.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "mpirun/plan/placement.hpp"
#include "support/process_name.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

constexpr std::size_t longest_node_name = 255;

void check_node_count(std::size_t nodes) {
    if (nodes > max_job_size) throw UsageError(text("that is more than {} nodes", max_job_size));
}

/// Such as "08-11,15". A number is as wide as the first of its range.
std::vector<std::string> expand_ranges(std::string_view ranges) {
    std::vector<std::string> numbers;
    for (const std::string& range : split(ranges, ",")) {
        const std::string first = range.substr(0, range.find('-'));
        const std::int64_t low = parse_integer(first).value_or(-1);
        const std::int64_t high = first == range ? low : parse_integer(range.substr(first.size() + 1)).value_or(-1);
        if (low < 0 || high < low || first.size() > longest_node_name) {
            throw UsageError(text("{} is not a range of numbers", quote(range)));
        }
        check_node_count(numbers.size() + static_cast<std::size_t>(high - low) + 1);
        for (std::int64_t step = 0; step <= high - low; ++step)
            numbers.push_back(text("{:0{}}", low + step, first.size()));
    }
    if (numbers.empty()) throw UsageError("there is nothing between two brackets");
    return numbers;
}

/// Takes the first pattern off `list`, with the comma behind it.
std::vector<std::string> expand_pattern(std::string_view& list) {
    std::vector<std::string> names{""};
    while (!list.empty() && list[0] != ',') {
        const bool ranges = list[0] == '[';
        const std::size_t end = ranges ? list.find(']') : std::min(list.find_first_of("[,"), list.size());
        if (end == list.npos) throw UsageError("a bracket is not closed");
        const auto parts =
            ranges ? expand_ranges(list.substr(1, end - 1)) : std::vector{std::string(list.substr(0, end))};
        list.remove_prefix(ranges ? end + 1 : end);
        check_node_count(names.size() * parts.size());
        for (const std::string& start : std::exchange(names, {})) {
            for (const std::string& part : parts) names.push_back(checked_host_name(start + part));
        }
    }
    if (!list.empty()) list.remove_prefix(1);
    std::erase(names, "");
    return names;
}

template <class Item>
std::vector<Item> expand_variable(const Environment& inherited, const char* name,
                                  std::vector<Item> (*expand)(std::string_view)) {
    const std::string value = inherited.get(name).value_or("");
    try {
        return expand(value);
    } catch (const UsageError& error) {
        throw UsageError(
            text("cannot read Slurm's {}, which is {}: {}", name, quote(value.substr(0, 200)), error.what()));
    }
}

}  // namespace

std::vector<std::string> expand_node_list(std::string_view list) {
    std::vector<std::string> nodes;
    while (!list.empty()) {
        const std::vector<std::string> names = expand_pattern(list);
        check_node_count(nodes.size() + names.size());
        nodes.insert(nodes.end(), names.begin(), names.end());
    }
    return nodes;
}

std::vector<int> expand_task_counts(std::string_view list) {
    std::vector<int> counts;
    for (const std::string& word : split(list, ",")) {
        const std::size_t open = word.ends_with(')') ? word.find("(x") : word.npos;
        const int nodes =
            open == word.npos ? 1 : parse_count(word.substr(open + 2, word.size() - open - 3), "a repeat");
        check_node_count(counts.size() + nodes);
        counts.insert(counts.end(), nodes, parse_count(word.substr(0, open), "a count", 0));
    }
    return counts;
}

std::vector<HostEntry> slurm_nodes(const Environment& inherited, int slots_per_rank) {
    std::vector<int> tasks = expand_variable(inherited, "SLURM_TASKS_PER_NODE", expand_task_counts);
    if (tasks.empty()) tasks = expand_variable(inherited, "SLURM_JOB_CPUS_PER_NODE", expand_task_counts);
    std::vector<std::string> names = expand_variable(inherited, "SLURM_JOB_NODELIST", expand_node_list);
    // Inside a step, as in srun --pty bash, the counts are the step's.
    if (names.size() != tasks.size()) names = expand_variable(inherited, "SLURM_STEP_NODELIST", expand_node_list);
    if (names.size() != tasks.size() || names.empty()) {
        throw UsageError("SLURM_TASKS_PER_NODE does not have one count for each node of SLURM_JOB_NODELIST");
    }
    // Under PE=n a rank takes n slots, which a task with as many CPUs provides.
    const std::int64_t cpus = parse_integer(inherited.get("SLURM_CPUS_PER_TASK").value_or("")).value_or(1);
    const std::int64_t slots_per_task = std::clamp<std::int64_t>(cpus, 1, slots_per_rank);
    std::vector<HostEntry> nodes;
    for (std::size_t node = 0; node < names.size(); ++node) {
        const std::int64_t slots = std::min<std::int64_t>(tasks[node] * slots_per_task, max_job_size);
        nodes.push_back({.name = names[node], .slots = static_cast<int>(slots)});
    }
    return nodes;
}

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
