// The two rings between this rank and one peer, with the signalling that goes with writing and reading them.
//
// No record goes unnoticed: its reader either polls the ring or gets the doorbell, and is woken if it sleeps.
#pragma once

#include <algorithm>

#include "transports/shm/ring_area.hpp"
#include "transports/shm/waker.hpp"

namespace minimpi::transports::shm {

class RingPair {
public:
    RingPair(const RingArea& area, std::size_t self, std::size_t peer, Waker& waker)
        : writer_(area.ring(self, peer)),
          reader_(area.ring(peer, self)),
          outgoing_(area.ring_header(self, peer)),
          incoming_(area.ring_header(peer, self)),
          peer_mailbox_(area.mailbox(peer)),
          doorbell_word_(area.doorbell(peer)[self / 64]),
          doorbell_bit_(std::uint64_t{1} << self % 64),
          waker_(waker) {}

    bool has_room(std::size_t size) { return writer_.has_room(size); }

    std::byte* reserve(std::size_t size) {
        std::byte* room = writer_.reserve(size);
        if (!room) refused_size_ = std::max(refused_size_, size);
        return room;
    }

    [[gnu::always_inline]] void commit(RecordKind kind) {
        writer_.commit(kind);
        // The reader fences too, before it sleeps and before it stops polling this ring.
        const bool asleep = waker_.fence_for(peer_mailbox_);
        if (!outgoing_.watched.load(std::memory_order_relaxed)) {
            // Release: whoever sees the doorbell sees the record, and whoever sees `rung` sees the doorbell.
            doorbell_word_.fetch_or(doorbell_bit_, std::memory_order_release);
            peer_mailbox_.rung.exchange(true, std::memory_order_release);
            wake_peer();
        } else if (asleep) {
            waker_.signal(peer_mailbox_);
        }
    }

    void claim_lines_ahead() const { writer_.claim_lines_ahead(); }
    bool claim_lines_for_next_time() { return writer_.claim_lines_for_next_time(); }

    std::optional<Record> peek() const { return reader_.peek(); }
    void fetch_end_early(const Record& record) const { reader_.fetch_end_early(record); }
    std::uint64_t bytes_read() const { return reader_.passed(); }

    void pop(const Record& record) { reader_.pop(record); }

    /// Follows a run of pops.
    void announce_room() {
        if (waker_.fence_for(peer_mailbox_) && incoming_.room_wanted.load(std::memory_order_relaxed)) {
            waker_.signal(peer_mailbox_);
        }
    }

    void wake_peer() { waker_.wake(peer_mailbox_); }
    void set_watched(bool watched) { incoming_.watched.store(watched, std::memory_order_relaxed); }

    /// Before sleeping: if a reservation has been refused, asks the reader to wake this rank as it makes room.
    void ask_for_room() {
        if (refused_size_ > 0) outgoing_.room_wanted.store(true, std::memory_order_relaxed);
    }

    /// Whether there is room now for all that was refused. Says so once.
    bool room_came() {
        if (refused_size_ == 0 || !writer_.has_room(refused_size_)) return false;
        refused_size_ = 0;
        outgoing_.room_wanted.store(false, std::memory_order_relaxed);
        return true;
    }

    const Mailbox& peer_mailbox() const { return peer_mailbox_; }
    CopyProgress& copy_from_peer() { return incoming_.copy; }
    CopyProgress& copy_to_peer() { return outgoing_.copy; }

private:
    RingWriter writer_;
    RingReader reader_;
    RingHeader& outgoing_;
    RingHeader& incoming_;
    Mailbox& peer_mailbox_;
    std::atomic<std::uint64_t>& doorbell_word_;
    std::uint64_t doorbell_bit_;
    Waker& waker_;
    std::size_t refused_size_ = 0;
};

}  // namespace minimpi::transports::shm
