#include "libmpi/runtime/call.hpp"

namespace minimpi {

oob::BlamedCall Call::blame() {
    const CallSite& site = current().site();
    return {site.function, oob::stack_from(site.return_address)};
}

void Call::enter() {
    // `flush_observers` may hold the lock outside any call.
    if (outer_ || observers) {
        outer_lock_ = lock::enter_nested();
    } else {
        lock::acquire();
    }
    if (observers) observers->notify(&Observer::on_enter, site_);
}

void Call::leave() const {
    // This thread may have done what a sleeper waits for, or may have been the one who kept watch. That comes first,
    // since ThreadSanitizer cannot see the lock, and is told to look away only until `on_leave`.
    lock::wake_sleepers();
    if (lock::hold() == lock::Hold::vci) return lock::release_vci();
    if (observers) observers->notify_in_reverse(&Observer::on_leave, site_);
    if (outer_ || lock::hold() == lock::Hold::borrowed) {
        lock::leave_nested(outer_lock_);
    } else {
        lock::release();
    }
}

// A call that has observers holds the mutex.
void Call::flush_observers() {
    const bool held = lock::hold() != lock::Hold::none_or_bias;
    if (!held && !lock::try_acquire_mutex()) return;
    if (observers) observers->notify(&Observer::flush);
    if (!held) lock::release_mutex();
}

}  // namespace minimpi
