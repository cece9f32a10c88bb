#include "transports/tcp/batching.hpp"

#include <algorithm>

namespace minimpi::transports::tcp {
namespace {

using std::chrono::microseconds;

constexpr microseconds longest_gap_in_burst{20};
constexpr unsigned unbatched_frames = 2;
constexpr std::size_t full_batch = 32 * KiB;

/// Less than a write takes.
constexpr microseconds longest_gap_in_pair{3};
constexpr std::uint64_t pairs_worth_a_delay = 16;
constexpr unsigned most_crossings = 8192;

}  // namespace

void Batching::note_frame_read(std::uint64_t poll) {
    frames_read_ = std::exchange(read_poll_, poll) == poll ? frames_read_ + 1 : 1;
    // A peer that had waited for our frame would need several polls' time to answer it.
    crossed_ = poll <= burst_poll_ + 3;
}

bool Batching::holds_frame(std::uint64_t poll, Clock::time_point now, std::size_t unsent) {
    const Clock::duration gap = std::exchange(burst_poll_, poll) == poll ? now - last_frame_ : Clock::duration::max();
    burst_length_ = gap < longest_gap_in_burst ? burst_length_ + 1 : 1;
    if (may_pair_) note_sequel(gap < longest_gap_in_pair);
    if (holds_reply_) note_write(now);
    last_frame_ = now;

    const bool begins_with_reply = std::exchange(reply_follows_, false) && burst_length_ == 1 && read_poll_ == poll;
    may_pair_ = begins_with_reply && frames_read_ > 1;
    if (begins_with_reply) crossings_ = crossed_ && !may_pair_ ? std::min(crossings_ + 1, crossings_needed_) : 0;
    if (begins_with_reply) last_crossing_ = now;
    if (unsent >= full_batch) return false;
    holds_reply_ = may_pair_ && pairs_ >= pairs_needed_;
    return holds_reply_ || burst_length_ > unbatched_frames;
}

void Batching::note_sequel(bool came_at_once) {
    pairs_ = came_at_once ? pairs_ + 1 : pairs_ / 2;
    if (came_at_once && ++recent_pairs_ == pairs_worth_a_delay) crossings_needed_ = fewest_crossings;
}

// A rank that went off to compute has kept its peer waiting. A pair saves some microseconds, so it now takes one for
// each microsecond that was lost.
void Batching::note_write(Clock::time_point now) {
    holds_reply_ = false;
    const Clock::duration wait = now - last_frame_;
    if (wait < longest_gap_in_burst) return;
    pairs_ = 0;
    pairs_needed_ = wait / microseconds(1);
}

// From the start of the reply, and long enough for the peer to read that and write its next frame. It becomes rare
// unless many pairs come of it.
bool Batching::lets_peer_get_ahead(Clock::time_point now) {
    if (now - last_crossing_ < std::min<Clock::duration>(3 * write_time_, longest_gap_in_burst)) return true;
    crossings_ = 0;
    recent_pairs_ = 0;
    crossings_needed_ = std::min(2 * crossings_needed_, most_crossings);
    return false;
}

}  // namespace minimpi::transports::tcp
