// The two ends of a ring between ranks, with the signalling that goes with writing and reading it.
//
// No record goes unnoticed: its reader either polls the ring or gets the doorbell, and is woken if it sleeps.
#pragma once

#include "support/autotuning.hpp"
#include "transports/shm/ring_area.hpp"
#include "transports/shm/waker.hpp"

namespace minimpi::transports::shm {

class OutgoingRing;

/// Frames with no poll between them are a burst.
struct Bursts {
    unsigned polls = 0;
    /// The ring that began the latest burst, until it is ready for another.
    OutgoingRing* written = nullptr;
};

class OutgoingRing : public RingWriter {
public:
    OutgoingRing(const RingArea& area, RingHeader& header, std::size_t self, std::size_t peer, Waker& waker,
                 Bursts& bursts)
        : RingWriter(area.ring(header)),
          header_(header),
          peer_mailbox_(area.mailbox(peer)),
          doorbell_(area.doorbell(peer)),
          self_(self),
          waker_(waker),
          bursts_(bursts) {}

    /// For memory that the reader was the last to use.
    StoreSelector& stores() { return stores_; }

    [[gnu::always_inline]] void send(RecordKind kind) {
        commit(kind);
        tell_reader();
    }

    /// Follows whatever the reader may be waiting for.
    [[gnu::always_inline]] void tell_reader() {
        // The reader fences too, before it sleeps and before it stops polling this ring.
        const bool asleep = waker_.fence_for(peer_mailbox_);
        if (!header_.watched.load(std::memory_order_relaxed)) {
            ring_doorbell();
        } else if (asleep) {
            waker_.signal(peer_mailbox_);
        }
    }

    [[gnu::always_inline]] void send_frame(RecordKind kind = RecordKind::frame) {
        send(kind);
        if (std::exchange(polls_at_last_frame_, bursts_.polls) != bursts_.polls) {
            bursts_.written = this;
        } else {
            // Not for a lone frame: its reader looks at the next line before it returns, and would have to fetch that.
            claim_lines_ahead();
        }
    }

    /// Only once all has been read. The reader lets go of a ring when it answers the doorbell, watched or not.
    void send_end() {
        reserve(0);
        commit(RecordKind::end);
        ring_doorbell();
        if (bursts_.written == this) bursts_.written = nullptr;
    }

    /// Uses idle time to speed up the next burst. Returns false when there is no more to do.
    bool prepare() { return stores_.gains_from_claimed_lines() && claim_lines_for_next_time(); }

    /// Whether the reader is to wake this rank as it makes room. Relaxed: `Waker::set` follows.
    void set_room_wanted(bool wanted) { header_.room_wanted.store(wanted, std::memory_order_relaxed); }

private:
    [[gnu::noinline]] void ring_doorbell() {
        doorbell_.add(self_);
        peer_mailbox_.news.ring();
        waker_.wake(peer_mailbox_);
    }

    RingHeader& header_;
    Mailbox& peer_mailbox_;
    RankSet doorbell_;
    std::size_t self_;
    Waker& waker_;
    Bursts& bursts_;
    unsigned polls_at_last_frame_ = 0;
    StoreSelector stores_{Autotuner(64, 128)};
};

class IncomingRing : public RingReader {
public:
    IncomingRing(const RingArea& area, RingHeader& header, std::size_t peer, Waker& waker)
        : RingReader(area.ring(header)), header_(header), peer_mailbox_(area.mailbox(peer)), waker_(waker) {}

    /// Follows a run of pops.
    void announce_room() {
        if (waker_.fence_for(peer_mailbox_) && header_.room_wanted.load(std::memory_order_relaxed)) {
            waker_.signal(peer_mailbox_);
        }
    }

    /// Relaxed: the reader fences before it relies on the writer's having seen `false`.
    void set_watched(bool watched) { header_.watched.store(watched, std::memory_order_relaxed); }

private:
    RingHeader& header_;
    Mailbox& peer_mailbox_;
    Waker& waker_;
};

}  // namespace minimpi::transports::shm
