#include "libmpi/engine/backoff.hpp"

#include "tests/harness/catch.hpp"

using minimpi::engine::Backoff;

namespace {

int yields_before_sleep(Backoff backoff) {
    Backoff::Idleness idleness;
    int yields = 0;
    for (Backoff::Step step{}; (step = backoff.next_step(idleness)) != Backoff::Step::sleep;)
        yields += step == Backoff::Step::yield;
    return yields;
}

}  // namespace

TEST_CASE("a wait sleeps soon if the ranks could spend more CPU time than their quota") {
    const auto two_cpus = [] { return std::optional(2); };
    const auto no_quota = [] { return std::optional<int>(); };
    CHECK(yields_before_sleep(Backoff(4, 8, two_cpus)) == 1);
    CHECK(yields_before_sleep(Backoff(16, 8, two_cpus)) == 15);
    CHECK(yields_before_sleep(Backoff(2, 8, two_cpus)) >= 15);
    CHECK(yields_before_sleep(Backoff(4, 8, no_quota)) >= 15);
}
