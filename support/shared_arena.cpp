#include "support/shared_arena.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <atomic>
#include <cerrno>

#include "support/bytes.hpp"
#include "support/free_list.hpp"

namespace minimpi {
namespace {

/// Whole pages, of which only those in use cost memory.
constexpr std::size_t header_size = MiB;

}  // namespace

struct SharedArena::Header {
    // Relaxed ordering is enough: they are numbers that publish no other memory.
    std::atomic<Offset> common_region;
    std::atomic<int> tally;

    /// Of what follows the header.
    FreeList free;
};

// The file reaches past the header before any hole is noted.
SharedArena::SharedArena(UniqueFd file) : file_(std::move(file)) {
    static_assert(sizeof(Header) <= header_size);
    grow_to(page_size());
    header_ = map(0, header_size);
}

SharedArena::Offset SharedArena::allocate(std::size_t size) {
    size = round_up(size, page_size());
    const Offset start = header().free.take(size);
    try {
        grow_to(header_size + start + size);
    } catch (...) {
        header().free.give_back(start, size);
        throw;
    }
    return header_size + start;
}

SharedArena::Offset SharedArena::common_region(std::size_t size) {
    Offset agreed = header().common_region.load(std::memory_order_relaxed);
    if (agreed != 0) return agreed;
    const Offset proposed = allocate(size);
    if (header().common_region.compare_exchange_strong(agreed, proposed, std::memory_order_relaxed)) return proposed;
    release(proposed, size);
    return agreed;
}

void SharedArena::release(Offset region, std::size_t size) {
    size = round_up(size, page_size());
    while (::fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(region),
                       static_cast<off_t>(size)) < 0) {
        if (errno != EINTR) return;  // Its pages are not zeros, so nobody else may have them.
    }
    header().free.give_back(region - header_size, size);
}

std::atomic<int>& SharedArena::tally() { return header().tally; }

void SharedArena::grow_to(Offset end) {
    // Past this limit the kernel would answer with SIGXFSZ.
    rlimit limit{};
    checked(::getrlimit(RLIMIT_FSIZE, &limit), "getrlimit");
    if (end > limit.rlim_cur) {
        errno = EFBIG;
        throw_errno("shared memory needs a higher limit on file size (ulimit -f)");
    }
    // Unlike ftruncate, this never shrinks the file when ranks race.
    while (::fallocate(file_.get(), 0, static_cast<off_t>(end - 1), 1) < 0) {
        if (errno != EINTR) throw_errno("cannot allocate shared memory");
    }
}

SharedArena::Header& SharedArena::header() const { return *reinterpret_cast<Header*>(header_.data()); }

}  // namespace minimpi
