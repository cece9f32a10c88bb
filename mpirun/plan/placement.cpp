#include "mpirun/plan/placement.hpp"

#include <ifaddrs.h>
#include <netdb.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <span>

#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

/// A host file, from which a host list picks.
class HostFileIndex {
public:
    explicit HostFileIndex(const std::vector<HostEntry>& file) : file_(file) {
        for (const HostEntry& entry : file) {
            by_name_.emplace(lower_case(entry.name), &entry);
            if (!entry.user.empty()) by_name_.emplace(login_of(entry), &entry);
        }
    }

    std::vector<HostEntry> pick(const std::vector<HostEntry>& list) const {
        if (list.empty()) return file_;
        std::map<std::string, int> mentions;
        for (const HostEntry& picked : list) ++mentions[login_of(picked)];
        std::vector<HostEntry> entries;
        for (HostEntry picked : list) {
            const auto [begin, end] = lines_of(picked);
            if (begin == end && !file_.empty()) throw UsageError(text("host {} is not in the host file", picked.name));
            if (begin != end && !picked.slots && mentions[login_of(picked)] == 1) {
                for (auto line = begin; line != end; ++line) {
                    entries.push_back(*line->second);
                    if (!picked.user.empty()) entries.back().user = picked.user;
                }
                if (entries.size() > max_job_size) throw UsageError("the host list picks too many lines");
                continue;
            }
            if (begin != end && picked.user.empty()) picked.user = begin->second->user;
            if (begin != end) picked.port = begin->second->port;
            if (!picked.all_slots) picked.slots = picked.slots.value_or(1);
            entries.push_back(std::move(picked));
        }
        return entries;
    }

private:
    using Lines = std::multimap<std::string, const HostEntry*>;

    static std::string login_of(const HostEntry& entry) { return text("{}@{}", entry.user, lower_case(entry.name)); }

    /// Those with the user of `picked`, or else with any.
    std::pair<Lines::const_iterator, Lines::const_iterator> lines_of(const HostEntry& picked) const {
        const bool by_login = !picked.user.empty() && by_name_.contains(login_of(picked));
        return by_name_.equal_range(by_login ? login_of(picked) : lower_case(picked.name));
    }

    const std::vector<HostEntry>& file_;
    Lines by_name_;
};

bool is_own_account(const std::string& user) {
    const passwd* entry = ::getpwnam(user.c_str());
    return entry && entry->pw_uid == ::geteuid();
}

/// A batch system's launcher starts the job's own user, and knows no sshd.
void check_launcher_can_log_in(RemoteStart::Launcher launcher, const HostEntry& entry, bool other_user) {
    using Launcher = RemoteStart::Launcher;
    if (launcher != Launcher::slurm && launcher != Launcher::lsf && launcher != Launcher::grid_engine) return;
    if (!other_user && !entry.port) return;
    throw UsageError(text("host {} is given with {}, which a batch system's launcher cannot use. Pass -launcher ssh",
                          entry.name, other_user ? "user " + entry.user : text("port {}", *entry.port)));
}

}  // namespace

std::vector<HostEntry> hosts_of_first_program(const Request& request) {
    return HostFileIndex(request.programs.at(0).host_file).pick(request.programs[0].host_list);
}

Cluster::Cluster(const Request& request, std::vector<std::string> local_names)
    : request_(request), local_names_(std::move(local_names)) {
    if (request.batch_system > BatchSystem::slurm) learn_domains();
    for (const ProgramRequest& program : request.programs) {
        for (const auto* entries : {&program.host_file, &program.host_list}) {
            for (const HostEntry& entry : *entries) {
                if (entry.user.empty() || is_other_user_.contains(entry.user)) continue;
                is_other_user_[entry.user] = !is_own_account(entry.user);
            }
        }
    }
    const HostFileIndex first_file(request.programs.at(0).host_file);
    // Placing goes through a pool anew whenever the hosts change from one program to the next.
    constexpr std::size_t most_entries_in_all = 16 * max_job_size;
    std::size_t entries_in_all = 0;
    for (const ProgramRequest& program : request.programs) {
        if (entries_in_all > most_entries_in_all) {
            throw UsageError(text("the programs' host lists have more than {} entries together", most_entries_in_all));
        }
        if (!pools_.empty() && !program.names_hosts()) {
            if (!pools_.back().empty()) entries_in_all += pools_[0].size();
            pools_.emplace_back();
            continue;
        }
        std::vector<HostEntry> entries = program.host_file.empty()
                                             ? first_file.pick(program.host_list)
                                             : HostFileIndex(program.host_file).pick(program.host_list);
        if (entries.empty()) entries.push_back({local_names_.at(0)});
        entries_in_all += entries.size();
        pools_.push_back(pool_of(entries));
    }
}

/// These batch systems name a node with its domain, whatever it calls itself.
void Cluster::learn_domains() {
    const auto learn = [&](const std::string& name) {
        if (!has_domain(name)) return;
        std::string& full = full_name_of_.try_emplace(short_host_name(name), lower_case(name)).first->second;
        if (full != lower_case(name)) full.clear();
    };
    learn(local_names_.at(0));
    for (const std::string& node : request_.allocated_nodes) learn(node);
    for (const ProgramRequest& program : request_.programs) {
        for (const HostEntry& entry : program.host_file) learn(entry.name);
        for (const HostEntry& entry : program.host_list) learn(entry.name);
    }
    std::erase_if(full_name_of_, [](const auto& entry) { return entry.second.empty(); });
    for (const auto& [name, full] : full_name_of_) {
        if (std::ranges::count(local_names_, name) > 0) local_names_.push_back(full);
    }
}

bool Cluster::names_other_user(const HostEntry& entry) const {
    return !entry.user.empty() && is_other_user_.at(entry.user);
}

/// The same for all names of a host; empty for this machine. A port or another user makes a host of its own, because
/// it may be another machine, and its ranks need their own agent in any case.
std::string Cluster::key_of(const HostEntry& entry) const {
    std::string name = lower_case(entry.name);
    const bool here = entry.name == local_names_.at(0) || std::ranges::count(local_names_, name) > 0;
    const bool other_user = names_other_user(entry);
    if (here && !other_user && !entry.port) return "";
    if (const auto full = full_name_of_.find(name); full != full_name_of_.end()) name = full->second;
    return text("{} {} {}", other_user ? entry.user : "", name, entry.port.value_or(0));
}

bool Cluster::is_local(const HostEntry& entry) const { return key_of(entry).empty(); }

Cluster::Pool Cluster::pool_of(const std::vector<HostEntry>& entries) {
    Pool pool;
    std::map<std::uint32_t, int> mentions;
    for (const HostEntry& entry : entries) {
        const bool local = is_local(entry);
        if (local && !request_.distribution.use_local_host) continue;
        const std::uint32_t host = index_of_.try_emplace(key_of(entry), hosts.size()).first->second;
        if (host == hosts.size()) hosts.push_back({entry.name, entry.user, local, entry.port});
        check_launcher_can_log_in(request_.remote.launcher, entry, names_other_user(entry));
        pool.push_back({host, entry.slots, entry.max_slots, entry.in_order});
        ++mentions[host];
    }
    if (pool.empty()) throw UsageError("no rank is to run on this host, and there is no other");
    // A name that is repeated stands for one rank each time.
    for (PoolEntry& mention : pool) {
        if (!mention.slots && mentions[mention.host] > 1) mention.slots = 1;
    }
    return pool;
}

bool Cluster::counts_domains() const {
    const Distribution& how = request_.distribution;
    return request_.binding.ranks_per_domain > 0 || how.mapping == Dealing::by_domain ||
           how.ranking == Dealing::by_domain;
}

bool Cluster::needs_facts() const {
    const Distribution& how = request_.distribution;
    if (counts_domains()) return true;
    if (how.ranks_per_host && how.oversubscribe) return false;
    const auto counts_cpus = [](const PoolEntry& mention) { return !mention.slots; };
    return std::ranges::any_of(pools_, [&](const Pool& pool) { return std::ranges::any_of(pool, counts_cpus); });
}

int Cluster::ranks_fitting(std::int64_t slots) const {
    const std::int64_t ranks = std::max<std::int64_t>(1, slots / request_.distribution.slots_per_rank);
    return slots == 0 ? 0 : static_cast<int>(std::min<std::int64_t>(ranks, max_job_size));
}

/// What -ppn and ppr put in the place of the host's slots.
std::optional<int> Cluster::ranks_asked_of(const Host& host) const {
    const std::optional<int> per_host = request_.distribution.ranks_per_host;
    const std::int64_t in_domains = std::int64_t{request_.binding.ranks_per_domain} * host.facts.domains;
    if (in_domains == 0) return per_host;
    return static_cast<int>(std::min<std::int64_t>(in_domains, per_host.value_or(max_job_size)));
}

std::vector<Cluster::Turn> Cluster::turns_of(const Pool& pool) const {
    struct Share {
        std::int64_t slots = 0;
        std::int64_t most = 0;
        bool unlimited = false;
        std::optional<std::size_t> last_turn;
    };
    const Distribution& how = request_.distribution;
    std::map<std::uint32_t, Share> shares;
    std::vector<Turn> turns;
    for (const PoolEntry& mention : pool) {
        Share& share = shares[mention.host];
        share.slots += mention.slots.value_or(hosts[mention.host].facts.cpus);
        share.most += mention.max_slots.value_or(0);
        share.unlimited |= !mention.max_slots;
        const bool own_turn =
            mention.in_order && how.mapping == Dealing::by_slot && !ranks_asked_of(hosts[mention.host]);
        if (!share.last_turn || (own_turn && ranks_fitting(share.slots) > turns[*share.last_turn].up_to)) {
            share.last_turn = turns.size();
            turns.push_back({mention.host});
        }
        turns[*share.last_turn].up_to = ranks_fitting(share.slots);
    }
    for (Turn& turn : turns) {
        const Share& share = shares[turn.host];
        const std::optional<int> asked = ranks_asked_of(hosts[turn.host]);
        const int fitting = ranks_fitting(share.slots);
        if (!how.oversubscribe && asked.value_or(0) > fitting) {
            throw UsageError(text("host {} has room for {} ranks, not {}, and is not to be oversubscribed",
                                  hosts[turn.host].name, fitting, *asked));
        }
        turn.most = share.unlimited ? 2 * max_job_size : ranks_fitting(share.most);
        turn.per_round = std::min<std::int64_t>(asked.value_or(fitting), turn.most);
        if (asked) turn.up_to = turn.per_round;
        if (!how.oversubscribe) turn.most = turn.per_round;
    }
    std::erase_if(turns, [](const Turn& turn) { return turn.per_round == 0; });
    if (turns.empty()) throw UsageError("the hosts have no slots");
    return turns;
}

Placement Cluster::place() const {
    const Distribution& how = request_.distribution;
    Placement placement{.slots_of_host = std::vector<int>(hosts.size())};
    std::vector<int> used(hosts.size());
    const std::vector<Turn> first_turns = turns_of(pools_[0]);
    if (request_.slots_taken > 0) deal(first_turns, how.mapping, request_.slots_taken, used);
    const auto has_first_pool = [&](std::size_t program) { return program == 0 || pools_[program].empty(); };
    for (std::size_t program = 0; program < pools_.size();) {
        std::vector<Turn> turns = has_first_pool(program) ? first_turns : turns_of(pools_[program]);
        std::int64_t own_slots = 0;
        for (const Turn& turn : turns) {
            if (turn.up_to == turn.per_round) own_slots += turn.per_round;
            int& slots = placement.slots_of_host[turn.host];
            slots = std::max(slots, static_cast<int>(turn.per_round));
        }
        // Neighbours with the same hosts are dealt together, so that each goes on where the last has stopped.
        const std::size_t first = program;
        std::int64_t ranks = 0;
        do {
            const int asked = request_.programs[program].program.ranks;
            const std::int64_t own = asked > 0 ? asked : own_slots;
            ranks += own;
            if (ranks + std::ssize(placement.host_of_rank) > max_job_size) {
                throw UsageError(text("a job can have at most {} ranks", max_job_size));
            }
            placement.ranks_of_program.push_back(static_cast<int>(own));
        } while (++program < pools_.size() && has_first_pool(first) && has_first_pool(program));

        const std::vector<std::uint32_t> dealt = deal(std::move(turns), how.mapping, static_cast<int>(ranks), used);
        auto next = dealt.begin();
        for (const int count : std::span(placement.ranks_of_program).subspan(first)) {
            std::vector<std::uint32_t> own(next, next + count);
            if (how.ranking) own = renumbered(own, *how.ranking);
            placement.host_of_rank.insert(placement.host_of_rank.end(), own.begin(), own.end());
            next += count;
        }
    }
    for (const int count : placement.slots_of_host) placement.slots = std::min(max_job_size, placement.slots + count);
    return placement;
}

/// Returns the host of each rank. `used` counts each host's ranks, of earlier programs too.
std::vector<std::uint32_t> Cluster::deal(std::vector<Turn> turns, Dealing dealing, int ranks,
                                         std::vector<int>& used) const {
    std::vector<std::uint32_t> dealt;
    while (ranks > 0) {
        std::erase_if(turns, [&](const Turn& turn) { return used[turn.host] >= turn.most; });
        if (turns.empty()) {
            throw UsageError(text("{} more ranks are asked for than {}", ranks,
                                  request_.distribution.oversubscribe
                                      ? "max_slots allows"
                                      : "there are slots, and hosts are not to be oversubscribed"));
        }
        // The first round in which any host has room.
        std::int64_t round = std::numeric_limits<int>::max();
        for (const Turn& turn : turns) round = std::min(round, used[turn.host] / turn.per_round);
        const auto room = [&](const Turn& turn) {
            return std::min(round * turn.per_round + turn.up_to, turn.most) - used[turn.host];
        };
        for (std::vector<Turn> open = turns; ranks > 0 && !open.empty();) {
            for (const Turn& turn : open) {
                const int at_a_time = dealing == Dealing::by_slot   ? ranks
                                      : dealing == Dealing::by_host ? 1
                                                                    : hosts[turn.host].facts.domains;
                const auto count =
                    static_cast<int>(std::clamp<std::int64_t>(room(turn), 0, std::min(ranks, at_a_time)));
                dealt.insert(dealt.end(), count, turn.host);
                used[turn.host] += count;
                ranks -= count;
            }
            std::erase_if(open, [&](const Turn& turn) { return room(turn) <= 0; });
        }
    }
    return dealt;
}

/// Each host keeps its number of ranks.
std::vector<std::uint32_t> Cluster::renumbered(const std::vector<std::uint32_t>& host_of_rank, Dealing dealing) const {
    std::vector<int> counts(hosts.size());
    for (const std::uint32_t host : host_of_rank) ++counts[host];
    std::vector<Turn> turns;
    for (const std::uint32_t host : host_of_rank) {
        if (const int count = std::exchange(counts[host], 0)) turns.push_back({host, count, count, count});
    }
    return deal(std::move(turns), dealing, static_cast<int>(host_of_rank.size()), counts);
}

std::vector<std::string> names_of_this_host(const Request& request) {
    const std::string own = lower_case(host_name());
    std::vector<std::string> names{host_name(), own, own.substr(0, own.find('.')), "localhost", "127.0.0.1", "::1"};
    if (!request.own_node.empty()) names.push_back(lower_case(request.own_node));
    ifaddrs* interfaces = nullptr;
    if (std::ranges::none_of(request.programs, &ProgramRequest::names_hosts) || ::getifaddrs(&interfaces) < 0)
        return names;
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
