#include "transports/shm/block_cache.hpp"

#include <algorithm>
#include <bit>

namespace minimpi::transports::shm {

// The newest of those that were last used for about as much, so that long and short messages each keep their blocks.
std::optional<Block> BlockCache::take(std::size_t peer, std::size_t size) {
    auto best = held_.end();
    std::size_t least_misfit = SIZE_MAX;
    for (auto block = held_.end(); block != held_.begin() && least_misfit > 0;) {
        --block;
        const std::size_t misfit = block->warm > size ? block->warm - size : size - block->warm;
        if (misfit >= least_misfit || (owner_of(*block) != peer && owner_of(*block) != self_)) continue;
        best = block;
        least_misfit = misfit;
    }
    if (best == held_.end()) return std::nullopt;
    const Block taken = *best;
    held_.erase(best);
    return taken;
}

// The lowest, so that a rank touches no more blocks than it has had in use at once.
std::optional<Block> BlockCache::allocate() {
    std::atomic<std::uint32_t>& in_use = area_.mailbox(self_).blocks_in_use;
    // Acquire: the rank that freed it has finished with it. No other rank sets bits.
    const std::size_t index = std::countr_one(in_use.load(std::memory_order_acquire));
    if (index == area_.blocks_per_rank()) return std::nullopt;
    const Block block{static_cast<std::uint32_t>(self_ * area_.blocks_per_rank() + index), 0};
    in_use.fetch_or(bit_of(block), std::memory_order_relaxed);
    return block;
}

void BlockCache::keep(Block block) {
    if (held_.size() == capacity) {
        const Block oldest = held_.front();
        held_.erase(held_.begin());
        // Release: pairs with the acquire in `allocate`.
        area_.mailbox(owner_of(oldest)).blocks_in_use.fetch_and(~bit_of(oldest), std::memory_order_release);
    }
    held_.push_back(block);
}

}  // namespace minimpi::transports::shm
