// Many ranks in one thread, which take their steps in a seeded random order.
//
// It is as unkind as the interface allows: a send completes only once it is matched, its data is read only then, and a
// rank that waits on shared memory sleeps until it is nudged.
#pragma once

#include <cstdlib>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <tuple>
#include <vector>

#include "collectives/segment.hpp"
#include "collectives/task.hpp"

namespace minimpi::collectives::testing {

struct Cluster {
    /// For each rank.
    std::vector<std::uint64_t> hosts;
    bool segments = false;
    bool oversubscribed = false;
};

enum class Needs { nothing, segment, leaders };

/// One host; or, for `leaders`, hosts that ranks fill in turn or are dealt out to at random.
inline Cluster random_cluster(int ranks, Needs needs, std::mt19937& random) {
    Cluster cluster{.segments = needs == Needs::segment || random() % 2 == 0, .oversubscribed = random() % 2 == 0};
    const bool in_turn = random() % 2 == 0;
    const std::uint64_t hosts = 2 + random() % 4;
    for (int rank = 0; rank < ranks; ++rank) {
        cluster.hosts.push_back(needs != Needs::leaders ? 0 : in_turn ? rank * hosts / ranks : random() % hosts);
    }
    if (needs == Needs::leaders) cluster.hosts.back() = cluster.hosts.front() + 1;
    return cluster;
}

class Simulation {
public:
    /// Starts the call with that index at one rank.
    using Program = std::function<Task(int call, const Team& team)>;

    Simulation(const Cluster& cluster, unsigned seed) : cluster_(cluster), placement_(cluster.hosts), random_(seed) {
        for (int host = 0; host < placement_.hosts(); ++host) {
            const std::size_t size = Segment::memory_size(static_cast<int>(placement_.ranks_on(host).size()));
            memory_.emplace_back(std::calloc(size + page, 1), std::free);
        }
        for (int rank = 0; rank < std::ssize(cluster.hosts); ++rank) {
            const int host = placement_.host_of(rank);
            auto* start =
                reinterpret_cast<std::byte*>(round_up(reinterpret_cast<std::size_t>(memory_[host].get()), page));
            ranks_.push_back(std::make_unique<Rank>(start, static_cast<int>(placement_.ranks_on(host).size())));
        }
    }

    /// It makes no call, and every message to or from it fails. Only for a cluster without segments.
    void let_exit(int rank) { exited_ = rank; }

    /// Each rank goes through the calls at its own pace. Returns false if they get stuck or leave a message unmatched.
    bool run(int calls, const Program& program) {
        for (int rank = 0; rank < std::ssize(ranks_); ++rank) ready_.push_back(rank);
        while (!ready_.empty()) {
            std::swap(ready_[random_() % ready_.size()], ready_.back());
            const int rank = ready_.back();
            ready_.pop_back();
            step(rank, calls, program);
        }
        return finished_ == ranks_.size() && unmatched_ == 0;
    }

    /// Whether a rank has come to the end of a call, even if others are stuck.
    bool has_ended(int rank, int call) const {
        const Rank& state = *ranks_[rank];
        return std::ssize(state.executions) > call + (state.task.done() ? 0 : 1);
    }

    const std::optional<Fault>& fault(int rank, int call) const { return ranks_[rank]->executions[call].fault(); }

private:
    static constexpr std::size_t page = 4096;

    struct SimulatedExecution final : Execution {
        SimulatedExecution(Simulation& in, int at, int index)
            : Execution(in.exited_ != nobody), simulation(in), rank(at), call(index) {}

        void send(const Buffer& data, Address to) override {
            simulation.offer({this, data, nullptr, digest()}, true, rank, to);
        }
        void receive(const Buffer& data, Address from, std::size_t* size) override {
            simulation.offer({this, data, size}, false, from, rank);
        }

        bool suspend(std::coroutine_handle<> handle) override {
            if (pending > 0) waiter = handle;
            return pending > 0;
        }

        bool suspend_until(FunctionRef<bool()> holds, std::coroutine_handle<> handle) override {
            condition.emplace(holds);
            waiter = handle;
            return true;
        }

        void nudge(Address peer) override {
            std::deque<SimulatedExecution>& theirs = simulation.ranks_[peer]->executions;
            if (theirs.empty() || !theirs.back().condition || !(*theirs.back().condition)()) return;
            theirs.back().condition.reset();
            simulation.ready_.push_back(peer);
        }

        void complete_message() {
            if (--pending == 0 && waiter) simulation.ready_.push_back(rank);
        }

        Simulation& simulation;
        int rank;
        int call;
        int pending = 0;
        std::optional<FunctionRef<bool()>> condition;
        std::coroutine_handle<> waiter;
    };

    struct Rank {
        Rank(std::byte* memory, int local_ranks) : segment(memory, local_ranks) {}

        Segment segment;
        std::deque<SimulatedExecution> executions;
        Task task;
    };

    struct Offer {
        SimulatedExecution* execution;
        Buffer data;
        std::size_t* size = nullptr;
        Digest digest = digest_of_nothing;
    };

    struct Channel {
        std::deque<Offer> sends;
        std::deque<Offer> receives;
    };

    void step(int number, int calls, const Program& program) {
        Rank& rank = *ranks_[number];
        if (!rank.task.done()) {
            std::exchange(rank.executions.back().waiter, nullptr).resume();
        } else if (const int call = static_cast<int>(rank.executions.size()); call < calls && number != exited_) {
            rank.segment.sign(call);
            const Team team(rank.executions.emplace_back(*this, number, call), number, static_cast<int>(ranks_.size()),
                            placement_.hosts() > 1 ? &placement_ : nullptr,
                            {cluster_.segments ? &rank.segment : nullptr, cluster_.oversubscribed});
            rank.task = program(call, team);
        } else {
            ++finished_;
            return;
        }
        if (!rank.task.done()) return;
        rank.task.rethrow();
        ready_.push_back(number);
    }

    void offer(const Offer& half, bool sends, int from, int to) {
        if (from == exited_ || to == exited_) {
            return half.execution->check_message(exited_, digest_of_fault, 0, half.data.size(), half.size);
        }
        Channel& channel = channels_[{half.execution->call, from, to}];
        (sends ? channel.sends : channel.receives).push_back(half);
        ++half.execution->pending;
        ++unmatched_;
        if (channel.sends.empty() || channel.receives.empty()) return;
        const Offer send = channel.sends.front();
        const Offer receive = channel.receives.front();
        channel.sends.pop_front();
        channel.receives.pop_front();
        unmatched_ -= 2;
        datatypes::copy(send.data, receive.data);
        receive.execution->check_message(from, send.digest, send.data.size(), receive.data.size(), receive.size);
        send.execution->complete_message();
        receive.execution->complete_message();
    }

    Cluster cluster_;
    Placement placement_;
    std::mt19937 random_;
    std::vector<std::unique_ptr<void, void (*)(void*)>> memory_;
    std::vector<std::unique_ptr<Rank>> ranks_;
    std::map<std::tuple<int, int, int>, Channel> channels_;
    std::vector<int> ready_;
    std::size_t finished_ = 0;
    int unmatched_ = 0;
    int exited_ = nobody;
};

}  // namespace minimpi::collectives::testing
