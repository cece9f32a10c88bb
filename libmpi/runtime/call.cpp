#include "libmpi/runtime/call.hpp"

namespace minimpi {

void Call::enter() {
    if (const std::optional<lock::Hold> lender = lock::borrow()) {
        lender_ = *lender;
    } else {
        lock::acquire();
    }
    record = {};
    if (the_observer) the_observer->enter(record);
}

void Call::leave() const {
    if (the_observer) the_observer->leave(site_, record);
    // This thread may have done what a sleeper waits for, or may have been the one who kept watch.
    lock::wake_sleepers();
    lock::hold() == lock::Hold::borrowed ? lock::give_back(lender_) : lock::release_mutex();
}

// A call that has an observer holds the mutex.
void Call::flush_observer() {
    const bool held = lock::hold() != lock::Hold::none_or_bias;
    if (!held && !lock::try_acquire_mutex()) return;
    if (the_observer) the_observer->flush();
    if (!held) lock::release_mutex();
}

}  // namespace minimpi
