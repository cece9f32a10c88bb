#include "mpirun/plan/placement.hpp"

#include <ifaddrs.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <map>

#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

bool names_hosts(const ProgramRequest& program) { return !program.host_list.empty() || !program.host_file.empty(); }

/// A host list picks from a host file, if there is one. A program that names no hosts has those of the first.
std::vector<HostEntry> host_entries_of(const ProgramRequest& program, const ProgramRequest& first) {
    const std::vector<HostEntry>& file = program.host_file.empty() ? first.host_file : program.host_file;
    const std::vector<HostEntry>& list = names_hosts(program) ? program.host_list : first.host_list;
    if (list.empty()) return file;
    std::multimap<std::string, const HostEntry*> in_file;
    for (const HostEntry& entry : file) in_file.emplace(lower_case(entry.name), &entry);
    std::vector<HostEntry> entries;
    for (const HostEntry& picked : list) {
        const auto [begin, end] = in_file.equal_range(lower_case(picked.name));
        if (begin == end && !file.empty()) throw UsageError(text("host {} is not in the host file", picked.name));
        if (begin == end || picked.slots) {
            const std::string& user = picked.user.empty() && begin != end ? begin->second->user : picked.user;
            entries.push_back({picked.name, user, picked.slots.value_or(1)});
            if (begin != end) entries.back().port = begin->second->port;
        } else {
            for (auto match = begin; match != end; ++match) entries.push_back(*match->second);
        }
    }
    return entries;
}

}  // namespace

Cluster::Cluster(const Request& request, const std::vector<std::string>& local_names) : request_(request) {
    std::map<std::string, std::uint32_t> index_of;
    for (const ProgramRequest& program : request.programs) {
        std::vector<HostEntry> entries = host_entries_of(program, request.programs[0]);
        if (entries.empty()) entries.push_back({local_names.at(0)});
        std::vector<Share>& shares = shares_.emplace_back();
        std::map<std::uint32_t, std::size_t> share_of;
        for (const HostEntry& entry : entries) {
            const std::string name = lower_case(entry.name);
            const bool local =
                entry.name == local_names.at(0) || std::ranges::find(local_names, name) != local_names.end();
            const std::uint32_t host = index_of.try_emplace(local ? "" : name, hosts.size()).first->second;
            if (host == hosts.size())
                hosts.push_back({entry.name, entry.user, local, entry.port, {local ? usable_cpus() : 0}});
            if (share_of.try_emplace(host, shares.size()).second) shares.push_back({host});
            Share& share = shares[share_of[host]];
            share.slots += entry.slots.value_or(0);
            share.times_per_cpu += entry.slots ? 0 : 1;
            share.max_slots += entry.max_slots.value_or(max_job_size);
        }
    }
}

bool Cluster::needs_remote_cpus() const {
    const auto unknown = [&](const Share& share) { return share.times_per_cpu > 0 && !hosts[share.host].local; };
    return !request_.distribution.ranks_per_host &&
           std::ranges::any_of(shares_, [&](const auto& shares) { return std::ranges::any_of(shares, unknown); });
}

int Cluster::ranks_fitting(std::int64_t slots) const {
    if (slots >= max_job_size) return max_job_size;
    return slots == 0 ? 0 : std::max(1, static_cast<int>(slots) / request_.distribution.slots_per_rank);
}

int Cluster::slots_of(const Share& share) const {
    const int own = ranks_fitting(share.slots + share.times_per_cpu * hosts[share.host].facts.cpus);
    return std::min(request_.distribution.ranks_per_host.value_or(own), ranks_fitting(share.max_slots));
}

Placement Cluster::place() const {
    Placement placement;
    std::vector<int> used(hosts.size());
    if (Placement of_other_jobs; request_.slots_taken > 0) {
        place_program(shares_[0], request_.slots_taken, used, of_other_jobs);
    }
    std::vector<int> slots(hosts.size());
    for (std::size_t program = 0; program < shares_.size(); ++program) {
        std::int64_t own_slots = 0;
        for (const Share& share : shares_[program]) {
            own_slots += slots_of(share);
            slots[share.host] = std::max(slots[share.host], slots_of(share));
        }
        if (own_slots == 0) throw UsageError("the hosts have no slots");
        const int asked = request_.programs[program].program.ranks;
        const std::int64_t ranks = asked > 0 ? asked : own_slots;
        if (ranks + std::ssize(placement.host_of_rank) > max_job_size) {
            throw UsageError(text("a job can have at most {} ranks", max_job_size));
        }
        placement.ranks_of_program.push_back(static_cast<int>(ranks));
        place_program(shares_[program], static_cast<int>(ranks), used, placement);
    }
    for (const int count : slots) placement.slots = std::min(max_job_size, placement.slots + count);
    return placement;
}

void Cluster::place_program(const std::vector<Share>& shares, int ranks, std::vector<int>& used,
                            Placement& placement) const {
    // A host takes part in a round until it has `round` times its slots, and drops out for good at max_slots.
    std::vector<Share> open = shares;
    for (std::int64_t round = 1; ranks > 0; ++round) {
        const auto room = [&](const Share& share) {
            return std::min<std::int64_t>(round * slots_of(share), ranks_fitting(share.max_slots)) - used[share.host];
        };
        std::erase_if(open, [&](const Share& share) {
            return slots_of(share) == 0 || used[share.host] >= ranks_fitting(share.max_slots);
        });
        if (open.empty()) throw UsageError(text("{} more ranks are asked for than max_slots allows", ranks));
        for (std::vector<Share> turn = open; ranks > 0 && !turn.empty();) {
            std::erase_if(turn, [&](const Share& share) { return room(share) <= 0; });
            for (const Share& share : turn) {
                const std::int64_t wanted = request_.distribution.by_host ? 1 : room(share);
                const int count = static_cast<int>(std::min<std::int64_t>(ranks, wanted));
                placement.host_of_rank.insert(placement.host_of_rank.end(), count, share.host);
                used[share.host] += count;
                ranks -= count;
            }
        }
    }
}

std::vector<std::string> names_of_this_host(const Request& request) {
    const std::string own = lower_case(host_name());
    std::vector<std::string> names{host_name(), own, own.substr(0, own.find('.')), "localhost", "127.0.0.1", "::1"};
    if (!request.own_node.empty()) names.push_back(lower_case(request.own_node));
    ifaddrs* interfaces = nullptr;
    if (std::ranges::none_of(request.programs, names_hosts) || ::getifaddrs(&interfaces) < 0) return names;
    for (const ifaddrs* interface = interfaces; interface; interface = interface->ifa_next) {
        std::array<char, NI_MAXHOST> numeric{};
        if (interface->ifa_addr && ::getnameinfo(interface->ifa_addr, sizeof(sockaddr_in6), numeric.data(),
                                                 numeric.size(), nullptr, 0, NI_NUMERICHOST) == 0) {
            names.emplace_back(numeric.data());
        }
    }
    ::freeifaddrs(interfaces);
    return names;
}

}  // namespace minimpi::launcher
