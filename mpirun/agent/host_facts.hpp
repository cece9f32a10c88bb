// What an agent tells the coordinator about its host, before ranks are placed.
#pragma once

#include <string>

#include "mpirun/launch.hpp"

namespace minimpi::launcher {

HostFacts describe_this_host(const Inquiry& inquiry);

/// How many ranks can run here at once: the CPUs that this process may use, within its control group's quota.
int default_slots();

/// The name of the account that this process runs in, or else its number.
std::string account_name();

}  // namespace minimpi::launcher
