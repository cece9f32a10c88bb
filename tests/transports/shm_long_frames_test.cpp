// Frames that are read while they are written, and the blocks that carry them.
#include <sys/mman.h>

#include <atomic>
#include <set>

#include "tests/harness/catch.hpp"
#include "tests/transports/test_job.hpp"
#include "transports/shm/block_cache.hpp"

namespace minimpi::transports::test {
namespace {

using shm::Block;
using shm::BlockCache;

/// Returns where the receiver found the data.
const std::byte* deliver(TestJob& job, int from, int to, std::size_t size) {
    const Bytes frame = job[from].try_send(to, pattern(0, 16), pattern(size, size), SIZE_MAX);
    REQUIRE(frame.size() == 16 + size);
    std::vector<Bytes>& arrived = job[to].frames[from];
    arrived.clear();
    job.poll_until([&] { return !arrived.empty(); });
    REQUIRE((arrived.front() == frame));
    return job[to].pieces.empty() ? nullptr : job[to].pieces.front().data.data();
}

/// Of the data in 20 rounds, after a few to settle in.
std::size_t count_pages(const std::function<std::vector<const std::byte*>()>& round) {
    std::set<std::uintptr_t> pages;
    for (int number = -4; number < 20; ++number) {
        for (const std::byte* data : round()) {
            if (number >= 0) pages.insert(reinterpret_cast<std::uintptr_t>(data) / (4 * KiB));
        }
    }
    return pages.size();
}

TEST_CASE("A rank answers in the memory that it has just read", "[blocks]") {
    TestJob job("shm", 2);
    const auto ping_pong = [&] {
        deliver(job, 1, 0, 16 * KiB);
        return std::vector{deliver(job, 0, 1, 16 * KiB)};
    };
    CHECK(count_pages(ping_pong) == 1);
}

TEST_CASE("Data that flows one way goes round the ring", "[blocks]") {
    TestJob job("shm", 2);
    CHECK(count_pages([&] { return std::vector{deliver(job, 0, 1, 16 * KiB)}; }) == 20);
}

TEST_CASE("Long and short frames of an exchange each keep their blocks", "[blocks]") {
    TestJob job("shm", 2);
    std::set<std::uintptr_t> long_places;
    for (int round = 0; round < 20; ++round) {
        for (const int from : {0, 1}) {
            const std::byte* data = deliver(job, from, 1 - from, 100 * KiB);
            deliver(job, from, 1 - from, 4 * KiB);
            if (from == 0 && round >= 4) long_places.insert(reinterpret_cast<std::uintptr_t>(data) / (4 * KiB));
        }
    }
    CHECK(long_places.size() == 1);
}

TEST_CASE("A writer that stops within a frame lets its reader sleep and hear others, and then wakes it", "[blocks]") {
    TestJob job("shm", 3);
    deliver(job, 0, 1, 4 * KiB);
    const bool in_block = GENERATE(false, true);
    for (int answer = 0; in_block && answer < 2; ++answer) deliver(job, 1, 0, 4 * KiB);
    TestRank& reader = job[1];
    reader.frames.clear();
    reader.pieces.clear();
    const Bytes data = pattern(1, 64 * KiB);
    std::vector<pollfd> descriptors;
    int calls = 0;
    const auto pack = [&](std::size_t offset, ByteSpan into) {
        if (++calls == 2) {
            job.poll_until([&] { return !reader.pieces.empty(); });
            CHECK_FALSE(reader.transport->poll());
            job.send(2, 1, pattern(2, 8));
            job.poll_until([&] { return !reader.frames[2].empty(); });
            CHECK(reader.transport->arm(descriptors));
            CHECK(::poll(descriptors.data(), descriptors.size(), 0) == 0);
        }
        std::memcpy(into.data(), &data[offset], into.size());
    };
    REQUIRE(job[0].to(1).send(ByteView(data).first(8), {data.size(), nullptr, pack}, 16 * KiB) == data.size());
    REQUIRE(calls > 2);
    CHECK(::poll(descriptors.data(), descriptors.size(), 0) == 1);
    reader.transport->disarm();
    job.poll_until([&] { return !reader.frames[0].empty(); });
    CHECK(std::ranges::equal(ByteView(reader.frames[0].front()).subspan(8), data));
    CHECK(reader.pieces.size() == 2);
}

TEST_CASE("A frame that fits its part comes in one piece, and a poll delivers one long frame", "[blocks]") {
    TestJob job("shm", 2);
    deliver(job, 0, 1, 4 * KiB);
    for (int answer = 0; answer < 4; ++answer) deliver(job, 1, 0, 4 * KiB);
    job[1].frames.clear();
    for (int frame = 0; frame < 3; ++frame) job[0].try_send(1, pattern(0, 16), pattern(1, 8 * KiB - 16), 8 * KiB);
    for (std::size_t polls = 1; polls <= 3; ++polls) {
        job[1].transport->poll();
        CHECK(job[1].frames[0].size() == polls);
        CHECK(job[1].pieces.size() == 1);
    }
}

TEST_CASE("A writer that is far ahead reads a long frame first, but lets no short one hold it up", "[blocks]") {
    TestJob job("shm", 2);
    const Bytes data = pattern(0, MiB);
    const auto goes = [&] { return !job[0].try_send(1, pattern(0, 16), data, SIZE_MAX).empty(); };
    deliver(job, 1, 0, 4 * KiB);
    for (int frame = 0; frame < 100; ++frame) deliver(job, 0, 1, 64 * KiB);
    REQUIRE(job[1].try_send(0, pattern(0, 8)));
    CHECK(goes());
    job[0].transport->poll();

    REQUIRE(!job[1].try_send(0, pattern(0, 16), pattern(0, 4 * KiB), SIZE_MAX).empty());
    CHECK_FALSE(goes());
    REQUIRE(!job[1].try_send(0, pattern(0, 16), pattern(0, 4 * KiB), SIZE_MAX).empty());
    job[0].transport->poll();
    CHECK(goes());
}

struct Caches {
    SharedArena arena{UniqueFd(checked(::memfd_create("test", MFD_CLOEXEC), "memfd_create"))};
    shm::RingArea area{arena, 3};
    std::array<BlockCache, 3> of{{{area, 0}, {area, 1}, {area, 2}}};
};

TEST_CASE("A block goes only from and to its owner", "[blocks]") {
    Caches caches;
    const Block block = caches.of[0].allocate().value();
    caches.of[1].keep(block);
    CHECK_FALSE(caches.of[1].take(2, KiB));
    CHECK(caches.of[1].take(0, KiB).value().number == block.number);
    CHECK_FALSE(caches.of[1].take(0, KiB));
    caches.of[0].keep(block);
    CHECK(caches.of[0].take(2, KiB).value().number == block.number);
}

TEST_CASE("A rank that holds too many blocks gives the oldest back", "[blocks]") {
    Caches caches;
    std::vector<Block> blocks;
    while (const std::optional<Block> block = caches.of[2].allocate()) blocks.push_back(*block);
    REQUIRE(blocks.size() == caches.area.blocks_per_rank());
    for (std::size_t held = 1; held <= BlockCache::capacity; ++held) caches.of[0].keep(blocks[held]);
    CHECK_FALSE(caches.of[2].allocate());
    caches.of[0].keep(blocks[0]);
    CHECK(caches.of[2].allocate().value().number == blocks[1].number);
    CHECK_FALSE(caches.of[2].allocate());
}

}  // namespace
}  // namespace minimpi::transports::test
