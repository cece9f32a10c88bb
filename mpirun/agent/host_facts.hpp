// What an agent tells the coordinator about its host, before ranks are placed.
#pragma once

#include <string>

#include "mpirun/launch.hpp"

namespace minimpi::launcher {

HostFacts describe_this_host(const Inquiry& inquiry);

/// The name of the account that this process runs in, or else its number.
std::string account_name();

}  // namespace minimpi::launcher
