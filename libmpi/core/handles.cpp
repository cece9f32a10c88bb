#include "libmpi/core/handles.hpp"

#include <algorithm>

#include "libmpi/core/error.hpp"

namespace minimpi {

void HandleTable::grow() {
    if (live_ == capacity) fail(MPI_ERR_NO_MEM, "{} handles of this kind exist, which is the limit; free some", live_);
    const std::uint32_t size = std::max(32U, 4 * live_);
    auto* grown = new Slot[size]{};
    // Numbers that differ in their low bits also differ in more of them.
    for (std::uint32_t index = 0; index <= mask_; ++index) {
        if (slots_[index].object) grown[slots_[index].number % size] = slots_[index];
    }
    if (slots_ != &no_slots) delete[] slots_;
    slots_ = grown;
    mask_ = size - 1;
    room_ = size / 2;
}

}  // namespace minimpi
