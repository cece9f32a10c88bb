#include "libmpi/core/lock.hpp"

#include <sched.h>
#include <sys/eventfd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <limits>
#include <span>
#include <system_error>
#include <thread>
#include <utility>

#include "support/cpu.hpp"
#include "support/posix.hpp"

namespace minimpi::lock {

namespace {

using detail::biased;
using detail::contenders;
using detail::excluding;
using detail::lock_of;
using detail::set_hold;
using detail::this_thread;
using detail::vci_count;
using detail::vci_locks;
using detail::VciLock;

/// Revoking costs about as much as a hundred turns with the mutex.
constexpr unsigned turns_before_bias = 1024;

constinit Mutex mutex;

// The whole lock guards changes to the rest.

/// How often in a row the owner has released the mutex.
constinit unsigned owners_turns = 0;

constinit const detail::Thread* poller = nullptr;
/// Made when a thread first sleeps.
constinit int poller_alarm = -1;
/// Holders of several VCIs may ring at once. Relaxed: the eventfd does the rest.
constinit std::atomic<bool> alarm_rung{false};

/// Changes whenever the threads behind the poller are woken.
constinit Futex wakings{0};
constinit int threads_behind = 0;

[[gnu::cold]] void revoke_bias() try {
    this_thread.revoking = true;
    contenders.fetch_add(1, std::memory_order_relaxed);
    membarrier::light_fence();  // For `enter_nested` in a signal handler.
    biased.store(false, std::memory_order_relaxed);
    membarrier::fence_threads();
    // An owner that waits lets go at once, as this thread is a contender. One that copies or computes takes longer.
    while (detail::owner_inside.load(std::memory_order_acquire)) {
        std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
    contenders.fetch_sub(1, std::memory_order_relaxed);
    this_thread.revoking = false;
} catch (const std::system_error& error) {
    // An error handler would need the lock.
    std::fprintf(stderr,
                 "MiniMPI: a second thread cannot call MPI, since membarrier was denied after MPI_Init, and so is %s; "
                 "allow either, or ask for MPI_THREAD_MULTIPLE\n",
                 error.what());
    std::abort();
}

/// Most calls are over sooner than a thread could go to sleep and be woken. Returns whether `over` has come to hold.
bool spin_until(auto over) {
    constexpr int spins = 200;
    for (int spin = 0; spin < spins && !over(); ++spin) cpu_relax();
    return over();
}

void lock_contended(Mutex& wanted, std::atomic<int>& count) {
    if (wanted.try_lock()) return;
    count.fetch_add(1, std::memory_order_relaxed);
    // A holder that makes call after call would wake a sleeper for each, and have the mutex again before that one runs.
    // But beside a thread that computes, each yield loses a time slice.
    constexpr int yields_before_sleep = 32;
    const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
    bool taken = false;
    for (int yields = 0; !taken && yields < yields_before_sleep && std::chrono::steady_clock::now() < patience;
         ++yields) {
        std::this_thread::yield();
        taken = !wanted.is_held() && wanted.try_lock();
    }
    if (!taken) wanted.lock();
    count.fetch_sub(1, std::memory_order_relaxed);
}

/// For a holder that may have lost its core, or may copy for long.
void give_way(int times_before) {
    constexpr int yields = 64;
    times_before < yields ? std::this_thread::yield() : std::this_thread::sleep_for(std::chrono::microseconds(20));
}

/// With the mutex, makes that the whole lock. Returns false if it has passed over a VCI that is `interrupted`.
bool exclude_vcis() {
    const Scope count = vci_count.load(std::memory_order_relaxed);
    if (count == 0) return true;
    excluding.store(true, std::memory_order_seq_cst);
    bool all_free = true;
    for (const VciLock& vci : std::span(vci_locks).first(count)) {
        for (int times = 0; vci.mutex.is_held(); ++times) {
            if (vci.interrupted.load(std::memory_order_relaxed)) {
                all_free = false;
                break;
            }
            if (!spin_until([&] { return !vci.mutex.is_held(); })) give_way(times);
        }
    }
    return all_free;
}

void unlock_mutex() {
    if (vci_locks_in_use()) excluding.store(false, std::memory_order_release);
    mutex.unlock();
}

bool try_enter(VciLock& vci) {
    lock_contended(vci.mutex, vci.contenders);
    if (!excluding.load(std::memory_order_seq_cst)) return true;
    vci.mutex.unlock();
    return false;
}

}  // namespace

void acquire_mutex() {
    lock_contended(mutex, contenders);
    if (biased.load(std::memory_order_relaxed)) revoke_bias();
    for (int times = 0; !exclude_vcis(); ++times) {
        unlock_mutex();
        give_way(times);
        lock_contended(mutex, contenders);
    }
    this_thread.hold = Hold::mutex;
}

bool try_acquire_mutex() {
    if (!mutex.try_lock()) return false;
    if (biased.load(std::memory_order_relaxed) || vci_locks_in_use()) {
        mutex.unlock();
        return false;
    }
    this_thread.hold = Hold::mutex;
    return true;
}

void release_mutex() {
    if (!this_thread.is_owner || poller || threads_behind > 0) {
        owners_turns = 0;
    } else if (++owners_turns == turns_before_bias) {
        owners_turns = 0;
        biased.store(membarrier::can_fence_threads(), std::memory_order_relaxed);
    }
    this_thread.hold = Hold::none_or_bias;
    unlock_mutex();
}

void detail::enter_contended(VciLock& vci) {
    for (bool inside = false; !inside && !try_enter(vci);) {
        contenders.fetch_add(1, std::memory_order_relaxed);
        if (!spin_until([] { return !excluding.load(std::memory_order_relaxed); })) {
            // Nobody can exclude this thread while it has the mutex.
            mutex.lock();
            inside = vci.mutex.try_lock();
            unlock_mutex();
        }
        contenders.fetch_sub(1, std::memory_order_relaxed);
    }
}

void acquire(Scope wanted) {
    if (wanted != whole) return acquire_vci(wanted);
    if (hold() != Hold::borrowed && !acquire_by_bias()) acquire_mutex();
}

Scope release() {
    const Scope had = scope();
    switch (hold()) {
        case Hold::none_or_bias: release_by_bias(); break;
        case Hold::mutex: release_mutex(); break;
        case Hold::vci: release_vci(); break;
        case Hold::borrowed: break;
    }
    return had;
}

void detail::change_scope(Scope wanted) {
    const Scope right = wanted <= vci_count.load(std::memory_order_relaxed) ? wanted : whole;
    release();
    this_thread.latest_scope_needed = right;
    acquire(right);
}

void detail::widen() {
    release_vci();
    acquire_mutex();
}

void detail::narrow(Scope vci) {
    release_mutex();
    acquire_vci(vci);
}

// The interrupted call may be halfway through taking or giving up a lock, where `hold` does not tell yet.
Outer enter_nested() {
    const Scope vci = this_thread.latest_vci;
    const bool has_vci = vci != whole && lock_of(vci).mutex.held_by_this_thread();
    const bool is_inside = this_thread.is_owner && detail::owner_inside.load(std::memory_order_relaxed);
    const bool has_whole = is_inside || mutex.held_by_this_thread();
    Outer outer{.hold = this_thread.hold, .scope = this_thread.scope, .took_mutex = has_vci && !has_whole};
    if (!has_vci && !has_whole) {
        acquire();
        return outer;
    }
    if (has_vci && !lock_of(vci).interrupted.exchange(true, std::memory_order_relaxed)) outer.interrupted = vci;
    if (outer.took_mutex) lock_contended(mutex, contenders);
    if (!this_thread.is_owner && (this_thread.revoking || biased.load(std::memory_order_relaxed))) revoke_bias();
    exclude_vcis();
    set_hold(Hold::borrowed, whole);
    return outer;
}

void leave_nested(const Outer& outer) {
    release();
    if (outer.interrupted != whole) lock_of(outer.interrupted).interrupted.store(false, std::memory_order_relaxed);
    set_hold(outer.hold, outer.scope);
    if (outer.took_mutex) unlock_mutex();
}

void allow_vcis(Scope count) {
    excluding.store(true, std::memory_order_relaxed);
    vci_count.store(count, std::memory_order_relaxed);
}

void count_sleeper(Scope scope, int change) {
    if (scope != whole) lock_of(scope).sleepers += change;
}

void bias_to_this_thread() {
    if (vci_locks_in_use()) return;
    this_thread.is_owner = true;
    owners_turns = turns_before_bias - 1;
}

bool is_futex_of_lock(std::uintptr_t address) {
    const auto is_in = [&](const auto& object) {
        return address - reinterpret_cast<std::uintptr_t>(&object) < sizeof object;
    };
    return is_in(mutex) || is_in(vci_locks);
}

void pass_around() {
    const bool excluded = hold() == Hold::vci && excluding.load(std::memory_order_relaxed);
    const Scope scope = release();
    if (excluded) {
        // Taking the VCI's mutex back at once would hide that it was free.
        spin_until([] { return !excluding.load(std::memory_order_relaxed); });
    } else {
        ::sched_yield();
    }
    acquire(scope);
}

void detail::wake_sleepers() {
    if (threads_behind > 0) {
        wakings.fetch_add(1, std::memory_order_relaxed);
        futex_wake(wakings, std::numeric_limits<int>::max());
    }
    if (poller && !alarm_rung.exchange(true, std::memory_order_relaxed)) ::eventfd_write(poller_alarm, 1);
}

// This thread is the poller itself if a signal handler calls MPI.
bool has_poller() { return poller && poller != &this_thread; }

void sleep_on(std::vector<pollfd>& descriptors, std::chrono::milliseconds limit) {
    if (poller_alarm < 0) poller_alarm = checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd");
    descriptors.push_back({poller_alarm, POLLIN, 0});
    poller = &this_thread;
    release();
    ::poll(descriptors.data(), descriptors.size(), static_cast<int>(limit.count()));
    acquire();
    poller = nullptr;
    if (alarm_rung.exchange(false, std::memory_order_relaxed)) {
        eventfd_t rings = 0;
        ::eventfd_read(poller_alarm, &rings);
    }
}

void sleep_behind_poller(std::chrono::milliseconds limit) {
    const timespec time{limit.count() / 1000, limit.count() % 1000 * 1'000'000};
    const std::uint32_t seen = wakings.load(std::memory_order_relaxed);
    ++threads_behind;
    release();
    futex_wait(wakings, seen, &time);
    acquire();
    --threads_behind;
}

}  // namespace minimpi::lock
