#include "mpirun/agent/host_facts.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>

#include "mpirun/agent/binding.hpp"
#include "support/cgroup.hpp"
#include "support/posix.hpp"

namespace minimpi::launcher {

HostFacts describe_this_host(const Inquiry& inquiry, const std::string& cgroup_root) {
    HostFacts facts{.cpus = usable_cpus(), .account = inquiry.account ? account_name() : ""};
    const Binding& binding = inquiry.binding;
    if (binding.binds() || inquiry.domains) {
        try {
            const std::vector<Cpu> cpus = select_cpus(own_cpus(), binding.allowed);
            const bool lists_cores =
                !binding.allowed.ranges.empty() && binding.allowed.numbering == CpuSet::Numbering::cores;
            const bool by_core = binding.unit == CpuLevel::core || (lists_cores && binding.unit != CpuLevel::hwthread);
            facts.cpus = count_parts(cpus, by_core ? CpuLevel::core : CpuLevel::hwthread);
            facts.domains = std::max(1, count_parts(cpus, binding.domain) / binding.parts_per_domain);
        } catch (const std::runtime_error& error) {
            if (!binding.best_effort) facts.trouble = error.what();
        }
    }
    facts.cpus = std::min(facts.cpus, cgroup::cpu_quota(cgroup_root).value_or(facts.cpus));
    return facts;
}

std::string account_name() {
    const passwd* entry = ::getpwuid(::geteuid());
    return entry ? entry->pw_name : std::to_string(::geteuid());
}

}  // namespace minimpi::launcher
