#include "support/contest.hpp"

#include <utility>

#include "tests/harness/catch.hpp"

using namespace minimpi;

namespace {

/// Work that takes a known time in each way, and ten times as long right after a change of ways.
struct Work {
    /// Returns how many of the pieces went to the challenger.
    int run(int pieces, int usual_time, int challengers_time) {
        int challenged = 0;
        for (int piece = 0; piece < pieces; ++piece) {
            const bool timed = contest.next_is_timed();
            const bool challenger = contest.challengers_turn();
            const int time = challenger ? challengers_time : usual_time;
            const bool cold = std::exchange(last_was_challenger, challenger) != challenger;
            if (timed) contest.record(std::chrono::microseconds(cold ? 10 * time : time), 1000);
            challenged += challenger;
        }
        return challenged;
    }

    Contest contest{8, 32};
    bool last_was_challenger = false;
};

}  // namespace

TEST_CASE("A contest follows whichever way is faster once it is warm") {
    Work work;
    CHECK(work.run(8, 100, 50) == 0);
    CHECK(work.run(10000, 100, 50) > 9800);
    CHECK(work.run(10000, 50, 100) < 600);
    CHECK(work.run(10000, 100, 50) > 9400);
}

TEST_CASE("A challenger that is only a little faster does not take over") { CHECK(Work().run(10000, 100, 95) < 1100); }

TEST_CASE("The usual way is said to stay only if no trial and no challenger is near") {
    Work work;
    CHECK(work.contest.usual_way_stays_for(8));
    CHECK(!work.contest.usual_way_stays_for(9));
    work.run(16, 100, 50);
    CHECK(!work.contest.usual_way_stays_for(1));
}

TEST_CASE("A hopeless way is tried seldom, but is never given up") {
    Work work;
    CHECK(work.run(10000, 1, 1000) < 50);
    work.run(1100, 100, 50);
    CHECK(work.run(100, 100, 50) > 90);
}
