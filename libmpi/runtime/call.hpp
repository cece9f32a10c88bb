#pragma once

#include <cstdint>
#include <utility>

#include "libmpi/core/lock.hpp"

namespace minimpi {

struct CallSite {
    /// Such as "MPI_Send".
    const char* function;
    /// In the user's code.
    const void* return_address;
};

/// What an observer keeps about a call in progress.
struct CallRecord {
    std::int64_t begin;
    std::uint64_t bytes;
    std::uint32_t transfers;
    std::int32_t communicator;
    std::int32_t peer;
    std::int32_t tag;
};

/// Sees every MPI call, with the lock held. It does not throw.
class CallObserver {
public:
    /// `record` starts as zeros.
    virtual void enter(CallRecord& record) = 0;
    virtual void leave(const CallSite& site, const CallRecord& record) = 0;

    /// The process may be ended before the current call is.
    virtual void flush() = 0;

protected:
    ~CallObserver() = default;
};

/// Whether sends, receives and collectives take the slower way on which they are checked or traced. It is set before
/// the first of them.
inline constinit bool transfers_watched = false;

/// An MPI call in progress on this thread. Holds the library's lock for as long as it lives.
class Call {
public:
    explicit Call(CallSite site) : site_(site), outer_(std::exchange(innermost(), this)) {
        // A signal handler finds an outer call for as long as the lock may be held.
        membarrier::light_fence();
        if (outer_ || !lock::acquire_by_bias()) [[unlikely]] {
            enter();
        }
    }
    Call(const Call&) = delete;
    ~Call() {
        // The bias may have been revoked while the call waited.
        if (lock::hold() != lock::Hold::none_or_bias) [[unlikely]] {
            leave();
        } else {
            lock::release_by_bias();
        }
        membarrier::light_fence();
        innermost() = outer_;
    }

    /// Calls nest when a user's callback or signal handler calls MPI.
    static Call& current() { return *innermost(); }

    const CallSite& site() const { return site_; }

    /// Makes this thread's calls cheap for as long as no other thread makes any. Calls by bias would pass an observer.
    static void expect_only_this_thread() {
        if (!the_observer) lock::bias_to_this_thread();
    }

    /// `observer` lives for ever, and is set by the first call that starts MPI. Null ends the observing.
    static void observe(CallObserver* observer) { the_observer = observer; }

    /// Also outside a call, where it does nothing while another thread has the lock.
    static void flush_observer();

    /// Has no value unless there is an observer.
    CallRecord record;

private:
    [[gnu::noinline]] void enter();
    [[gnu::noinline]] void leave() const;

    static Call*& innermost() { return lock::detail::this_thread.innermost_call; }

    static inline constinit CallObserver* the_observer = nullptr;

    CallSite site_;
    Call* outer_;
    /// Has no value unless the lock is borrowed.
    lock::Hold lender_;
};

/// Gives up the lock for as long as it lives: around a user's callback, which may call MPI itself, and around a slow
/// system call. Other threads may change anything meanwhile.
class Unlocked {
public:
    Unlocked() {
        lock::wake_sleepers();
        lock::release();
    }
    Unlocked(const Unlocked&) = delete;
    ~Unlocked() { lock::acquire(); }
};

}  // namespace minimpi
