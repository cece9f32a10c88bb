#include "mpirun/plan/intel_pinning.hpp"

#include <algorithm>

#include "mpirun/plan/layout.hpp"
#include "mpirun/plan/peer_variables.hpp"
#include "mpirun/plan/rank_file.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

/// The values of the variables, in lower case.
struct Pinning {
    std::string on;
    std::string domain;
    std::string processors;
    std::string excluded;
    std::string order;
    std::string cell;
    std::string threads;

    bool operator==(const Pinning&) const = default;
};

Pinning pinning_of(const Program& program, const Environment& job, const Environment& inherited) {
    Environment own;
    own.overlay(program.environment);
    const auto value = [&](const std::string& name) {
        return lower_case(own.get(name).value_or(job.get(name).value_or(inherited.get(name).value_or(""))));
    };
    const std::string domain = value("I_MPI_PIN_DOMAIN");
    return {value("I_MPI_PIN"),
            domain,
            value("I_MPI_PIN_PROCESSOR_LIST"),
            value("I_MPI_PIN_PROCESSOR_EXCLUDE_LIST"),
            value("I_MPI_PIN_ORDER"),
            value("I_MPI_PIN_CELL"),
            domain.starts_with("omp") ? value("OMP_NUM_THREADS") : ""};
}

[[noreturn]] void refuse_pinning(std::string_view variable, const std::string& value) {
    throw UsageError(
        text("{} is {}, which is not supported. Use --map-by, --bind-to or --cpu-set instead", variable, quote(value)));
}

/// A hexadecimal mask of the kernel's CPUs.
CpuSet parse_cpu_mask(std::string_view mask) {
    if (mask.starts_with("0x")) mask.remove_prefix(2);
    CpuSet set{CpuSet::Numbering::kernel};
    for (int cpu = 0; cpu < 4 * std::ssize(mask) && cpu < most_cpus; ++cpu) {
        const std::size_t digit = std::string_view("0123456789abcdef").find(mask[mask.size() - 1 - cpu / 4]);
        if (digit == mask.npos) refuse_pinning("a mask of I_MPI_PIN_DOMAIN", std::string(mask));
        if ((digit >> cpu % 4 & 1) != 0) set.ranges.push_back({.first = cpu, .last = cpu});
    }
    return set;
}

void pin_to_domains(const Pinning& pinning, Binding& binding) {
    if (pinning.domain.starts_with('[') && pinning.domain.ends_with(']')) {
        for (const std::string& mask : split(pinning.domain, "[], "))
            binding.cpus_in_turn.push_back(parse_cpu_mask(mask));
        return;
    }
    const std::size_t colon = pinning.domain.find(':');
    const std::string size = pinning.domain.substr(0, colon);
    const std::string layout = colon == std::string::npos ? "compact" : pinning.domain.substr(colon + 1);
    if (layout == "platform") binding.allowed = {CpuSet::Numbering::kernel, parse_cpu_list("*")};
    if (!is_one_of(layout, "compact platform")) refuse_pinning("I_MPI_PIN_DOMAIN", pinning.domain);
    binding.unit = cpu_level_named(size).value_or(CpuLevel::hwthread);
    if (size == "auto") {
        binding.units_per_rank = Binding::equal_share;
    } else if (size == "omp" && pinning.threads.empty()) {
        binding.unit = CpuLevel::machine;
    } else if (size == "omp") {
        binding.units_per_rank = parse_count(pinning.threads.substr(0, pinning.threads.find(',')), "OMP_NUM_THREADS");
    } else if (parse_integer(size)) {
        binding.units_per_rank = parse_count(size, "I_MPI_PIN_DOMAIN");
    } else if (!cpu_level_named(size)) {
        refuse_pinning("I_MPI_PIN_DOMAIN", pinning.domain);
    }
    // The default, bunch, gives each socket its share of consecutive ranks.
    if (is_one_of(pinning.order, "compact range")) return;
    if (!pinning.order.empty() && !is_one_of(pinning.order, "bunch spread scatter"))
        refuse_pinning("I_MPI_PIN_ORDER", pinning.order);
    if (layout != "platform") binding.domain = CpuLevel::socket;
    if (layout != "platform" && pinning.order != "scatter") binding.rank_by = CpuLevel::hwthread;
}

void pin_to_processors(const Pinning& pinning, Binding& binding) {
    if (is_one_of(pinning.processors, "all allcores allsocks")) {
        const bool threads = pinning.processors == "all" || pinning.cell == "unit";
        binding.unit = threads ? CpuLevel::hwthread : CpuLevel::core;
        if (pinning.processors != "all")
            binding.domain = pinning.processors == "allsocks" ? CpuLevel::socket : CpuLevel::core;
        return;
    }
    if (pinning.processors.find_first_not_of("0123456789,-") != std::string::npos) {
        refuse_pinning("I_MPI_PIN_PROCESSOR_LIST", pinning.processors);
    }
    for (const CpuRange& range : parse_cpu_list(pinning.processors)) {
        for (int cpu = range.first; cpu <= range.last && binding.cpus_in_turn.size() < most_cpus; ++cpu) {
            binding.cpus_in_turn.push_back({CpuSet::Numbering::kernel, {{.first = cpu, .last = cpu}}});
        }
    }
}

void pin(const Environment& inherited, Request& request) {
    Pinning pinning = pinning_of(request.programs.at(0).program, request.environment, inherited);
    for (const ProgramRequest& program : request.programs) {
        if (pinning_of(program.program, request.environment, inherited) == pinning) continue;
        throw UsageError("I_MPI_PIN* hold for the whole job, so programs cannot differ in them. Use --rankfile");
    }
    if (means_no(pinning.on)) return;
    if (!pinning.excluded.empty()) refuse_pinning("I_MPI_PIN_PROCESSOR_EXCLUDE_LIST", pinning.excluded);
    if (pinning.domain.empty() && !pinning.processors.empty()) return pin_to_processors(pinning, request.binding);
    if (pinning.domain.empty() && pinning.on.empty() && pinning.order.empty()) return;
    if (pinning.domain.empty()) pinning.domain = "auto";
    pin_to_domains(pinning, request.binding);
}

}  // namespace

void apply_intel_pinning(const Environment& inherited, Request& request) {
    if (pinning_of(request.programs.at(0).program, request.environment, {}) != Pinning{})
        request.binding.best_effort = false;
    const Binding before = request.binding;
    try {
        pin(inherited, request);
    } catch (const UsageError& error) {
        // What still fails without the inherited ones was asked for by -genv or -env.
        request.binding = before;
        Environment threads;
        threads.set("OMP_NUM_THREADS", inherited.get("OMP_NUM_THREADS").value_or(""));
        pin(threads, request);
        ignore_variables("I_MPI_PIN*", error.what(), request);
    }
}

}  // namespace minimpi::launcher
