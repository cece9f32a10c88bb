// Collectives in a host's shared segment. Data that is only moved is posted in its packed form. That of a reduction is
// posted as it lies in memory, so that kernels work on it there.
//
// Each takes a round even for no data. A rank that left it out would be a round behind those whose count is not 0.
#include "collectives/algorithms.hpp"
#include "collectives/segment.hpp"

namespace minimpi::collectives {
namespace {

/// The part of a packed form that one round carries.
struct Fragment {
    std::size_t offset;
    std::size_t most;

    std::size_t length_in(std::size_t size) const { return std::min(most, size - std::min(size, offset)); }
    void pack(const Buffer& from, std::byte* to) const { datatypes::pack(from, offset, {to, length_in(from.size())}); }
    void unpack(const std::byte* from, const Buffer& to) const {
        datatypes::unpack({from, length_in(to.size())}, to, offset);
    }
};

/// A short copy is over before the processor has learnt to fetch ahead, so the next one's start is asked for early.
void prefetch(const std::byte* start, std::size_t size) {
    for (std::size_t offset = 0; offset < std::min(size, 1 * KiB); offset += cache_line) {
        __builtin_prefetch(start + offset);
    }
}

/// Puts the fragments of all blocks but this rank's own side by side.
void pack_for_each_reader(const Team& team, const Blocks& out, const Fragment& fragment, std::byte* area) {
    const auto for_each_reader = [&](auto pack) {
        for (int step = 1; step < team.size(); ++step)
            pack(out[team.after(step)], area + team.after(step) * fragment.most);
    };
    const std::size_t length = fragment.length_in(out[0].size());
    if (length < StoreSelector::smallest || !out[0].contiguous()) {
        return for_each_reader([&](const Buffer& block, std::byte* to) { fragment.pack(block, to); });
    }
    team.segment()->stores().copy_parts(length * (team.size() - 1), [&](StoreSelector::Copy copy) {
        for_each_reader([&](const Buffer& block, std::byte* to) { copy(to, block.data() + fragment.offset, length); });
    });
}

}  // namespace

// w, and p cache lines read by each rank.
Task barrier_in_shm(Team team) {
    const Round round(team);
    co_await round.room(0);
    round.post(0, everyone);
    co_await round.all_posted();
    for (int step = 1; step < team.size(); ++step) round.check(team.after(step), 0);
    round.finish(everyone);
}

// 2 w, and p cache lines read by the root alone.
Task barrier_through_root_in_shm(Team team) {
    const Round round(team);
    co_await round.room(0);
    if (team.rank() == 0) {
        co_await round.all_posted();
        for (int rank = 1; rank < team.size(); ++rank) round.check(rank, 0);
        round.post(0, everyone);
        round.finish(everyone);
    } else {
        round.post(0, 0);
        co_await round.posted(0);
        round.check(0, 0);
        round.finish(0);
    }
}

// w + n b: the root fills one slot while the others empty the one before. Between two ranks a message is faster for
// large data, and the root posts only its size.
Task broadcast_in_shm(Team team, Buffer data, int root) {
    std::size_t size = data.size();
    const auto as_message = [&] { return team.size() == 2 && size > 16 * KiB; };
    Fragment fragment{0, team.segment()->capacity()};
    do {
        const Round round(team);
        if (team.rank() == root) {
            co_await round.room(size);
            if (!as_message()) fragment.pack(data, round.area(root, size));
            round.post(size, everyone);
            round.finish(nobody);
        } else {
            co_await round.posted(root);
            // Going by the root's size keeps the ranks in the same round, even if they disagree.
            size = round.check(root, size);
            if (!as_message() && size <= data.size()) {
                datatypes::unpack({round.area(root, size), fragment.length_in(size)}, data, fragment.offset);
            }
            round.finish(root);
        }
        fragment.offset += fragment.most;
    } while (fragment.offset < size && !as_message());

    if (!as_message()) {
        team.check_size(root, size, data);
    } else if (team.rank() == root) {
        co_await team.send_and_wait(data, team.after(1));
    } else if (const auto& fault = team.execution().fault(); !fault || fault->kind != Fault::Kind::call) {
        co_await team.receive_and_wait(data, root);
    }
}

// w for each slot of the largest block, and n b for all blocks together.
Task allgather_in_shm(Team team, Blocks all) {
    const Buffer mine = all[team.rank()];
    const std::size_t largest = all.largest().size();
    Fragment fragment{0, team.segment()->capacity()};
    do {
        const Round round(team);
        co_await round.room(mine.size());
        fragment.pack(mine, round.area(team.rank(), mine.size()));
        round.post(mine.size(), everyone);
        co_await round.all_posted();
        for (int step = 1; step < team.size(); ++step) {
            const int writer = team.after(step);
            const Buffer block = all[writer];
            round.check(writer, block.size());
            if (!team.execution().fault()) fragment.unpack(round.area(writer, block.size()), block);
        }
        round.finish(everyone);
        fragment.offset += fragment.most;
        // After a fault, the ranks may disagree on the number of rounds.
    } while (fragment.offset < largest && !team.execution().fault());
}

// w for each slot, and 2 n b for all blocks of one rank. A round carries a fragment of every block.
Task alltoall_in_shm(Team team, Blocks out, Blocks in) {
    const std::size_t block = out[0].size();
    const std::size_t size = block * team.size();
    team.copy(out[team.rank()], in[team.rank()]);
    Fragment fragment{0, std::min(block, team.segment()->capacity() / team.size())};
    do {
        const Round round(team);
        co_await round.room(size);
        std::byte* const mine = round.area(team.rank(), size);
        // The blocks lie on many pages, which a rank that shares its core has to find anew. This overlaps those misses.
        for (int reader = 0; reader < team.size(); ++reader) {
            __builtin_prefetch(out[reader].base);
            prefetch_for_writing(mine + reader * fragment.most);
        }
        pack_for_each_reader(team, out, fragment, mine);
        round.post(size, everyone);
        co_await round.all_posted();
        for (int writer = 0; writer < team.size(); ++writer) {
            __builtin_prefetch(round.area(writer, size) + team.rank() * fragment.most);
            prefetch_for_writing(in[writer].base);
        }
        for (int step = 1; step < team.size(); ++step) round.check(team.after(step), size);
        for (int step = 1; step < team.size() && !team.execution().fault(); ++step) {
            const int writer = team.after(step);
            prefetch(round.area(team.after(step + 1), size) + team.rank() * fragment.most, fragment.most);
            fragment.unpack(round.area(writer, size) + team.rank() * fragment.most, in[writer]);
        }
        round.finish(everyone);
        fragment.offset += fragment.most;
        // After a fault, the ranks may disagree on the number of rounds.
    } while (fragment.offset < block && !team.execution().fault());
}

namespace {

/// With the padding of pairs.
std::size_t span_of(const Buffer& data) { return static_cast<std::size_t>(data.count * data.layout->extent()); }

Count elements_per_slot(const Team& team, const Buffer& data) {
    return static_cast<Count>(team.segment()->capacity()) / data.layout->extent();
}

/// `shape` at another address.
Buffer moved_to(std::byte* area, const Buffer& shape) { return {area, shape.count, shape.layout}; }

void copy_elements(const Buffer& from, const Buffer& to) {
    if (!from.contiguous()) return datatypes::copy(from, to);
    copy_bytes(to.base, from.base, from.size());
}

}  // namespace

// w + n b + p n c, in the terms of algorithms.hpp. Every rank combines all contributions in rank order, and so gets the
// same bits.
Task allreduce_flat_in_shm(Team team, Buffer in, Buffer out, Reducer reducer) {
    const std::size_t size = span_of(in);
    const Round round(team);
    co_await round.room(size);
    copy_elements(in, moved_to(round.area(team.rank(), size), in));
    round.post(size, everyone);
    co_await round.all_posted();

    const std::byte* sum = nullptr;
    for (int rank = 0; rank < team.size(); ++rank) {
        if (rank != team.rank()) round.check(rank, size);
        // This rank's header may have moved to a reader's cache, so its input is nearer, while that is not overwritten.
        const bool from_input = rank == team.rank() && (rank < 2 || in.base != out.base);
        const std::byte* next = from_input ? in.base : round.area(rank, size);
        if (rank > 0) reducer.kernel()(sum, next, out.base, static_cast<std::size_t>(in.count));
        sum = rank > 0 ? out.base : next;
    }
    round.finish(everyone);
}

// w + n b + p n c. Every rank combines the contributions of those before it.
Task scan_flat_in_shm(Team team, Buffer in, Buffer out, Reducer reducer, Scan kind) {
    const std::size_t size = span_of(in);
    const Round round(team);
    const auto posted_by = [&](int rank) { return moved_to(round.area(rank, size), in); };
    co_await round.room(size);
    copy_elements(in, posted_by(team.rank()));
    round.post(size, everyone);

    const int end = kind == Scan::inclusive ? team.rank() + 1 : team.rank();
    for (int rank = 0; rank < end; ++rank) {
        co_await round.posted(rank);
        if (rank != team.rank()) round.check(rank, size);
        if (rank > 0) reducer.combine(rank == 1 ? posted_by(0) : out, posted_by(rank), out);
    }
    if (end == 1) copy_elements(posted_by(0), out);
    round.finish(everyone);
}

// 2 w + p n c. Rank 0 turns each contribution, where it lies, into that rank's result.
Task scan_at_root_in_shm(Team team, Buffer in, Buffer out, Reducer reducer, Scan kind) {
    const std::size_t size = span_of(in);
    const Round round(team);
    const auto area_of = [&](int rank) { return moved_to(round.area(rank, size), in); };
    co_await round.room(size);
    copy_elements(in, area_of(team.rank()));
    if (team.rank() == 0) {
        co_await round.all_posted();
        for (int rank = 1; rank < team.size(); ++rank) round.check(rank, size);
        // A rank in another call, or with another size, may be using that memory for something else.
        const int end = team.execution().fault() ? 0 : team.size();
        for (int rank = 1; rank < end; ++rank) reducer.combine(area_of(rank - 1), area_of(rank), area_of(rank));
        for (int rank = end - 1; rank > 0 && kind == Scan::exclusive; --rank) {
            copy_elements(area_of(rank - 1), area_of(rank));
        }
        round.post(size, everyone);
    } else {
        round.post(size, 0);
        co_await round.posted(0);
        round.check(0, size);
    }
    if (team.rank() > 0 || kind == Scan::inclusive) copy_elements(area_of(team.rank()), out);
    round.finish(team.rank() == 0 ? everyone : 0);
}

// w + p n c. Only the root waits, unless the others get too far ahead.
Task reduce_at_root_in_shm(Team team, Buffer in, Buffer out, Reducer reducer, int root) {
    const std::size_t size = span_of(in);
    const Count most = elements_per_slot(team, in);
    for (Count first = 0; first == 0 || first < in.count; first += most) {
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

// p w for each p slots, and n c + n b. Each rank starts one chunk in its slot, and the ranks after it add to that
// where it lies, one after the other. So the input is read once, and each chunk is computed once for all.
Task reduce_by_ring_in_shm(Team team, Buffer in, Buffer out, Reducer reducer, int root) {
    const int ranks = team.size();
    const std::size_t size = span_of(in);
    const Count most = elements_per_slot(team, in) * ranks;
    for (Count first = 0; first < in.count; first += most) {
        const Count count = std::min(most, in.count - first);
        const Blocks chunks = Blocks::split(in.elements(first, count), ranks);
        const bool gets_result = root == everyone || root == team.rank();
        const Round round(team);
        const auto result = [&](int owner) { return Blocks::split(out.elements(first, count), ranks)[owner]; };
        const auto shared = [&](int owner) { return moved_to(round.area(owner, size), chunks[owner]); };

        co_await round.room(size);
        copy_elements(chunks[team.rank()], shared(team.rank()));
        round.post_quietly(size, everyone);
        for (int step = 1; step < ranks; ++step) {
            round.complete_steps(step, team.after(1));
            co_await round.steps_completed(team.after(-1), step);
            const int owner = team.after(-step);
            // The last step completes a chunk.
            const Buffer sum = shared(owner);
            std::byte* copy = gets_result && step == ranks - 1 ? result(owner).base : sum.base;
            reducer.kernel()(sum.base, chunks[owner].base, sum.base, copy, static_cast<std::size_t>(sum.count));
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

Task allreduce_by_ring_in_shm(Team team, Buffer in, Buffer out, Reducer reducer) {
    return reduce_by_ring_in_shm(team, in, out, reducer, everyone);
}

}  // namespace minimpi::collectives
