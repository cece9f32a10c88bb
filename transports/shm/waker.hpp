// How ranks wake each other without losing a wake-up. tests/models/wake_up.pml checks this protocol.
//
// A writer stores its news and then loads the reader's state; a reader stores `asleep` and then looks for news. With a
// fence in between on both sides, one of them sees the other. But the writer's fence stalls it on every message. So a
// reader that is kept busy declares itself `polling`: a promise to run membarrier before it stops, for which writers
// leave their fence out.
//
//     awake --- 1,024 messages ---> polling --- membarrier ---> asleep --- woken ---> awake
//     awake --- fence ---> asleep
//
// Membarrier interrupts every running rank of the host. This way a rank that often sleeps never needs it, nor does a
// short job, and a rank that is denied it just stays `awake`.
#pragma once

#include "support/cpu.hpp"
#include "support/membarrier.hpp"
#include "support/posix.hpp"
#include "transports/shm/ring_area.hpp"

namespace minimpi::transports::shm {

/// A sleeper waits on a datagram socket rather than a futex, so that one `poll` covers its other sockets too. The
/// socket's name is in the abstract namespace, and leaves nothing behind.
class Waker {
public:
    Waker(Mailbox& own, Census& census, std::size_t ranks) : own_(own), census_(census), ranks_(ranks) {}

    // As a writer, after storing something that another rank may be waiting for.

    /// Orders those stores before later loads, as far as the peer can tell. Returns whether it may be asleep.
    bool fence_for(const Mailbox& peer) {
        membarrier::light_fence();
        // Acquire: what the peer stored before it promised is not read earlier than the promise.
        if (peer.state.load(std::memory_order_acquire) == Mailbox::State::polling && registered_) [[likely]] {
            return false;
        }
        return fence_fully_for(peer);
    }

    /// Only after `fence_for` has returned true.
    void signal(Mailbox& peer);

    void wake(Mailbox& peer) {
        if (fence_for(peer)) signal(peer);
    }

    /// If not, no rank needs `wake`.
    bool anybody_may_sleep() {
        membarrier::light_fence();
        // Relaxed: nothing that follows depends on what those ranks have stored.
        return (census_.polling.load(std::memory_order_relaxed) != ranks_ || !registered_) && count_sleepers() > 0;
    }

    // As a reader.

    /// For each sign that this rank is busy with shared memory.
    void note_traffic() {
        if (promise_ == Promise::none && ++traffic_ == traffic_before_promise) [[unlikely]] {
            promise();
        }
    }

    /// Pairs with `fence_for` in every peer: either it sees this rank's earlier stores, or later loads see its news.
    /// False if that cannot be had any more.
    bool fence_for_writers();
    bool fence_interrupts_writers() const { return promise_ == Promise::given; }

    /// Returns the descriptor to sleep on. The caller then looks for news once more.
    int set();
    void clear();

private:
    enum class Promise {
        none,
        /// Between `set` and `clear`, as other threads may have traffic.
        withheld,
        given,
        /// Membarrier was denied after the promise. Writers fence from then on, but one may have news under way that
        /// it has not rung for. So this rank polls the rings that it has polled for good, at least once a second.
        broken,
    };

    /// So many fences cost less than one sleep and its membarrier.
    static constexpr unsigned traffic_before_promise = 1024;

    bool fence_fully_for(const Mailbox& peer);
    std::size_t count_sleepers();
    void promise();
    void open_socket();

    Mailbox& own_;
    Census& census_;
    const std::size_t ranks_;
    /// Whether the membarrier of others reaches this process.
    bool registered_ = false;
    Promise promise_ = Promise::none;
    unsigned traffic_ = 0;
    UniqueFd listening_;
    UniqueFd signalling_;
};

}  // namespace minimpi::transports::shm
