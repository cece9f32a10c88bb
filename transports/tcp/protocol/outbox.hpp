#pragma once

#include <sys/uio.h>

#include <deque>
#include <memory>
#include <span>

#include "transports/tcp/protocol/record.hpp"

namespace minimpi::transports::tcp {

/// The bytes of a lane that the peer has not acknowledged, kept so that they can be sent again.
///
/// Always: acknowledged() <= sent() <= end().
class Outbox {
public:
    /// Room for `size` bytes at the end, valid until the next call that changes the outbox.
    std::byte* reserve(std::size_t size);
    void commit(std::size_t size);

    /// Appends `bytes` without copying them. They must stay as they are until they are acknowledged or copied.
    void borrow(ByteView bytes);

    /// Replaces the bytes that were borrowed at `start` with a copy.
    void copy_borrowed(Position start);

    /// Describes the first unsent bytes, and returns the part of `vectors` that it has used.
    std::span<iovec> unsent(std::span<iovec> vectors) const;
    void mark_sent(std::size_t size) { sent_ += size; }

    /// Lets go of everything before `position`. Throws ProtocolError if the peer cannot have got there.
    void acknowledge(Position position);

    /// Makes everything from `position` on unsent again. Throws likewise.
    void rewind(Position position);

    Position acknowledged() const { return acknowledged_; }
    Position sent() const { return sent_; }
    Position end() const { return end_; }

    /// The memory that it owns.
    std::size_t footprint() const { return footprint_; }

private:
    struct Piece {
        Position start;
        const std::byte* data;
        std::size_t size;
        /// Null and 0 if the bytes are borrowed.
        std::unique_ptr<std::byte[]> storage;
        std::size_t capacity;

        Position end() const { return start + size; }
    };

    void check(Position position) const;

    std::deque<Piece> pieces_;
    Position acknowledged_ = 0;
    Position sent_ = 0;
    Position end_ = 0;
    std::size_t footprint_ = 0;
};

}  // namespace minimpi::transports::tcp
