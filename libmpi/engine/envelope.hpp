// What a message is matched by, and a hash index over it.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/list.hpp"

namespace minimpi::engine {

/// Keeps apart the messages of different communicators, and of different layers on one communicator. The engine only
/// compares it, so a message may arrive before its communicator exists.
using Context = std::uint64_t;

/// What a message is matched by. As the pattern of a receive, it may hold MPI_ANY_SOURCE and MPI_ANY_TAG.
struct Envelope {
    Context context;
    /// The sender's rank in its communicator.
    std::int32_t source;
    std::int32_t tag;

    bool operator==(const Envelope&) const = default;
};

inline bool matches(const Envelope& pattern, const Envelope& message) {
    return pattern.context == message.context &&
           (pattern.source == message.source || pattern.source == MPI_ANY_SOURCE) &&
           (pattern.tag == message.tag || pattern.tag == MPI_ANY_TAG);
}

/// A pattern has one of four shapes, by which of its wildcards it uses.
inline constexpr unsigned shape_count = 4;

inline unsigned shape_of(const Envelope& pattern) {
    return (pattern.source == MPI_ANY_SOURCE ? 1U : 0U) | (pattern.tag == MPI_ANY_TAG ? 2U : 0U);
}

/// The one pattern of that shape which matches `message`.
inline Envelope pattern_for(const Envelope& message, unsigned shape) {
    return {message.context, (shape & 1U) ? MPI_ANY_SOURCE : message.source, (shape & 2U) ? MPI_ANY_TAG : message.tag};
}

/// A hash table from an envelope to a first-in, first-out queue. Every operation takes constant time.
class EnvelopeIndex {
public:
    /// A member of each item that can be indexed.
    struct Entry {
        ListNode<Entry> link;
        /// Null while not in the index.
        void* item = nullptr;
    };

    void add(const Envelope& key, Entry& entry, void* item);
    void remove(const Envelope& key, Entry& entry);

    /// The item that was added first under `key`, or null.
    void* oldest(const Envelope& key) const;

private:
    /// Free if its queue is empty.
    struct Slot {
        Envelope key{};
        List<Entry, &Entry::link> queue;
    };

    std::size_t home_of(const Envelope& key) const;
    /// The slot that has `key`, or the free one where it belongs.
    std::size_t position_of(const Envelope& key) const;
    void close_gap(std::size_t gap);
    void grow();

    /// Linear probing. The size is a power of two, and at most half is used.
    std::vector<Slot> slots_ = std::vector<Slot>(16);
    std::size_t used_ = 0;
};

}  // namespace minimpi::engine
