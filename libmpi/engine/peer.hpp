#pragma once

#include <cstddef>
#include <vector>

#include "libmpi/engine/credit.hpp"
#include "libmpi/engine/operations.hpp"

namespace minimpi::engine {

/// Another process, or this one, as the engine sees it. It lives as long as the engine.
class Peer {
public:
    Peer(transports::Channel& channel, std::size_t window)
        : channel_(channel),
          eager_limit_(std::min(channel.limits().eager, credit::largest_eager_message(window))),
          push_limit_(std::min(channel.limits().push, credit::largest_pushed_message(window))),
          frame_limit_(channel.best_frame(0)),
          credit_(window),
          credit_batch_(credit::batch(window)) {}

    const ProcessName& name() const { return channel_.peer(); }
    const transports::Channel& channel() const { return channel_; }

    /// Whether this process still has something to do for the peer.
    bool owed_anything() const { return unfinished_sends_ > 0 || has_backlog_; }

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

    Link<Peer> backlog_link;

private:
    friend class Outbound;
    friend class Inbound;
    friend class Send;

    void commit_frame(std::size_t size) {
        channel_.commit();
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
    MessageNumber latest_message_ = 0;
    std::size_t credit_;
    bool pool_is_dry_ = false;
    bool pool_is_low_ = false;
    /// The one send beyond the eager limit whose data is being pushed. With more, frames would wait behind them all.
    const Send* long_push_ = nullptr;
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
};

}  // namespace minimpi::engine
