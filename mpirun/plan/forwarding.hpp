// Which of mpirun's environment variables reach the ranks on other hosts. They go over those of the login there.
#pragma once

#include "mpirun/plan/request.hpp"

namespace minimpi::launcher {

/// Whose account the ranks of a host run in.
enum class Account { own, other };

/// Adds what is to be forwarded of `inherited` to `launch`, below what options have set there.
void forward_environment(const Request& request, const Environment& inherited, Account account, Launch& launch);

}  // namespace minimpi::launcher
