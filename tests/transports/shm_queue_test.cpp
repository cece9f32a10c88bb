// Shared memory on a host with too many ranks for a ring between each two.
#include <atomic>
#include <deque>
#include <random>

#include "tests/harness/catch.hpp"
#include "tests/transports/test_job.hpp"
#include "transports/shm/ring_area.hpp"

namespace minimpi::transports::test {
namespace {

using shm::Queue;

constexpr int many = shm::RingArea::most_ranks_with_all_rings + 1;
constexpr int rings = shm::rings_per_rank;

/// Returns how many frames fitted.
std::size_t fill_up(TestRank& writer, int reader, std::size_t size) {
    std::size_t sent = 0;
    while (sent * size < 64 * MiB && writer.try_send(reader, pattern(sent, size))) ++sent;
    REQUIRE(sent * size < MiB);
    return sent;
}

/// Leaves `writer` with no ring to give, since the last ranks of the job do not poll.
void use_up_rings(TestRank& writer) {
    for (int reader = many - rings; reader < many; ++reader) {
        for (int frame = 0; frame < 80; ++frame) REQUIRE(writer.try_send(reader, pattern(0, 8)));
    }
}

TEST_CASE("A queue gives back what was committed in that order, whatever else is reserved", "[queue]") {
    struct Memory {
        shm::News news;
        Queue::Taken taken;
        alignas(cache_line) std::array<std::byte, Queue::small_cells_size> small;
        std::array<std::byte, Queue::large_cells_size> large;
    };
    const auto memory = std::make_unique<Memory>();
    const Queue queue(memory->news, memory->taken, memory->small.data(), memory->large.data());
    std::mt19937 random(1);
    std::vector<std::pair<Queue::Reservation, std::size_t>> reserved;
    std::deque<std::pair<std::size_t, std::size_t>> expected;
    const auto check = [&](std::size_t key, const shm::Record& record) {
        REQUIRE((!expected.empty() && std::pair(key, record.payload.size()) == expected.front()));
        REQUIRE(std::ranges::equal(record.payload, pattern(key, record.payload.size())));
        expected.pop_front();
    };
    int refusals = 0;
    for (std::size_t key = 0; key < 5000; ++key) {
        const std::size_t size = 1 + random() % (Queue::longest_payload >> random() % 10);
        const bool has_room = queue.has_room(size);
        const std::optional<Queue::Reservation> cells = queue.reserve(size);
        REQUIRE(cells.has_value() == has_room);
        refusals += !cells;
        if (cells) {
            std::memcpy(queue.payload(*cells), pattern(key, size).data(), size);
            reserved.emplace_back(*cells, key);
        }
        for (std::size_t keep = key == 4999 ? 0 : random() % 20; reserved.size() > keep; reserved.pop_back()) {
            std::swap(reserved[random() % reserved.size()], reserved.back());
            queue.commit(reserved.back().first, shm::RecordKind::frame, reserved.back().second);
            expected.emplace_back(reserved.back().second, reserved.back().first.size);
        }
        if (key % 125 != 124) continue;
        memory->news.ring();
        queue.drain(check);
        REQUIRE((expected.empty() && memory->news.answer() && !memory->news.any()));
    }
    CHECK(refusals > 0);
    for (const auto& word : memory->taken) CHECK(word == 0);
}

TEST_CASE("Writers that are stopped in the middle of a frame stall no other", "[queue]") {
    TestJob job("shm", many);
    // Between them they hold all the long runs of cells.
    const std::size_t longest = job[1].to(0).limits().frame;
    for (int stopped = 2; stopped < 12; ++stopped) REQUIRE(job[stopped].to(0).reserve(longest));
    for (const std::size_t size : {std::size_t{8}, longest}) {
        REQUIRE(job[1].try_send(0, pattern(1, size)));
        job[0].transport->poll();
        REQUIRE(!job[0].frames[1].empty());
        CHECK((job[0].frames[1].back() == pattern(1, size)));
    }
}

TEST_CASE("Writers that fill a queue do not keep another out", "[queue]") {
    TestJob job("shm", many);
    for (int greedy = 2; greedy < 6; ++greedy) use_up_rings(job[greedy]);
    for (int greedy = 2; greedy < 6; ++greedy) fill_up(job[greedy], 0, 8);
    REQUIRE_FALSE(job[2].try_send(0, pattern(0, 8)));
    REQUIRE(job[1].try_send(0, pattern(1, 8)));
    job[0].transport->poll();
    CHECK(job[0].frames[1].size() == 1);
}

TEST_CASE("Ranks that do not poll hold up no frame to another, and a sleeper is woken for room in a queue", "[queue]") {
    TestJob job("shm", many);
    for (int computing = 2; computing < many; ++computing) fill_up(job[1], computing, 4 * KiB);
    const std::size_t sent = fill_up(job[1], 0, 4 * KiB);
    REQUIRE(sent > 0);

    std::vector<pollfd> descriptors;
    REQUIRE(job[1].transport->arm(descriptors));
    CHECK(::poll(descriptors.data(), descriptors.size(), 0) == 0);
    job[0].transport->poll();
    CHECK(::poll(descriptors.data(), descriptors.size(), 0) == 1);
    job[1].transport->disarm();
    CHECK(job[0].frames[1].size() == sent);
    CHECK(job[1].try_send(0, pattern(0, 4 * KiB)));
}

TEST_CASE("A ring passes from an idle peer to a busy one", "[queue]") {
    TestJob job("shm", many);
    use_up_rings(job[1]);
    const auto poll_all = [&] {
        for (int rank = 0; rank < many; ++rank) {
            while (job[rank].transport->poll()) continue;
        }
    };
    const std::size_t in_queue = fill_up(job[1], 0, 8);
    for (int burst = 0; burst < 12; ++burst) {
        poll_all();
        fill_up(job[1], 0, 8);
    }
    poll_all();
    CHECK(fill_up(job[1], 0, 8) > 2 * in_queue);
}

TEST_CASE("Frames keep their order while rings change hands between ranks that sleep", "[queue]") {
    constexpr int writers = 3;
    constexpr int readers = rings + 8;
    constexpr std::size_t phases = 4;
    constexpr std::size_t burst = 300;
    const auto frame = [](std::size_t number) { return pattern(number, number % 16 == 0 ? 6000 : 1 + number % 200); };
    TestJob job("shm", many);
    std::atomic<int> wrong = 0;
    job.run([&](TestRank& rank) {
        if (rank.name.rank >= writers + readers) return;
        if (rank.name.rank >= writers) {
            std::array<std::size_t, writers> next{};
            rank.handler = [&](Channel& from, ByteView got) {
                wrong += !std::ranges::equal(got, frame(next.at(from.peer().rank)++));
            };
            return rank.wait_until([&] { return std::ranges::min(next) == phases * burst; });
        }
        for (std::size_t step = 0; step < phases * readers * burst; ++step) {
            const int to = writers + static_cast<int>(step / burst % readers);
            const Bytes bytes = frame(step / burst / readers * burst + step % burst);
            bool sent = false;
            rank.wait_until([&] { return sent || (sent = rank.try_send(to, bytes)); });
        }
    });
    CHECK(wrong == 0);
}

TEST_CASE("Long frames go both ways while rings change hands, and through the smallest rings", "[queue]") {
    constexpr int others = rings + 4;
    TestJob job("shm", many - GENERATE(0, 1));
    const auto deliver = [&](int from, int to, std::size_t key) {
        const Bytes frame = job[from].try_send(to, pattern(key, 16), pattern(key, 2 * KiB + key % 7 * 3000), 8 * KiB);
        job[to].frames.clear();
        job[to].wait_until([&] { return !job[to].frames[from].empty(); });
        return job[to].frames[from].size() == 1 && job[to].frames[from].front() == frame;
    };
    int wrong = 0;
    int in_pieces = 0;
    for (std::size_t step = 0; step < 2 * others * 120; ++step) {
        const int other = 1 + static_cast<int>(step / 120 % others);
        job[other].pieces.clear();
        wrong += !deliver(0, other, step) + !deliver(other, 0, step + 1);
        in_pieces += !job[other].pieces.empty();
    }
    CHECK(wrong == 0);
    CHECK(in_pieces > others * 120);
}

TEST_CASE("A buffer is fetched between ranks that have no ring", "[queue]") {
    TestJob job("shm", many);
    const Bytes data = pattern(1, 3 * MiB);
    Bytes into(data.size());
    CountedTransfer sent;
    CountedTransfer fetched;
    const std::optional<Ticket> ticket = job[many - 1].to(1).offer(data, sent);
    REQUIRE(ticket);
    REQUIRE(job[1].to(many - 1).fetch(*ticket, into, fetched));
    job.poll_until([&] { return sent.times_done == 1 && fetched.times_done == 1; });
    CHECK((into == data));
}

}  // namespace
}  // namespace minimpi::transports::test
