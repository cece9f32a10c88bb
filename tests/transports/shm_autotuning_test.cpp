#include <cstring>
#include <utility>

#include "tests/harness/catch.hpp"
#include "transports/shm/copy_selector.hpp"

using namespace minimpi;
using namespace minimpi::transports::shm;

namespace {

/// Pieces that are timed in each way.
constexpr int trial = 6;
constexpr int until_next_trial_ends = 1000 + 4 * trial;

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
    work.run(until_next_trial_ends, 50, 100);
    CHECK(work.run(10000, 50, 100) < 100);
    work.run(until_next_trial_ends, 100, 50);
    CHECK(work.run(10000, 100, 50) > 9900);
}

TEST_CASE("One lucky piece does not win a trial") {
    for (int lucky = 0; lucky < 2 * trial; ++lucky) {
        Work work;
        work.run(8 + lucky, 100, 150);
        work.run(1, 100, 10);
        work.run(2 * trial - lucky - 1, 100, 150);
        CHECK(work.run(30, 100, 150) == 0);
    }
}

TEST_CASE("An alternative that is only a little faster does not take over") {
    CHECK(Work().run(10000, 100, 95) < 1100);
}

TEST_CASE("The default is said to stay only if no trial and no alternative is near") {
    Work work;
    CHECK(work.tuner.default_stays_for(8));
    CHECK(!work.tuner.default_stays_for(9));
    work.run(8 + 2 * trial, 100, 50);
    CHECK(!work.tuner.default_stays_for(1));
}

TEST_CASE("A hopeless way is tried seldom, but is never given up") {
    Work work;
    CHECK(work.run(10000, 1, 1000) <= 10 * trial);
    work.run(until_next_trial_ends, 100, 50);
    CHECK(work.run(100, 100, 50) > 90);
}

TEST_CASE("While the leader keeps its pace the other way is tried less often, and a change in that is still found") {
    Work work;
    work.run(10000, 100, 200);
    CHECK(work.run(16 * until_next_trial_ends, 100, 200) <= 5 * trial);
    work.run(5 * until_next_trial_ends, 100, 50);
    CHECK(work.run(100, 100, 50) > 90);
}

TEST_CASE("A leader that has slowed down is replaced after the shortest pause") {
    Work work;
    work.run(10000, 100, 200);
    work.run(32 + 3 * trial, 300, 200);
    CHECK(work.run(20, 300, 200) == 20);
}

TEST_CASE("A store selector copies exactly its range in both of its ways") {
    Bytes from(3 * StoreSelector::smallest);
    for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<std::byte>(i % 255 + 1);
    StoreSelector stores(Autotuner(64, 512));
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

TEST_CASE("A store selector copies a long frame whole, in pieces") {
    Bytes from(140 * KiB);
    for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<std::byte>(i % 251 + 1);
    StoreSelector stores(Autotuner(0, 0));
    for (std::size_t size = 31 * KiB; size < 135 * KiB; size += 997) {
        Bytes copied(from.size());
        Bytes expected(from.size());
        stores.copy(copied.data() + size % 67, from.data() + 5, size);
        std::memcpy(expected.data() + size % 67, from.data() + 5, size);
        REQUIRE(std::memcmp(copied.data(), expected.data(), from.size()) == 0);
    }
}

TEST_CASE("A copy selector tries both ways for each size") {
    CopySelector selector;
    const auto single_copies_among = [&](int buffers, std::size_t size) {
        int count = 0;
        for (int i = 0; i < buffers; ++i) {
            if (selector.prefers_single_copy(size)) {
                ++count;
                selector.note_single_copies_done();
            } else {
                selector.note_read(size);
            }
        }
        return count;
    };
    CHECK(single_copies_among(trial, 16 * MiB) == 0);
    CHECK(single_copies_among(trial, 16 * MiB) == trial);
    CHECK(single_copies_among(4 + trial, 256 * KiB) == 0);
    CHECK(single_copies_among(trial, 256 * KiB) == trial);
}

TEST_CASE("Buffers that come while one is timed go its way, up to a limit") {
    constexpr std::size_t size = 16 * MiB;
    CopySelector selector;
    for (int pair = 0; pair < trial; ++pair) {
        CHECK(!selector.prefers_single_copy(size));
        CHECK(!selector.prefers_single_copy(size));
        selector.note_read(size);
        selector.note_read(size);
    }
    int single_copies = 0;
    for (int buffer = 0; buffer < 100; ++buffer) single_copies += selector.prefers_single_copy(size);
    CHECK(single_copies == 8);
}
