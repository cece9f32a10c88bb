#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <random>

#include "support/bytes.hpp"
#include "support/copy.hpp"
#include "support/pool.hpp"
#include "support/shared_arena.hpp"
#include "tests/harness/catch.hpp"

using namespace minimpi;

namespace {

/// Whether `copy` puts `size` bytes of `from`, from `start` on, at `shift` in a buffer as long, and touches no other.
bool copies_exactly(void (*copy)(std::byte*, const std::byte*, std::size_t), const Bytes& from, std::size_t start,
                    std::size_t shift, std::size_t size) {
    Bytes copied(from.size());
    Bytes expected(from.size());
    copy(copied.data() + shift, from.data() + start, size);
    std::memcpy(expected.data() + shift, from.data() + start, size);
    return std::memcmp(copied.data(), expected.data(), from.size()) == 0;
}

}  // namespace

TEST_CASE("copy_bytes writes exactly its range, at every length and alignment") {
    Bytes from(1400);
    for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<std::byte>(i % 255 + 1);
    for (std::size_t shift = 0; shift <= cache_line; ++shift) {
        for (std::size_t size = 0; size < 1300; size += size < 200 ? 1 : 7) {
            REQUIRE(copies_exactly([](auto... arguments) { copy_bytes(arguments...); }, from, 3, shift, size));
        }
    }
}

TEST_CASE("a long copy writes exactly its range, however it divides into streams") {
    Bytes from(5 * KiB);
    for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<std::byte>(i % 251 + 1);
    for (std::size_t shift = 0; shift < cache_line; shift += 7) {
        for (std::size_t size = 4 * KiB; size < 4 * KiB + 4 * cache_line; ++size) {
            REQUIRE(copies_exactly(copy_long, from, 3, shift, size));
        }
    }
}

TEST_CASE("a large block is used again only for its own size, and only the latest are kept") {
    if (pool::bytes_kept_per_size == 0) return;
    static pool::SpareBlocks spares;
    std::vector<void*> blocks;
    for (std::size_t size = 1; size <= 40; ++size) blocks.push_back(spares.allocate(size * 8 * KiB));
    for (std::size_t size = 1; size <= 40; ++size) spares.deallocate(blocks[size - 1], size * 8 * KiB);
    CHECK(spares.bytes() <= pool::bytes_kept_per_size);
    for (const std::size_t size : {38, 40, 39}) {
        const std::size_t kept = spares.bytes();
        CHECK(spares.allocate(size * 8 * KiB) == blocks[size - 1]);
        CHECK(spares.bytes() == kept - size * 8 * KiB);
        ::operator delete(blocks[size - 1]);
    }
    const std::size_t kept = spares.bytes();
    ::operator delete(spares.allocate(8 * KiB));
    CHECK(spares.bytes() == kept);
}

TEST_CASE("arenas on one file share the common region and nothing else") {
    UniqueFd file(::memfd_create("test", 0));
    SharedArena first(UniqueFd(::dup(file.get())));
    SharedArena second(std::move(file));
    const SharedArena::Offset own = first.allocate(100);
    const SharedArena::Offset common = second.common_region(MiB);
    CHECK(first.common_region(MiB) == common);
    CHECK(common >= own + 100);
    CHECK(second.allocate(1) >= common + MiB);

    const Mapping seen = second.map(own, 100);
    first.map(own, 100).data()[99] = std::byte{7};
    CHECK(seen.data()[99] == std::byte{7});
    first.release(own, 100);
    CHECK(seen.data()[99] == std::byte{0});
}

TEST_CASE("freed regions are used again, as zeros, whoever freed them and in whatever order") {
    UniqueFd file(::memfd_create("test", 0));
    std::array arenas{SharedArena(UniqueFd(::dup(file.get()))), SharedArena(std::move(file))};
    const SharedArena::Offset first = arenas[0].allocate(1);
    std::map<SharedArena::Offset, std::size_t> live{{first, page_size()}};
    std::mt19937 random(1);
    const auto free_one = [&] {
        const auto chosen = std::next(live.begin(), static_cast<int>(random() % live.size()));
        arenas[random() % 2].release(chosen->first, chosen->second);
        live.erase(chosen);
    };
    constexpr std::size_t most_regions = 50;
    constexpr std::size_t most_pages = 8;
    for (int step = 0; step < 2000; ++step) {
        const std::size_t size = (1 + random() % most_pages) * page_size();
        const SharedArena::Offset region = arenas[random() % 2].allocate(size);
        const auto next = live.lower_bound(region);
        REQUIRE((next == live.end() || next->first >= region + size));
        REQUIRE((next == live.begin() || std::prev(next)->first + std::prev(next)->second <= region));
        REQUIRE(region < first + 2 * most_regions * most_pages * page_size());
        REQUIRE(std::exchange(*arenas[0].map(region, size).data(), std::byte{1}) == std::byte{0});
        live[region] = size;
        if (live.size() == most_regions) free_one();
    }
    while (!live.empty()) free_one();
    CHECK(arenas[1].allocate(100 * MiB) == first);
}

TEST_CASE("copy_past_caches writes exactly its range, at every length and alignment") {
    constexpr std::size_t shortest = 256;
    Bytes from(2 * KiB);
    for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<std::byte>(i % 255 + 1);
    for (std::size_t turn = 0; turn < 1100; ++turn) {
        const std::size_t shift = turn % 67;
        const std::size_t size = shortest + turn;
        REQUIRE(copies_exactly(copy_past_caches, from, 5, shift, size));
    }
}
