// Collectives in which every rank gets a block from every other, or from its neighbours, with messages. Here n is the
// size of all blocks that one rank receives.
#include "collectives/algorithms.hpp"
#include "collectives/buffers.hpp"

namespace minimpi::collectives {

// log2(p) a + n b. A rank collects the blocks from its own on, and doubles their number in each round.
Task allgather_by_bruck(Team team, Blocks all) {
    const Scratch packed(all.size());
    all.pack(team.rank(), 1, packed.data());
    for (int have = 1; have < team.size(); have *= 2) {
        const int count = std::min(have, team.size() - have);
        const Buffer first = packed.part(0, all.size(team.rank(), count));
        const Buffer next = packed.part(all.size(team.rank(), have), all.size(team.after(have), count));
        co_await team.exchange(first, team.after(-have), next, team.after(have));
    }
    if (team.execution().fault()) co_return;
    all.unpack(packed.data() + all[team.rank()].size(), team.rank() + 1, team.size() - 1);
}

// (p - 1) a + n b, with no copy.
Task allgather_by_ring(Team team, Blocks all) {
    for (int step = 0; step < team.size() - 1; ++step) {
        co_await team.exchange(all[team.after(-step)], team.after(1), all[team.after(-step - 1)], team.after(-1));
    }
}

// A gather and a broadcast, so one wait for all ranks but the root.
Task allgather_through_root(Team team, Blocks all) {
    co_await gather_directly(team, all[team.rank()], all, 0);
    const Scratch packed(all.size());
    if (team.rank() == 0) all.pack(0, all.number(), packed.data());
    co_await broadcast(team, packed.buffer(), 0);
    if (team.rank() != 0 && !team.execution().fault()) all.unpack(packed.data(), 0, all.number());
}

// log2(p) (a + n b / 2). The block at place i has i ranks to go, and hops once for each bit of i.
Task alltoall_by_bruck(Team team, Blocks out, Blocks in) {
    const int places = team.size();
    const std::size_t block = out[0].size();
    const Scratch travelling(places * block);
    const Scratch leaving(places / 2 * block);
    const Scratch arriving(places / 2 * block);
    team.check_size(team.rank(), block, in[0]);
    out.pack(team.rank(), places, travelling.data());

    for (int hop = 1; hop < places; hop *= 2) {
        std::size_t size = 0;
        for (int place = hop; place < places; place = (place + 1) | hop, size += block) {
            copy_bytes(leaving.data() + size, travelling.data() + place * block, block);
        }
        co_await team.exchange(leaving.part(0, size), team.after(hop), arriving.part(0, size), team.after(-hop));
        size = 0;
        for (int place = hop; place < places; place = (place + 1) | hop, size += block) {
            copy_bytes(travelling.data() + place * block, arriving.data() + size, block);
        }
    }
    if (team.execution().fault()) co_return;
    for (int place = 0; place < places; ++place) in.unpack(travelling.data() + place * block, team.after(-place), 1);
}

namespace {

/// In step s, ranks whose numbers add up to s are partners. Since all take the steps in order, each may have as many
/// under way as it likes.
class Pairing {
public:
    Pairing(const Team& team, const Team& others) : rank_(team.rank()), steps_(std::max(team.size(), others.size())) {}

    int steps() const { return steps_; }
    int partner(int step) const { return step < rank_ ? step - rank_ + steps_ : step - rank_; }

private:
    int rank_;
    int steps_;
};

bool is_omitted(const Buffer& block, EmptyBlocks empty) { return empty == EmptyBlocks::omitted && block.size() == 0; }

constexpr int steps_under_way = 64;
constexpr std::size_t bytes_staged_in_place = 4 * MiB;

// p a + 2 n b. Each block is set aside before its partner's arrives, as many at a time as the staging area holds.
Task swap_pairwise(Team team, Blocks blocks, EmptyBlocks empty) {
    const Pairing pairing(team, team);
    const Scratch staging(std::max(blocks.largest().size(), std::min(blocks.size(), bytes_staged_in_place)));
    std::size_t staged = 0;
    for (int step = 0; step < pairing.steps(); ++step) {
        const int partner = pairing.partner(step);
        const Buffer block = blocks[partner];
        if (partner == team.rank() || is_omitted(block, empty)) continue;
        if (staged + block.size() > staging.buffer().size() || step % steps_under_way == 0) {
            co_await team.wait();
            staged = 0;
        }
        const Buffer saved = staging.part(staged, block.size());
        staged += block.size();
        datatypes::copy(block, saved);
        team.receive(block, partner);
        team.send(saved, partner);
    }
    co_await team.wait();
}

bool all_same(const Blocks& a, const Blocks& b) {
    for (int index = 0; index < a.number(); ++index) {
        if (!same(a[index], b[index]) || a[index].count != b[index].count) return false;
    }
    return true;
}

Task start_pairwise(const Team& team, const Blocks& out, const Blocks& in, EmptyBlocks empty) {
    return all_same(out, in) ? swap_pairwise(team, in, empty) : exchange_pairwise(team, team, out, in, empty);
}

}  // namespace

Task alltoall_pairwise(Team team, Blocks out, Blocks in) { return start_pairwise(team, out, in, EmptyBlocks::sent); }

Task alltoallv_pairwise(Team team, Blocks out, Blocks in) {
    return start_pairwise(team, out, in, EmptyBlocks::omitted);
}

// p a + n b.
Task exchange_pairwise(Team team, Team others, Blocks out, Blocks in, EmptyBlocks empty) {
    const Pairing pairing(team, others);
    for (int first = 0; first < pairing.steps(); first += steps_under_way) {
        const int end = std::min(first + steps_under_way, pairing.steps());
        const auto for_each_partner = [&](const Blocks& blocks, void (Team::*start)(const Buffer&, int) const) {
            for (int step = first; step < end; ++step) {
                const int partner = pairing.partner(step);
                if (partner >= others.size() || partner == others.rank() || is_omitted(blocks[partner], empty))
                    continue;
                (others.*start)(blocks[partner], partner);
            }
        };
        for_each_partner(in, &Team::receive);
        for_each_partner(out, &Team::send);
        if (first == 0 && others.rank() != nobody) team.copy(out[team.rank()], in[team.rank()]);
        co_await team.wait();
    }
}

// a + n b, with all messages under way at once.
Task exchange_with_neighbours(Team team, Neighbours neighbours, Blocks out, Blocks in) {
    // Two messages between the same ranks match in order. So where both neighbours of a pair are one rank, the block
    // that it sent first, to its lower side, must meet the receive for this rank's upper side.
    for (int turn = 0; turn < in.number(); ++turn) {
        const int index = neighbours.paired ? turn ^ 1 : turn;
        if (neighbours.sources[index] >= 0) team.receive(in[index], neighbours.sources[index]);
    }
    for (int index = 0; index < out.number(); ++index) {
        if (neighbours.destinations[index] >= 0) team.send(out[index], neighbours.destinations[index]);
    }
    co_await team.wait();
}

}  // namespace minimpi::collectives
