#pragma once

#include "libmpi/engine/frames.hpp"
#include "libmpi/engine/peer.hpp"

namespace minimpi::engine {

/// The sending half of the protocols in frames.hpp.
class Outbound {
public:
    explicit Outbound(Scheduler& scheduler) : scheduler_(scheduler) {}

    /// Sends a message that needs no Send because it can go out in one frame now. Returns false if it cannot.
    [[gnu::always_inline]] static bool send_at_once(const Buffer& data, Peer& peer, const Envelope& envelope) {
        return !peer.has_backlog_ && write_whole(data, peer, envelope);
    }

    void start(Send& send, Completion& completion);
    void start(Recall& recall, Completion& completion);

    /// Whether a send has outlasted its start and is not complete. If not, `Send::await` has nothing to do.
    bool has_queued_sends() const { return queued_sends_ > 0; }

    /// From now on, `Channel::takes_unasked` is not asked, whose answer depends on timing.
    void keep_to_eager_limit() { keeps_to_eager_limit_ = true; }

    /// Sends a frame that is no part of a message, ahead of any message that waits.
    [[gnu::noinline]] void send_control(Peer& peer, ByteView frame);

    void on_clear(Peer& peer, const frames::Clear& frame);
    static void on_credit(Peer& peer, const frames::Credit& frame);
    static void on_recalled(Peer& peer, const frames::Recalled& frame);

    /// Ends all that is under way to a peer that has failed.
    void fail_all(Peer& peer);

    /// Writes what was waiting for room or credit. Returns whether anything went out.
    bool progress() { return !backlogged_.empty() && write_backlogs(); }

private:
    friend Send;

    [[gnu::always_inline]] static bool write_whole(const Buffer& data, Peer& peer, const Envelope& envelope) {
        const std::size_t size = data.size();
        const std::size_t frame_size = sizeof(frames::Whole) + size;
        if (frame_size > peer.frame_limit_ || size > peer.eager_limit_ || credit::cost(size) > peer.credit_)
            return false;
        if (size >= transports::Payload::long_size) return write_long_whole(data, peer, envelope);
        std::byte* frame = peer.channel_.reserve(frame_size);
        if (!frame) return false;
        // The header comes last, since the receiver may be polling its line.
        datatypes::pack(data, 0, {frame + sizeof(frames::Whole), size});
        frames::store_whole(frame, ++peer.latest_message_, envelope);
        peer.commit_frame(frame_size);
        peer.credit_ -= credit::cost(size);
        return true;
    }

    // Each of these returns whether it wrote a frame.
    static bool write_long_whole(const Buffer& data, Peer& peer, const Envelope& envelope);
    bool write_backlogs();
    bool write_backlog(Peer& peer);
    static bool write_next_frame(Peer& peer);
    static bool write_frame(Peer& peer, ByteView frame);
    static bool write_controls(Peer& peer);
    static bool write_first_frame(Send& send);
    static bool write_push(Send& send);
    static bool write_announcement(Send& send);
    static bool write_part(Send& send, ByteView header);
    static bool write_data(Send& send);

    /// `Channel::send`, for the bytes of `data` from `start` to `end`.
    static std::optional<std::size_t> send_frame(Peer& peer, ByteView header, const Buffer& data, std::size_t start,
                                                 std::size_t end, std::size_t part);

    bool may_exceed_eager_limit(const Peer& peer, std::size_t size) const;
    static bool may_push(const Send& send);
    void note_backlog(Peer& peer);
    static void withdraw_offer(Send& send);
    static Token token_of(Send& send);
    /// `recalled` is the send that was still under way for the message, or null.
    static void answer(Recall& recall, bool succeeded, Send* recalled);

    Scheduler& scheduler_;
    List<Peer, &Peer::backlog_link> backlogged_;
    std::size_t queued_sends_ = 0;
    bool keeps_to_eager_limit_ = false;
};

}  // namespace minimpi::engine
