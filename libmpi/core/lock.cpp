#include "libmpi/core/lock.hpp"

#include <sched.h>
#include <sys/eventfd.h>

#include <cstdio>
#include <cstdlib>
#include <limits>
#include <system_error>
#include <thread>
#include <utility>

#include "libmpi/core/mutex.hpp"
#include "support/posix.hpp"

namespace minimpi::lock {
namespace {

using detail::biased;
using detail::contenders;
using detail::this_thread;

/// Revoking costs about as much as a hundred turns with the mutex.
constexpr unsigned turns_before_bias = 1024;

constinit Mutex mutex;

// The lock guards the rest.

/// How often in a row the owner has released the mutex.
constinit unsigned owners_turns = 0;

constinit const detail::Thread* watchman = nullptr;
/// Made when a thread first sleeps.
constinit int watchman_alarm = -1;
constinit bool alarm_rung = false;

/// Changes whenever the threads behind the watchman are woken.
constinit Futex wakings{0};
constinit int threads_behind = 0;

[[gnu::cold]] void revoke_bias() try {
    this_thread.revoking = true;
    membarrier::light_fence();  // For `borrow` in a signal handler.
    biased.store(false, std::memory_order_relaxed);
    membarrier::fence_threads();
    // An owner that waits lets go at once, as this thread is a contender. One that copies or computes takes longer.
    while (detail::owner_inside.load(std::memory_order_acquire)) {
        std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
    this_thread.revoking = false;
} catch (const std::system_error& error) {
    // An error handler would need the lock.
    std::fprintf(stderr,
                 "MiniMPI: a second thread cannot call MPI, since membarrier was denied after MPI_Init, and so is %s; "
                 "allow either, or ask for MPI_THREAD_MULTIPLE\n",
                 error.what());
    std::abort();
}

}  // namespace

void acquire_mutex() {
    if (try_acquire_mutex()) return;
    contenders.fetch_add(1, std::memory_order_relaxed);
    mutex.lock();
    if (biased.load(std::memory_order_relaxed)) revoke_bias();
    contenders.fetch_sub(1, std::memory_order_relaxed);
    this_thread.hold = Hold::mutex;
}

bool try_acquire_mutex() {
    if (!mutex.try_lock()) return false;
    if (biased.load(std::memory_order_relaxed)) {
        mutex.unlock();
        return false;
    }
    this_thread.hold = Hold::mutex;
    return true;
}

void release_mutex() {
    if (!this_thread.is_owner || watchman || threads_behind > 0) {
        owners_turns = 0;
    } else if (++owners_turns == turns_before_bias) {
        owners_turns = 0;
        biased.store(membarrier::can_fence_threads(), std::memory_order_relaxed);
    }
    this_thread.hold = Hold::none_or_bias;
    mutex.unlock();
}

// The interrupted call may be halfway through taking or giving up the lock, where `hold` does not tell yet.
std::optional<Hold> borrow() {
    const bool inside = this_thread.is_owner && detail::owner_inside.load(std::memory_order_relaxed);
    if (!inside && !mutex.held_by_this_thread()) return std::nullopt;
    if (!this_thread.is_owner && (this_thread.revoking || biased.load(std::memory_order_relaxed))) {
        contenders.fetch_add(1, std::memory_order_relaxed);
        revoke_bias();
        contenders.fetch_sub(1, std::memory_order_relaxed);
    }
    return std::exchange(this_thread.hold, Hold::borrowed);
}

void bias_to_this_thread() {
    this_thread.is_owner = true;
    owners_turns = turns_before_bias - 1;
}

void pass_around() {
    release();
    ::sched_yield();
    acquire();
}

void detail::wake_sleepers() {
    if (threads_behind > 0) {
        wakings.fetch_add(1, std::memory_order_relaxed);
        futex_wake(wakings, std::numeric_limits<int>::max());
    }
    if (watchman && !std::exchange(alarm_rung, true)) ::eventfd_write(watchman_alarm, 1);
}

// This thread is the watchman itself if a signal handler calls MPI.
bool has_watchman() { return watchman && watchman != &this_thread; }

void sleep_on(std::vector<pollfd>& descriptors, std::chrono::milliseconds limit) {
    if (watchman_alarm < 0) watchman_alarm = checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd");
    descriptors.push_back({watchman_alarm, POLLIN, 0});
    watchman = &this_thread;
    release();
    ::poll(descriptors.data(), descriptors.size(), static_cast<int>(limit.count()));
    acquire();
    watchman = nullptr;
    if (std::exchange(alarm_rung, false)) {
        eventfd_t rings = 0;
        ::eventfd_read(watchman_alarm, &rings);
    }
}

void sleep_behind_watchman(std::chrono::milliseconds limit) {
    const timespec time{limit.count() / 1000, limit.count() % 1000 * 1'000'000};
    const std::uint32_t seen = wakings.load(std::memory_order_relaxed);
    ++threads_behind;
    release();
    futex_wait(wakings, seen, &time);
    acquire();
    --threads_behind;
}

}  // namespace minimpi::lock
