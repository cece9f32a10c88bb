// All that the algorithms need from the library around them.
#pragma once

#include <coroutine>
#include <cstddef>
#include <optional>

#include "datatypes/buffer.hpp"
#include "support/function_ref.hpp"

namespace minimpi::collectives {

using datatypes::Buffer;
using datatypes::Count;

/// A process: its rank in the communicator or, past the local group's size, one of the remote group.
using Address = int;

/// How a peer's call disagrees with this rank's.
struct Fault {
    enum class Kind {
        size,
        /// It is in the same call, and has a fault of its own.
        failure,
        call
    };

    Kind kind;
    Address peer;
    std::size_t sent = 0;
    std::size_t expected = 0;
};

/// Which messages may be shorter than their buffers.
enum class Tolerance {
    none,
    /// All but an empty one, which spreads a fault.
    shorter,
    /// All, as in a plain receive. For collectives whose faults concern only the rank that finds them.
    shorter_or_empty,
};

/// One rank's run of one collective. Its messages meet only those of the same collective, and in order.
///
/// A fault does not end the run, since that would leave the others waiting. Instead the rank goes on and sends empty
/// messages, so that every rank whose result depends on it fails too.
class Execution {
public:
    /// Each starts a message, whose buffer stays in use until the next `suspend` is over. Neither throws.
    virtual void send(const Buffer& data, Address to) = 0;
    /// The size of the message goes to `size` or, if that is null, to `check_size`.
    virtual void receive(const Buffer& data, Address from, std::size_t* size) = 0;

    /// Waits until every message is complete. Returns false if that has happened on return, or true if it will resume
    /// `waiter` when it has.
    virtual bool suspend(std::coroutine_handle<> waiter) = 0;

    /// Likewise, for a condition on shared memory. Whoever makes it hold nudges this rank.
    virtual bool suspend_until(FunctionRef<bool()> holds, std::coroutine_handle<> waiter) = 0;
    virtual void nudge(Address peer) = 0;
    /// If not, nudges may be left out.
    virtual bool anybody_sleeps() const { return true; }

    /// The first one, except that another call outweighs the rest.
    const std::optional<Fault>& fault() const { return fault_; }
    void report(const Fault& fault) {
        if (!fault_ || (fault.kind == Fault::Kind::call && fault_->kind != Fault::Kind::call)) fault_ = fault;
    }
    /// For a collective that starts over.
    void forget_fault() { fault_.reset(); }
    bool spreads_fault() const { return fault_ && tolerance_ != Tolerance::shorter_or_empty; }

    void tolerate(Tolerance tolerance) { tolerance_ = tolerance; }

    void check_size(Address peer, std::size_t sent, std::size_t expected) {
        last_size_ = sent;
        if (sent == expected) return;
        const bool tolerated = tolerance_ >= (sent > 0 ? Tolerance::shorter : Tolerance::shorter_or_empty);
        if (sent > expected || !tolerated) report({Fault::Kind::size, peer, sent, expected});
    }

    /// What was sent, in the last `check_size`.
    std::size_t last_size() const { return last_size_; }

protected:
    ~Execution() = default;

private:
    std::optional<Fault> fault_;
    Tolerance tolerance_ = Tolerance::none;
    std::size_t last_size_ = 0;
};

/// Awaits the messages that have been started.
struct AllMessages {
    Execution& execution;

    bool await_ready() const { return false; }
    bool await_suspend(std::coroutine_handle<> waiter) const { return execution.suspend(waiter); }
    void await_resume() const {}
};

/// Awaits a condition on shared memory.
template <class Condition>
class Until {
public:
    Until(Execution& execution, Condition holds) : execution_(execution), holds_(holds) {}

    bool await_ready() { return holds_(); }
    bool await_suspend(std::coroutine_handle<> waiter) { return execution_.suspend_until(holds_, waiter); }
    void await_resume() const {}

private:
    Execution& execution_;
    Condition holds_;
};

}  // namespace minimpi::collectives
