#include "libmpi/core/call.hpp"

namespace minimpi {

void Call::enter() {
    lock::acquire_mutex();
    record = {};
    if (the_observer) the_observer->enter(record);
}

void Call::leave() const {
    if (the_observer) the_observer->leave(site_, record);
    // This thread may have done what a sleeper waits for, or may have been the one who kept watch.
    lock::wake_sleepers();
    lock::release_mutex();
}

// A call that has an observer holds the mutex.
void Call::flush_observer() {
    const bool borrowed = !lock::holds_mutex() && lock::try_acquire_mutex();
    if (lock::holds_mutex() && the_observer) the_observer->flush();
    if (borrowed) lock::release_mutex();
}

}  // namespace minimpi
