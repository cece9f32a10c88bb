// The launcher's one event loop. It is Boost.Asio, kept behind this header because Asio is slow to compile.
//
// Callbacks run on the thread that calls `run`. One that belongs to a destroyed Descriptor or Timer never runs.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "support/posix.hpp"

namespace minimpi::launcher {

using Callback = std::function<void()>;
using Seconds = std::chrono::duration<double>;

class EventLoop {
public:
    EventLoop();
    ~EventLoop();

    /// Runs callbacks until one ends the process or throws.
    [[noreturn]] void run();

    /// Has `callback` run after those posted earlier. Safe from any thread.
    void post(Callback callback);

private:
    friend class Descriptor;
    friend class Timer;
    struct State;

    std::unique_ptr<State> state_;
};

/// A pipe or socket, made non-blocking. Its open file must not be shared with a process that expects to block.
class Descriptor {
public:
    Descriptor() = default;
    Descriptor(EventLoop& loop, UniqueFd fd);
    Descriptor(Descriptor&&) = default;
    Descriptor& operator=(Descriptor&&) = default;

    int get() const;
    explicit operator bool() const { return state_ != nullptr; }
    void close() { state_.reset(); }

    /// Each calls back once.
    void when_readable(Callback callback);
    void when_writable(Callback callback);

private:
    struct State;

    std::shared_ptr<State> state_;
};

class Timer {
public:
    explicit Timer(EventLoop& loop) : loop_(loop) {}
    Timer(const Timer&) = delete;

    /// Calls back once. Replaces an earlier start.
    void start(Seconds delay, Callback callback);
    void cancel() { state_.reset(); }
    bool running() const { return state_ != nullptr; }

private:
    struct State;

    EventLoop& loop_;
    std::shared_ptr<State> state_;
};

/// A thread for calls that may block. mpirun shares its standard streams with the user's shell, so it must not make
/// them non-blocking, and a paused pager must not stop its event loop.
///
/// The thread starts with the first task and is never joined; the process ends without waiting for it.
class Worker {
public:
    Worker();

    /// Tasks run in order.
    void add(Callback task);

private:
    struct Tasks;

    std::shared_ptr<Tasks> tasks_;
    bool started_ = false;
};

/// Writes all of `bytes`, waiting as long as it takes. Returns 0 or an errno value.
int write_fully(int fd, std::string_view bytes);

/// The addresses that `host` resolves to, for a message. Empty if there are none, or the resolver takes over a second.
std::string addresses_of(const std::string& host);

}  // namespace minimpi::launcher
