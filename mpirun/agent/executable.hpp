#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "mpirun/control.hpp"
#include "mpirun/io/spawn.hpp"

namespace minimpi::launcher {

/// Ranks cannot be started; `status` becomes the job's.
struct LaunchError : std::runtime_error {
    LaunchError(int exit_status, const std::string& message) : std::runtime_error(message), status(exit_status) {}
    int status;
};

/// Where a rank stands in its job and on its host.
struct RankPosition {
    int rank;
    int size;
    int local_rank;
    int local_size;
};

/// A program as this host runs it: found once, and then started for each of its ranks.
class Executable {
public:
    /// `program` outlives this. Throws LaunchError.
    Executable(const Program& program, const std::vector<std::string>& job_environment,
               const std::string& agent_address);

    /// Completes `request` with the program and starts it. Throws LaunchError or std::system_error.
    pid_t start(const RankPosition& position, SpawnRequest request) const;

    /// NAME=value entries: the same for all its ranks.
    const std::vector<std::string>& environment() const { return environment_; }

private:
    const Program& program_;
    std::string file_;
    std::vector<std::string> arguments_;
    std::vector<std::string> environment_;
};

}  // namespace minimpi::launcher
