// The memory that the ranks of one host share for collectives, in which each posts data for the others to read.
//
// All ranks go through the same numbered rounds. In a round a rank may post one header, with its data on the header's
// own cache line or, if that is too small, in a slot. Headers and slots are reused in rotation once their readers have
// finished with them, so a rank that only writes can run some rounds ahead. Nothing is ever reset, and no two ranks
// write the same flag.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "collectives/team.hpp"
#include "support/autotuning.hpp"
#include "support/cpu.hpp"

namespace minimpi::collectives {

/// One rank's view of a segment. It does not own the memory.
class Segment {
public:
    /// The smallest page.
    static constexpr std::size_t alignment = 4 * KiB;

    /// Large enough that a round's data outweighs its waits, and small enough to stay in the cache.
    static constexpr std::size_t usual_capacity = 64 * KiB;

    /// Where ranks outnumber cores, a wait costs a turn of all of them, and their caches are cold anyway.
    static std::size_t best_capacity(int ranks, bool oversubscribed);

    static std::size_t memory_size(int ranks, std::size_t capacity = usual_capacity);

    /// `memory` starts at a page and as zeros.
    Segment(std::byte* memory, int ranks, std::size_t capacity = usual_capacity);

    /// Of a slot: the most that a rank can post in one round.
    std::size_t capacity() const { return capacity_; }

    /// For filling a slot of which each part has one reader.
    StoreSelector& stores() { return stores_; }

    /// Names the collective that the next rounds belong to. Headers with another signature are faults.
    void sign(std::uint32_t signature) { signature_ = signature; }

private:
    friend class Round;

    static constexpr std::size_t headers_per_rank = 32;
    static constexpr std::size_t slots_per_rank = 4;

    struct alignas(cache_line) Header {
        /// Released by the writer and acquired by readers, which publishes the rest and the slot.
        std::atomic<std::uint64_t> round;
        std::uint32_t signature;
        Digest digest;
        /// Of all that its writer posts in this collective.
        std::size_t size;
        std::array<std::byte, 40> data;
    };

    /// Two lines, as processors fetch them in pairs.
    struct alignas(2 * cache_line) Progress {
        /// A rank's `time`. Released and acquired, so that what it read and wrote before comes before what follows.
        std::atomic<std::uint64_t> time;
    };

    /// What this rank last used a header or a slot for.
    struct Use {
        std::uint64_t round = 0;
        int reader = everyone;
    };

    /// A round has up to as many steps as there are ranks.
    static constexpr std::uint64_t time(std::uint64_t round, int steps) { return (round << 21) + steps; }

    /// The rotation jumps about, or else readers' processors would fetch a header before it is written.
    Header& header(int writer, std::uint64_t round) const {
        const std::uint64_t index = round % headers_per_rank;
        return headers_[index * (index + 1) / 2 % headers_per_rank * ranks_ + writer];
    }

    std::uint64_t time_of(int rank) const { return progress_[rank].time.load(std::memory_order_acquire); }
    bool is_over(const Use& use) { return use.round < oldest_open_round_ || readers_have_finished(use); }
    bool readers_have_finished(const Use& use);

    int ranks_;
    std::size_t capacity_;
    Progress* progress_;
    Header* headers_;
    std::byte* slots_;

    std::uint32_t signature_ = 0;
    std::uint64_t rounds_begun_ = 0;
    /// All ranks are known to have finished the rounds before this one.
    std::uint64_t oldest_open_round_ = 1;
    std::array<Use, headers_per_rank> header_uses_;
    std::array<Use, slots_per_rank> slot_uses_;
    StoreSelector stores_{Autotuner(2 * slots_per_rank, 32)};
};

/// This rank's part in the next round on the team's segment. A writer awaits `room`, fills `area` and calls `post`. A
/// reader awaits `posted` and reads the writer's `area`. Every rank ends with `finish`.
///
/// A `size` is that of all that a rank posts in the collective, which may take several rounds.
class Round {
public:
    explicit Round(const Team& team) : team_(team), segment_(*team.segment()), number_(++segment_.rounds_begun_) {}

    std::byte* area(int writer, std::size_t size) const {
        if (fits_header(size)) return header(writer).data.data();
        return segment_.slots_ +
               (writer * Segment::slots_per_rank + number_ % Segment::slots_per_rank) * segment_.capacity_;
    }

    auto room(std::size_t size) const {
        return until([this, size] {
            return segment_.is_over(header_use()) && (fits_header(size) || segment_.is_over(slot_use()));
        });
    }

    /// `reader` may be `everyone`.
    void post(std::size_t size, int reader) const {
        post_quietly(size, reader);
        nudge(reader);
    }

    /// For readers that wait for steps instead.
    void post_quietly(std::size_t size, int reader) const {
        header_use() = {number_, reader};
        if (!fits_header(size)) slot_use() = {number_, reader};
        Segment::Header& mine = header(team_.rank());
        mine.signature = segment_.signature_;
        mine.digest = team_.execution().digest();
        mine.size = size;
        mine.round.store(number_, std::memory_order_release);
        // The next post then costs its readers one transfer of the line rather than two.
        prefetch_for_writing(&segment_.header(team_.rank(), number_ + 1));
    }

    auto posted(int writer) const {
        return until([this, writer] { return has_posted(writer); });
    }

    /// By all other ranks.
    auto all_posted() const {
        return until([this, writer = 0]() mutable {
            while (writer < team_.size() && (writer == team_.rank() || has_posted(writer))) ++writer;
            if (writer < team_.size()) return false;
            // A rank posts only after it has finished the round before.
            segment_.oldest_open_round_ = number_;
            return true;
        });
    }

    /// Reports a fault unless a posted header belongs to this collective, and passes the check for `size`. Returns the
    /// size that the writer goes by.
    std::size_t check(int writer, std::size_t size) const {
        const Segment::Header& theirs = header(writer);
        const bool agrees = theirs.signature == segment_.signature_ && theirs.size == size &&
                            theirs.digest == team_.execution().expected_digest();
        if (agrees) [[likely]]
            return size;
        return report(writer, size);
    }

    /// For rounds in which ranks take turns on each other's areas. `watcher` may be `everyone`.
    void complete_steps(int steps, int watcher) const { advance(Segment::time(number_, steps), watcher); }
    auto steps_completed(int rank, int steps) const {
        return until([this, rank, steps] { return segment_.time_of(rank) >= Segment::time(number_, steps); });
    }

    /// `writer` is whose area this rank has used, and who may be waiting for room: a rank, `everyone` or `nobody`.
    void finish(int writer) const { advance(Segment::time(number_ + 1, 0), writer); }

private:
    static bool fits_header(std::size_t size) { return size <= sizeof(Segment::Header::data); }

    template <class Condition>
    Until<Condition> until(Condition holds) const {
        return {team_.execution(), holds};
    }

    Segment::Header& header(int writer) const { return segment_.header(writer, number_); }
    Segment::Use& header_use() const { return segment_.header_uses_[number_ % Segment::headers_per_rank]; }
    Segment::Use& slot_use() const { return segment_.slot_uses_[number_ % Segment::slots_per_rank]; }
    bool has_posted(int writer) const { return header(writer).round.load(std::memory_order_acquire) >= number_; }

    void advance(std::uint64_t time, int watcher) const {
        segment_.progress_[team_.rank()].time.store(time, std::memory_order_release);
        nudge(watcher);
    }

    void nudge(int whom) const;
    [[gnu::cold]] std::size_t report(int writer, std::size_t size) const;

    const Team& team_;
    Segment& segment_;
    std::uint64_t number_;
};

}  // namespace minimpi::collectives
