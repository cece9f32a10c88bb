#include "mpirun/agent/binding.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

int unit_of(const Cpu& cpu, BindTo unit) {
    switch (unit) {
        case BindTo::hwthread: return cpu.number;
        case BindTo::core: return cpu.core;
        case BindTo::numa: return cpu.numa;
        case BindTo::socket: return cpu.socket;
        default: return 0;
    }
}

/// The CPUs of each unit, in the order in which the units first appear.
std::vector<std::vector<Cpu>> group_by(const std::vector<Cpu>& cpus, BindTo unit) {
    std::vector<std::vector<Cpu>> groups;
    std::map<int, std::size_t> index_of;
    for (const Cpu& cpu : cpus) {
        const std::size_t index = index_of.try_emplace(unit_of(cpu, unit), groups.size()).first->second;
        if (index == groups.size()) groups.emplace_back();
        groups[index].push_back(cpu);
    }
    return groups;
}

/// The `turn`th run of `count` units, wrapping round.
CpuList take_units(const std::vector<std::vector<Cpu>>& units, std::size_t turn, std::size_t count) {
    if (count > units.size()) {
        throw std::runtime_error(
            text("PE={} asks for more than the {} that a rank can have here", count, units.size()));
    }
    CpuList taken;
    for (std::size_t i = 0; i < count; ++i) {
        for (const Cpu& cpu : units[(turn * count + i) % units.size()]) taken.push_back(cpu.number);
    }
    std::ranges::sort(taken);
    return taken;
}

}  // namespace

std::vector<CpuList> assign_cpus(const std::vector<Cpu>& cpus, const Binding& binding, int ranks) {
    std::vector<std::vector<std::vector<Cpu>>> units_of_domain;
    for (const auto& domain : group_by(cpus, binding.alternate_sockets ? BindTo::socket : BindTo::none)) {
        units_of_domain.push_back(group_by(domain, binding.unit));
    }
    const std::size_t domains = units_of_domain.size();
    std::vector<CpuList> assigned(ranks);
    for (std::size_t rank = 0; rank < assigned.size(); ++rank) {
        assigned[rank] = take_units(units_of_domain[rank % domains], rank / domains, binding.units_per_rank);
    }
    return assigned;
}

std::vector<CpuList> cpus_of_local_ranks(const Launch& launch) {
    if (launch.binding.unit == BindTo::none) return {};
    const auto ranks = std::ranges::count(launch.job.host_of_rank, launch.host);
    return assign_cpus(discover_cpus(), launch.binding, static_cast<int>(ranks));
}

CpuMask mask_of(const CpuList& cpus) {
    CpuMask mask{};
    for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
    return mask;
}

std::string describe_cpus(const CpuList& cpus) {
    std::string description;
    for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
        while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
        description += text("{}{}", first == 0 ? "" : ",", cpus[first]);
        if (last > first) description += text("-{}", cpus[last]);
    }
    return description;
}

}  // namespace minimpi::launcher
