#include "collectives/segment.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace minimpi::collectives {

std::size_t Segment::best_capacity(int ranks, bool oversubscribed) {
    constexpr std::size_t largest_round = 4 * MiB;
    if (!oversubscribed) return usual_capacity;
    return std::clamp(std::bit_floor(largest_round / ranks), usual_capacity, 256 * KiB);
}

std::size_t Segment::memory_size(int ranks, std::size_t capacity) {
    return ranks * (slots_per_rank * capacity + sizeof(Progress) + headers_per_rank * sizeof(Header));
}

// The headers of one round lie side by side, so a small collective touches few pages however many ranks there are.
Segment::Segment(std::byte* memory, int ranks, std::size_t capacity)
    : ranks_(ranks),
      capacity_(capacity),
      progress_(reinterpret_cast<Progress*>(memory + ranks * slots_per_rank * capacity)),
      headers_(reinterpret_cast<Header*>(progress_ + ranks)),
      slots_(memory) {}

bool Segment::readers_have_finished(const Use& use) {
    const std::uint64_t finished = time(use.round + 1, 0);
    if (use.reader != everyone) return time_of(use.reader) >= finished;
    std::uint64_t earliest = std::numeric_limits<std::uint64_t>::max();
    for (int rank = 0; rank < ranks_ && earliest >= finished; ++rank) earliest = std::min(earliest, time_of(rank));
    if (earliest < finished) return false;
    oldest_open_round_ = earliest / time(1, 0);
    return true;
}

void Round::nudge(int whom) const {
    if (whom == nobody || !team_.execution().anybody_sleeps()) return;
    if (whom != everyone) return team_.execution().nudge(team_.address(whom));
    for (int rank = 0; rank < team_.size(); ++rank) {
        if (rank != team_.rank()) team_.execution().nudge(team_.address(rank));
    }
}

std::size_t Round::report(int writer, std::size_t size) const {
    const Segment::Header& theirs = header(writer);
    Execution& execution = team_.execution();
    if (theirs.signature != segment_.signature_) {
        execution.report({.kind = Fault::Kind::call, .peer = team_.address(writer), .signature = theirs.signature});
        return size;
    }
    execution.check_message(team_.address(writer), theirs.digest, theirs.size, size, nullptr);
    return theirs.size;
}

}  // namespace minimpi::collectives
