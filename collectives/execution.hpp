// All that the algorithms need from the library around them.
#pragma once

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "datatypes/buffer.hpp"
#include "support/function_ref.hpp"

namespace minimpi::collectives {

using datatypes::Buffer;
using datatypes::Count;

/// A process: its rank in the communicator or, past the local group's size, one of the remote group.
using Address = int;

/// Why this rank's result is not to be trusted.
struct Fault {
    enum class Kind {
        size,
        /// The peer goes by other counts, even if this message has the right size.
        counts,
        /// It is in the same call and has a fault of its own, or it has ended.
        failure,
        /// It is in another call.
        call
    };

    Kind kind;
    Address peer;
    std::size_t sent = 0;
    std::size_t expected = 0;
    /// Of the other call.
    std::uint32_t signature = 0;
};

/// Goes with all data, and stands for the counts that its sender goes by. Ranks with different counts may choose
/// different algorithms, or divide the same bytes differently, which the size of a message need not show. Not negative.
using Digest = std::int32_t;
/// For messages that are each one whole block.
inline constexpr Digest digest_of_nothing = 0;
/// Takes the place of any other once the sender has a fault to spread.
inline constexpr Digest digest_of_fault = 1;

constexpr Digest digest_of(std::uint64_t counts) { return static_cast<Digest>(counts % (1U << 30) + 2); }

/// What becomes of a message whose size is not that of its buffer.
enum class Sizes : std::uint8_t {
    /// It is a fault, and spreads.
    exact,
    /// It may be shorter. A longer one is a fault, and spreads.
    at_most,
    /// Likewise, but the fault stays with the rank that finds it, since nobody depends on what that has received.
    at_most_locally,
};

/// One rank's run of one collective. Its messages meet only those of the same collective, and in order.
///
/// A fault does not end the run, since that would leave the others waiting. Instead the rank goes on and sends empty
/// messages with `digest_of_fault`, so that every rank whose result depends on it fails too.
class Execution {
public:
    // Each starts a message, whose buffer stays in use until the next `suspend` is over. Neither throws.

    /// This one goes with `digest()`.
    virtual void send(const Buffer& data, Address to) = 0;
    /// This one ends with `check_message`.
    virtual void receive(const Buffer& data, Address from, std::size_t* size) = 0;

    /// Waits until every message is complete. Returns false if that has happened on return, or true if it will resume
    /// `waiter` when it has.
    virtual bool suspend(std::coroutine_handle<> waiter) = 0;

    /// Likewise, for a condition on shared memory. Whoever makes it hold nudges this rank.
    virtual bool suspend_until(FunctionRef<bool()> holds, std::coroutine_handle<> waiter) = 0;
    virtual void nudge(Address peer) = 0;
    /// If not, nudges may be left out.
    virtual bool anybody_sleeps() const { return true; }

    /// If not, the ranks may compute while it is under way. All ranks give the same answer.
    virtual bool blocks() const { return true; }

    /// Whether the ranks are of several jobs, so that some may exit and leave the rest to go on.
    bool ranks_may_exit() const { return ranks_may_exit_; }

    /// Says what the messages from now on are checked for.
    void expect(Sizes sizes, Digest digest) {
        sizes_ = sizes;
        digest_ = digest;
    }
    Digest digest() const { return spreads_fault_ ? digest_of_fault : digest_; }
    Digest expected_digest() const { return digest_; }

    /// The first one, except that another call outweighs the rest.
    const std::optional<Fault>& fault() const { return fault_; }
    bool spreads_fault() const { return spreads_fault_; }

    void report(const Fault& fault) {
        if (!fault_ || (fault.kind == Fault::Kind::call && fault_->kind != Fault::Kind::call)) fault_ = fault;
        if (fault.kind != Fault::Kind::size || sizes_ != Sizes::at_most_locally) spreads_fault_ = true;
    }

    /// For a collective that starts over.
    void forget_fault() {
        fault_.reset();
        spreads_fault_ = false;
    }

    /// `sent` goes to `size` or, if that is null, to `check_size`.
    void check_message(Address peer, Digest digest, std::size_t sent, std::size_t expected, std::size_t* size) {
        if (digest == digest_of_fault) report({Fault::Kind::failure, peer});
        if (size) *size = sent;
        if (!size) check_size(peer, sent, expected);
        if (digest != digest_) report({Fault::Kind::counts, peer});
    }

    void check_size(Address peer, std::size_t sent, std::size_t expected) {
        last_size_ = sent;
        if (sent == expected) return;
        if (sent > expected || sizes_ == Sizes::exact) report({Fault::Kind::size, peer, sent, expected});
    }

    /// What was sent, in the last `check_size`.
    std::size_t last_size() const { return last_size_; }

protected:
    explicit Execution(bool ranks_may_exit) : ranks_may_exit_(ranks_may_exit) {}
    ~Execution() = default;

private:
    std::optional<Fault> fault_;
    std::size_t last_size_ = 0;
    Digest digest_ = digest_of_nothing;
    Sizes sizes_ = Sizes::exact;
    bool spreads_fault_ = false;
    bool ranks_may_exit_;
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
