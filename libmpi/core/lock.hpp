// The library's lock, and how threads sleep while they have given it up.
//
// Every call holds the lock, whatever the thread level, since any thread may open a session or use an info object at
// any time. So that a program with one thread does not pay for this, the lock can be biased to one thread, its owner,
// which then takes it with a plain store and a load. Any other thread takes a mutex and revokes the bias:
//
//     owner                          other thread, with the mutex
//       owner_inside = true            biased = false
//       light fence                    membarrier
//       if not biased: back out        wait until not owner_inside
//
// One of them sees the other's store. The owner has the bias back once it has had the lock to itself for a while.
// tests/models/biased_lock.pml checks this.
//
// A process whose threads send and receive side by side has no bias, but a mutex for each VCI (engine/vci.hpp). A call
// that is `parallel` in the table of functions takes only that of its communicator or requests. It may then change that
// VCI, and what only the VCI's communicators and requests refer to, and may read anything else that is no other VCI's.
// For more it has to `widen` its scope. The whole lock keeps all such calls out:
//
//     one VCI                        whole lock, with the mutex
//       take the VCI's mutex           excluding = true
//       if excluding: back out         wait until each VCI's mutex has been free
//
// Programs call MPI from signal handlers, although they must not. If the interrupted call holds the whole lock, the
// handler's call borrows it: it neither takes it nor gives it up, not even to wait. If it holds a VCI, which may be
// half changed, the handler keeps that and takes the mutex too, and other threads that want the whole lock give way to
// it.
#pragma once

#include <poll.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <vector>

#include "libmpi/core/mutex.hpp"
#include "support/membarrier.hpp"
#include "support/pool.hpp"
#include "support/settings.hpp"

namespace minimpi::lock {

/// What a lock covers: the whole library, or the VCI with this number.
using Scope = std::uint8_t;
inline constexpr Scope whole = 0;
inline constexpr Scope most_vcis = Settings::most_vcis;

enum class Hold : std::uint8_t { none_or_bias, mutex, vci, borrowed };

namespace detail {

struct Thread {
    bool is_owner = false;
    Hold hold = Hold::none_or_bias;
    /// `whole` unless it holds a VCI.
    Scope scope = whole;
    Scope latest_scope_needed = whole;
    /// Set before its mutex is taken.
    Scope latest_vci = whole;
    bool revoking = false;
    /// For the scope that takes the lock, so that it looks up only one thread-local address.
    void* innermost_holder = nullptr;
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local Thread this_thread;

/// Changed only with the mutex, and set only by the owner, so relaxed.
inline constinit std::atomic<bool> biased{false};
/// Cleared with release and awaited with acquire, which hands the owner's work to the thread that revokes.
inline constinit std::atomic<bool> owner_inside{false};
/// Threads that wait for the lock. Relaxed: the holder reads it again and again.
inline constinit std::atomic<int> contenders{0};

/// Two cache lines apart, as processors fetch them in pairs.
struct alignas(128) VciLock {
    Mutex mutex;
    std::atomic<int> contenders{0};
    /// Whether its holder runs a signal handler that wants the whole lock. Relaxed: it is read again and again.
    std::atomic<bool> interrupted{false};
    /// See `count_sleeper`.
    int sleepers = 0;
    pool::FreeLists free_lists{};
};

inline constinit std::array<VciLock, most_vcis> vci_locks;
/// Changed only with the whole lock. Relaxed: whoever has read it takes a lock before doing more.
inline constinit std::atomic<Scope> vci_count{0};
/// Cleared with release, which hands the work of the whole lock's holder to those who enter a VCI.
inline constinit std::atomic<bool> excluding{false};

inline VciLock& lock_of(Scope vci) { return vci_locks[vci - 1]; }

inline void set_hold(Hold hold, Scope scope) {
    this_thread.hold = hold;
    this_thread.scope = scope;
    pool::free_lists = scope == whole ? &pool::common_free_lists : &lock_of(scope).free_lists;
}

void enter_contended(VciLock& vci);
void change_scope(Scope wanted);
void widen();
void narrow(Scope vci);
void wake_sleepers();

}  // namespace detail

/// False if this thread has to `acquire_mutex` instead.
[[gnu::always_inline]] inline bool acquire_by_bias() {
    if (!detail::this_thread.is_owner) [[unlikely]] {
        return false;
    }
    detail::owner_inside.store(true, std::memory_order_relaxed);
    membarrier::light_fence();
    if (detail::biased.load(std::memory_order_relaxed)) [[likely]] {
        return true;
    }
    detail::owner_inside.store(false, std::memory_order_release);
    return false;
}

[[gnu::always_inline]] inline void release_by_bias() { detail::owner_inside.store(false, std::memory_order_release); }

void acquire_mutex();
void release_mutex();
inline Hold hold() { return detail::this_thread.hold; }
inline Scope scope() { return detail::this_thread.scope; }

/// False if that would mean waiting, revoking the bias or excluding VCIs.
bool try_acquire_mutex();

[[gnu::always_inline]] inline void acquire_vci(Scope vci) {
    detail::VciLock& own = detail::lock_of(vci);
    detail::this_thread.latest_vci = vci;
    membarrier::light_fence();  // For `enter_nested` in a signal handler.
    const bool taken = own.mutex.try_lock();
    if (!taken || detail::excluding.load(std::memory_order_seq_cst)) [[unlikely]] {
        if (taken) own.mutex.unlock();
        detail::enter_contended(own);
    }
    detail::set_hold(Hold::vci, vci);
}

[[gnu::always_inline]] inline void release_vci() {
    detail::VciLock& own = detail::lock_of(scope());
    detail::set_hold(Hold::none_or_bias, whole);
    own.mutex.unlock();
}

void acquire(Scope wanted = whole);
/// Returns what it had.
Scope release();

inline bool vci_locks_in_use() { return detail::vci_count.load(std::memory_order_relaxed) != 0; }

/// Only where `vci_locks_in_use`. `needed` may look up a handle, which takes some lock, and may answer with a VCI that
/// does not exist. It is asked under the lock that this thread has needed last, which is mostly the right one.
[[gnu::always_inline]] inline void acquire_needed(auto needed) {
    const Scope guess = detail::this_thread.latest_scope_needed;
    guess == whole ? acquire_mutex() : acquire_vci(guess);
    if (const Scope wanted = needed(); wanted != guess) detail::change_scope(wanted);
}

/// What a call had when a callback or a signal handler made another.
struct Outer {
    Hold hold;
    Scope scope;
    /// The VCI that the inner call has marked so, if any.
    Scope interrupted;
    bool took_mutex;
};

/// Takes or borrows the whole lock.
Outer enter_nested();
void leave_nested(const Outer& outer);

// The rest is for the holder of a lock, and of the whole one unless it says otherwise.

/// For any holder: has the whole lock from now on. Other threads may change anything meanwhile.
inline void widen() {
    if (scope() != whole) detail::widen();
}

/// The same, for as long as it lives. Its end lets other threads in too.
class Widened {
public:
    Widened() { widen(); }
    Widened(const Widened&) = delete;
    ~Widened() {
        if (had_ != whole) detail::narrow(had_);
    }

private:
    Scope had_ = scope();
};

/// Lets calls take the locks of so many VCIs, from now on. Only once, and before any thread is the owner.
void allow_vcis(Scope count);

/// For the holder of `scope` too. Counts a thread that sleeps, or soon may, until something happens there.
void count_sleeper(Scope scope, int change);
inline bool has_sleepers(Scope scope) { return scope == whole || detail::lock_of(scope).sleepers > 0; }

/// Makes this thread the owner, which only one may ever be. It has no effect where membarrier is denied, or with VCIs.
void bias_to_this_thread();

/// Any holder that waits must ask this as it spins, and then `pass_around`.
inline bool contended() {
    if (scope() == whole) return detail::contenders.load(std::memory_order_relaxed) != 0;
    return detail::lock_of(scope()).contenders.load(std::memory_order_relaxed) != 0 ||
           detail::excluding.load(std::memory_order_relaxed);
}

/// Whether `address` is the futex on which threads sleep while they wait for the lock.
bool is_futex_of_lock(std::uintptr_t address);

/// Lets the threads that wait for the lock have it first.
void pass_around();

/// For any holder. Makes every sleeping thread look again at what it waits for, if the holder's scope has sleepers.
/// While the lock is biased, no other thread sleeps.
inline void wake_sleepers() {
    if (hold() != Hold::none_or_bias && has_sleepers(scope())) detail::wake_sleepers();
}

/// For any holder: whether another thread is in `sleep_on`.
bool has_poller();

/// Sleeps without the lock until a descriptor is ready, `wake_sleepers` is called, or `limit` has passed. One thread at
/// a time does this, for all.
void sleep_on(std::vector<pollfd>& descriptors, std::chrono::milliseconds limit);

/// Sleeps without the lock until `wake_sleepers` is called or `limit` has passed.
void sleep_behind_poller(std::chrono::milliseconds limit);

}  // namespace minimpi::lock

namespace minimpi {

/// Gives up the lock for as long as it lives: around a user's callback, which may call MPI itself, and around a slow
/// system call. Other threads may change anything meanwhile.
class Unlocked {
public:
    Unlocked() {
        lock::wake_sleepers();
        had_ = lock::release();
    }
    Unlocked(const Unlocked&) = delete;
    ~Unlocked() { lock::acquire(had_); }

private:
    lock::Scope had_;
};

}  // namespace minimpi
