#pragma once

#include <utility>

#include "libmpi/core/lock.hpp"
#include "libmpi/engine/observer.hpp"
#include "oob/stack.hpp"

namespace minimpi {

/// An MPI call in progress on this thread. Holds the library's lock for as long as it lives.
class Call {
public:
    /// A call that may run in parallel with others also gives a small object whose call returns the `lock::Scope` that
    /// it needs.
    explicit Call(CallSite site, auto... scope_needed) : site_(site), outer_(std::exchange(innermost(), this)) {
        const bool nested = outer_ != nullptr;
        // A signal handler finds an outer call for as long as the lock may be held.
        membarrier::light_fence();
        if (nested || !lock::acquire_by_bias()) [[unlikely]] {
            enter(scope_needed...);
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
    static Call& current() { return *static_cast<Call*>(innermost()); }

    const CallSite& site() const { return site_; }

    /// The current call with its stack, for a report. It takes some microseconds.
    static oob::BlamedCall blame();

    /// Makes this thread's calls cheap for as long as no other thread makes any. Calls by bias would pass observers.
    static void expect_only_this_thread() {
        if (!observers) lock::bias_to_this_thread();
    }

    /// From the first call that starts MPI on, tells `audience` of every call. It lives for ever.
    static void announce_to(const Observers& audience) { observers = &audience; }

    /// Also outside a call, where it does nothing while another thread has the lock.
    static void flush_observers();

private:
    [[gnu::noinline]] void enter();
    /// There are no observers of calls where there are VCIs.
    [[gnu::noinline]] void enter(auto scope_needed) {
        outer_ || !lock::vci_locks_in_use() ? enter() : lock::acquire_needed(scope_needed);
    }
    [[gnu::noinline]] void leave() const;

    static void*& innermost() { return lock::detail::this_thread.innermost_holder; }

    static inline constinit const Observers* observers = nullptr;

    CallSite site_;
    void* outer_;
    /// Has no value unless there is an outer call, or the lock is borrowed.
    lock::Outer outer_lock_;
};

}  // namespace minimpi
