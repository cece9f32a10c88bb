// What an agent tells the coordinator about its host, before ranks are placed.
#pragma once

#include <string>

#include "mpirun/launch.hpp"

namespace minimpi::launcher {

/// `cgroup_root` is for tests; see support/cgroup.hpp.
HostFacts describe_this_host(const Inquiry& inquiry, const std::string& cgroup_root = "");

/// The name of the account that this process runs in, or else its number.
std::string account_name();

}  // namespace minimpi::launcher
