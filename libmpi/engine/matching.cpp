#include "libmpi/engine/matching.hpp"

#include <utility>

#include "libmpi/engine/envelope.hpp"
#include "support/hash.hpp"

namespace minimpi::engine {

void EnvelopeIndex::add(const Envelope& key, Entry& entry, void* item) {
    if (2 * used_ >= slots_.size()) grow();
    Slot& slot = slots_[position_of(key)];
    if (slot.queue.empty()) {
        slot.key = key;
        ++used_;
    }
    entry.item = item;
    slot.queue.push_back(entry);
}

void EnvelopeIndex::remove(const Envelope& key, Entry& entry) {
    const std::size_t position = position_of(key);
    slots_[position].queue.remove(entry);
    entry.item = nullptr;
    if (slots_[position].queue.empty()) {
        --used_;
        close_gap(position);
    }
}

void* EnvelopeIndex::oldest(const Envelope& key) const {
    const Entry* entry = slots_[position_of(key)].queue.front();
    return entry ? entry->item : nullptr;
}

[[gnu::always_inline]] inline std::size_t EnvelopeIndex::home_of(const Envelope& key) const {
    const std::uint64_t source = static_cast<std::uint32_t>(key.source);
    return mix(key.context, source << 32 | static_cast<std::uint32_t>(key.tag)) & (slots_.size() - 1);
}

[[gnu::always_inline]] inline std::size_t EnvelopeIndex::position_of(const Envelope& key) const {
    std::size_t position = home_of(key);
    while (!slots_[position].queue.empty() && slots_[position].key != key) {
        position = (position + 1) & (slots_.size() - 1);
    }
    return position;
}

// A search stops at a free slot, so keys that had probed past this one move back into it.
void EnvelopeIndex::close_gap(std::size_t gap) {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t next = (gap + 1) & mask; !slots_[next].queue.empty(); next = (next + 1) & mask) {
        const std::size_t probed = (next - home_of(slots_[next].key)) & mask;
        if (probed >= ((next - gap) & mask)) {
            slots_[gap] = std::exchange(slots_[next], {});
            gap = next;
        }
    }
}

void EnvelopeIndex::grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (!slot.queue.empty()) slots_[position_of(slot.key)] = slot;
    }
}

Receive* PostedReceives::search(const Envelope& message) {
    for (; first_unindexed_; first_unindexed_ = Order::after(*first_unindexed_)) {
        Receive& receive = *first_unindexed_;
        receive.posting_number_ = next_posting_number_++;
        index_.add(receive.pattern, receive.index_entry_, &receive);
        ++indexed_by_shape_[shape_of(receive.pattern)];
    }
    Receive* oldest = nullptr;
    for (unsigned shape = 0; shape < shape_count; ++shape) {
        if (indexed_by_shape_[shape] == 0) continue;
        auto* candidate = static_cast<Receive*>(index_.oldest(pattern_for(message, shape)));
        if (candidate && (!oldest || candidate->posting_number_ < oldest->posting_number_)) oldest = candidate;
    }
    return oldest;
}

void PostedReceives::unindex(Receive& receive) {
    index_.remove(receive.pattern, receive.index_entry_);
    --indexed_by_shape_[shape_of(receive.pattern)];
}

void UnexpectedMessages::add(Message& message) {
    order_.push_back(message);
    for (Message*& first : first_unindexed_) {
        if (!first) first = &message;
    }
}

void UnexpectedMessages::remove(Message& message) {
    for (unsigned shape = 0; shape < shape_count; ++shape) {
        EnvelopeIndex::Entry& entry = message.index_entries[shape];
        if (entry.item) index_.remove(pattern_for(message.envelope, shape), entry);
        if (first_unindexed_[shape] == &message) first_unindexed_[shape] = Order::after(message);
    }
    order_.remove(message);
}

Message* UnexpectedMessages::search(const Envelope& pattern) {
    const unsigned shape = shape_of(pattern);
    for (Message*& message = first_unindexed_[shape]; message; message = Order::after(*message)) {
        index_.add(pattern_for(message->envelope, shape), message->index_entries[shape], message);
    }
    return static_cast<Message*>(index_.oldest(pattern));
}

}  // namespace minimpi::engine
