#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "support/posix.hpp"

namespace minimpi {

/// Carves up the one anonymous file that the ranks of a host share. Its pages start as zeros and cost nothing until
/// they are touched.
///
/// A region is named by its offset, which means the same to every rank of the host. Freeing gives its pages back
/// to the kernel and its offsets to the next region, since the file's size counts against `ulimit -f`.
class SharedArena {
public:
    using Offset = std::uint64_t;

    /// `file` is a memfd that only arenas use. It may still be empty.
    explicit SharedArena(UniqueFd file);

    /// Throws std::system_error.
    Offset allocate(std::size_t size);

    /// One of 32 regions that all ranks of the host find without talking to each other. All must give the same size.
    Offset common_region(std::size_t size, std::size_t index = 0);
    bool has_common_region(std::size_t index) const;

    /// Returns what the first rank of the host to call this has proposed, which is not negative.
    int common_number(int proposal);

    /// Throws std::system_error.
    Mapping map(Offset region, std::size_t size) const { return {file_.get(), region, size}; }

    /// Frees a region, from any rank, once no rank uses it. Mappings of it may remain, but may show another's memory.
    void release(Offset region, std::size_t size);

    /// A number that all ranks of the host share, for keeping count of regions that are to stay few.
    std::atomic<int>& tally();

private:
    struct Header;

    void grow_to(Offset end);
    Header& header() const;

    UniqueFd file_;
    Mapping header_;
};

}  // namespace minimpi
