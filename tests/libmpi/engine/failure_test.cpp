// Two engines of different jobs, whose connection is cut after each step of each protocol in turn.
#include <algorithm>
#include <deque>
#include <functional>

#include "libmpi/engine/engine.hpp"
#include "libmpi/runtime/call.hpp"
#include "tests/harness/catch.hpp"

namespace minimpi::engine {
namespace {

using transports::BulkTransfer;
using transports::Ticket;

/// What is under way between two endpoints. It moves only by `step`.
struct Network {
    bool step() {
        if (cut || events.empty()) return false;
        const std::function<void()> event = std::move(events.front());
        events.pop_front();
        event();
        return true;
    }

    struct Offer {
        ByteView data;
        BulkTransfer* transfer;
    };

    /// If so, a frame can take 2 KiB of data, which arrives in steps, and nothing is pushed.
    bool has_pieces;
    std::deque<std::function<void()>> events;
    std::deque<Offer> offers;
    bool cut = false;
};

class Endpoint final : public transports::Transport, public transports::Channel {
public:
    Endpoint(Network& network, Engine& engine, ProcessName peer)
        : Channel(peer, {.frame = KiB, .eager = 4 * KiB, .push = network.has_pieces ? 0 : 8 * KiB}),
          network_(network),
          engine_(engine) {}

    Endpoint* other = nullptr;
    /// Without it, large messages go in frames.
    bool moves_buffers = true;

private:
    Channel* open(ProcessName /*peer*/) override { return this; }
    bool poll() override { return false; }
    bool arm(std::vector<pollfd>& /*descriptors*/) override { return true; }
    void disarm() override {}
    bool flush() override { return true; }

    bool ended() const override { return network_.cut; }
    std::string describe() const override { return "stepped"; }

    // Room for two frames, so that messages queue.
    std::byte* reserve(std::size_t size) override {
        frame_.resize(size);
        return frames_under_way_ < 2 ? frame_.data() : nullptr;
    }

    void commit() override {
        ++frames_under_way_;
        network_.events.emplace_back([this, frame = frame_] {
            --frames_under_way_;
            static_cast<transports::Listener&>(other->engine_).on_frame(*other, frame);
        });
    }

    std::optional<std::size_t> send(ByteView header, const transports::Payload& data, std::size_t part) override {
        if (!network_.has_pieces || header.size() + data.size <= KiB) return Channel::send(header, data, part);
        if (frames_under_way_ == 2) return std::nullopt;
        ++frames_under_way_;
        const Bytes& head = copies_.emplace_back(header.begin(), header.end());
        Bytes& rest = copies_.emplace_back(std::min(data.size, 2 * KiB));
        data.pack(0, rest);
        constexpr std::size_t step = 900;
        for (std::size_t start = 0; start < rest.size(); start += step) {
            const std::size_t end = std::min(start + step, rest.size());
            const transports::Piece piece{head, {&rest[start], end - start}, start == 0, end == rest.size()};
            network_.events.emplace_back([this, piece] {
                frames_under_way_ -= piece.is_last;
                static_cast<transports::Listener&>(other->engine_).on_piece(*other, piece);
            });
        }
        return rest.size();
    }

    std::optional<Ticket> offer(ByteView buffer, BulkTransfer& transfer) override {
        return moves_buffers ? std::optional(push(buffer, &transfer)) : std::nullopt;
    }

    Ticket push(ByteView buffer, BulkTransfer* transfer) override {
        network_.offers.push_back({transfer ? buffer : copies_.emplace_back(buffer.begin(), buffer.end()), transfer});
        return {network_.offers.size() - 1};
    }

    void withdraw(const Ticket& /*ticket*/) override {}

    bool fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) override {
        const Network::Offer offered = network_.offers.at(ticket[0]);
        network_.events.emplace_front([offered, buffer, &transfer] {
            std::ranges::copy(offered.data.first(buffer.size()), buffer.begin());
            transfer.on_transferred();
        });
        if (offered.transfer) network_.events.emplace_back([offered] { offered.transfer->on_transferred(); });
        return true;
    }

    Network& network_;
    Engine& engine_;
    Bytes frame_;
    int frames_under_way_ = 0;
    std::deque<Bytes> copies_;
};

struct Side final : Surroundings {
    Side(Network& network, ProcessName self, ProcessName peer) : name(self) {
        auto made = std::make_unique<Endpoint>(network, engine, peer);
        endpoint = made.get();
        engine.add_transport(std::move(made));
        other = &engine.peer(peer);
    }

    int descriptor() const override { return -1; }
    void attend() override {}
    std::string describe(ProcessName process) override { return text("job {}", process.job); }
    [[noreturn]] void give_up(const std::exception& error) override { throw std::logic_error(error.what()); }

    ProcessName name;
    Engine engine{name, 1, Backoff(1, 1, [] { return std::optional<int>(); }), *this};
    Endpoint* endpoint;
    Peer* other;
};

struct TwoJobs {
    explicit TwoJobs(bool has_pieces = false) : network{has_pieces} {
        sender.endpoint->other = receiver.endpoint;
        receiver.endpoint->other = sender.endpoint;
    }

    /// Returns whether there were that many to take.
    bool take_steps(int steps) {
        for (; steps > 0 && network.step(); --steps) settle();
        return steps == 0;
    }

    void settle() {
        for (Side* side : {&sender, &receiver}) {
            while (side->engine.progress()) {
            }
            side->engine.test([] { return false; });
        }
    }

    void cut() {
        network.cut = true;
        settle();
    }

    const Call call{{"test", nullptr}};
    Network network;
    Side sender{network, {1, 0}, {2, 0}};
    Side receiver{network, {2, 0}, {1, 0}};
};

constexpr Envelope envelope{.context = 5, .source = 0, .tag = 1};

TEST_CASE("a wait that runs out of memory gives up, and does not return with its operation under way") {
    TwoJobs jobs;
    const Backoff::Quota no_memory = []() -> std::optional<int> { throw std::bad_alloc(); };
    Engine engine({1, 0}, 1, Backoff(1, 1, no_memory), jobs.sender);
    CHECK_THROWS_AS(engine.wait([] { return false; }), std::logic_error);
}

TEST_CASE("wherever a protocol is cut, each operation either completes with all its data or fails") {
    const std::size_t size = GENERATE(8, 3 * KiB, 6 * KiB, 20 * KiB);
    const bool synchronous = GENERATE(false, true);
    const bool moves_buffers = GENERATE(false, true);
    const bool has_pieces = GENERATE(false, true);
    constexpr std::size_t messages = 3;
    int failures = 0;

    // The receives are posted after `posting` steps, which may be behind the cut.
    const auto run = [&](int steps, int posting) {
        CAPTURE(size, synchronous, moves_buffers, has_pieces, steps, posting);
        TwoJobs jobs(has_pieces);
        jobs.sender.endpoint->moves_buffers = moves_buffers;
        Bytes sent(size);
        for (std::size_t at = 0; at < size; ++at) sent[at] = static_cast<std::byte>(at % 251 + 1);
        std::vector<Bytes> received(messages, Bytes(size));
        std::deque<Send> sends;
        std::deque<Receive> receives;
        std::array<Completion, messages> sending;
        std::array<Completion, messages> receiving;
        const auto post = [&] {
            for (std::size_t index = 0; index < messages; ++index) {
                receives.emplace_back(datatypes::raw_buffer(ByteSpan(received[index])), envelope, &jobs.sender.name);
                jobs.receiver.engine.start(receives.back(), receiving.at(index));
            }
            jobs.settle();
        };
        for (Completion& completion : sending) {
            sends.emplace_back(datatypes::raw_buffer(ByteSpan(sent)), *jobs.sender.other, envelope, synchronous);
            jobs.sender.engine.start(sends.back(), completion);
        }
        jobs.take_steps(std::min(steps, posting));
        if (posting <= steps) post();
        const bool cut_short = jobs.take_steps(std::max(steps - posting, 0));
        jobs.cut();
        if (posting > steps) post();

        for (std::size_t index = 0; index < messages; ++index) {
            REQUIRE((sending.at(index).done() && receiving.at(index).done()));
            const Error* error = receiving.at(index).error;
            CHECK((error ? error->code() == MPI_ERR_PROC_ABORTED : received[index] == sent));
            CHECK((cut_short || !(error || sending.at(index).error)));
            failures += error != nullptr;
        }
        CHECK_FALSE(jobs.sender.other->owed_anything());
        CHECK_FALSE(jobs.receiver.other->owed_anything());
        CHECK(jobs.receiver.engine.inbound().unexpected().in_order().empty());
        return cut_short;
    };
    for (const int posting : {0, 1, 2, 5}) {
        for (int steps = 0; run(steps, posting); ++steps) {
        }
    }
    CHECK(failures > 0);
}

TEST_CASE("a frame in pieces counts as received with its last, also if its receive is too short") {
    TwoJobs jobs(true);
    const Bytes sent(2 * KiB, std::byte{7});
    Bytes received(sent.size());
    Send send(datatypes::raw_buffer(sent), *jobs.sender.other, envelope);
    Receive receive(datatypes::raw_buffer(ByteSpan(received).first(1000)), envelope);
    Completion completion;
    jobs.sender.engine.start(send, completion);
    REQUIRE(jobs.take_steps(1));
    jobs.receiver.engine.start(receive, completion);
    REQUIRE(jobs.take_steps(1));
    CHECK(jobs.receiver.other->frames_received() == 0);
    CHECK_FALSE(completion.done());
    REQUIRE(jobs.take_steps(1));
    CHECK(jobs.receiver.other->frames_received() == jobs.sender.other->frames_sent());
    CHECK(jobs.receiver.other->bytes_received() == jobs.sender.other->bytes_sent());
    CHECK((completion.done() && receive.truncated()));
    CHECK(std::ranges::count(received, std::byte{7}) == 1000);
}

TEST_CASE("a send to a process that has exited fails, once, in the wait for it") {
    TwoJobs jobs;
    jobs.cut();
    int number = 0;
    const Buffer data = datatypes::raw_buffer(bytes_of(number));
    CHECK_FALSE(Engine::send_at_once(data, *jobs.sender.other, envelope));
    Send send(data, *jobs.sender.other, envelope);
    Completion completion;
    jobs.sender.engine.start(send, completion);
    CHECK_THROWS_WITH(jobs.sender.engine.wait(completion), "it needs job 2, which has exited");
    CHECK_NOTHROW(jobs.sender.engine.wait(completion));
}

TEST_CASE("a recall that gets no answer leaves its message uncancelled") {
    TwoJobs jobs;
    int number = 0;
    REQUIRE(Engine::send_at_once(datatypes::raw_buffer(bytes_of(number)), *jobs.sender.other, envelope));
    Recall recall(*jobs.sender.other, jobs.sender.other->latest_message());
    Completion completion;
    jobs.sender.engine.start(recall, completion);
    REQUIRE_FALSE(completion.done());
    jobs.cut();
    CHECK(completion.done());
    CHECK_FALSE(recall.cancelled());
}

TEST_CASE("a receive that names no sender outlasts the exit of one") {
    TwoJobs jobs;
    Receive receive(datatypes::raw_buffer(ByteSpan()), envelope);
    Completion completion;
    jobs.receiver.engine.start(receive, completion);
    jobs.cut();
    CHECK(receive.posted());
    jobs.receiver.engine.cancel(receive);
}

TEST_CASE("a token names its operation only until that is over") {
    TokenTable<int> table;
    int first = 1;
    int second = 2;
    const Token old = table.add(first);
    table.remove(old);
    const Token token = table.add(second);
    CHECK(&table.at(token) == &second);
    for (const Token wrong : {Token{0}, old, token + 1}) CHECK_THROWS_AS(table.at(wrong), wire::Malformed);
}

}  // namespace
}  // namespace minimpi::engine
