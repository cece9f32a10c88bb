// What the engine keeps for each process that it talks to: credit, tokens and queues.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "libmpi/engine/operations.hpp"
#include "support/bytes.hpp"
#include "support/wire.hpp"

namespace minimpi::engine::credit {

// Bounds the memory that unexpected messages take.
//
// A sender pays for each eager message out of a window of credit. The receiver gives the credit back when the message
// is received, or at once if its pool can lend the memory, so a sender that is short of credit need only wait. When the
// pool cannot lend, the receiver says so, and a sender without credit then sends only envelopes.
//
// Data beyond the eager limit is pushed only while the pool is nearly unused, since it is there for small messages.

/// The windows of a job's ranks and the pool add up to this.
inline constexpr std::size_t budget = 64 * MiB;

/// Covers a message's record and its places in the index.
inline constexpr std::size_t charge_per_message = 384;

constexpr std::size_t cost(std::size_t message_size) { return charge_per_message + message_size; }

inline constexpr std::size_t smallest_window = 16 * KiB;

constexpr std::size_t window(int job_size) {
    return std::clamp(budget / 4 / static_cast<std::size_t>(job_size), smallest_window, MiB);
}

/// Past 2,048 ranks the windows would leave no pool, and the budget grows with the peers that send.
constexpr std::size_t pool(int job_size) {
    return budget - std::min(budget / 2, window(job_size) * static_cast<std::size_t>(job_size));
}

/// Credit goes back in batches of half a window. No eager message costs more than the other half, so a sender that is
/// short is always owed a batch.
constexpr std::size_t batch(std::size_t window) { return window / 2; }
constexpr std::size_t largest_eager_message(std::size_t window) { return window - batch(window) - charge_per_message; }

/// Beyond the eager limit a sender that is short of credit announces the message rather than wait, so it may cost more.
constexpr std::size_t largest_pushed_message(std::size_t window) { return window - charge_per_message; }

}  // namespace minimpi::engine::credit

namespace minimpi::engine {

/// The operations that wait for one peer's answer. Frames name them by tokens and never by addresses, so a frame that
/// is late or damaged cannot reach memory that is the user's again.
template <class Kind>
class TokenTable {
public:
    Token add(Kind& operation) {
        if (!table_) table_ = std::make_unique<Table>();
        auto& [slots, free] = *table_;
        if (free.empty()) {
            free.push_back(static_cast<std::uint32_t>(slots.size()));
            slots.push_back({free.back(), nullptr});
        }
        Slot& slot = slots[free.back()];
        free.pop_back();
        slot.operation = &operation;
        slot.token += one_generation;
        if (slot.token < one_generation) slot.token += one_generation;
        return slot.token;
    }

    /// Both throw wire::Malformed for a token that is not in the table.
    Kind& at(Token token) { return *slot_of(token).operation; }
    Kind& remove(Token token) {
        Kind& operation = *std::exchange(slot_of(token).operation, nullptr);
        table_->free.push_back(static_cast<std::uint32_t>(token));
        return operation;
    }

    bool empty() const { return !table_ || table_->free.size() == table_->slots.size(); }

    std::vector<Token> tokens() const {
        std::vector<Token> found;
        if (!table_) return found;
        for (const Slot& slot : table_->slots) {
            if (slot.operation) found.push_back(slot.token);
        }
        return found;
    }

private:
    /// A token is the index of its slot, under a count of that slot's uses that skips 0.
    static constexpr Token one_generation = Token{1} << 32;

    struct Slot {
        Token token;
        Kind* operation;
    };

    struct Table {
        std::vector<Slot> slots;
        std::vector<std::uint32_t> free;
    };

    Slot& slot_of(Token token) {
        const auto index = static_cast<std::uint32_t>(token);
        Slot* slot = table_ && index < table_->slots.size() ? &table_->slots[index] : nullptr;
        if (slot && slot->token == token && slot->operation) return *slot;
        throw wire::Malformed("a frame that names no operation under way");
    }

    /// Null until used, since most of a large job's peers only ever get small messages.
    std::unique_ptr<Table> table_;
};

/// Another process, or this one, as the engine sees it. It lives as long as the engine.
class Peer {
public:
    Peer(transports::Channel& channel, std::size_t window, std::uint8_t vci = 0)
        : channel_(channel),
          eager_limit_(std::min(channel.limits().eager, credit::largest_eager_message(window))),
          push_limit_(std::min(channel.limits().push, credit::largest_pushed_message(window))),
          frame_limit_(channel.best_frame(0)),
          credit_(window),
          vci_(vci),
          credit_batch_(credit::batch(window)) {}

    const ProcessName& name() const { return channel_.peer(); }
    const transports::Channel& channel() const { return channel_; }

    /// The number of the VCI that it belongs to.
    std::uint8_t vci() const { return vci_; }

    std::size_t eager_limit() const { return eager_limit_; }

    /// Null until the peer has failed, after which so does every operation that needs it.
    const Error* failure() const { return failure_.get(); }
    void set_failure(Error error) {
        failure_ = std::make_unique<Error>(std::move(error));
        // So the way of a small message needs no test for failure.
        credit_ = 0;
    }

    /// Whether this process still has something to do for the peer.
    bool owed_anything() const { return unfinished_sends_ > 0 || has_backlog_; }

    /// Whether a receive has matched a message whose data may arrive at any time, also between calls.
    bool is_delivering() const { return !receive_tokens_.empty(); }

    /// When one side has received what the other has sent, both ways, and neither has a backlog, nothing is under way
    /// between them. A fetch counts as a frame from the receiver, which arrives when the send is complete. Pushed data
    /// counts as a frame too.
    std::uint64_t frames_sent() const { return frames_sent_; }
    std::uint64_t frames_received() const { return frames_received_; }
    bool has_backlog() const { return has_backlog_; }

    /// Of the message that was started last.
    MessageNumber latest_message() const { return latest_message_; }

    std::uint64_t unfinished_sends() const { return unfinished_sends_; }
    /// Of frames and of fetched buffers.
    std::uint64_t bytes_sent() const { return bytes_sent_; }
    std::uint64_t bytes_received() const { return bytes_received_; }

    /// Wakes a peer on this host, if it sleeps, to look at memory that it shares with this process.
    void nudge() { channel_.nudge(); }

    /// See `Channel::note_reply_follows`.
    void note_reply_follows() { channel_.note_reply_follows(); }

    ListNode<Peer> backlog_link;

private:
    friend class Outbound;
    friend class Inbound;
    friend class Send;
    friend class Receive;

    void commit_frame(std::size_t size) {
        channel_.commit();
        count_frame(size);
    }

    void count_frame(std::size_t size) {
        ++frames_sent_;
        bytes_sent_ += size;
    }

    transports::Channel& channel_;
    const std::size_t eager_limit_;
    const std::size_t push_limit_;
    /// Of a frame that holds a whole message.
    const std::size_t frame_limit_;

    // Towards the peer.
    std::uint64_t frames_sent_ = 0;
    std::uint64_t bytes_sent_ = 0;
    std::size_t unfinished_sends_ = 0;
    std::size_t credit_;
    /// The one send beyond the eager limit whose data is being pushed. With more, frames would wait behind them all.
    Send* long_push_ = nullptr;
    MessageNumber latest_message_ = 0;
    const std::uint8_t vci_;
    bool pool_is_dry_ = false;
    bool pool_is_low_ = false;
    /// Whether any of the three queues below holds anything.
    bool has_backlog_ = false;
    /// Control frames go first, and never wait for credit.
    std::vector<Bytes> controls_;
    /// In the order that they must match in.
    List<Send, &Send::queue_link> sends_;
    /// Matched already, so they need not keep that order.
    List<Send, &Send::queue_link> cleared_sends_;

    // From the peer.
    std::uint64_t frames_received_ = 0;
    std::uint64_t bytes_received_ = 0;
    const std::size_t credit_batch_;
    std::size_t credit_owed_ = 0;
    /// For unexpected messages that the pool could not pay for.
    std::size_t credit_held_ = 0;
    /// Where the rest of the message that it began last goes; at most one is set.
    Receive* begun_receive_ = nullptr;
    Message* begun_message_ = nullptr;
    /// Arrives before the next frame, so there is at most one.
    PushedData* pushed_ = nullptr;

    std::unique_ptr<Error> failure_;
    TokenTable<Send> send_tokens_;
    TokenTable<Receive> receive_tokens_;
    TokenTable<Recall> recall_tokens_;
};

}  // namespace minimpi::engine
