#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <ctime>

namespace minimpi::lock {

using Futex = std::atomic<std::uint32_t>;

/// Sleeps if `word` is still `seen`. It may return for no reason.
inline void futex_wait(Futex& word, std::uint32_t seen, const timespec* limit = nullptr) {
    ::syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen, limit);
}

inline void futex_wake(Futex& word, int threads) { ::syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, threads); }

/// A mutex that is taken and names its holder in one step, so that a signal handler can tell whether the thread that it
/// has interrupted holds it. The C library's, even the recursive one, takes two.
///
/// Taking it and `is_held` are sequentially consistent, so that the word can be one side's flag in Dekker's algorithm.
/// Giving up releases. Nothing else depends on the word, so the rest is relaxed.
class Mutex {
public:
    bool try_lock() { return take(own_id()); }

    void lock() {
        // Whoever has waited cannot know whether others still do.
        while (!take(own_id() | awaited)) {
            std::uint32_t seen = word_.load(std::memory_order_relaxed);
            if (seen != 0 && word_.compare_exchange_strong(seen, seen | awaited, std::memory_order_relaxed)) {
                futex_wait(word_, seen | awaited);
            }
        }
    }

    void unlock() {
        if ((word_.exchange(0, std::memory_order_release) & awaited) != 0) futex_wake(word_, 1);
    }

    bool is_held() const { return word_.load(std::memory_order_seq_cst) != 0; }
    bool held_by_this_thread() const { return (word_.load(std::memory_order_relaxed) & ~awaited) == own_id(); }

private:
    /// No thread's id has this bit.
    static constexpr std::uint32_t awaited = FUTEX_WAITERS;

    static std::uint32_t own_id() {
        [[gnu::tls_model("initial-exec")]] static constinit thread_local std::uint32_t id = 0;
        if (id == 0) id = static_cast<std::uint32_t>(::syscall(SYS_gettid));
        return id;
    }

    bool take(std::uint32_t holder) {
        std::uint32_t free = 0;
        return word_.compare_exchange_strong(free, holder, std::memory_order_seq_cst, std::memory_order_relaxed);
    }

    Futex word_{0};
};

}  // namespace minimpi::lock
