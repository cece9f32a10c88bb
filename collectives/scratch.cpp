#include "collectives/scratch.hpp"

#include <algorithm>

#include "support/pool.hpp"

namespace minimpi::collectives {

using datatypes::Count;

Scratch::Scratch(const datatypes::Buffer& shape, bool needed)
    : buffer_{nullptr, needed ? shape.count : 0, shape.layout} {
    if (buffer_.size() == 0) return;
    const datatypes::Layout& layout = *shape.layout;
    const Count last = (shape.count - 1) * layout.extent();
    // A user's operation may copy a whole C structure, with the padding at its end.
    const Count alignment = layout.description().alignment;
    const Count lowest = (layout.true_lower_bound() + std::min<Count>(last, 0)) & -alignment;
    const Count end = layout.true_lower_bound() + layout.true_extent() + std::max<Count>(last, 0);
    size_ = round_up(end - lowest, alignment);
    memory_ = static_cast<std::byte*>(pool::allocate(size_));
    buffer_.base = datatypes::displace(memory_, -lowest);
}

Scratch::~Scratch() {
    if (memory_) pool::deallocate(memory_, size_);
}

Prefix::Prefix(const datatypes::Buffer& whole, std::size_t size)
    : copy_(size < whole.size() && size % whole.layout->size() != 0 ? size : 0), buffer_(whole) {
    if (copy_.data()) {
        buffer_ = copy_.buffer();
        datatypes::copy(whole, buffer_);
    } else if (size < whole.size()) {
        buffer_.count = static_cast<Count>(size / whole.layout->size());
    }
}

}  // namespace minimpi::collectives
