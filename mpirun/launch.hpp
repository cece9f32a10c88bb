// What the agent of a host is told to start.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "oob/protocol.hpp"

namespace minimpi::launcher {

/// One of the programs that `:` separates.
struct Program {
    std::vector<std::string> arguments;
    /// NAME=value entries, over those of the job.
    std::vector<std::string> environment;
    /// Empty: where the agent runs.
    std::string directory;
    /// It runs on this many consecutive ranks.
    std::int32_t ranks = 0;
    /// For MPI_APPNUM. Absent: its place among the programs.
    std::optional<std::int32_t> app_number;
    static auto fields(auto& self) {
        return std::tie(self.arguments, self.environment, self.directory, self.ranks, self.app_number);
    }
};

enum class BindTo : std::uint8_t { none, hwthread, core, numa, socket };

struct Binding {
    BindTo unit = BindTo::none;
    std::int32_t units_per_rank = 1;
    /// Consecutive ranks go to different sockets.
    bool alternate_sockets = false;
    bool report = false;
    static auto fields(auto& self) {
        return std::tie(self.unit, self.units_per_rank, self.alternate_sockets, self.report);
    }
};

/// What an agent is to find out about its host. Each answer takes time, so a job asks only for those it needs.
struct Inquiry {
    Binding binding;
    bool account = false;
    static auto fields(auto& self) { return std::tie(self.binding, self.account); }
};

struct HostFacts {
    std::int32_t cpus = 0;
    /// The user that the agent runs as.
    std::string account;
    static auto fields(auto& self) { return std::tie(self.cpus, self.account); }
};

struct Launch {
    /// What all ranks are told alike.
    oob::Job job;
    /// The agent's index in `job.hosts`.
    std::uint32_t host = 0;
    std::vector<Program> programs;
    /// NAME=value entries, over the agent's own.
    std::vector<std::string> environment;
    /// The rank that reads standard input, or -1.
    std::int32_t input_rank = -1;
    /// Whether that input comes as messages. If not, it is the agent's own.
    bool relay_input = false;
    bool merge_streams = false;
    Binding binding;
    /// Absent: the agent's own.
    std::optional<std::uint32_t> umask;
    /// Says how each rank ends, also if it succeeds.
    bool report_exits = false;
    static auto fields(auto& self) {
        return std::tie(self.job, self.host, self.programs, self.environment, self.input_rank, self.relay_input,
                        self.merge_streams, self.binding, self.umask, self.report_exits);
    }
};

}  // namespace minimpi::launcher
