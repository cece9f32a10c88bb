#include "tests/libmpi/scaling/simulated_job.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <stdexcept>

#include "libmpi/coll/executor.hpp"
#include "libmpi/comm/group.hpp"
#include "libmpi/p2p/send_receive.hpp"
#include "libmpi/runtime/process.hpp"
#include "tests/libmpi/scaling/heap.hpp"

namespace minimpi::testing {
namespace {

/// A frame or, with `transferred`, the end of a fetch.
struct Arrival {
    int from = 0;
    Bytes frame;
    transports::BulkTransfer* transferred = nullptr;
};

/// The ranks share the process's table of requests, whose growth none of them is to pay for.
void make_room_for_requests(Communicator& comm, int count) {
    std::vector<MPI_Request> requests(count);
    for (MPI_Request& request : requests) {
        request =
            p2p::submit_receive({{comm, MPI_ANY_SOURCE, 0}, collectives::no_data()}, Request::Lifetime::persistent);
    }
    for (MPI_Request request : requests) Request::find(request)->free();
    empty_pool();
}

}  // namespace

struct SimulatedJob::Rank {
    /// Does `work` and all that the engine can then do, at this rank's expense.
    void take_turn(auto work) {
        const Charge charge(&heap);
        work();
        while (process->engine().progress()) {
        }
        empty_pool();
    }

    /// Since the job began.
    std::size_t messages_to_other_hosts() {
        std::size_t count = 0;
        for (const auto& [name, peer] : process->engine().peers()) {
            if (!process->is_neighbour(name)) count += peer.latest_message();
        }
        return count;
    }

    std::optional<Process> process;
    Ref<Communicator> world;
    MPI_Request request = MPI_REQUEST_NULL;

    std::vector<Arrival> under_way;
    std::vector<Arrival> arrived;

    HeapUse heap;
    std::size_t bytes_sent = 0;
    std::size_t bytes_received = 0;
};

class SimulatedJob::Client final : public oob::Client {
public:
    Client(oob::Job& job, int rank) : job_(job), rank_(rank) {}

    /// The ranks share it, and only one of them runs at a time.
    const oob::Job& job() const override {
        job_.self.rank = rank_;
        return job_;
    }
    UniqueFd shared_memory() override { refuse(); }
    void publish(ByteView) override { refuse(); }
    Bytes lookup(ProcessName) override { refuse(); }
    UniqueFd open_relay() override { refuse(); }
    void enter_final_barrier() override { refuse(); }
    bool released() const override { refuse(); }
    void set_using_mpi(bool) override {}
    int descriptor() const override { return -1; }
    void poll() override {}
    [[noreturn]] void abort(int, std::string_view) override { refuse(); }

private:
    [[noreturn]] static void refuse() { throw std::logic_error("a rank needs a real launcher"); }

    oob::Job& job_;
    int rank_;
};

/// It never runs out of room, and has the limits of TCP.
class SimulatedJob::Link final : public transports::Channel {
public:
    Link(SimulatedJob& job, int from, int to)
        : Channel({job.job_.self.job, to}, {.frame = 64 * KiB, .eager = 192 * KiB}),
          job_(job),
          from_(from),
          near_(*job.ranks_[from]),
          far_(*job.ranks_[to]),
          between_hosts_(job.job_.host_of_rank[from] != job.job_.host_of_rank[to]) {}

    std::byte* reserve(std::size_t size) override {
        const Charge charge(nullptr);
        frame_.resize(size);
        return frame_.data();
    }

    void commit() override {
        count(near_, far_, frame_.size());
        dispatch({from_, std::exchange(frame_, {})});
    }

    std::optional<transports::Ticket> offer(ByteView buffer, transports::BulkTransfer& transfer) override {
        return transports::Ticket{reinterpret_cast<std::uintptr_t>(buffer.data()),
                                  reinterpret_cast<std::uintptr_t>(&transfer)};
    }

    void withdraw(const transports::Ticket&) override {}

    bool fetch(const transports::Ticket& ticket, ByteSpan buffer, transports::BulkTransfer& transfer) override {
        const Charge charge(nullptr);
        std::memcpy(buffer.data(), reinterpret_cast<const std::byte*>(ticket[0]), buffer.size());
        count(far_, near_, buffer.size());
        near_.arrived.push_back({.transferred = &transfer});
        dispatch({.transferred = reinterpret_cast<transports::BulkTransfer*>(ticket[1])});
        return true;
    }

    std::string describe() const override { return "simulated"; }

private:
    void count(Rank& sender, Rank& receiver, std::size_t bytes) const {
        if (!between_hosts_) return;
        sender.bytes_sent += bytes;
        receiver.bytes_received += bytes;
    }

    void dispatch(Arrival arrival) {
        const Charge charge(nullptr);
        if (far_.under_way.empty()) job_.addressed_.push_back(&far_);
        far_.under_way.push_back(std::move(arrival));
    }

    SimulatedJob& job_;
    int from_;
    Rank& near_;
    Rank& far_;
    bool between_hosts_;
    Bytes frame_;
};

class SimulatedJob::Network final : public transports::Transport {
public:
    Network(SimulatedJob& job, int rank) : job_(job), rank_(rank) {}

    transports::Channel* open(ProcessName peer) override { return &link_to(peer.rank); }

    bool poll() override {
        Rank& self = *job_.ranks_[rank_];
        if (self.arrived.empty()) return false;
        std::vector<Arrival> arrivals = std::exchange(self.arrived, {});
        transports::Listener& listener = self.process->engine();
        for (const Arrival& arrival : arrivals) {
            if (arrival.transferred) {
                arrival.transferred->on_transferred();
            } else {
                listener.on_frame(link_to(arrival.from), arrival.frame);
            }
        }
        const Charge charge(nullptr);
        arrivals = std::vector<Arrival>();
        return true;
    }

    bool arm(std::vector<pollfd>&) override { throw std::logic_error("a simulated rank cannot sleep"); }
    void disarm() override {}
    bool flush() override { return true; }

private:
    Link& link_to(int peer) {
        const Charge charge(nullptr);
        return links_.try_emplace(peer, job_, rank_, peer).first->second;
    }

    SimulatedJob& job_;
    int rank_;
    std::map<int, Link> links_;
};

SimulatedJob::SimulatedJob(int ranks, int ranks_per_host) {
    job_.self = {7, 0};
    job_.size = ranks;
    for (int rank = 0; rank < ranks; ++rank) job_.host_of_rank.push_back(rank / ranks_per_host);
    job_.hosts.resize(job_.host_of_rank.back() + 1);
    empty_pool();
    for (int number = 0; number < ranks; ++number) {
        Rank& rank = *ranks_.emplace_back(std::make_unique<Rank>());
        rank.take_turn([&] {
            Process& process = rank.process.emplace(std::make_unique<Client>(job_, number));
            process.engine().add_transport(std::make_unique<Network>(*this, number));
            const Ref<Group> all = group_of(process, ProcessSet::world);
            rank.world = make_ref<Communicator>(all, all, 1, ErrorHandler::find(MPI_ERRORS_RETURN));
        });
    }
    make_room_for_requests(*ranks_.front()->world, ranks);
}

SimulatedJob::~SimulatedJob() = default;

std::size_t SimulatedJob::take_steps() {
    std::size_t steps = 0;
    for (std::size_t step = 1; !addressed_.empty(); ++step) {
        const std::vector<Rank*> due = std::exchange(addressed_, {});
        for (Rank* rank : due) rank->arrived = std::exchange(rank->under_way, {});
        for (Rank* rank : due) {
            // Credit may still come back after the call has ended.
            if (!Request::find(rank->request)->complete()) steps = step;
            rank->take_turn([] {});
        }
    }
    return steps;
}

Cost SimulatedJob::run(FunctionRef<void(int rank, coll::Plan& plan)> fill_in) {
    std::vector<std::size_t> messages_before;
    std::vector<std::ptrdiff_t> heap_before;
    for (const auto& rank : ranks_) {
        messages_before.push_back(rank->messages_to_other_hosts());
        heap_before.push_back(rank->heap.peak = rank->heap.now);
        rank->bytes_sent = rank->bytes_received = 0;
    }
    for (int number = 0; number < size(); ++number) {
        Rank& rank = *ranks_[number];
        rank.take_turn([&] {
            auto request = std::make_unique<coll::CollectiveRequest>(*rank.world);
            fill_in(number, request->plan());
            rank.request = coll::CollectiveRequest::submit(std::move(request), coll::Form::nonblocking);
        });
    }

    Cost cost{.steps = take_steps()};
    for (int number = 0; number < size(); ++number) {
        Rank& rank = *ranks_[number];
        Request& request = *Request::find(rank.request);
        if (!request.complete()) throw std::runtime_error(text("rank {} is stuck", number));
        rank.take_turn([&] { request.conclude(rank.request, MPI_STATUS_IGNORE); });

        const std::size_t messages = rank.messages_to_other_hosts() - messages_before[number];
        cost.messages_in_all += messages;
        cost.messages = std::max(cost.messages, messages);
        cost.bytes = std::max({cost.bytes, rank.bytes_sent, rank.bytes_received});
        cost.memory = std::max(cost.memory, static_cast<std::size_t>(rank.heap.peak - heap_before[number]));
    }
    return cost;
}

std::size_t SimulatedJob::memory() const {
    std::ptrdiff_t most = 0;
    for (const auto& rank : ranks_) most = std::max(most, rank->heap.now);
    return most;
}

std::size_t SimulatedJob::peers() const {
    std::size_t most = 0;
    for (const auto& rank : ranks_) most = std::max(most, rank->process->engine().peers().size());
    return most;
}

}  // namespace minimpi::testing
