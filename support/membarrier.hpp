// Fences that one side pays for.
//
// When two sides each store a flag and then load the other's, both need a fence in between, or each may miss the
// other's store. If one side runs often and the other seldom, the first can do with a `light_fence`, provided that the
// second has the kernel interrupt it and run a real one there. That is membarrier(2), which seccomp may deny at any
// time.
#pragma once

#include <atomic>

namespace minimpi::membarrier {

/// Binds only the compiler.
inline void light_fence() { std::atomic_signal_fence(std::memory_order_seq_cst); }

// Among the threads of this process.

bool can_fence_threads();

/// Spares the first `fence_threads` its delay, if the process has only one thread yet.
void prepare_to_fence_threads();

/// Pairs with the light fences of all threads. The first takes some 15 ms. If `can_fence_threads` has held, this works
/// even if membarrier has been denied since, or else throws std::system_error.
void fence_threads();

// Among the processes of this host.

/// Asks that `fence_host` reach this process. Never waits, so `registered` may hold only later, or never.
void start_registration();
bool registered();

/// Pairs with the light fences of all registered processes, and interrupts each that is running. False if it is denied.
bool fence_host();

}  // namespace minimpi::membarrier
