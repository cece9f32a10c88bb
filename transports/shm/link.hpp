// The way of records to one peer: a ring if this rank has one for it, and otherwise the peer's queue.
//
// Where there are queues, a rank gives its few rings to the peers that it writes to most. It also gives one to a peer
// whose queue is full, so that it need not compete with other writers for cells. Order holds across both moves:
//
//     queue to ring   the reader drains its queue after it has learnt of a ring, and before it reads that
//     ring to queue   the writer ends a ring only when all of it has been read
#pragma once

#include <memory>
#include <vector>

#include "support/copy.hpp"
#include "transports/shm/ring_ends.hpp"

namespace minimpi::transports::shm {

class Link;

/// This rank as a writer: what its links share.
class Links {
public:
    Links(const RingArea& area, std::size_t self, Waker& waker)
        : area_(area), self_(self), waker_(waker), recent_records_(area.has_queues() ? area.ranks() : 0) {}

    /// Surround `Waker::set`. The second returns whether some link has room now for all that it has refused.
    void before_sleep();
    bool room_came();

    Bursts bursts;

private:
    friend Link;

    struct Slot {
        /// Null if the ring is free or has been ended.
        Link* link = nullptr;
        std::uint64_t passed_at_review = 0;
    };

    /// A peer is busy if it gets so many of the records that are offered to queues between two reviews.
    static constexpr unsigned records_of_busy_peer = 48;
    static constexpr unsigned records_per_review = 2048;

    /// Counts a record for the peer's queue, and returns whether that makes the peer busy.
    bool note_record(std::size_t peer);
    void review_rings();
    std::optional<std::size_t> free_slot_for(std::size_t peer) const;
    bool give_ring(Link& link);

    const RingArea& area_;
    const std::size_t self_;
    Waker& waker_;
    std::vector<Link*> refused_;

    std::array<Slot, rings_per_rank> slots_;
    /// By peer.
    std::vector<std::uint8_t> recent_records_;
    unsigned records_ = 0;
    bool short_of_rings_ = false;
    /// Between `reserve` and `commit` of a link that has no ring.
    Queue::Reservation reserved_{};
};

/// Small, since a rank may have one for each of a thousand peers.
class Link {
public:
    Link(Links& links, std::size_t peer) : links_(links), peer_(static_cast<std::uint32_t>(peer)) {}

    /// Null if there is no room. This rank is then woken when there is.
    std::byte* reserve(std::size_t size) {
        return ring_ && ring_->is_clear_for(size) ? ring_->reserve(size) : find_room(size);
    }

    /// Null while records go to the peer's queue.
    OutgoingRing* ring() const { return ring_.get(); }

    [[gnu::always_inline]] void commit_frame() { ring_ ? ring_->send_frame() : commit(RecordKind::frame); }
    void commit(RecordKind kind);

    bool has_room(std::size_t size) const;
    /// For several records that take so many bytes together.
    bool ring_has_room(std::size_t size) const { return ring_ && ring_->has_free(size); }

    std::size_t peer() const { return peer_; }
    Mailbox& peer_mailbox() const { return links_.area_.mailbox(peer_); }
    void wake_peer() const { links_.waker_.wake(peer_mailbox()); }
    CopyProgress& copy_from_peer() const { return links_.area_.copy_progress(peer_, links_.self_); }
    CopyProgress& copy_to_peer() const { return links_.area_.copy_progress(links_.self_, peer_); }

private:
    friend Links;

    std::byte* find_room(std::size_t size);
    std::byte* reserve_without_ring(std::size_t size);

    std::unique_ptr<OutgoingRing> ring_;
    Links& links_;
    std::uint32_t peer_;
    /// The most that was refused since `room_came`. Unless 0, this link is in `Links::refused_`.
    std::uint32_t refused_size_ = 0;
};

}  // namespace minimpi::transports::shm
