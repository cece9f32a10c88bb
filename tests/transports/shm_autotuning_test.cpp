#include <cstring>
#include <utility>

#include "tests/harness/catch.hpp"
#include "transports/shm/autotuning.hpp"

using namespace minimpi;
using namespace minimpi::transports::shm;

namespace {

/// Work that takes a known time in each way, and ten times as long right after a change of ways.
struct Work {
    /// Returns how many of the pieces went to the alternative.
    int run(int pieces, int default_time, int alternative_time) {
        int alternatives = 0;
        for (int piece = 0; piece < pieces; ++piece) {
            const bool timed = tuner.next_is_timed();
            const bool alternative = tuner.takes_alternative();
            const int time = alternative ? alternative_time : default_time;
            const bool cold = std::exchange(last_was_alternative, alternative) != alternative;
            if (timed) tuner.record(std::chrono::microseconds(cold ? 10 * time : time), 1000);
            alternatives += alternative;
        }
        return alternatives;
    }

    Autotuner tuner{8, 32};
    bool last_was_alternative = false;
};

}  // namespace

TEST_CASE("An autotuner follows whichever way is faster once it is warm") {
    Work work;
    CHECK(work.run(8, 100, 50) == 0);
    CHECK(work.run(10000, 100, 50) > 9800);
    CHECK(work.run(10000, 50, 100) < 600);
    CHECK(work.run(10000, 100, 50) > 9400);
}

TEST_CASE("An alternative that is only a little faster does not take over") {
    CHECK(Work().run(10000, 100, 95) < 1100);
}

TEST_CASE("The default is said to stay only if no trial and no alternative is near") {
    Work work;
    CHECK(work.tuner.default_stays_for(8));
    CHECK(!work.tuner.default_stays_for(9));
    work.run(16, 100, 50);
    CHECK(!work.tuner.default_stays_for(1));
}

TEST_CASE("A hopeless way is tried seldom, but is never given up") {
    Work work;
    CHECK(work.run(10000, 1, 1000) < 50);
    work.run(1100, 100, 50);
    CHECK(work.run(100, 100, 50) > 90);
}

TEST_CASE("A store selector copies exactly its range in both of its ways") {
    Bytes from(3 * StoreSelector::smallest);
    for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<std::byte>(i % 255 + 1);
    StoreSelector stores;
    for (std::size_t turn = 0; turn < 1100; ++turn) {
        const std::size_t shift = turn % 67;
        const std::size_t size = StoreSelector::smallest + turn;
        Bytes copied(from.size());
        Bytes expected(from.size());
        stores.copy(copied.data() + shift, from.data() + 5, size);
        std::memcpy(expected.data() + shift, from.data() + 5, size);
        REQUIRE(std::memcmp(copied.data(), expected.data(), from.size()) == 0);
    }
}

TEST_CASE("A copy selector tries both ways for each size, and one buffer at a time") {
    CopySelector selector;
    std::uint64_t bytes_read = 0;
    const auto single_copies_among = [&](int buffers, std::size_t size) {
        int count = 0;
        for (int i = 0; i < buffers; ++i) {
            if (selector.prefers_single_copy(size, bytes_read)) {
                ++count;
                CHECK(!selector.prefers_single_copy(size, bytes_read));
                selector.note_single_copies_done();
            } else {
                selector.note_read(bytes_read += size);
            }
        }
        return count;
    };
    CHECK(single_copies_among(4, 16 * MiB) == 0);
    CHECK(single_copies_among(4, 16 * MiB) == 4);
    CHECK(single_copies_among(8, 256 * KiB) == 0);
    CHECK(single_copies_among(4, 256 * KiB) == 4);
}
