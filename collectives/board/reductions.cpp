// Reductions on a board. Elements are posted as they lie in memory, so that kernels work on them there.
#include "collectives/board/algorithms.hpp"
#include "collectives/board/board.hpp"

namespace minimpi::collectives {
namespace {

/// With the padding of pairs.
std::size_t span_of(const Buffer& data) { return static_cast<std::size_t>(data.count * data.layout->extent()); }

Count elements_per_tray(const Team& team, const Buffer& data) {
    return static_cast<Count>(team.board()->capacity()) / data.layout->extent();
}

/// `shape` at another address.
Buffer moved_to(std::byte* area, const Buffer& shape) { return {area, shape.count, shape.layout}; }

void copy_elements(const Buffer& from, const Buffer& to) {
    if (!from.contiguous()) return datatypes::copy(from, to);
    copy_bytes(to.base, from.base, from.size());
}

}  // namespace

// w + n b + p n c. Every rank combines all contributions in rank order, and so gets the same bits.
Task allreduce_everywhere_on_board(Team team, Buffer in, Buffer out, Reducer reducer) {
    const std::size_t size = span_of(in);
    const Round round(team);
    co_await round.room(size);
    copy_elements(in, moved_to(round.area(team.rank(), size), in));
    round.post(size, everyone);
    co_await round.all_posted();

    const std::byte* sum = nullptr;
    for (int rank = 0; rank < team.size(); ++rank) {
        if (rank != team.rank()) round.check(rank, size);
        // This rank's note may have moved to a reader's cache, so its input is nearer, while that is not overwritten.
        const bool from_input = rank == team.rank() && (rank < 2 || in.base != out.base);
        const std::byte* next = from_input ? in.base : round.area(rank, size);
        if (rank > 0) reducer.kernel()(sum, next, out.base, static_cast<std::size_t>(in.count));
        sum = rank > 0 ? out.base : next;
    }
    round.finish(everyone);
}

// w + p n c. Only the root waits, unless the others get too far ahead.
Task reduce_at_root_on_board(Team team, Buffer in, Buffer out, Reducer reducer, int root) {
    const std::size_t size = span_of(in);
    const Count most = elements_per_tray(team, in);
    for (Count first = 0; first < in.count; first += most) {
        const Buffer mine = in.elements(first, std::min(most, in.count - first));
        const Round round(team);
        if (team.rank() != root) {
            co_await round.room(size);
            copy_elements(mine, moved_to(round.area(team.rank(), size), mine));
            round.post(size, root);
            round.finish(nobody);
            continue;
        }
        const Buffer result = out.elements(first, mine.count);
        for (int step = 1; step < team.size(); ++step) {
            const int writer = team.after(step);
            co_await round.posted(writer);
            round.check(writer, size);
            reducer.combine(step == 1 ? mine : result, moved_to(round.area(writer, size), mine), result);
        }
        round.finish(everyone);
    }
}

// p w for each p trays, and n c + n b. Each rank starts one segment in its tray, and the ranks after it add to that
// where it lies, one after the other. So the input is read once, and each segment is computed once for all.
Task reduce_by_ring_on_board(Team team, Buffer in, Buffer out, Reducer reducer, int root) {
    const int ranks = team.size();
    const std::size_t size = span_of(in);
    const Count most = elements_per_tray(team, in) * ranks;
    for (Count first = 0; first < in.count; first += most) {
        const Count count = std::min(most, in.count - first);
        const Blocks segments = Blocks::split(in.elements(first, count), ranks);
        const bool gets_result = root == everyone || root == team.rank();
        const Round round(team);
        const auto result = [&](int owner) { return Blocks::split(out.elements(first, count), ranks)[owner]; };
        const auto shared = [&](int owner) { return moved_to(round.area(owner, size), segments[owner]); };

        co_await round.room(size);
        copy_elements(segments[team.rank()], shared(team.rank()));
        round.post_quietly(size, everyone);
        for (int step = 1; step < ranks; ++step) {
            round.complete_steps(step, team.after(1));
            co_await round.steps_completed(team.after(-1), step);
            const int owner = team.after(-step);
            // The last step completes a segment.
            const Buffer sum = shared(owner);
            std::byte* copy = gets_result && step == ranks - 1 ? result(owner).base : sum.base;
            reducer.kernel()(sum.base, segments[owner].base, sum.base, copy, static_cast<std::size_t>(sum.count));
        }
        round.complete_steps(ranks, root);

        for (int step = 0; step < ranks && gets_result; ++step) {
            co_await round.steps_completed(team.after(step), ranks);
            const int owner = team.after(step + 1);
            if (owner != team.rank()) round.check(owner, size);
            if (step > 0) copy_elements(shared(owner), result(owner));
        }
        round.finish(everyone);
    }
}

Task allreduce_by_ring_on_board(Team team, Buffer in, Buffer out, Reducer reducer) {
    return reduce_by_ring_on_board(team, in, out, reducer, everyone);
}

}  // namespace minimpi::collectives
