// The frames of `Channel::send`, between ranks that have a ring.
//
// The record of such a frame has its header, and says where its data lies: in a block, or else further on in the
// record. It is published with the first piece of the data, and counts the rest as that is written, so both ranks copy
// at once.
#pragma once

#include "transports/shm/block_cache.hpp"
#include "transports/shm/link.hpp"
#include "transports/transport.hpp"

namespace minimpi::transports::shm {

/// To and from one peer.
class LongFrames {
public:
    /// What those of all peers share.
    struct Shared {
        BlockCache blocks;
        /// For blocks that are warm. Ordinary stores win there unless reading leaves a line with its writer too.
        StoreSelector warm_stores{Autotuner(256, 2048)};
    };

    /// A frame in the ring has up to `longest` bytes.
    LongFrames(Shared& shared, Link& link, std::size_t longest) : shared_(shared), link_(link), longest_(longest) {}

    /// Only while the link has a ring.
    std::optional<std::size_t> send(ByteView header, const Payload& data, std::size_t part);

    /// Whether more of the frame in `record` has been written than taken.
    bool has_piece(const Record& record) const;
    /// Only then. `finish` follows the use of the last.
    Piece take_piece(const Record& record);
    void finish(const Record& record);

    /// In a long exchange a rank should read once it has written as much as its core's own cache holds. Earlier, it
    /// would have to take the data from the other core's, which is slower. Later, its blocks would have gone cold.
    bool should_read_first(const RingReader& incoming) const;
    void begin_exchange() { lead_ = 0; }

private:
    std::optional<Block> find_block(std::size_t size);
    void write(const Payload& data, std::size_t offset, ByteSpan to, std::size_t warm);

    Shared& shared_;
    Link& link_;
    const std::size_t longest_;
    /// Of the data of the frame that is arriving.
    std::size_t taken_ = 0;
    /// Frames that have come without a block, and have not been answered with a new one. Data that flows one way would
    /// gain nothing from blocks, and so gets none.
    std::size_t unanswered_ = 0;
    /// How many more bytes have been sent than received. It stops rising where reading comes first.
    std::ptrdiff_t lead_ = 0;
};

}  // namespace minimpi::transports::shm
