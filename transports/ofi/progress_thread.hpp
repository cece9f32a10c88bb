// A thread that makes progress for a rank that does not poll.
//
// Most providers connect, send and answer reads only while they are called, and a rank may compute for an hour. While
// the rank does poll, the progress thread only looks at a flag now and then, so an ordinary message never wakes it.
#pragma once

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "support/posix.hpp"
#include "support/service_thread.hpp"

namespace minimpi::transports::ofi {

class ProgressThread {
public:
    /// How long a rank must not poll before the progress thread takes over.
    static constexpr std::chrono::milliseconds patience{4};

    /// When to make progress again, at the latest.
    struct Pause {
        std::chrono::milliseconds time;
        int descriptor = -1;
    };

    ProgressThread();
    ~ProgressThread() { stop(); }

    /// `make_progress` runs on that thread, and takes the mutex under which the two calls below are made.
    void start(std::function<Pause()> make_progress);
    void stop();

    /// The rank is doing the work itself.
    void note_poll() {
        polled_.store(true, std::memory_order_relaxed);
        note_work();
    }

    /// The rank has begun something, which the thread's last `Pause` did not allow for.
    void note_work() {
        if (pausing_.load(std::memory_order_relaxed)) wake();
    }

private:
    void run(const std::function<Pause()>& make_progress);
    void wake();

    // All relaxed: they guard no data. `pausing_` is set before `make_progress` takes the mutex, so whoever takes it
    // next sees that, and whoever had it before has left work that `make_progress` sees.
    std::atomic<bool> polled_ = false;
    std::atomic<bool> pausing_ = false;
    std::atomic<bool> stopping_ = false;
    UniqueFd bell_;
    std::thread thread_;
};

inline ProgressThread::ProgressThread() : bell_(checked(eventfd(0, EFD_CLOEXEC), "eventfd")) {}

inline void ProgressThread::start(std::function<Pause()> make_progress) {
    thread_ = start_service_thread("ofi", [this, make_progress = std::move(make_progress)] { run(make_progress); });
}

inline void ProgressThread::stop() {
    if (!thread_.joinable()) return;
    stopping_.store(true, std::memory_order_relaxed);
    wake();
    thread_.join();
}

inline void ProgressThread::wake() {
    pausing_.store(false, std::memory_order_relaxed);
    eventfd_write(bell_.get(), 1);
}

inline void ProgressThread::run(const std::function<Pause()>& make_progress) {
    bool woken = false;
    while (!stopping_.load(std::memory_order_relaxed)) {
        const bool rank_is_present = polled_.exchange(false, std::memory_order_relaxed) || woken;
        pausing_.store(!rank_is_present, std::memory_order_relaxed);
        const Pause pause = rank_is_present ? Pause{patience} : make_progress();
        std::array<pollfd, 2> sources{{{bell_.get(), POLLIN, 0}, {pause.descriptor, POLLIN, 0}}};
        ::poll(sources.data(), sources.size(), static_cast<int>(pause.time.count()));
        eventfd_t rings = 0;
        woken = sources[0].revents != 0 && eventfd_read(bell_.get(), &rings) == 0;
    }
}

}  // namespace minimpi::transports::ofi
