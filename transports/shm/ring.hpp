// A queue of records in shared memory, with one writer and one reader. Neither ever waits for the other, so a
// preempted process stalls nobody else.
//
// A record starts on a cache line with a header word, which the writer stores last. The reader polls that word, so a
// small record reaches it with the move of one line. Zeroed memory is an empty ring.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>

#include "support/bytes.hpp"
#include "support/cpu.hpp"

namespace minimpi::transports::shm {

enum class RecordKind : std::uint8_t {
    frame,
    /// See long_frames.hpp.
    long_frame,
    /// For single copy.
    control,
    /// Fills the end of the ring when the next record does not fit there.
    padding,
    /// The last for this reader: the writer wants the ring for another.
    end,
};

struct Record {
    RecordKind kind;
    ByteView payload;
};

/// A ring's place in shared memory.
struct RingMemory {
    /// A whole number of cache lines.
    ByteSpan lines;
    /// How many bytes the reader has finished with, ever.
    std::atomic<std::uint64_t>* consumed;
    /// How many bytes went through for earlier readers.
    std::uint64_t start = 0;
};

/// What both ends keep track of.
class RingEnd {
public:
    static constexpr std::size_t header_size = sizeof(std::uint64_t);

    /// Bytes before the current record, ever.
    std::uint64_t passed() const { return passed_; }

protected:
    explicit RingEnd(const RingMemory& memory)
        : begin_(memory.lines.data()),
          end_(begin_ + memory.lines.size()),
          consumed_(*memory.consumed),
          record_(begin_ + memory.start % memory.lines.size()),
          passed_(memory.start) {}

    static std::size_t footprint(std::size_t payload_size) { return round_up(header_size + payload_size, cache_line); }

    auto header() const { return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(record_)); }
    std::size_t capacity() const { return end_ - begin_; }

    /// The low half of the current record's header. It tells it from older headers and, being odd, from zero.
    std::uint32_t stamp() const { return static_cast<std::uint32_t>(passed_) | 1; }

    void advance(std::size_t bytes) {
        passed_ += bytes;
        record_ = record_ + bytes == end_ ? begin_ : record_ + bytes;
    }

    std::byte* const begin_;
    std::byte* const end_;
    std::atomic<std::uint64_t>& consumed_;
    std::byte* record_;
    std::uint64_t passed_;
};

/// What a record's header leaves of its line, which is room for the header of any part.
inline constexpr std::size_t rest_of_line = cache_line - RingEnd::header_size;

/// How long the frames should be that carry `total` bytes. The reader copies one out while the writer copies the next
/// in, but each costs as much as some kilobytes.
inline std::size_t best_part(std::size_t total) {
    return round_up(std::max({total / 4, std::min(total / 2, 16 * KiB), 8 * KiB}), cache_line) + rest_of_line;
}

class RingWriter : public RingEnd {
public:
    explicit RingWriter(const RingMemory& memory)
        : RingEnd(memory),
          limit_(passed_ + capacity()),
          payload_gone_at_(passed_ == 0 ? 0 : limit_),
          idle_at_(passed_) {}

    /// Room for a payload of at most a third of the ring; null if it is too full. Changes nothing unless it succeeds.
    std::byte* reserve(std::size_t size) {
        if (!is_clear_for(size) && !clear_the_way(size)) [[unlikely]] {
            return nullptr;
        }
        reserved_ = size;
        return record_ + header_size;
    }

    /// Whether `reserve` needs neither a look at the reader's counter nor a turn at the ring's end.
    bool is_clear_for(std::size_t size) const { return passed_ + footprint(size) <= clear_until_; }

    void commit(RecordKind kind) { publish(kind, reserved_); }

    /// In a burst, has the next lines on their way while earlier ones are written. One request for each is not enough,
    /// as the reader's processor fetches ahead too and often takes a line back.
    void claim_lines_ahead() const {
        prefetch_for_writing(record_ + 2 * cache_line);
        prefetch_for_writing(record_ + 5 * cache_line);
    }

    /// For a writer with nothing else to do: takes a few more lines back from the reader's cache, up to as many as it
    /// wrote when it was last busy. Returns false when it has them all.
    bool claim_lines_for_next_time() {
        constexpr std::size_t most = 256 * KiB;
        constexpr std::size_t at_a_time = 16 * cache_line;
        if (const std::uint64_t written = passed_ - std::exchange(idle_at_, passed_)) {
            // The reader looks at the line behind a record before it answers, and would have to fetch that too.
            if (written == cache_line) return false;
            // The reader is polling the first.
            claimed_ = std::max(claimed_, passed_ + cache_line);
            wanted_ = passed_ + std::min(written, most) + cache_line;
        }
        if (wanted_ > limit_) limit_ = consumed_.load(std::memory_order_acquire) + capacity();
        const std::uint64_t end = std::min({claimed_ + at_a_time, wanted_, limit_});
        if (claimed_ >= end) return false;
        for (; claimed_ < end; claimed_ += cache_line) {
            const std::size_t ahead = claimed_ - passed_;
            prefetch_for_writing(ahead < rest() ? record_ + ahead : begin_ + (ahead - rest()));
        }
        return true;
    }

    bool has_room(std::size_t size) { return has_free((footprint(size) > rest() ? rest() : 0) + footprint(size)); }

    bool has_free(std::size_t bytes) {
        // One line more, since `publish` may clear the header behind the record.
        const std::uint64_t end = passed_ + bytes + cache_line;
        if (end <= limit_) return true;
        // Acquire: the reader has finished with the lines that are about to be overwritten.
        limit_ = consumed_.load(std::memory_order_acquire) + capacity();
        return end <= limit_;
    }

    /// Acquire: what the reader did with those records comes before whatever follows.
    bool all_read() const { return consumed_.load(std::memory_order_acquire) == passed_; }

private:
    std::size_t rest() const { return end_ - record_; }

    [[gnu::noinline]] bool clear_the_way(std::size_t size) {
        if (!has_room(size)) return false;
        if (footprint(size) > rest()) publish(RecordKind::padding, rest() - header_size);
        clear_until_ = std::min(passed_ + rest(), limit_ - cache_line);
        return true;
    }

    void publish(RecordKind kind, std::size_t size) {
        const std::atomic_ref<std::uint64_t> published = header();
        const std::uint64_t word = stamp() | std::uint64_t{static_cast<std::uint8_t>(kind)} << 32 | size << 40;
        advance(footprint(size));
        // Old payload where the next header will be could pass for one. A lap of one-line records leaves none, and
        // then the next line is best left alone.
        if (footprint(size) > cache_line) payload_gone_at_ = passed_ + capacity();
        if (passed_ <= payload_gone_at_) header().store(0, std::memory_order_relaxed);
        // Release: publishes the payload and the cleared header.
        published.store(word, std::memory_order_release);
    }

    /// How far writing may go, as of the last look at the reader's counter.
    std::uint64_t limit_;
    /// Up to here a record meets neither that limit nor the end of the ring.
    std::uint64_t clear_until_ = 0;
    std::uint64_t payload_gone_at_;
    std::size_t reserved_ = 0;

    /// Positions, of `claim_lines_for_next_time`.
    std::uint64_t idle_at_;
    std::uint64_t claimed_ = 0;
    std::uint64_t wanted_ = 0;
};

class RingReader : public RingEnd {
public:
    explicit RingReader(const RingMemory& memory) : RingEnd(memory) {}

    /// The next record, which stays in place until it is popped.
    std::optional<Record> peek() const {
        // Acquire: pairs with the release in `publish`.
        const std::uint64_t word = header().load(std::memory_order_acquire);
        if (static_cast<std::uint32_t>(word) != stamp()) return std::nullopt;
        return Record{static_cast<RecordKind>(word >> 32 & 0xff), {record_ + header_size, word >> 40}};
    }

    /// Of a long record, the last line and the next header come from the writer's cache however the rest was written.
    /// Asked for only when their turn comes, each would cost as much as some kilobytes.
    static void fetch_end_early(const Record& record) {
        __builtin_prefetch(&record.payload.back());
        __builtin_prefetch(&record.payload.back() + cache_line);
    }

    void pop(const Record& record) {
        advance(footprint(record.payload.size()));
        // Release: pairs with the acquire in `has_room`.
        consumed_.store(passed_, std::memory_order_release);
    }

    /// Passes one turn's worth of records to `read`, which returns whether it has finished with one. Going on for
    /// longer would starve other peers, and would make unexpected messages of those whose receives are about to be
    /// posted.
    [[gnu::always_inline]] void read_one_turn(auto&& read) {
        constexpr std::size_t bytes_per_turn = 4 * KiB + cache_line;
        for (const std::uint64_t end_of_turn = passed_ + bytes_per_turn; passed_ < end_of_turn;) {
            const std::optional<Record> record = peek();
            if (!record) break;
            if (record->payload.size() >= cache_line && record->kind == RecordKind::frame) fetch_end_early(*record);
            if (!read(*record)) break;
            pop(*record);
            // Its data counts too, wherever that lies.
            if (record->kind == RecordKind::long_frame) break;
        }
    }
};

}  // namespace minimpi::transports::shm
