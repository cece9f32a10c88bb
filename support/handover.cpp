#include "support/handover.hpp"

#include "support/copy.hpp"
#include "support/cpu.hpp"

namespace minimpi {

void Handover::copy(std::byte* to, const std::byte* from, std::size_t size) {
    if (size < smallest) return copy_bytes(to, from, size);
    const auto way = bypassing_.challengers_turn() ? copy_past_caches : copy_long;
    if (!bypassing_.next_is_timed()) return way(to, from, size);

    const auto start = std::chrono::steady_clock::now();
    way(to, from, size);
    // So that the time includes the stores.
    memory_fence();
    bypassing_.record(std::chrono::steady_clock::now() - start, size);
}

}  // namespace minimpi
