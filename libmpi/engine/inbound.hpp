#pragma once

#include "libmpi/engine/matching.hpp"
#include "libmpi/engine/observer.hpp"
#include "libmpi/engine/outbound.hpp"
#include "support/function_ref.hpp"

namespace minimpi::engine {

/// The receiving half of the protocols in frames.hpp. It takes every frame as it comes, since the one that a receive
/// waits for may be behind any number of others.
class Inbound {
public:
    Inbound(Scheduler& scheduler, Outbound& outbound, std::size_t pool)
        : scheduler_(scheduler), outbound_(outbound), pool_(pool), low_pool_(pool - pool / 8) {}

    void start(Receive& receive, Completion& completion) {
        receive.begin(scheduler_, completion);
        post(receive);
    }

    void start(Receive& receive, Message& claimed, Completion& completion);
    void repost(Receive& receive, const Envelope& pattern);
    void cancel(Receive& receive);

    Message* probe(const Envelope& pattern) { return unexpected_.find(pattern); }
    void claim(Message& message) { unexpected_.remove(message); }

    /// Throws wire::Malformed for a frame that no engine would send.
    void on_frame(Peer& peer, ByteView frame);
    void on_piece(Peer& peer, const transports::Piece& piece);

    /// Ends the receives that have matched a message of a peer that has failed, and lack some of its data.
    void fail_matched(Peer& peer);

    /// Ends the posted receives whose sender has a failure, and returns whether there were any. Looks at each receive
    /// only once, unless `again`.
    bool fail_posted(FunctionRef<const Error*(ProcessName)> failure_of, bool again);

    /// Sends the peer the credit that it is owed, if only none.
    void return_credit(Peer& peer);

    /// From now on, matches go to `audience` and to the log.
    void show_matches(const Observers& audience) { audience_ = &audience; }

    const PostedReceives& posted() const { return posted_; }
    const UnexpectedMessages& unexpected() const { return unexpected_; }

private:
    friend PushedData;

    [[gnu::always_inline]] void post(Receive& receive) {
        Message* message = unexpected_.find(receive.pattern);
        if (!message) return posted_.add(receive);
        unexpected_.remove(*message);
        consume(*message, receive);
    }

    void on_other_frame(Peer& peer, ByteView frame);
    void on_eager(Peer& peer, const frames::Begin& frame, ByteView data);
    void on_push(Peer& peer, const frames::Push& frame);
    void on_pushed_data(const PushedData& pushed);
    void on_announce(Peer& peer, const frames::Announce& frame);
    static void on_data(Peer& peer, const frames::Data& frame, ByteView data);
    void on_recall(Peer& peer, const frames::Recall& frame);

    static void match(Receive& receive, const Envelope& envelope, std::size_t size);
    void show_match(const Receive& receive, const Peer& peer, MessageNumber number, const char* outcome) const;
    void accept_eager(Receive& receive, Peer& peer, const frames::Begin& frame, ByteView data);
    void accept_announced(Receive& receive, Peer& peer, const frames::Announce& frame);
    /// Returns whether that was the last part.
    static bool accept_part(Receive& receive, ByteView data);

    Message& keep(Peer& peer, MessageNumber number, const Envelope& envelope, std::size_t size, bool eager);
    void consume(Message& message, Receive& receive);
    void discard(Message& message);

    void owe_credit(Peer& peer, std::size_t amount);

    Scheduler& scheduler_;
    Outbound& outbound_;
    const Observers* audience_ = nullptr;
    PostedReceives posted_;
    UnexpectedMessages unexpected_;
    /// What can still be lent to unexpected messages.
    std::size_t pool_;
    const std::size_t low_pool_;
};

}  // namespace minimpi::engine
