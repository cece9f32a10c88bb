// The thread that looks after connections while the rank computes. It blocks all signals, sleeps between events, and
// never calls the listener.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>

namespace minimpi::transports::tcp {

class ServiceThread {
public:
    using Task = std::function<void()>;

    /// A task that waits for one event. Destroying this cancels it, also from within the task. While the thread runs,
    /// only it may make or destroy one.
    using Wait = std::shared_ptr<void>;

    /// The tasks of waits run with `mutex` held.
    explicit ServiceThread(std::recursive_mutex& mutex);
    ~ServiceThread();

    void start();
    /// Returns when no task runs any more. The caller must not hold the mutex.
    void stop();

    /// From any thread. The task runs without the mutex.
    void post(Task task);

    [[nodiscard]] Wait after(std::chrono::steady_clock::duration delay, Task task);

    /// A descriptor has one wait at a time, and must stay open until that has run or is cancelled.
    [[nodiscard]] Wait when_readable(int fd, Task task);
    [[nodiscard]] Wait when_writable(int fd, Task task);

private:
    struct Loop;
    std::unique_ptr<Loop> loop_;
};

}  // namespace minimpi::transports::tcp
