#include "libmpi/engine/backoff.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "libmpi/core/lock.hpp"

namespace minimpi::engine {
namespace {

using std::chrono::microseconds;

/// Waking a process takes some tens of microseconds, which is little beside a wait this long.
constexpr microseconds patience(2000);
/// On a crowded core one yield can outlast all patience, though the wait is about to end.
constexpr unsigned fewest_yields = 16;
/// On a core of its own, a process has by then spun for about as long as it takes to sleep and be woken.
constexpr unsigned yields_under_quota = 2;
/// While the core is known to be shared, looking again is not urgent. After a switch even the clock is slow to read.
constexpr unsigned yields_between_timings = 8;
constexpr unsigned timings_between_looks = 16;

/// One long yield may be an accident of the machine; a few close together are not.
constexpr int suspicion_per_long_yield = 8;
constexpr int suspicion_enough = 20;
constexpr int suspicion_at_most = 100;

long involuntary_switches() {
    rusage usage{};
    ::getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
}

}  // namespace

// Each rank on the core gets its turn in a yield, and a turn that wakes all the others is no computation yet.
Backoff::Backoff(int ranks_on_host, int cpus, Quota quota)
    : long_yield_(microseconds(400) + microseconds(200) * ranks_on_host / cpus),
      busy_cpus_(std::min(ranks_on_host, cpus)),
      quota_(quota),
      ranks_outnumber_cpus_(ranks_on_host > cpus),
      company_(ranks_outnumber_cpus_ ? Company::yielding : Company::none) {}

Backoff::Step Backoff::step_in_company(Idleness& idleness) {
    if (company_ == Company::computing) {
        if (!ranks_outnumber_cpus_ && ++idleness.spins < spins_between_yields) return Step::spin;
        if (still_computing()) return Step::sleep;
    }
    if (is_patient(idleness)) return Step::yield;
    // No more spins: a transport that nothing can wake ends the sleep each millisecond, just to look.
    idleness.spins = spins_between_yields - 1;
    return Step::sleep;
}

bool Backoff::is_patient(Idleness& idleness) {
    ++idleness.yields;
    if (company_ == Company::none && idleness.yields >= yields_under_quota && quota_binds()) return false;
    // Most waits are over before the clock is worth reading.
    if (idleness.yields < fewest_yields) return true;
    if (quota_binds()) return false;
    if (idleness.yields == fewest_yields) idleness.patient_until = Clock::now() + patience;
    return Clock::now() < idleness.patient_until;
}

bool Backoff::quota_binds() {
    if (!quota_binds_) quota_binds_ = quota_().value_or(busy_cpus_) < busy_cpus_;
    return *quota_binds_;
}

Backoff::Step Backoff::next_step_in_test() {
    constexpr unsigned tests_between_naps = 64;
    ++fruitless_tests_;
    if (company_ == Company::none) return ++tests_ % spins_between_yields == 0 ? Step::yield : Step::spin;
    if (company_ == Company::computing) {
        return ++tests_ % tests_between_naps == 0 && still_computing() ? Step::sleep : Step::spin;
    }
    if (tests_before_yield_ == 0) return Step::yield;
    --tests_before_yield_;
    return Step::spin;
}

bool Backoff::still_computing() {
    if (Clock::now() >= computing_until_) company_ = Company::yielding;
    return company_ == Company::computing;
}

void Backoff::yield() {
    const bool timed = company_ != Company::yielding || suspicion_ > 0 || ++yields_ % yields_between_timings == 0;
    const lock::Scope scope = lock::release();
    const Clock::time_point start = timed ? Clock::now() : Clock::time_point();
    ::sched_yield();
    const Clock::time_point end = timed ? Clock::now() : Clock::time_point();
    lock::acquire(scope);
    if (timed) note_yield(start, end);
}

void Backoff::note_yield(Clock::time_point start, Clock::time_point end) {
    const bool was_long = end - start > long_yield_;
    suspicion_ = std::clamp(suspicion_ + (was_long ? suspicion_per_long_yield : -1), 0, suspicion_at_most);
    if (was_long && suspicion_ >= suspicion_enough) {
        // Only another yield shows whether that has changed, so the surer it is, the less often that is tried.
        company_ = Company::computing;
        computing_until_ = end + std::chrono::milliseconds(suspicion_ - suspicion_enough + 5);
    } else if (company_ == Company::none || ++timings_ % timings_between_looks == 0) {
        const long switches = involuntary_switches();
        company_ = std::exchange(switches_seen_, switches) == switches ? Company::none : Company::yielding;
    }
}

}  // namespace minimpi::engine
