#include "tests/libmpi/scaling/heap.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

#include "support/pool.hpp"

namespace minimpi::testing {
namespace {

constinit HeapUse* charged = nullptr;

}  // namespace

Charge::Charge(HeapUse* use) : before_(std::exchange(charged, use)) {}
Charge::~Charge() { charged = before_; }

void empty_pool() {
    for (pool::FreeList& list : pool::common_free_lists.small) {
        while (list.first) ::operator delete(std::exchange(list.first, list.first->next));
        list.bytes = 0;
    }
}

}  // namespace minimpi::testing

#if !defined(MINIMPI_SANITIZED)

// Not inlined, or else the compiler would warn that `free` is given what `new` has returned.
[[gnu::noinline]] void* operator new(std::size_t size) {
    void* block = std::malloc(std::max<std::size_t>(size, 1));
    if (!block) throw std::bad_alloc();
    if (minimpi::testing::HeapUse* use = minimpi::testing::charged) {
        use->now += static_cast<std::ptrdiff_t>(::malloc_usable_size(block));
        use->peak = std::max(use->peak, use->now);
    }
    return block;
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
    if (minimpi::testing::HeapUse* use = minimpi::testing::charged) {
        use->now -= static_cast<std::ptrdiff_t>(::malloc_usable_size(block));
    }
    std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }

#endif
