// Blocks of shared memory that go back and forth between two ranks, with the data of their long frames.
//
// A store to a ring must first take its line back from the reader's cache, but a rank that has just read a block has
// its lines already. So it keeps the block, and answers in it. One rank holds a block at a time, and passes it on with
// a record. Between distant cores, an exchange of 16 KiB takes a quarter longer through the ring.
//
// Each block has an owner, and goes only from and to that. So it stays near the memory that it lies in, and few
// processes map it. A rank whose blocks all lie idle with others uses its peers', or else the ring.
#pragma once

#include <bit>
#include <optional>
#include <vector>

#include "transports/shm/ring_area.hpp"

namespace minimpi::transports::shm {

struct Block {
    std::uint32_t number;
    /// How many bytes of data its holder has read from it.
    std::uint32_t warm;
};

/// The blocks that one rank holds.
class BlockCache {
public:
    static constexpr std::size_t capacity = 16;

    BlockCache(const RingArea& area, std::size_t self) : area_(area), self_(self) {}

    std::byte* memory(std::uint32_t number) const { return area_.block(number); }

    /// The one that is best for sending `size` bytes to `peer`, if any may go there.
    std::optional<Block> take(std::size_t peer, std::size_t size);

    /// One of this rank's own that nobody holds, if there is any.
    std::optional<Block> allocate();

    /// Frees the oldest if there is no room.
    void keep(Block block);

private:
    // There is a power of two for each rank.
    std::size_t owner_of(Block block) const { return block.number >> std::countr_zero(area_.blocks_per_rank()); }
    std::uint32_t bit_of(Block block) const { return std::uint32_t{1} << block.number % area_.blocks_per_rank(); }

    const RingArea& area_;
    const std::size_t self_;
    /// Oldest first.
    std::vector<Block> held_;
};

}  // namespace minimpi::transports::shm
