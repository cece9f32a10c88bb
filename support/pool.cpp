#include "support/pool.hpp"

#include <algorithm>

#include "support/bytes.hpp"

namespace minimpi::pool {

void* SpareBlocks::allocate(std::size_t size) {
    for (std::size_t index = count_; index-- > 0;) {
        if (spares_[index].size == size) return take(index);
    }
    return ::operator new(size);
}

void SpareBlocks::deallocate(void* block, std::size_t size) {
    constexpr std::size_t smallest = 8 * KiB;
    if (size < smallest) return ::operator delete(block);
    // One would push out too many others.
    if (size > bytes_kept_per_size / 4) return ::operator delete(block);
    while (count_ == spares_.size() || bytes_ + size > bytes_kept_per_size) ::operator delete(take(0));
    spares_[count_++] = {block, size};
    bytes_ += size;
}

void* SpareBlocks::take(std::size_t index) {
    const Spare taken = spares_[index];
    std::shift_left(spares_.begin() + index, spares_.begin() + count_--, 1);
    bytes_ -= taken.size;
    return taken.block;
}

}  // namespace minimpi::pool
