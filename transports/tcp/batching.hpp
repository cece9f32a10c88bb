// Which frames wait for others, since a write costs microseconds whatever its size.
#pragma once

#include <chrono>
#include <cstdint>
#include <utility>

#include "support/bytes.hpp"

namespace minimpi::transports::tcp {

/// For one channel. Whatever waits leaves when the rank next polls, or else by the Backlog's timer.
///
/// A *burst* is a run of frames that follow each other closely, without a poll between them. Its first two frames leave
/// at once, as a header and its data must, and the rest wait until a batch is full.
///
/// A *reply* can share a write with the rank's own next request, as a delayed acknowledgement does in TCP. It waits for
/// that if the request came together with another frame, and such replies have been followed at once lately. Two ranks
/// that write at the same time never read two frames together. So where their requests keep crossing, one lets the
/// other get ahead. From there on they take turns, with half the writes.
class Batching {
public:
    using Clock = std::chrono::steady_clock;

    /// Each `poll` is a count of the rank's polls.
    void note_frame_read(std::uint64_t poll);
    void note_reply_follows() { reply_follows_ = true; }

    /// Whether the frame that has just been committed should wait. Either way `note_done` follows, after any write.
    bool holds_frame(std::uint64_t poll, Clock::time_point now, std::size_t unsent);
    void note_done(Clock::time_point now) { write_time_ = now - std::exchange(last_frame_, now); }

    /// If so, a write has to be noted.
    bool holds_reply() const { return holds_reply_; }
    void note_write(Clock::time_point now);

    bool requests_cross() const { return crossings_ >= crossings_needed_; }
    /// Only if they do, and for one end: whether to leave the socket unread for now.
    bool lets_peer_get_ahead(Clock::time_point now);

private:
    static constexpr unsigned fewest_crossings = 8;

    void note_sequel(bool came_at_once);

    std::uint64_t burst_poll_ = 0;
    unsigned burst_length_ = 0;
    Clock::time_point last_frame_;
    Clock::duration write_time_{};

    /// Of the last poll that read frames. They have crossed one of ours if they were there right after that.
    std::uint64_t read_poll_ = 0;
    unsigned frames_read_ = 0;
    bool crossed_ = false;

    bool reply_follows_ = false;
    /// Whether the last frame was a reply to one of several.
    bool may_pair_ = false;
    bool holds_reply_ = false;
    /// How many of those have been followed at once, halved for each that was not.
    std::int64_t pairs_ = 0;
    std::int64_t pairs_needed_ = 2;
    /// Since the peer was last let get ahead.
    std::uint64_t recent_pairs_ = 0;

    /// Of lone requests, in a row.
    unsigned crossings_ = 0;
    unsigned crossings_needed_ = fewest_crossings;
    /// When the reply to the last of them began. Other frames must not put off reading.
    Clock::time_point last_crossing_;
};

}  // namespace minimpi::transports::tcp
