// The coroutine type of all algorithms, which lets one text serve blocking, nonblocking and persistent calls.
#pragma once

#include <coroutine>
#include <exception>
#include <utility>

#include "support/pool.hpp"

// In a unity build GCC takes a coroutine's frame for a class in a header, and warns of every local type in it.
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

namespace minimpi::collectives {

/// A running algorithm. Calling it runs it until it has to wait; `co_await` waits for its end and passes on what it
/// throws. The Task owns the coroutine's frame, which comes from the pool, and must be kept until the end.
///
/// An algorithm outlives the call that began it, so it takes its parameters by value.
class [[nodiscard]] Task {
public:
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct ResumeCaller : std::suspend_always {
        std::coroutine_handle<> await_suspend(Handle ended) noexcept { return ended.promise().caller; }
    };

    struct promise_type : pool::Pooled {
        Task get_return_object() { return Task(Handle::from_promise(*this)); }
        std::suspend_never initial_suspend() noexcept { return {}; }
        ResumeCaller final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { exception = std::current_exception(); }

        std::coroutine_handle<> caller = std::noop_coroutine();
        std::exception_ptr exception;
    };

    /// One that had nothing to do.
    Task() = default;
    Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
    Task& operator=(Task&& other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Task() {
        if (handle_) handle_.destroy();
    }

    bool done() const { return !handle_ || handle_.done(); }

    /// Once done.
    void rethrow() const {
        if (handle_ && handle_.promise().exception) std::rethrow_exception(handle_.promise().exception);
    }

    bool await_ready() const { return done(); }
    void await_suspend(std::coroutine_handle<> caller) const { handle_.promise().caller = caller; }
    void await_resume() const { rethrow(); }

private:
    explicit Task(Handle handle) : handle_(handle) {}

    Handle handle_;
};

}  // namespace minimpi::collectives
