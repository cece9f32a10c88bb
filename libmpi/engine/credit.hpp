// Bounds the memory that unexpected messages take.
//
// A sender pays for each eager message out of a window of credit. The receiver gives the credit back when the message
// is received, or at once if its pool can lend the memory, so a sender that is short of credit need only wait. When the
// pool cannot lend, the receiver says so, and a sender without credit then sends only envelopes.
//
// Data beyond the eager limit is pushed only while the pool is nearly unused, since it is there for small messages.
#pragma once

#include <algorithm>
#include <cstddef>

#include "support/bytes.hpp"

namespace minimpi::engine::credit {

/// The windows of a job's ranks and the pool add up to this.
inline constexpr std::size_t budget = 64 * MiB;

/// Covers a message's record and its places in the index.
inline constexpr std::size_t charge_per_message = 384;

constexpr std::size_t cost(std::size_t message_size) { return charge_per_message + message_size; }

inline constexpr std::size_t smallest_window = 16 * KiB;

constexpr std::size_t window(int job_size) {
    return std::clamp(budget / 4 / static_cast<std::size_t>(job_size), smallest_window, MiB);
}

/// Past 2,048 ranks the windows would leave no pool, and the budget grows with the peers that send.
constexpr std::size_t pool(int job_size) {
    return budget - std::min(budget / 2, window(job_size) * static_cast<std::size_t>(job_size));
}

/// Credit goes back in batches of half a window. No eager message costs more than the other half, so a sender that is
/// short is always owed a batch.
constexpr std::size_t batch(std::size_t window) { return window / 2; }
constexpr std::size_t largest_eager_message(std::size_t window) { return window - batch(window) - charge_per_message; }

/// Beyond the eager limit a sender that is short of credit announces the message rather than wait, so it may cost more.
constexpr std::size_t largest_pushed_message(std::size_t window) { return window - charge_per_message; }

}  // namespace minimpi::engine::credit
