#include "mpirun/diagnosis/report.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "mpirun/diagnosis/inspection.hpp"
#include "mpirun/diagnosis/proof.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {

using oob::Need;
using oob::RankSet;

WaitGraph::WaitGraph(const JobState& job) : job_(job) {
    std::vector<int> unfinished;
    for (const RankState& state : job.ranks) {
        const bool finished = state.wait ? in_final_barrier(*state.wait) : state.phase == RankState::Phase::exited;
        if (!finished) unfinished.push_back(state.rank);
    }
    const RankSet before_final_barrier = RankSet::of(unfinished);

    for (const RankState& state : job.ranks) {
        RankSet& awaited = awaited_.emplace_back();
        if (state.looking_up) awaited.add(RankSet::of({*state.looking_up}));
        if (!state.wait) continue;
        if (in_final_barrier(*state.wait)) awaited.add(before_final_barrier);
        for (const Need& need : state.wait->needs) {
            if (need.kind == Need::Kind::collective) {
                awaited.add(missing_from(need));
            } else {
                awaited.add(need.any && need.ranks.size() > 1 ? need.ranks.without(state.rank) : need.ranks);
            }
        }
    }
}

const RankSet& WaitGraph::missing_from(const Need& collective) {
    const auto [entry, is_new] =
        missing_.try_emplace({collective.context, collective.number, collective.words, collective.ranks});
    if (!is_new) return entry->second;
    std::vector<int> missing;
    // A persistent collective has been begun once it is made, whether or not it has been started since.
    std::vector<int> elsewhere;
    for (const int rank : collective.ranks.list()) {
        const RankState& member = job_.ranks[rank];
        if (const Need* theirs = counterpart(member, collective)) {
            if (theirs->words != collective.words) missing.push_back(rank);
        } else {
            (member.wait && has_begun(*member.wait, collective).value_or(false) ? elsewhere : missing).push_back(rank);
        }
    }
    return entry->second = RankSet::of(missing.empty() ? elsewhere : missing);
}

const Need* counterpart(const RankState& state, const Need& collective) {
    if (!state.wait) return nullptr;
    const auto found = std::ranges::find_if(state.wait->needs, [&](const Need& need) {
        return need.kind == Need::Kind::collective && need.context == collective.context &&
               need.number == collective.number;
    });
    return found == state.wait->needs.end() ? nullptr : &*found;
}

const oob::Unreceived* near_miss(const oob::Snapshot& wait, const Need& need) {
    if ((need.kind != Need::Kind::receive && need.kind != Need::Kind::probe) || need.ranks.empty()) return nullptr;
    const auto found = std::ranges::find_if(wait.unreceived, [&](const oob::Unreceived& message) {
        const std::array agrees{need.ranks.contains(message.sender), need.tag == Need::none || need.tag == message.tag,
                                need.context == message.context};
        return std::ranges::count(agrees, false) == 1;
    });
    return found == wait.unreceived.end() ? nullptr : &*found;
}

std::string printable(const std::string& users_text) {
    std::string quoted = quote(users_text);
    return quoted.size() == users_text.size() + 2 ? users_text : quoted;
}

std::string file_and_line(const Place& place) {
    return place.file.empty() ? "" : text("{}:{}", place.file.substr(place.file.rfind('/') + 1), place.line);
}

std::string describe(const Place& place) {
    if (!place.file.empty()) return "at " + file_and_line(place);
    if (!place.function.empty()) return "in " + place.function;
    return place.address.empty() ? "" : "at " + place.address;
}

namespace {

using oob::Need;
using oob::RankSet;
using Phase = RankState::Phase;
using Lines = std::vector<std::string>;

bool is_message(const Need& need) { return need.kind <= Need::Kind::probe; }

/// The communicator of all needs; empty if there is no such one.
std::string common_communicator(const oob::Snapshot& wait) {
    const auto same = [&](const Need& need) { return need.context == wait.needs[0].context; };
    return !wait.needs.empty() && std::ranges::all_of(wait.needs, same) ? wait.needs[0].communicator : "";
}

/// Ranks for which this is the same are reported together.
std::string activity(const RankState& state) {
    if (state.phase == Phase::unheard_of) return "no answer from the host";
    if (state.phase == Phase::exited) return "exited";
    if (state.stopped) return "stopped by a signal or a debugger";
    if (state.phase == Phase::before_init) return "before MPI_Init";
    if (state.phase == Phase::finalized) return "after MPI_Finalize";
    if (!state.wait) return state.looking_up ? "connecting" : "running";
    std::string words = (state.wait->polling ? "polling with " : "") + state.wait->call;
    if (const std::string name = common_communicator(*state.wait); !name.empty()) words += " on " + name;
    if (const std::string place = describe(state.place); !place.empty()) words += " " + place;
    return state.wait->further_threads ? words + " (other threads may call MPI)" : words;
}

std::string describe_message(const Need& need) {
    std::string words = need.kind == Need::Kind::send      ? "send to "
                        : need.kind == Need::Kind::receive ? "receive from "
                                                           : "probe for ";
    if (need.any) {
        words += "any rank";
    } else if (need.ranks.empty()) {
        words += text("rank {} of the communicator", need.peer);
    } else {
        words += need.ranks.describe();
        if (!need.ranks.contains(need.peer)) words += text(" ({} in the communicator)", need.peer);
    }
    words += need.tag == Need::none ? ", any tag" : text(", tag {}", need.tag);
    return need.kind == Need::Kind::probe ? words : text("{}, {} bytes", words, need.bytes);
}

/// Empty if the name of the call says it all.
std::string describe_need(const oob::Snapshot& wait, const Need& need, bool name_communicator) {
    const std::string index = need.request == Need::none ? "" : text("[{}] ", need.request);
    const std::string on = name_communicator && !need.communicator.empty() ? " on " + need.communicator : "";
    if (is_message(need)) return text("{}{}{}: {}", index, describe_message(need), on, need.words);
    if (need.kind == Need::Kind::collective) {
        const bool is_the_call = !wait.call.starts_with("MPI_Wait") && !wait.polling;
        return is_the_call ? "" : text("{}{}{}", index, need.words, on);
    }
    if (need.words.empty()) return index.empty() ? "" : index + "pending";
    return text("{}waits for {}", index, need.words);
}

Lines details(const RankState& state) {
    Lines lines;
    if (!state.wait) return lines;
    const bool name_communicator = common_communicator(*state.wait).empty();
    for (const Need& need : state.wait->needs) {
        if (std::string line = describe_need(*state.wait, need, name_communicator); !line.empty())
            lines.push_back(line);
        if (const oob::Unreceived* message = near_miss(*state.wait, need)) {
            lines.push_back(text("  but a message from rank {} is unreceived: tag {}, {} bytes{}", message->sender,
                                 message->tag, message->bytes,
                                 message->context == need.context ? "" : ", on " + message->communicator));
        }
    }
    return lines;
}

struct RankGroup {
    bool stuck;
    std::string activity;
    std::vector<int> ranks;
};

/// Stuck ones first, and otherwise in the order of their lowest ranks.
std::vector<RankGroup> group_ranks(const JobState& job) {
    std::vector<RankGroup> groups;
    std::map<std::tuple<bool, std::string, std::string>, std::size_t> positions;
    for (const RankState& state : job.ranks) {
        const bool stuck = job.stuck.contains(state.rank);
        const Need* first = state.wait && !state.wait->needs.empty() ? state.wait->needs.data() : nullptr;
        const std::string collective = first && first->kind == Need::Kind::collective ? first->words : "";
        const auto [position, is_new] = positions.try_emplace({stuck, activity(state), collective}, groups.size());
        if (is_new) groups.push_back({stuck, activity(state), {}});
        groups[position->second].ranks.push_back(state.rank);
    }
    std::stable_partition(groups.begin(), groups.end(), [](const RankGroup& group) { return group.stuck; });
    return groups;
}

std::string describe_group(const JobState& job, const WaitGraph& graph, const RankGroup& group, std::size_t room) {
    RankSet awaited;
    for (const int rank : group.ranks) awaited.add(graph.awaited_by(rank));
    std::string words = text("\n  {}: {}", RankSet::of(group.ranks).describe(), group.activity);
    if (!awaited.empty()) words += ", waiting for " + awaited.describe();

    const RankState& example = job.ranks[group.ranks[0]];
    const Lines lines = details(example);
    const bool alike = std::ranges::all_of(group.ranks, [&](int rank) { return details(job.ranks[rank]) == lines; });
    const std::string start = alike ? "\n      " : text("\n      rank {}: ", example.rank);
    const std::size_t shown = std::min(lines.size(), room);
    for (std::size_t index = 0; index < shown; ++index) words += start + lines[index];
    const std::size_t left = lines.size() - shown + (example.wait ? example.wait->needs_omitted : 0);
    return left == 0 ? words : text("{} (and {} more)", words, left);
}

std::string describe_ranks(const JobState& job, std::size_t most_groups, std::size_t most_details) {
    const WaitGraph graph(job);
    const std::string cause = likely_cause(job, graph);
    std::string words = cause.empty() ? "" : text("\n  Likely cause: {}\n", cause);
    const std::vector<RankGroup> groups = group_ranks(job);
    const std::size_t shown = std::min(groups.size(), most_groups);
    std::vector<int> others;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        if (index < shown) {
            words += describe_group(job, graph, groups[index], std::max<std::size_t>(most_details / shown, 1));
        } else {
            others.insert(others.end(), groups[index].ranks.begin(), groups[index].ranks.end());
        }
    }
    if (!others.empty()) {
        words += text("\n  {}: in {} other states", RankSet::of(others).describe(), groups.size() - shown);
    }
    return words.substr(1);
}

char symbol(const RankState& state) {
    if (state.phase == Phase::unheard_of) return '?';
    if (state.stopped) return 'Z';
    if (state.phase >= Phase::finalized) return '-';
    if (!state.wait) return state.looking_up ? 'W' : '.';
    if (state.wait->polling) return 'P';
    if (in_final_barrier(*state.wait)) return 'F';
    const auto only = [&](Need::Kind kind) {
        return std::ranges::all_of(state.wait->needs, [&](const Need& need) { return need.kind == kind; });
    };
    if (only(Need::Kind::receive) || only(Need::Kind::probe)) return 'R';
    if (only(Need::Kind::send)) return 'S';
    return only(Need::Kind::collective) ? 'C' : 'W';
}

std::string rank_map(const JobState& job) {
    std::string map;
    for (const RankState& state : job.ranks) {
        if (state.rank % 64 == 0) map += text("\n{:>7} ", state.rank);
        if (state.rank % 8 == 0) map += ' ';
        map += symbol(state);
    }
    return map +
           "\n  . running  R receive  S send  C collective  W other wait  P polling  F finalizing  - done  Z stopped";
}

std::string describe_connections(const JobState& job) {
    std::map<std::string, std::pair<std::vector<int>, std::vector<int>>> ends_by_state;
    for (const RankState& state : job.ranks) {
        if (!state.wait) continue;
        for (const oob::Connection& connection : state.wait->connections) {
            if (connection.peer == state.rank) continue;
            auto& ends = ends_by_state[connection.state + (connection.has_backlog ? ", with a backlog" : "")];
            ends.first.push_back(state.rank);
            ends.second.push_back(connection.peer);
        }
    }
    std::string words = ends_by_state.empty() ? "" : "\n\n  Connections of the waiting ranks:";
    for (const auto& [state, ends] : ends_by_state) {
        words +=
            text("\n  {} to {}: {}", RankSet::of(ends.first).describe(), RankSet::of(ends.second).describe(), state);
    }
    return words;
}

}  // namespace

std::string summary(const JobState& job) { return describe_ranks(job, 8, 10); }

std::string full_report(const JobState& job) {
    return text("{}\n{}{}", describe_ranks(job, 64, 128), rank_map(job), describe_connections(job));
}

// All that is given to scripts. docs/debugging.md lists the fields.

namespace {

using Json = nlohmann::json;

/// A user's text need not be UTF-8.
std::string on_one_line(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json unless_none(std::int32_t number) { return number == oob::Need::none ? Json() : Json(number); }

Json json_of(const oob::Need& need) {
    constexpr std::array kinds{"send", "receive", "probe", "collective", "calls", "finalize", "unknown"};
    return {{"kind", kinds.at(static_cast<std::size_t>(need.kind))},
            {"index", unless_none(need.request)},
            {"communicator", need.communicator},
            {"peer", unless_none(need.peer)},
            {"tag", unless_none(need.tag)},
            {"bytes", need.bytes},
            {"state", need.words}};
}

void add_wait(Json& rank, const oob::Snapshot& wait, const Place& place) {
    rank.update({{"state", wait.polling ? "polling" : "waiting"},
                 {"call", wait.call},
                 {"function", place.function},
                 {"file", place.file},
                 {"line", place.line},
                 {"further_threads", wait.further_threads},
                 {"needs_omitted", wait.needs_omitted}});
    for (const char* list : {"needs", "unreceived", "connections"}) rank[list] = Json::array();
    for (const oob::Need& need : wait.needs) rank["needs"].push_back(json_of(need));
    for (const oob::Unreceived& message : wait.unreceived) {
        rank["unreceived"].push_back({{"sender", message.sender},
                                      {"tag", message.tag},
                                      {"bytes", message.bytes},
                                      {"communicator", message.communicator}});
    }
    for (const oob::Connection& connection : wait.connections) {
        rank["connections"].push_back({{"peer", connection.peer},
                                       {"state", connection.state},
                                       {"frames_sent", connection.sent},
                                       {"frames_received", connection.received}});
    }
}

}  // namespace

std::string json_string(const std::string& users_text) { return on_one_line(users_text); }

std::string json_report(const JobState& job) {
    constexpr std::array phases{"unknown", "before_init", "running", "finalized", "exited"};
    const WaitGraph graph(job);
    Json ranks = Json::array();
    for (const RankState& state : job.ranks) {
        Json rank{{"rank", state.rank},
                  {"host", job.hosts[state.rank]},
                  {"pid", state.pid},
                  {"state", state.stopped ? "stopped" : phases.at(static_cast<std::size_t>(state.phase))},
                  {"waiting_for", graph.awaited_by(state.rank).list()}};
        if (state.wait) add_wait(rank, *state.wait, state.place);
        ranks.push_back(std::move(rank));
    }
    return on_one_line(
        {{"deadlocked", job.stuck.list()}, {"cause", likely_cause(job, graph)}, {"ranks", std::move(ranks)}});
}

std::string json_list(const std::vector<RunningJob>& jobs) {
    Json list = Json::array();
    for (const RunningJob& job : jobs)
        list.push_back({{"pid", job.pid}, {"ranks", job.ranks}, {"command", job.command}});
    return on_one_line(list);
}

}  // namespace minimpi::launcher
