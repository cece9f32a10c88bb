#include "support/copy.hpp"

#include <algorithm>
#include <cstdint>

#include "support/bytes.hpp"
#include "support/cpu.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace minimpi {

#if defined(__x86_64__)
namespace {

[[gnu::target("avx2")]] inline __m256i load_vector(const std::byte* from) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
}

[[gnu::target("avx2")]] inline void copy_vector(std::byte* to, const std::byte* from) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), load_vector(from));
}

/// Ends a copy that has got from the first whole line of the target as far as `done`.
[[gnu::target("avx2"), gnu::always_inline]] inline void copy_rest_and_ends(std::byte* to, const std::byte* from,
                                                                           std::size_t size, std::size_t done) {
    constexpr std::size_t width = sizeof(__m256i);
    for (; done + width < size; done += width) copy_vector(to + done, from + done);
    // The ends overlap their neighbours, so that all stores between them are aligned. A reader may be polling the first
    // line, so that one is stored last.
    copy_vector(to + size - width, from + size - width);
    if (size > cache_line) copy_vector(to + width, from + width);
    copy_vector(to, from);
}

[[gnu::target("avx2")]] void copy_with_avx2(std::byte* to, const std::byte* from, std::size_t size) {
    constexpr std::size_t width = sizeof(__m256i);
    // The processor's own prefetcher starts late, stops at each page, and does not take lines from other cores.
    constexpr std::size_t distance = KiB;
    const auto ask_for = [&](std::size_t at) __attribute__((always_inline)) {
        __builtin_prefetch(from + at);
        prefetch_for_writing(to + at);
    };
    for (std::size_t at = cache_line; at < std::min(size, distance + cache_line); at += cache_line) ask_for(at);

    const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
    std::size_t done = head;
    // Not past the end, where lines may lie that another core is writing.
    for (; done + distance < size; done += cache_line) {
        ask_for(done + distance);
        copy_vector(to + done, from + done);
        copy_vector(to + done + width, from + done + width);
    }
    copy_rest_and_ends(to, from, size, done);
}

/// Three streams keep more lines on their way than one does with any prefetching. Many more would evict each other.
[[gnu::target("avx2")]] void copy_in_thirds(std::byte* to, const std::byte* from, std::size_t size) {
    constexpr std::size_t width = sizeof(__m256i);
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
    const std::size_t third = (size - head) / (3 * cache_line) * cache_line;
    for (std::size_t at = head; at < head + third; at += cache_line) {
#pragma GCC unroll 3
        for (std::size_t part = 0; part < 3; ++part) {
            copy_vector(to + at + part * third, from + at + part * third);
            copy_vector(to + at + part * third + width, from + at + part * third + width);
        }
    }
    copy_rest_and_ends(to, from, size, head + 3 * third);
}

[[gnu::target("avx2")]] void stream_with_avx2(std::byte* to, const std::byte* from, std::size_t size) {
    // Only whole lines bypass the caches well. The ends share theirs with other data, and a reader may be polling the
    // first, so that one is stored last.
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
    std::size_t done = head;
    for (; done + cache_line <= size; done += cache_line) {
        const __m256i low = load_vector(from + done);
        const __m256i high = load_vector(from + done + sizeof low);
        _mm256_stream_si256(reinterpret_cast<__m256i*>(to + done), low);
        _mm256_stream_si256(reinterpret_cast<__m256i*>(to + done) + 1, high);
    }
    copy_bytes(to + done, from + done, size - done);
    _mm_sfence();
    copy_bytes(to, from, head);
}

}  // namespace
#endif

void copy_past_caches(std::byte* to, const std::byte* from, std::size_t size) {
#if defined(__x86_64__)
    if (has_avx2()) return stream_with_avx2(to, from, size);
#endif
    std::memcpy(to, from, size);
}

void copy_long(std::byte* to, const std::byte* from, std::size_t size) {
#if defined(__x86_64__)
    if (has_avx2()) return size < 3 * KiB ? copy_with_avx2(to, from, size) : copy_in_thirds(to, from, size);
#endif
    std::memcpy(to, from, size);
}

}  // namespace minimpi
