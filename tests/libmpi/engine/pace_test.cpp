#include "libmpi/engine/pace.hpp"

#include "tests/harness/catch.hpp"

using minimpi::engine::Pace;

namespace {

int yields_before_sleep(Pace pace) {
    Pace::Lull lull;
    int yields = 0;
    for (Pace::Step step{}; (step = pace.next_step(lull)) != Pace::Step::sleep;) yields += step == Pace::Step::yield;
    return yields;
}

}  // namespace

TEST_CASE("a wait sleeps soon if the ranks could spend more CPU time than their quota") {
    const auto two_cpus = [] { return std::optional(2); };
    const auto no_quota = [] { return std::optional<int>(); };
    CHECK(yields_before_sleep(Pace(4, 8, two_cpus)) == 1);
    CHECK(yields_before_sleep(Pace(16, 8, two_cpus)) == 15);
    CHECK(yields_before_sleep(Pace(2, 8, two_cpus)) >= 15);
    CHECK(yields_before_sleep(Pace(4, 8, no_quota)) >= 15);
}
