#include "libmpi/tools/snapshot.hpp"

#include <map>
#include <set>

#include "libmpi/comm/communicator.hpp"
#include "libmpi/runtime/call.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/text.hpp"

namespace minimpi::diagnosis {
namespace {

using oob::Need;

constexpr std::size_t needs_always_kept = 64;
constexpr std::size_t most_communicators = 256;
constexpr std::size_t most_unreceived = 16;

const char* state_of(const engine::Send& send) {
    switch (send.stage()) {
        case engine::Send::Stage::idle: return "complete";
        case engine::Send::Stage::queued: return "queued";
        case engine::Send::Stage::writing: return "being sent";
        case engine::Send::Stage::awaiting_match: break;
    }
    return "not received yet";
}

/// Writes down the needs of a wait. It takes memory by the number of different peers, however many requests there are.
class Recorder final : public Needs {
public:
    Recorder(oob::Wait& wait, Process& process) : wait_(wait), process_(process) {}

    void send(const engine::Send& send, const Domain& domain) override {
        const Communicator& comm = Communicator::of(domain);
        Need need = on(comm, Need::Kind::send);
        need.words = state_of(send);
        need.peer = comm.remote_group().rank_of(send.peer.name());
        need.tag = send.envelope.tag;
        need.bytes = send.data.size();
        add(std::move(need), {&send.peer.name(), send.stage() == engine::Send::Stage::idle ? 0U : 1U});
    }

    void receive(const engine::Receive& receive, const Domain& domain) override {
        const Communicator& comm = Communicator::of(domain);
        Need need = for_message(comm, Need::Kind::receive, receive.pattern);
        need.words = receive.posted() ? "nothing matches" : "matched";
        need.bytes = receive.data.size();
        add(std::move(need), receive.posted() ? senders(comm, receive.pattern) : std::span<const ProcessName>());
    }

    void probe(const engine::Envelope& pattern, const Domain& domain) override {
        const Communicator& comm = Communicator::of(domain);
        Need need = for_message(comm, Need::Kind::probe, pattern);
        need.words = "nothing matches";
        add(std::move(need), senders(comm, pattern));
    }

    void collective(const Domain& domain, std::string_view name, std::uint64_t number, bool synchronising) override {
        const Communicator& comm = Communicator::of(domain);
        Need need = on(comm, Need::Kind::collective);
        need.words = name;
        need.number = number;
        need.synchronising = synchronising;
        need.any = true;
        std::vector<ProcessName> members = comm.local_group().members();
        const std::vector<ProcessName>& remote = comm.remote_group().members();
        if (comm.inter()) members.insert(members.end(), remote.begin(), remote.end());
        add(std::move(need), members);
    }

    void calls(Of which, std::span<const ProcessName> processes, std::string_view reason) override {
        add({.kind = Need::Kind::calls, .any = which == Of::any, .words = std::string(reason)}, processes);
    }

    void final_barrier() override { add({.kind = Need::Kind::final_barrier}, {}); }
    void unknown(std::string_view reason) override { add({.words = std::string(reason)}, {}); }

    void request(Of which, std::size_t index) override {
        if (request_ != Need::none) end_request();
        wait_.any_request = which == Of::any;
        request_ = static_cast<std::int32_t>(index);
    }

    /// Also ends a wait that has no requests.
    void end_request() {
        if (pending_.empty()) unknown("");
        Summary summary;
        for (const Need& need : pending_) summary.emplace(need.kind, need.any, need.number, need.context, need.ranks);
        const bool is_new = summaries_.insert(std::move(summary)).second;
        if (is_new || wait_.needs.size() < needs_always_kept) {
            wait_.needs.insert(wait_.needs.end(), pending_.begin(), pending_.end());
        } else {
            wait_.needs_omitted += pending_.size();
        }
        pending_.clear();
    }

private:
    /// What a proof can use of a request.
    using Summary = std::set<std::tuple<Need::Kind, bool, std::uint64_t, engine::Context, oob::RankSet>>;

    static Need on(const Communicator& comm, Need::Kind kind) {
        return {.kind = kind, .communicator = comm.printable_name(), .context = comm.context()};
    }

    static Need for_message(const Communicator& comm, Need::Kind kind, const engine::Envelope& pattern) {
        Need need = on(comm, kind);
        need.any = pattern.source == MPI_ANY_SOURCE;
        if (!need.any) need.peer = pattern.source;
        if (pattern.tag != MPI_ANY_TAG) need.tag = pattern.tag;
        return need;
    }

    static std::span<const ProcessName> senders(const Communicator& comm, const engine::Envelope& pattern) {
        const std::span<const ProcessName> members = comm.remote_group().members();
        return pattern.source == MPI_ANY_SOURCE ? members : members.subspan(pattern.source, 1);
    }

    void add(Need need, std::span<const ProcessName> processes) {
        std::vector<int> ranks;
        for (const ProcessName& process : processes) {
            if (need.any && process_.engine().failure_of(process)) continue;
            if (process.job != process_.job().self.job) return unknown("a process of another job");
            ranks.push_back(process.rank);
        }
        need.ranks = oob::RankSet::of(std::move(ranks));
        need.request = request_;
        // The needs of one request all have to be met, so any may be left out.
        const auto repeats = [&](const Need& other) { return other.ranks == need.ranks; };
        if (pending_.size() >= needs_always_kept && std::ranges::any_of(pending_, repeats)) {
            ++wait_.needs_omitted;
        } else {
            pending_.push_back(std::move(need));
        }
    }

    oob::Wait& wait_;
    Process& process_;
    std::int32_t request_ = Need::none;
    std::vector<Need> pending_;
    std::set<Summary> summaries_;
};

using Communicators = std::map<engine::Context, const Communicator*>;

Communicators some_communicators() {
    Communicators found;
    const auto add = [&](const Communicator& comm) {
        if (found.size() < most_communicators) found.emplace(comm.context(), &comm);
    };
    if (Communicator::world) add(*Communicator::world);
    Communicator::for_each_user_made(add);
    return found;
}

/// The oldest from each sender, and first those from senders that the wait names.
std::vector<oob::Unreceived> unreceived_messages(const engine::Engine& engine, const Communicators& communicators,
                                                 const std::vector<Need>& needs, JobId job) {
    using Order = engine::UnexpectedMessages::Order;
    std::map<int, oob::Unreceived> by_sender;
    const auto note = [&](const engine::Message& message) {
        const engine::Envelope& envelope = message.envelope;
        const int sender = message.sender->name().rank;
        const auto comm = communicators.find(envelope.context);
        if (message.sender->name().job != job || comm == communicators.end() || by_sender.contains(sender)) return;
        by_sender[sender] = {sender, envelope.tag, message.size, comm->second->printable_name(), envelope.context};
    };
    for (const engine::Vci* vci : engine.vcis()) {
        const Order& messages = vci->inbound().unexpected().in_order();
        for (const engine::Message* message = messages.front(); message; message = Order::after(*message))
            note(*message);
    }
    std::vector<oob::Unreceived> list;
    for (const Need& need : needs) {
        if (need.ranks.size() != 1) continue;
        if (auto entry = by_sender.extract(need.ranks.ranges[0].first)) list.push_back(std::move(entry.mapped()));
    }
    for (auto& entry : by_sender) list.push_back(std::move(entry.second));
    list.resize(std::min(list.size(), most_unreceived));
    return list;
}

/// No VCI has received more frames than were sent to it, so the sums are equal only if nothing is under way in any.
std::vector<oob::Connection> connections(const engine::Engine& engine, JobId job) {
    std::map<int, oob::Connection> by_rank;
    for (const engine::Vci* vci : engine.vcis()) {
        for (const auto& [name, peer] : vci->peers()) {
            if (name.job != job) continue;
            oob::Connection& sum =
                by_rank.try_emplace(name.rank, oob::Connection{name.rank, 0, 0, false, peer.channel().describe()})
                    .first->second;
            sum.sent += peer.frames_sent();
            sum.received += peer.frames_received();
            sum.has_backlog |= peer.has_backlog();
        }
    }
    std::vector<oob::Connection> list;
    list.reserve(by_rank.size());
    for (auto& entry : by_rank) list.push_back(std::move(entry.second));
    return list;
}

bool has_failed(const std::pair<const ProcessName, engine::Peer>& entry) { return entry.second.failure() != nullptr; }

}  // namespace

std::size_t count_exits(Process& process) {
    return process.knows_other_jobs() ? std::ranges::count_if(process.engine().peers(), has_failed) : 0;
}

oob::Wait describe_wait(Process& process, Explanation explain, std::uint64_t survey) {
    const CallSite& site = Call::current().site();
    oob::Wait wait{.call = site.function};
    if (survey != 0) wait.stack = oob::stack_from(site.return_address);
    Recorder recorder(wait, process);
    explain(recorder);
    recorder.end_request();
    return wait;
}

oob::Snapshot take_snapshot(Process& process, Explanation explain, std::uint64_t survey) {
    const JobId job = process.job().self.job;
    oob::Snapshot snapshot{.survey = survey};
    snapshot.waits.push_back(describe_wait(process, explain, survey));

    const Communicators communicators = some_communicators();
    for (const auto& [context, comm] : communicators)
        snapshot.collectives.push_back({context, comm->collectives_begun});
    if (survey == 0) return snapshot;

    snapshot.connections = connections(process.engine(), job);
    snapshot.unreceived = unreceived_messages(process.engine(), communicators, snapshot.waits[0].needs, job);
    return snapshot;
}

}  // namespace minimpi::diagnosis
