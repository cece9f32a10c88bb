// What differs between processors.
#pragma once

namespace minimpi {

#if defined(__x86_64__)
inline bool has_avx2() { return __builtin_cpu_supports("avx2") != 0; }
#endif

/// Tells the processor that this thread is spinning.
inline void cpu_relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
}

/// Starts to take a cache line from other cores, so that a later store to it need not wait.
inline void prefetch_for_writing(const void* address) {
#if defined(__x86_64__)
    // The builtin would only read, unless the whole build assumed this instruction.
    asm volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/// Orders this thread's earlier loads and stores before its later ones, as other processes see them. GCC refuses
/// std::atomic_thread_fence under ThreadSanitizer, which follows no other process anyway.
inline void memory_fence() {
#if defined(__x86_64__)
    asm volatile("lock orq $0, -8(%%rsp)" ::: "memory", "cc");
#elif defined(__aarch64__)
    asm volatile("dmb ish" ::: "memory");
#else
    __sync_synchronize();
#endif
}

/// Orders this thread's earlier loads before its later loads and stores.
inline void load_fence() {
#if defined(__x86_64__)
    asm volatile("" ::: "memory");
#elif defined(__aarch64__)
    asm volatile("dmb ishld" ::: "memory");
#else
    __sync_synchronize();
#endif
}

}  // namespace minimpi
