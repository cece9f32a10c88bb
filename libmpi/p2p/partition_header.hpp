// The message that lists which ranges of a partitioned buffer are ready. Only a short range has its data in it.
//
//     size of the whole buffer | offset, size, data | offset, size | ...
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "support/bytes.hpp"
#include "support/wire.hpp"

namespace minimpi::p2p {

/// Of the packed form of a partitioned buffer.
struct PackedRange {
    std::uint64_t offset;
    std::uint64_t size;

    std::uint64_t end() const { return offset + size; }

    /// Copying more than this twice takes longer than a further message.
    bool is_long() const { return size > 4 * KiB; }

    /// As much of it as a buffer of `room` bytes has.
    PackedRange within(std::uint64_t room) const {
        const std::uint64_t start = std::min(offset, room);
        return {start, std::min(size, room - start)};
    }
};

/// Calls `visit(PackedRange, ByteView data)` for each range, with no data for a long one, and returns the size of the
/// whole buffer. Throws wire::Malformed.
std::uint64_t read_partition_header(ByteView header, auto visit) {
    const auto take = [&](std::size_t size) {
        if (size > header.size()) throw wire::Malformed("a header of partitions that is cut short");
        return std::exchange(header, header.subspan(size)).first(size);
    };
    const auto whole = load<std::uint64_t>(take(sizeof(std::uint64_t)).data());
    while (!header.empty()) {
        const auto range = load<PackedRange>(take(sizeof(PackedRange)).data());
        visit(range, take(range.is_long() ? 0 : range.size));
    }
    return whole;
}

}  // namespace minimpi::p2p
