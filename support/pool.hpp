// Recycles blocks, so that requests, messages and coroutine frames cost no call of malloc.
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

/// The C library gives the pages of large blocks back to the kernel, and faulting them in again takes longer than
/// copying a message into them. So the last few are kept, for a program that repeats its sizes.
class SpareBlocks {
public:
    [[gnu::noinline]] void* allocate(std::size_t size);
    [[gnu::noinline]] void deallocate(void* block, std::size_t size);

    std::size_t bytes() const { return bytes_; }

private:
    struct Spare {
        void* block;
        std::size_t size;
    };

    void* take(std::size_t index);

    /// The newest last. Together they take no more than `bytes_kept_per_size`.
    std::array<Spare, 16> spares_{};
    std::size_t count_ = 0;
    std::size_t bytes_ = 0;
};

struct FreeLists {
    /// Indexed by size in granules.
    std::array<FreeList, 33> small{};
    SpareBlocks large;
};

inline constinit FreeLists common_free_lists;
/// Those that this thread's lock guards.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local FreeLists* free_lists = &common_free_lists;

inline void* allocate(std::size_t size) {
    const std::size_t granules = (size + granule - 1) / granule;
    FreeLists& lists = *free_lists;
    if (granules >= lists.small.size()) return lists.large.allocate(size);
    FreeList& list = lists.small[granules];
    if (!list.first) [[unlikely]] {
        return ::operator new(granules* granule);
    }
    FreeBlock* block = list.first;
    list = {block->next, list.bytes - granules * granule};
    return block;
}

/// `size` is what `allocate` was given.
inline void deallocate(void* block, std::size_t size) {
    const std::size_t granules = (size + granule - 1) / granule;
    FreeLists& lists = *free_lists;
    if (granules >= lists.small.size()) return lists.large.deallocate(block, size);
    FreeList& list = lists.small[granules];
    if (list.bytes + size > bytes_kept_per_size) return ::operator delete(block);
    list = {new (block) FreeBlock{list.first}, list.bytes + granules* granule};
}

/// For containers.
template <class T>
struct Allocator {
    using value_type = T;

    static T* allocate(std::size_t count) { return static_cast<T*>(pool::allocate(count * sizeof(T))); }
    static void deallocate(T* block, std::size_t count) { pool::deallocate(block, count * sizeof(T)); }
    bool operator==(const Allocator&) const = default;
};

/// Base of classes whose objects come from the pool.
struct Pooled {
    static void* operator new(std::size_t size) { return allocate(size); }
    static void operator delete(void* block, std::size_t size) { deallocate(block, size); }
};

}  // namespace minimpi::pool
