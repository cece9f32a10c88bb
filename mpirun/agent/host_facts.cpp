#include "mpirun/agent/host_facts.hpp"

#include <pwd.h>
#include <unistd.h>

#include "support/cgroup.hpp"
#include "support/posix.hpp"

namespace minimpi::launcher {

HostFacts describe_this_host(const Inquiry& inquiry) {
    return {.cpus = default_slots(), .account = inquiry.account ? account_name() : ""};
}

int default_slots() { return usable_cpus(); }

std::string account_name() {
    const passwd* entry = ::getpwuid(::geteuid());
    return entry ? entry->pw_name : std::to_string(::geteuid());
}

}  // namespace minimpi::launcher
