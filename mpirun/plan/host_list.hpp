// Host lists and host files, in the dialects of Open MPI and Hydra. Functions throw UsageError.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "mpirun/launch.hpp"
#include "mpirun/plan/input.hpp"

namespace minimpi::launcher {

struct HostEntry {
    std::string name;
    std::string user;
    /// Absent for a bare name.
    std::optional<int> slots;
    std::optional<int> max_slots;
    /// Of its sshd.
    std::optional<int> port;
    /// Written as `host:*`.
    bool all_slots = false;
    /// Its slots are filled where it stands, and not together with those of the host's earlier entries.
    bool in_order = false;

    bool operator==(const HostEntry&) const = default;
    static auto fields(auto& self) {
        return std::tie(self.name, self.user, self.slots, self.max_slots, self.port, self.all_slots, self.in_order);
    }
};

/// Such as "a,b:2,[::1]:4".
std::vector<HostEntry> parse_host_list(std::string_view list);

std::vector<HostEntry> parse_host_file(const TextFile& file);
std::vector<HostEntry> read_host_file(const std::string& path);

/// As Hydra and batch systems mean them: the entries keep their order, and a bare name has one slot.
std::vector<HostEntry> line_by_line(std::vector<HostEntry> hosts);

/// [user@]host[:slots], where an IPv6 literal needs brackets only if slots follow.
HostEntry parse_host(std::string_view word);

/// The words of a line of a host or rank file, without comments, and with `slots = 4` put together again.
std::vector<std::string> words_of_host_line(std::string_view line);

/// `name`, if a host can have it.
std::string checked_host_name(std::string_view name);

/// In lower case and without its domain. An address stays whole.
std::string short_host_name(std::string_view name);

bool has_domain(std::string_view name);

// Open MPI's rank files, which give each rank its host and CPUs. Functions throw UsageError.

struct RankPlace {
    /// Without a name if `host_number` is given.
    HostEntry host;
    /// `+n2`: the job's third host.
    std::optional<int> host_number;
    /// Empty: any.
    std::vector<CpuRange> cpus;
};

/// Lines such as "rank 0=a slot=1:0-2", in any order. Returns them by rank, of which none may be left out.
std::vector<RankPlace> parse_rank_file(const TextFile& file);

/// Such as "0-3,8". "1:0-2" counts within socket 1, up to the next socket or semicolon, and "1:*" is all of it.
std::vector<CpuRange> parse_cpu_list(std::string_view list);

}  // namespace minimpi::launcher
