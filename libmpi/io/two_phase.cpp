// The file is cut into windows, which are dealt out in turn to a few ranks, the aggregators. In each round every
// aggregator holds one window. To write, the ranks send it their data with the pattern to lay it out by; to read, they
// send the pattern and get the data. Rounds skip what no rank accesses, and cease if they stay nearly empty.
//
// With A aggregators and windows of w bytes, n dense bytes take n / w system calls and n / (A w) rounds, and a rank
// holds O(A w) bytes at worst. It finds them before a round's data moves. If one cannot, all go to the file themselves.
#include "libmpi/io/two_phase.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "collectives/selection.hpp"
#include "libmpi/io/independent.hpp"

namespace minimpi::io {
namespace {

using collectives::Task;
using collectives::Team;

/// Longer runs gain less from fewer system calls than they lose by being copied to an aggregator.
constexpr Count longest_aggregated_run = 64 * KiB;

/// A round costs about as much as this many system calls.
constexpr Count runs_worth_a_round = 32;
/// And reading this many bytes as much as one.
constexpr Count bytes_worth_a_run = 8 * KiB;

constexpr Count no_offset = std::numeric_limits<Count>::max();

/// Of all ranks.
struct AccessTotals {
    Count bytes;
    Count mean_run;
};

bool finds_memory(FunctionRef<void()> allocate) try {
    allocate();
    return true;
} catch (const std::bad_alloc&) {
    return false;
}

class TwoPhase {
public:
    /// Only the positions before `end` are moved.
    TwoPhase(Team team, const PlacedBuffer& placed, Count end, AccessTotals totals, CallOutcome& outcome)
        : team_(team),
          placed_(placed),
          view_(placed.view),
          outcome_(outcome),
          next_(placed.position),
          end_(end),
          totals_(totals) {}

    Task run(const FileHints& hints) {
        // The standard asks for equal hints on all ranks, and the rounds would not survive others.
        std::array<Count, 4> agreed{next_offset(), static_cast<Count>(hints.window), hints.aggregators,
                                    finds_memory([&] { make_tables(); })};
        co_await combine(team_, agreed, datatypes::Operation::minimum);
        if (outcome_.lost_message(team_)) co_return;
        window_size_ = agreed[1];
        aggregators_ = agreed[2];
        if (agreed[3] != 0) co_await run_rounds(agreed[0]);
        if (next_ < end_) outcome_.attempt([&] { access_independently(placed_, next_, end_); });
    }

private:
    struct SliceSize {
        std::size_t entries = 0;
        std::size_t bytes = 0;
    };

    /// What a rank tells another at the start of a round.
    struct RoundSummary {
        /// In the other's window.
        SliceSize amount;
        // The rest is the same to all.
        /// The most in any one window.
        SliceSize largest;
        Count bytes_in_round = 0;
        Count next_offset = no_offset;
        Count short_of_memory = 0;
    };

    /// What passes between a rank and an aggregator in a round.
    struct WindowSlice {
        int peer;
        std::span<PatternEntry> pattern;
        ByteSpan data;
    };

    /// All ranks leave in the same round, with `next_` at what remains to be moved.
    Task run_rounds(Count offset) {
        for (Count bytes = 0, rounds = 0; offset != no_offset && !too_sparse(bytes, rounds); ++rounds) {
            const Count begin = next_;
            if (!finds_memory([&] { plan_round(offset / window_size_); })) {
                std::ranges::fill(own_summaries_, RoundSummary{.short_of_memory = 1});
            }
            co_await alltoall(team_, blocks_of(own_summaries_), blocks_of(their_summaries_));
            if (outcome_.lost_message(team_)) break;
            Count short_of_memory =
                std::ranges::max(their_summaries_, {}, &RoundSummary::short_of_memory).short_of_memory;
            if (short_of_memory == 0 && !ranks_overlap_widely() && outgrows_room()) {
                short_of_memory = !finds_memory([&] { make_room(); });
                co_await combine(team_, {&short_of_memory, 1}, datatypes::Operation::maximum);
                if (outcome_.lost_message(team_)) break;
            }
            if (short_of_memory != 0) {
                next_ = begin;
                break;
            }
            if (ranks_overlap_widely()) {
                outcome_.attempt([&] { access_independently(placed_, begin, next_); });
            } else {
                lay_out_slices();
                co_await carry_out_round(begin);
            }
            bytes += bytes_in_round();
            offset = std::ranges::min(their_summaries_, {}, &RoundSummary::next_offset).next_offset;
        }
    }

    void make_tables() {
        own_summaries_.resize(team_.size());
        their_summaries_.resize(team_.size());
    }

    static collectives::Blocks blocks_of(const std::vector<RoundSummary>& summaries) {
        return collectives::Blocks::consecutive(datatypes::raw_buffer(bytes_of(summaries[0])),
                                                static_cast<int>(summaries.size()));
    }

    Count next_offset() const { return next_ < end_ ? view_.offset_of(next_) : no_offset; }
    Count round_size() const { return aggregators_ * window_size_; }
    int aggregator_of(Count window) const {
        return static_cast<int>(window % aggregators_ * team_.size() / aggregators_);
    }

    /// Finds this rank's part of each window of the round, and moves `next_` past them.
    void plan_round(Count first_window) {
        const Count begin = next_;
        first_window_ = first_window;
        own_patterns_.clear();
        std::ranges::fill(own_summaries_, RoundSummary{});
        SliceSize largest;
        for (Count window = first_window; window < first_window + aggregators_; ++window) {
            const Count start = window * window_size_;
            const Count stop = view_.first_position_at(start + window_size_, next_, end_);
            const std::size_t earlier_entries = own_patterns_.size();
            append_pattern(view_, next_, stop, start, own_patterns_);
            const SliceSize amount{own_patterns_.size() - earlier_entries, static_cast<std::size_t>(stop - next_)};
            own_summaries_[aggregator_of(window)].amount = amount;
            largest = {std::max(largest.entries, amount.entries), std::max(largest.bytes, amount.bytes)};
            if (aggregator_of(window) == team_.rank()) window_start_ = start;
            next_ = stop;
        }
        const Count following = next_offset();
        for (RoundSummary& summary : own_summaries_) summary = {summary.amount, largest, next_ - begin, following};

        const datatypes::Buffer& data = placed_.data;
        const std::size_t size = next_ - begin;
        own_data_ = data.contiguous() ? ByteSpan(data.data() + (begin - placed_.position), size) : staging_.take(size);
        own_slices_.reserve(aggregators_);
    }

    /// Of all ranks.
    Count bytes_in_round() const {
        Count total = 0;
        for (const RoundSummary& summary : their_summaries_) total += summary.bytes_in_round;
        return total;
    }

    /// When many ranks access the same bytes, an aggregator would need a copy of its window for each.
    bool ranks_overlap_widely() const { return bytes_in_round() > 2 * round_size(); }

    /// When runs lie far apart, all ranks would go through a round for every few of them, and read all between them.
    /// The rest may be dense, so the rounds go on until they have cost as much as a system call for each run of it.
    bool too_sparse(Count bytes, Count rounds) const {
        const bool nearly_empty = rounds > 0 && bytes / rounds < round_size() / 8;
        const Count holes_read = placed_.direction == AccessDirection::write ? 0 : round_size();
        const Count cost_of_round = runs_worth_a_round + holes_read / bytes_worth_a_run;
        return nearly_empty && rounds * cost_of_round > (totals_.bytes - bytes) / totals_.mean_run;
    }

    SliceSize total(SliceSize RoundSummary::*part) const {
        SliceSize sum;
        for (const RoundSummary& summary : their_summaries_) {
            sum = {sum.entries + (summary.*part).entries, sum.bytes + (summary.*part).bytes};
        }
        return sum;
    }

    /// Every rank works out the same bound on what an aggregator gets, so they need to agree only when it grows.
    bool outgrows_room() const {
        const SliceSize bound = total(&RoundSummary::largest);
        return bound.entries > room_.entries || bound.bytes > room_.bytes;
    }

    void make_room() {
        const SliceSize bound = total(&RoundSummary::largest);
        // With some to spare, since a pattern seldom divides a window evenly.
        room_ = {std::max(room_.entries, bound.entries + bound.entries / 8),
                 std::max(room_.bytes, bound.bytes + bound.bytes / 8)};
        if (!window_start_) return;
        their_patterns_.reserve(room_.entries);
        their_slices_.reserve(team_.size());
        arrivals_.take(room_.bytes);
        window_ = window_memory_.take(window_size_).data();
    }

    /// Allocates nothing.
    void lay_out_slices() {
        own_slices_.clear();
        WindowSlice rest{0, own_patterns_, own_data_};
        for (Count window = first_window_; window < first_window_ + aggregators_; ++window) {
            cut_slice(rest, aggregator_of(window), own_summaries_[aggregator_of(window)].amount, own_slices_);
        }

        const SliceSize all = total(&RoundSummary::amount);
        their_patterns_.resize(all.entries);
        their_slices_.clear();
        rest = {0, their_patterns_, arrivals_.take(all.bytes)};
        for (int rank = 0; rank < team_.size(); ++rank) {
            cut_slice(rest, rank, their_summaries_[rank].amount, their_slices_);
        }

        // An aggregator's own data goes straight between its buffer and its window.
        const auto own = std::ranges::find(own_slices_, team_.rank(), &WindowSlice::peer);
        if (own == own_slices_.end()) return;
        WindowSlice& kept = *std::ranges::find(their_slices_, team_.rank(), &WindowSlice::peer);
        std::ranges::copy(own->pattern, kept.pattern.begin());
        kept.data = own->data;
    }

    static void cut_slice(WindowSlice& rest, int peer, SliceSize amount, std::vector<WindowSlice>& slices) {
        if (amount.bytes == 0) return;
        slices.push_back({peer, rest.pattern.first(amount.entries), rest.data.first(amount.bytes)});
        rest = {0, rest.pattern.subspan(amount.entries), rest.data.subspan(amount.bytes)};
    }

    /// Starts the messages for one part of each slice.
    template <class Part>
    void exchange(const std::vector<WindowSlice>& out, const std::vector<WindowSlice>& in,
                  Part WindowSlice::*part) const {
        const auto buffer = [&](const WindowSlice& slice) { return datatypes::raw_buffer(std::as_bytes(slice.*part)); };
        for (const WindowSlice& slice : in) {
            if (slice.peer != team_.rank()) team_.receive(buffer(slice), slice.peer);
        }
        for (const WindowSlice& slice : out) {
            if (slice.peer != team_.rank()) team_.send(buffer(slice), slice.peer);
        }
    }

    // Not inside the coroutine: GCC 12 evaluates both arms of a conditional under co_await.
    Task carry_out_round(Count begin) {
        return placed_.direction == AccessDirection::write ? write_round(begin) : read_round(begin);
    }

    Task write_round(Count begin) {
        if (!placed_.data.contiguous()) pack(placed_.data, begin - placed_.position, own_data_);
        exchange(own_slices_, their_slices_, &WindowSlice::pattern);
        exchange(own_slices_, their_slices_, &WindowSlice::data);
        co_await team_.wait();
        if (!outcome_.lost_message(team_) && !their_slices_.empty()) outcome_.attempt([&] { write_window(); });
    }

    Task read_round(Count begin) {
        exchange(own_slices_, their_slices_, &WindowSlice::pattern);
        co_await team_.wait();
        if (!outcome_.lost_message(team_) && !their_slices_.empty()) read_window();
        exchange(their_slices_, own_slices_, &WindowSlice::data);
        co_await team_.wait();
        if (!placed_.data.contiguous()) unpack(own_data_, placed_.data, begin - placed_.position);
    }

    /// Leaves the holes alone, since others may be writing there.
    void write_window() {
        for (const WindowSlice& slice : their_slices_) scatter(slice.data.data(), slice.pattern, window_);
        placed_.file.guard_writes({*window_start_, window_size_}, [&] {
            for_each_covered_run(their_patterns_, [&](std::size_t offset, std::size_t size) {
                placed_.file.write(*window_start_ + static_cast<Count>(offset), {window_ + offset, size});
            });
        });
    }

    void read_window() {
        const PatternBounds bounds(their_patterns_);
        const ByteSpan wanted(window_ + bounds.begin, window_ + bounds.end);
        std::size_t count = 0;
        outcome_.attempt([&] { count = placed_.file.read(*window_start_ + static_cast<Count>(bounds.begin), wanted); });
        // After an error, or if the file has just shrunk.
        std::ranges::fill(wanted.subspan(count), std::byte{0});
        for (const WindowSlice& slice : their_slices_) gather(window_, slice.pattern, slice.data.data());
    }

    const Team team_;
    const PlacedBuffer& placed_;
    const View& view_;
    CallOutcome& outcome_;
    Count next_;
    const Count end_;
    const AccessTotals totals_;
    Count window_size_ = 0;
    Count aggregators_ = 0;
    Count first_window_ = 0;

    // This rank's data in the round.
    std::vector<RoundSummary> own_summaries_;
    std::vector<PatternEntry> own_patterns_;
    std::vector<WindowSlice> own_slices_;
    ByteSpan own_data_;
    Workspace staging_;

    // This rank as an aggregator.
    std::vector<RoundSummary> their_summaries_;
    std::vector<PatternEntry> their_patterns_;
    std::vector<WindowSlice> their_slices_;
    Workspace arrivals_;
    Workspace window_memory_;
    std::byte* window_ = nullptr;
    /// Empty on other ranks.
    std::optional<Count> window_start_;
    /// What every aggregator has memory for.
    SliceSize room_;
};

}  // namespace

Task access_collectively(Team team, const PlacedBuffer& placed, const FileHints& hints, CallOutcome& outcome,
                         Count& reached) {
    const View& view = placed.view;
    const std::size_t size = placed.data.size();
    const bool opposed = !hints.aggregate || outcome.failed() || (size != 0 && !view.ascending());
    std::array<Count, 4> totals{static_cast<Count>(size), view.estimate_runs(size), size != 0, opposed};
    co_await combine(team, totals, datatypes::Operation::sum);
    const auto [bytes, runs, active_ranks, objections] = totals;

    reached = placed.position;
    if (outcome.lost_message(team)) co_return;
    // Aggregation would not spare much if each rank has only a run or two.
    if (objections > 0 || active_ranks < 2 || runs <= 2 * active_ranks || bytes / runs > longest_aggregated_run) {
        outcome.attempt([&] { reached = access_independently(placed, placed.position, placed.end()); });
        co_return;
    }
    outcome.attempt([&] {
        reached = placed.direction == AccessDirection::write
                      ? placed.end()
                      : view.first_position_at(placed.file.size(), placed.position, placed.end());
    });
    TwoPhase rounds(team, placed, reached, {bytes, std::max<Count>(bytes / runs, 1)}, outcome);
    co_await rounds.run(hints);
}

}  // namespace minimpi::io
