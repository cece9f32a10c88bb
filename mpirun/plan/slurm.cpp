#include "mpirun/plan/slurm.hpp"

#include <algorithm>
#include <utility>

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

}  // namespace minimpi::launcher
