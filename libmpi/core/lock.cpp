#include "libmpi/core/lock.hpp"

#include <sched.h>
#include <sys/eventfd.h>

#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>

#include "support/immortal.hpp"
#include "support/posix.hpp"

namespace minimpi::lock {
namespace {

using detail::biased;
using detail::contenders;
using detail::this_thread;

/// Revoking costs about as much as a hundred turns with the mutex.
constexpr unsigned turns_before_bias = 1024;

constinit Immortal<std::mutex> mutex;

// The lock guards the rest.

/// How often in a row the owner has released the mutex.
constinit unsigned owners_turns = 0;

constinit const detail::Thread* watchman = nullptr;
/// Made when a thread first sleeps.
constinit int watchman_alarm = -1;
constinit bool alarm_rung = false;

/// Made when a thread first sleeps there.
constinit std::condition_variable_any* behind_watchman = nullptr;
constinit int threads_behind = 0;

[[gnu::cold]] void revoke_bias() try {
    biased.store(false, std::memory_order_relaxed);
    membarrier::fence_threads();
    // An owner that waits lets go at once, as this thread is a contender. One that copies or computes takes longer.
    while (detail::owner_inside.load(std::memory_order_acquire)) {
        std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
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
    mutex->lock();
    if (biased.load(std::memory_order_relaxed)) revoke_bias();
    contenders.fetch_sub(1, std::memory_order_relaxed);
    this_thread.holds_mutex = true;
}

bool try_acquire_mutex() {
    if (!mutex->try_lock()) return false;
    if (biased.load(std::memory_order_relaxed)) {
        mutex->unlock();
        return false;
    }
    this_thread.holds_mutex = true;
    return true;
}

void release_mutex() {
    if (!this_thread.is_owner || watchman || threads_behind > 0) {
        owners_turns = 0;
    } else if (++owners_turns == turns_before_bias) {
        owners_turns = 0;
        biased.store(membarrier::can_fence_threads(), std::memory_order_relaxed);
    }
    this_thread.holds_mutex = false;
    mutex->unlock();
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
    if (threads_behind > 0) behind_watchman->notify_all();
    if (watchman && !std::exchange(alarm_rung, true)) ::eventfd_write(watchman_alarm, 1);
}

// This thread is the watchman itself if a signal handler calls MPI, which programs do although they must not.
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
    // Through `acquire`, so that a woken thread counts as a contender.
    struct {
        static void lock() { acquire(); }
        static void unlock() { release(); }
    } held;
    if (!behind_watchman) behind_watchman = new std::condition_variable_any;
    ++threads_behind;
    behind_watchman->wait_for(held, limit);
    --threads_behind;
}

}  // namespace minimpi::lock
