// Host lists and host files, in the dialects of Open MPI and MPICH. Functions throw UsageError.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace minimpi::launcher {

/// What the user asked for cannot be done as written. The message says why.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct HostEntry {
    std::string name;
    std::string user;
    /// Absent for a bare name.
    std::optional<int> slots;
    std::optional<int> max_slots;
    /// Of its sshd.
    std::optional<int> port;

    bool operator==(const HostEntry&) const = default;
    static auto fields(auto& self) { return std::tie(self.name, self.user, self.slots, self.max_slots, self.port); }
};

/// Such as "a,b:2,[::1]:4".
std::vector<HostEntry> parse_host_list(std::string_view list);

/// `file_name` is for messages.
std::vector<HostEntry> parse_host_file(std::string_view content, std::string_view file_name);

std::vector<HostEntry> read_host_file(const std::string& path);

/// `name`, if a host can have it.
std::string checked_host_name(std::string_view name);

/// A number of ranks or slots, from `least` up to the most that a job can have. `what` is for messages.
int parse_count(std::string_view word, std::string_view what, int least = 1);

std::string lower_case(std::string_view word);

}  // namespace minimpi::launcher
