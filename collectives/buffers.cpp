#include "collectives/buffers.hpp"

#include <algorithm>

#include "support/pool.hpp"

namespace minimpi::collectives {

Buffer Blocks::largest() const {
    if (!list_) return first_;
    return *std::max_element(list_, list_ + number_,
                             [](const Buffer& a, const Buffer& b) { return a.size() < b.size(); });
}

Buffer Blocks::joined() const {
    if (!list_) return first_.elements(0, total_);
    Buffer whole = list_[0];
    for (int index = 1; index < number_; ++index) whole.count += list_[index].count;
    return whole;
}

Count Blocks::elements_before(int index) const {
    if (!list_) return std::min(index * stride_, total_);
    Count count = 0;
    for (const Buffer& block : std::span(list_, index)) count += block.count;
    return count;
}

AddressRange Blocks::bounds_of_list() const {
    AddressRange all;
    for (const Buffer& block : std::span(list_, number_)) {
        if (block.count == 0) continue;
        const AddressRange one = bounds_of(block);
        all = {std::min(all.start, one.start), std::max(all.end, one.end)};
    }
    return all;
}

std::size_t Blocks::size(int first, int count) const {
    if (!list_ && first_.count * number_ == total_) return count * first_.size();
    std::size_t bytes = 0;
    for (int index = first; index < first + count; ++index) bytes += (*this)[index % number_].size();
    return bytes;
}

void Blocks::pack(int first, int count, std::byte* to) const {
    for (int index = first; index < first + count; ++index) {
        const Buffer block = (*this)[index % number_];
        datatypes::pack(block, 0, {to, block.size()});
        to += block.size();
    }
}

void Blocks::unpack(const std::byte* from, int first, int count) const {
    if (!list_ && stride_ == first_.count && count == number_ && first == 0) {
        return datatypes::unpack({from, size()}, joined(), 0);
    }
    for (int index = first; index < first + count; ++index) {
        const Buffer block = (*this)[index % number_];
        datatypes::unpack({from, block.size()}, block, 0);
        from += block.size();
    }
}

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
