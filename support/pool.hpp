// Recycles small blocks, so that requests, messages and coroutine frames cost no call of malloc.
//
// Only the holder of one of the library's locks may use it. A block may be freed under another than it came from.
#pragma once

#include <array>
#include <cstddef>
#include <new>

namespace minimpi::pool {

inline constexpr std::size_t granule = 64;

#if defined(MINIMPI_SANITIZED)
inline constexpr std::size_t bytes_kept_per_size = 0;  // Recycling would hide uses after free.
#else
inline constexpr std::size_t bytes_kept_per_size = std::size_t{4} << 20;
#endif

struct FreeBlock {
    FreeBlock* next;
};

struct FreeList {
    FreeBlock* first;
    std::size_t bytes;
};

/// Indexed by size in granules.
using FreeLists = std::array<FreeList, 33>;

inline constinit FreeLists common_free_lists{};
/// Those that this thread's lock guards.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local FreeLists* free_lists = &common_free_lists;

inline void* allocate(std::size_t size) {
    const std::size_t granules = (size + granule - 1) / granule;
    FreeLists& lists = *free_lists;
    if (granules >= lists.size() || !lists[granules].first) return ::operator new(granules* granule);
    FreeList& list = lists[granules];
    FreeBlock* block = list.first;
    list = {block->next, list.bytes - granules * granule};
    return block;
}

/// `size` is what `allocate` was given.
inline void deallocate(void* block, std::size_t size) {
    const std::size_t granules = (size + granule - 1) / granule;
    FreeLists& lists = *free_lists;
    if (granules >= lists.size() || lists[granules].bytes + size > bytes_kept_per_size) {
        return ::operator delete(block);
    }
    FreeList& list = lists[granules];
    list = {new (block) FreeBlock{list.first}, list.bytes + granules* granule};
}

/// Base of classes whose objects come from the pool.
struct Pooled {
    static void* operator new(std::size_t size) { return allocate(size); }
    static void operator delete(void* block, std::size_t size) { deallocate(block, size); }
};

}  // namespace minimpi::pool
