// What a lane carries: records, each a header and a body. Numbers are little-endian.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "support/bytes.hpp"

namespace minimpi::transports::tcp {

/// How many bytes a lane has carried in one direction, over all of its connections.
using Position = std::uint64_t;

/// Names an offered buffer among those of one sender.
using OfferId = std::uint64_t;

enum class RecordKind : std::uint32_t {
    frame = 1,        ///< The body is the frame.
    fetch,            ///< The body is an Extent of an offer, which the sender of the record wants.
    chunk,            ///< The body is an Extent of an offer, whose bytes follow the record.
    acknowledgement,  ///< No body: there was no other header to carry the position.
    inquiry,          ///< No body: asks for an acknowledgement now.
    goodbye,          ///< No body: the sender is exiting.
    copied_chunk,     ///< A chunk of which the sender has a copy, so that it is in no hurry to have it acknowledged.
};

struct RecordHeader {
    RecordKind kind;
    std::uint32_t body_size;
    /// What the sender has received on this lane, and so never needs to have replayed.
    Position received;
};

struct Extent {
    OfferId offer;
    std::uint64_t offset;
    std::uint64_t size;
};

/// 64 KiB of data, and room for the envelope of the transport's user.
inline constexpr std::size_t longest_frame = 65 * KiB;

/// The other end does not keep to the protocol.
struct ProtocolError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

}  // namespace minimpi::transports::tcp
