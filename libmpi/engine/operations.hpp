// A send, a receive, and a message that has arrived before its receive.
//
// The engine's user owns sends and receives, and keeps them and their buffers' layouts alive and in place from
// `Engine::start` until they complete. A completed one may be started again.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "datatypes/buffer.hpp"
#include "libmpi/engine/envelope.hpp"
#include "libmpi/engine/scheduler.hpp"
#include "transports/transport.hpp"

namespace minimpi::engine {

using datatypes::Buffer;
class Outbound;
class Peer;
struct PushedData;

/// Names an operation in frames, to the process that made it; see `TokenTable`. 0 names none.
using Token = std::uint64_t;

/// Counts the messages from one process to another.
using MessageNumber = std::uint32_t;

class Operation {
public:
    /// Once complete: whether it was cancelled or, of a Recall, whether its message was.
    bool cancelled() const { return cancelled_; }

protected:
    ~Operation() = default;

    void begin(Scheduler& scheduler, Completion& completion) {
        scheduler_ = &scheduler;
        completion_ = &completion;
        cancelled_ = false;
        ++completion.pending;
    }

    void end(const Error* error = nullptr) { scheduler_->finish(*completion_, error); }

    bool cancelled_ = false;

private:
    Scheduler* scheduler_;
    Completion* completion_;
};

class Send final : public Operation, public transports::BulkTransfer {
public:
    enum class Stage : std::uint8_t {
        idle,
        /// Behind others, or waiting for credit or room.
        queued,
        /// Its data is going out unasked, or in frames.
        writing,
        /// The peer has the envelope and has not matched it, or is fetching the data.
        awaiting_match,
    };

    Send(const Buffer& what, Peer& to, const Envelope& under, bool wait_for_match = false)
        : data(what), peer(to), envelope(under), synchronous(wait_for_match) {}

    Stage stage() const { return stage_; }

    /// Promises that this process makes progress from now until the send is complete. The receiver may then count on
    /// its help.
    void await();

    Buffer data;
    Peer& peer;
    Envelope envelope;
    bool synchronous;
    /// Unless 0, a word for the receiver. Such a send must be synchronous, and its data waits for the match.
    std::uint64_t label = 0;
    ListNode<Send> queue_link;

private:
    friend class Outbound;

    void on_transferred() override;
    void complete(const Error* error = nullptr);

    Stage stage_ = Stage::idle;
    MessageNumber number_;
    /// Unless it is idle.
    Outbound* outbound_;
    std::size_t written_;
    std::size_t wanted_;
    /// The receive that asked for the data; 0 if it goes unasked.
    Token receive_;
    /// Its own, once the peer may have to name it.
    Token token_ = 0;
    std::optional<transports::Ticket> ticket_;
};

/// Takes back a message, if no receive has matched it. That takes an answer from the peer, since even the message of a
/// complete send may lie unmatched there. A Send that is still under way for it completes too.
class Recall final : public Operation {
public:
    Recall(Peer& from, MessageNumber which) : peer(from), message(which) {}

    bool answered() const { return answered_; }

    Peer& peer;
    const MessageNumber message;

private:
    friend class Outbound;

    bool answered_ = false;
};

class Receive final : public Operation, public transports::BulkTransfer {
public:
    /// `from` is the one process that can match it, if there is one and the receive should fail when that has exited.
    Receive(const Buffer& into, const Envelope& wanted, const ProcessName* from = nullptr)
        : data(into), pattern(wanted), sender(from) {}

    /// Whether it still waits for a message to match.
    bool posted() const { return posted_; }

    /// Once matched: the message's envelope and whole size, and how much of it fits.
    const Envelope& envelope() const { return envelope_; }
    std::size_t message_size() const { return message_size_; }
    std::size_t received() const { return truncated() ? data.size() : message_size_; }
    bool truncated() const { return message_size_ > data.size(); }
    /// See `Send::label`.
    std::uint64_t label() const { return label_; }

    Buffer data;
    Envelope pattern;
    const ProcessName* sender;
    ListNode<Receive> posting_link;

private:
    friend class Inbound;
    friend class PostedReceives;

    void on_transferred() override;

    bool posted_ = false;
    /// Whether its sender has been found alive since it was posted.
    bool sender_checked_;
    std::uint64_t posting_number_;
    EnvelopeIndex::Entry index_entry_;

    Envelope envelope_;
    std::size_t message_size_;
    std::uint64_t label_ = 0;
    std::size_t arrived_;
    std::size_t expected_;
    /// While the transport fetches its data.
    Peer* fetched_from_;
    Token token_;
};

/// The engine owns it, until `Inbound::consume` consumes it. Its eager data follows it in memory.
struct Message {
    Envelope envelope;
    std::size_t size;
    Peer* sender;
    MessageNumber number = 0;
    /// The send that waits to hear of the match; 0 if none does.
    Token send = 0;
    std::uint64_t label = 0;
    /// Whether the data comes unasked. If so, `arrived` bytes of it are here.
    bool eager = false;
    /// Whether the receiver's pool pays for its memory rather than the sender's credit.
    bool on_loan = false;
    std::size_t arrived = 0;
    /// Set while the data is being pushed.
    PushedData* pushed = nullptr;
    std::optional<transports::Ticket> ticket;

    ListNode<Message> arrival_link;
    std::array<EnvelopeIndex::Entry, shape_count> index_entries;

    bool whole() const { return eager && arrived == size; }
    std::byte* data() { return reinterpret_cast<std::byte*>(this + 1); }
};

}  // namespace minimpi::engine
