// How unfinished work is counted, and how what follows it gets to run.
#pragma once

#include <cstddef>
#include <utility>

#include "libmpi/core/error.hpp"
#include "support/list.hpp"

namespace minimpi::engine {

/// Work that goes on after something else has completed: the next step of a collective, or freeing a request.
class Continuation {
public:
    /// Runs from `Engine::progress`, inside whichever MPI call makes progress, and outside any transport. It may start
    /// operations, run user callbacks and delete itself. It must not wait or throw.
    virtual void resume() = 0;

    ListNode<Continuation> ready_link;

protected:
    ~Continuation() = default;
};

/// Counts the unfinished operations that were started with it. It must outlive them.
struct Completion {
    std::size_t pending = 0;
    /// Resumed once, when `pending` next drops to 0.
    Continuation* then = nullptr;
    /// Of the first operation that failed, which counts as finished too. It lives as long as the engine.
    const Error* error = nullptr;

    bool done() const { return pending == 0; }

    /// Throws the error only once, so that the completion can be used again.
    void throw_if_failed() {
        if (error) [[unlikely]] {
            throw_error(*std::exchange(error, nullptr));
        }
    }
};

/// An operation that completes when a condition holds that no frame announces, such as a flag in shared memory.
/// Whoever makes it hold calls `Peer::nudge`, as this process may be asleep.
class Watch {
public:
    /// Called on every round of progress until it returns true. It must not call the engine.
    virtual bool holds() = 0;

    /// Whether it may come to hold within a millisecond by time alone, for which nobody nudges.
    virtual bool waits_for_time() const { return false; }

    ListNode<Watch> watch_link;
    Completion* completion = nullptr;

protected:
    ~Watch() = default;
};

class Scheduler {
public:
    /// Counts one operation of `completion` as finished, and as failed unless `error` is null.
    void finish(Completion& completion, const Error* error = nullptr) {
        if (error && !completion.error) completion.error = error;
        if (--completion.pending == 0 && completion.then) ready_.push_back(*std::exchange(completion.then, nullptr));
    }

    void start(Watch& watch, Completion& completion) {
        ++completion.pending;
        watch.completion = &completion;
        watches_.push_back(watch);
    }

    /// Checks the watches and resumes what is ready. Returns whether anything happened.
    bool run() { return (!watches_.empty() || !ready_.empty()) && run_pending(); }

    /// Checks the watches, and returns whether one held or a continuation is ready. Resumes nothing.
    bool has_work();

    /// Whether some watch does.
    bool waits_for_time() const;

private:
    bool check_watches();
    bool run_pending();

    List<Watch, &Watch::watch_link> watches_;
    List<Continuation, &Continuation::ready_link> ready_;
};

}  // namespace minimpi::engine
