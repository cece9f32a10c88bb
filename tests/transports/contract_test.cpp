// What transport.hpp promises, checked against every transport.
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <random>

#include "tests/harness/catch.hpp"
#include "tests/transports/test_job.hpp"

namespace minimpi::transports::test {
namespace {

std::vector<std::string> transport_names(bool with_self) {
    std::vector<std::string> names;
    for (const Kind& kind : kinds()) {
        if (kind.open && (with_self || kind.name != "self")) names.emplace_back(kind.name);
    }
    return names;
}

/// A container may forbid it.
bool single_copy_is_allowed() { return ::process_vm_readv(::getpid(), nullptr, 0, nullptr, 0, 0) == 0; }

/// Rank 0, and a rank that it reaches. A test case that makes one runs once for each transport.
struct Pair {
    explicit Pair(bool with_self = true) : name(GENERATE_COPY(from_range(transport_names(with_self)))) {
        UNSCOPED_INFO("over " << name);
    }

    std::string name;
    TestJob job{name, 2};
    int other = name == "self" ? 0 : 1;
    TestRank& sender = job[0];
    TestRank& receiver = job[other];
    std::vector<Bytes>& arrived = receiver.frames[0];
};

/// Offers `data`, and has the receiver fetch it from within its callback. Returns false if the transport declines.
bool move_buffer(Pair& pair, ByteView data, ByteSpan into) {
    CountedTransfer sent;
    CountedTransfer fetched;
    const std::optional<Ticket> ticket = pair.sender.to(pair.other).offer(data, sent);
    if (!ticket) return false;
    bool declined = false;
    pair.receiver.handler = [&](Channel& from, ByteView frame) {
        declined = !from.fetch(load<Ticket>(frame.data()), into, fetched);
    };
    pair.job.send(0, pair.other, bytes_of(*ticket));
    pair.job.poll_until([&] { return declined || (sent.times_done != 0 && fetched.times_done != 0); });
    if (declined) pair.sender.to(pair.other).withdraw(*ticket);
    pair.job.poll_for(std::chrono::milliseconds(1));
    pair.receiver.handler = nullptr;
    CHECK(sent.times_done == (declined ? 0 : 1));
    CHECK(fetched.times_done == (declined ? 0 : 1));
    return !declined;
}

TEST_CASE("A transport has one channel for each process that it reaches", "[contract]") {
    Pair pair;
    Channel& channel = pair.sender.to(pair.other);
    CHECK(&pair.sender.to(pair.other) == &channel);
    CHECK(channel.peer() == pair.receiver.name);
    CHECK(channel.limits().frame >= KiB);
    CHECK_FALSE(channel.describe().empty());
    CHECK(pair.sender.transport->open({TestJob::id, 1 - pair.other}) == nullptr);
}

TEST_CASE("Frames of every size arrive whole and in order", "[contract]") {
    Pair pair;
    const std::size_t longest = pair.sender.to(pair.other).limits().frame;
    std::vector<Bytes> sent;
    for (std::size_t size = 1; size < longest; size += 1 + size / 16) sent.push_back(pattern(size, size));
    for (std::size_t shorter = 0; shorter < 20; ++shorter) sent.push_back(pattern(shorter, longest - shorter));
    for (const Bytes& frame : sent) pair.job.send(0, pair.other, frame);
    pair.job.poll_until([&] { return pair.arrived.size() >= sent.size(); });
    CHECK((pair.arrived == sent));
}

TEST_CASE("Sleeping ranks get a header with the start of its data, however that is cut", "[contract]") {
    const std::string name = GENERATE(from_range(transport_names(false)));
    CAPTURE(name);
    constexpr std::size_t count = 150;
    const Bytes source = pattern(1, 400 * KiB);
    TestJob job(name, 3);
    // By sender and receiver.
    std::array<std::array<std::vector<Bytes>, 3>, 3> sent;
    std::atomic<int> short_frames = 0;
    job.run([&](TestRank& rank) {
        const int self = rank.name.rank;
        std::mt19937 random(self);
        for (std::size_t number = 0; number < 2 * count; ++number) {
            const int peer = (self + 1 + static_cast<int>(number / 3 % 2)) % 3;
            const Bytes header = pattern(number, 8 + random() % 33);
            const std::size_t size = random() % (300 * KiB >> random() % 10);
            const ByteView data = ByteView(source).subspan(random() % (100 * KiB), size);
            const std::size_t part = random() % 4 == 0 ? SIZE_MAX : rank.to(peer).best_frame(size);
            const bool as_one_run = random() % 4 != 0;
            Bytes& frame = sent[self][peer].emplace_back();
            rank.wait_until([&] {
                return !frame.empty() || !(frame = rank.try_send(peer, header, data, part, as_one_run)).empty();
            });
            short_frames += frame.size() < std::min({header.size() + size, part, rank.to(peer).limits().frame});
            rank.transport->poll();
        }
        rank.wait_until(
            [&] { return rank.frames[(self + 1) % 3].size() + rank.frames[(self + 2) % 3].size() == 2 * count; });
    });
    CHECK(short_frames == 0);
    for (int from = 0; from < 3; ++from) {
        for (int to = 0; to < 3; ++to) CHECK((job[to].frames[from] == sent[from][to]));
    }
}

TEST_CASE("A frame comes with the channel that leads back, and may be answered at once", "[contract]") {
    Pair pair(false);
    const Channel* seen = nullptr;
    pair.receiver.handler = [&](Channel& from, ByteView frame) {
        seen = &from;
        std::byte* room = from.reserve(frame.size());
        REQUIRE(room);
        std::memcpy(room, frame.data(), frame.size());
        from.commit();
    };
    for (std::size_t round = 0; round < 200; ++round) {
        pair.job.send(0, 1, pattern(round, 24));
        pair.job.poll_until([&] { return pair.sender.frames[1].size() > round; });
        REQUIRE((pair.sender.frames[1].back() == pattern(round, 24)));
    }
    CHECK(seen == &pair.receiver.to(0));
}

TEST_CASE("A long conversation with one peer hides neither that peer nor another", "[contract]") {
    const std::string name = GENERATE(from_range(transport_names(false)));
    const int next = GENERATE(1, 2);
    CAPTURE(name, next);
    TestJob job(name, 3);
    TestRank& listener = job[0];
    for (std::size_t count = 1; count <= 300; ++count) {
        job.send(1, 0, pattern(count, 8));
        job[1].transport->poll();
        listener.wait_until([&] { return listener.frames[1].size() == count; });
    }

    // The next frame comes while the listener sleeps.
    const std::size_t before = listener.frames[next].size();
    job.run([&](TestRank& rank) {
        if (&rank == &listener) rank.wait_until([&] { return rank.frames[next].size() > before; });
        if (rank.name.rank != next) return;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        rank.wait_until([&] { return rank.try_send(0, pattern(0, 8)); });
    });
    CHECK((listener.frames[next].back() == pattern(0, 8)));
}

TEST_CASE("Committed frames arrive although their sender calls no more", "[contract]") {
    Pair pair(false);
    std::size_t sent = 0;
    // The first burst has to wait for a connection, and the second finds one.
    for (int burst = 0; burst < 2; ++burst) {
        for (int frame = 0; frame < 8; ++frame) sent += pair.sender.try_send(1, bytes_of(sent));
        pair.receiver.wait_until([&] { return pair.arrived.size() == sent; });
    }
    REQUIRE(sent == 16);
    for (std::size_t i = 0; i < sent; ++i) CHECK(load<std::size_t>(pair.arrived[i].data()) == i);
}

TEST_CASE("A channel fills up while its receiver does not poll, and loses nothing", "[contract]") {
    Pair pair(false);
    const std::size_t size = GENERATE(as<std::size_t>(), 200, 1000);
    std::size_t sent = 0;
    while (sent * size < 64 * MiB && pair.sender.try_send(1, pattern(sent, size))) ++sent;
    REQUIRE(sent * size < 64 * MiB);

    std::atomic<bool> has_room = false;
    pair.job.run([&](TestRank& rank) {
        if (&rank == &pair.sender) {
            rank.wait_until([&] { return has_room || (has_room = rank.try_send(1, pattern(sent, size))); });
        } else {
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
            rank.wait_until([&] { return pair.arrived.size() > sent; });
        }
    });
    std::size_t intact = 0;
    while (intact <= sent && pair.arrived[intact] == pattern(intact, size)) ++intact;
    CHECK(intact == sent + 1);
}

TEST_CASE("A fetched buffer arrives whole, and nothing behind it is touched", "[contract]") {
    Pair pair;
    const Bytes data = pattern(1, 3 * MiB + 5);
    for (const std::size_t size : {data.size(), MiB, 100 * KiB + 1, std::size_t{1}}) {
        CAPTURE(pair.name, size);
        Bytes into(size + 1, std::byte{42});
        const bool moved = move_buffer(pair, data, ByteSpan(into).first(size));
        CHECK((std::memcmp(into.data(), data.data(), size) == 0) == moved);
        CHECK(into.back() == std::byte{42});
    }
}

TEST_CASE("A pushed buffer is there before the next frame, and is its owner's again when the call says so",
          "[contract]") {
    Pair pair;
    const bool with_transfer = GENERATE(false, true);
    Channel& channel = pair.sender.to(pair.other);
    const std::size_t size = channel.limits().push;
    if (size == 0) return;
    Bytes data = pattern(3, size);
    Bytes into(size);
    CountedTransfer sent;
    CountedTransfer fetched;
    std::optional<int> fetched_at_next_frame;
    pair.job.send(0, pair.other, pattern(0, 1));
    pair.job.poll_until([&] { return !pair.arrived.empty(); });
    pair.receiver.handler = [&](Channel& from, ByteView frame) {
        if (frame.size() == sizeof(Ticket)) {
            CHECK(from.fetch(load<Ticket>(frame.data()), into, fetched));
        } else {
            fetched_at_next_frame = fetched.times_done;
        }
    };

    std::byte* room = channel.reserve(sizeof(Ticket));
    store(room, channel.push(data, with_transfer ? &sent : nullptr));
    channel.commit();
    if (with_transfer) pair.job.poll_until([&] { return sent.times_done != 0; });
    std::ranges::fill(data, std::byte{0});
    pair.job.send(0, pair.other, pattern(0, 1));
    pair.job.poll_until([&] { return fetched_at_next_frame.has_value(); });
    CHECK(fetched_at_next_frame == 1);
    CHECK(sent.times_done == (with_transfer ? 1 : 0));
    CHECK((into == pattern(3, size)));
}

TEST_CASE("Shared memory asks a sender to write the ring only while that waits for all its offers", "[contract]") {
    if (!single_copy_is_allowed()) return;
    TestJob job("shm", 2);
    job.send(0, 1, pattern(0, 8));
    job.poll_until([&] { return !job[1].frames[0].empty(); });
    const Bytes data = pattern(1, 200 * KiB);
    Bytes into(data.size());
    Channel& channel = job[0].to(1);
    // Returns whether the receiver does without the sender.
    const auto fetches = [&](const Ticket& ticket, const CountedTransfer& sent) {
        CountedTransfer fetched;
        const bool alone = job[1].to(0).fetch(ticket, into, fetched);
        alone ? job.poll_until([&] { return sent.times_done > 0; }) : channel.withdraw(ticket);
        return alone;
    };
    std::array<CountedTransfer, 3> sent;
    std::array<Ticket, 3> tickets;
    for (std::size_t i = 0; i < sent.size(); ++i) tickets[i] = channel.offer(data, sent[i]).value_or(Ticket{});
    REQUIRE(fetches(tickets[0], sent[0]));
    CHECK(into == data);

    sent[2].awaited = true;
    channel.note_awaited();
    CHECK(fetches(tickets[1], sent[1]));
    CHECK_FALSE(fetches(tickets[2], sent[2]));
}

TEST_CASE("Shared memory uses frames in an exchange, and tries single copy outside one", "[contract]") {
    if (!single_copy_is_allowed()) return;
    TestJob job("shm", 2);
    const Bytes data = pattern(0, 256 * KiB);
    Bytes into(data.size());
    CountedTransfer sent;
    CountedTransfer fetched;
    sent.awaited = true;
    fetched.in_exchange = GENERATE(false, true);
    job.send(0, 1, pattern(0, 8));
    job.poll_until([&] { return !job[1].frames[0].empty(); });
    for (int round = 0; round < 20; ++round) {
        const Ticket ticket = job[0].to(1).offer(data, sent).value();
        if (job[1].to(0).fetch(ticket, into, fetched)) {
            job.poll_until([&, before = sent.times_done] { return sent.times_done > before; });
            continue;
        }
        job[0].to(1).withdraw(ticket);
        for (int half = 0; half < 2; ++half) {
            job[1].frames[0].clear();
            REQUIRE(job[0].try_send(1, pattern(0, 8), data, SIZE_MAX).size() >= data.size() / 2);
            job.poll_until([&] { return !job[1].frames[0].empty(); });
        }
    }
    CHECK((fetched.times_done == 0) == fetched.in_exchange);
}

TEST_CASE("A withdrawn offer is never reported done", "[contract]") {
    Pair pair;
    const Bytes data = pattern(2, MiB);
    CountedTransfer withdrawn;
    Channel& channel = pair.sender.to(pair.other);
    for (int i = 0; i < 1000; ++i) {
        if (const std::optional<Ticket> ticket = channel.offer(data, withdrawn)) channel.withdraw(*ticket);
    }
    Bytes into(data.size());
    if (move_buffer(pair, data, into)) CHECK((into == data));
    CHECK(withdrawn.times_done == 0);
}

TEST_CASE("Sleeping ranks finish transfers that cross and are fetched out of order", "[contract]") {
    Pair pair(false);
    constexpr std::size_t count = 6;
    std::atomic<int> wrong = 0;
    pair.job.run([&](TestRank& rank) {
        const int other = 1 - rank.name.rank;
        std::array<Bytes, count> data;
        std::array<Bytes, count> into;
        std::array<CountedTransfer, 2 * count> transfers;
        std::array<std::optional<Ticket>, count> tickets;
        for (std::size_t i = 0; i < count; ++i) {
            data[i] = pattern(rank.name.rank * count + i, MiB + i);
            tickets[i] = rank.to(other).offer(data[i], transfers[i]);
            transfers[i].times_done = tickets[i] ? 0 : 1;
        }
        rank.wait_until([&] { return rank.try_send(other, bytes_of(tickets)); });
        rank.wait_until([&] { return !rank.frames[other].empty(); });
        tickets = load<decltype(tickets)>(rank.frames[other][0].data());
        for (std::size_t i = count; i-- > 0;) {
            into[i].resize(MiB + i);
            transfers[count + i].times_done = tickets[i] ? 0 : 1;
            if (tickets[i] && !rank.to(other).fetch(*tickets[i], into[i], transfers[count + i])) ++wrong;
        }
        rank.wait_until(
            [&] { return std::all_of(transfers.begin(), transfers.end(), [](auto& t) { return t.times_done == 1; }); });
        for (std::size_t i = 0; i < count; ++i) wrong += tickets[i] && into[i] != pattern(other * count + i, MiB + i);
    });
    CHECK(wrong == 0);
}

TEST_CASE("Sleeping ranks that all start to send to each other at once get every frame in order", "[contract]") {
    const std::string name = GENERATE(from_range(transport_names(false)));
    CAPTURE(name);
    constexpr int size = 6;
    constexpr std::size_t rounds = 60;
    const auto frame = [](int from, int to, std::size_t round) {
        return pattern((round * size + from) * size + to, 1 + round * round % 1000);
    };
    TestJob job(name, size);
    std::atomic<int> wrong = 0;
    job.run([&](TestRank& rank) {
        const int self = rank.name.rank;
        for (std::size_t round = 0; round < rounds; ++round) {
            for (int step = 1; step < size; ++step) {
                const int to = (self + step) % size;
                rank.wait_until([&] { return rank.try_send(to, frame(self, to, round)); });
            }
            for (int step = 1; step < size; ++step) {
                const int from = (self + step) % size;
                rank.wait_until([&] { return rank.frames[from].size() > round; });
                wrong += rank.frames[from][round] != frame(from, self, round);
            }
        }
    });
    CHECK(wrong == 0);
}

TEST_CASE("What has been flushed arrives although its sender is gone, and nobody takes that for a fault",
          "[contract]") {
    Pair pair(false);
    constexpr std::size_t count = 300;
    for (std::size_t i = 0; i < count; ++i) pair.job.send(0, 1, pattern(i, 900));
    pair.job.poll_until([&] { return pair.sender.transport->flush(); });
    pair.sender.transport.reset();
    pair.job.poll_until([&] { return pair.arrived.size() == count; });
    CHECK((pair.arrived.back() == pattern(count - 1, 900)));

    pair.job.send(1, 0, pattern(0, 8));
    pair.job.poll_until([&] { return pair.receiver.transport->flush(); });
    CHECK(pair.receiver.losses().empty());
}

TEST_CASE("A channel that has ended delivers nothing more, and leaves its transfers and buffers alone", "[contract]") {
    // They outlive the transports, since a channel that never ends may go on using them.
    const Bytes data = pattern(1, 4 * MiB);
    Bytes into(data.size());
    Bytes peers_into(data.size());
    CountedTransfer sent;
    CountedTransfer fetched;
    CountedTransfer peer_sent;
    CountedTransfer peer_fetched;
    Pair pair(false);
    const bool launcher_tells = GENERATE(false, true);
    TestRank& survivor = pair.job[0];
    TestRank& leaver = pair.job[1];
    Channel& channel = survivor.to(1);
    pair.job.send(0, 1, pattern(0, 8));
    pair.job.poll_until([&] { return !pair.arrived.empty(); });

    // The peer leaves with a transfer under way in each direction, and frames unread.
    if (const auto ticket = leaver.to(0).offer(data, peer_sent)) channel.fetch(*ticket, into, fetched);
    if (const auto ticket = channel.offer(data, sent)) leaver.to(0).fetch(*ticket, peers_into, peer_fetched);
    survivor.transport->poll();
    leaver.transport->poll();
    for (int frame = 0; frame < 3; ++frame) REQUIRE(leaver.try_send(0, pattern(frame, 8)));
    leaver.transport.reset();
    if (launcher_tells) pair.job.announce_exit(1, 0);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));

    // TCP reaches other jobs, so it has to find out.
    const bool must_end = pair.name == "tcp" && launcher_tells;
    const auto enough = Clock::now() + std::chrono::milliseconds(100);
    pair.job.poll_until([&] { return channel.ended() || (!must_end && Clock::now() > enough); });
    if (!channel.ended()) return;

    const auto observe = [&] { return std::tuple(survivor.frames[1].size(), sent.times_done, fetched.times_done); };
    const auto at_the_end = observe();
    std::ranges::fill(into, std::byte{42});
    CHECK(survivor.try_send(1, pattern(0, 8)));
    pair.job.poll_for(std::chrono::milliseconds(200));
    CHECK(channel.ended());
    CHECK((observe() == at_the_end));
    CHECK((into == Bytes(into.size(), std::byte{42})));
}

}  // namespace
}  // namespace minimpi::transports::test
