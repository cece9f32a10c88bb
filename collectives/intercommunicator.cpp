// Collectives between two groups. Rank 0 acts for its group, so each costs one message and one or two collectives
// within a group.
#include <algorithm>

#include "collectives/algorithms.hpp"
#include "collectives/buffers.hpp"

namespace minimpi::collectives {
namespace {

/// Rank 0 of each group gets the reduction over the other group.
Task exchange_reductions(Team local, Team remote, Buffer in, Buffer out, Reducer reducer) {
    const Scratch ours(in, local.rank() == 0);
    co_await reduce(local, in, ours.buffer(), reducer, 0);
    if (local.rank() == 0) co_await remote.exchange(ours.buffer(), 0, out, 0);
}

}  // namespace

// A barrier, a, and a broadcast.
Task barrier_across(Team local, Team remote) {
    co_await barrier(local);
    if (local.rank() == 0) co_await remote.exchange(no_data(), 0, no_data(), 0);
    co_await broadcast_by_binomial_tree(local, no_data(), 0);
}

// a + n b, and a broadcast.
Task broadcast_across(Team local, Team remote, Buffer data, int root) {
    if (root == nobody) {
        co_await remote.send_and_wait(data, 0);
    } else {
        if (local.rank() == 0) co_await remote.receive_and_wait(data, root);
        co_await pass_on_broadcast(local, data, 0);
    }
}

// p a + n b, and a broadcast. Rank 0 passes on the size of each block, and then the blocks.
Task allgather_across(Team local, Team remote, Buffer mine, Blocks all) {
    const std::size_t header = remote.size() * sizeof(std::size_t);
    const Scratch packed(header + all.size());
    auto* sizes = reinterpret_cast<std::size_t*>(packed.data());
    std::fill_n(sizes, remote.size(), 0);

    remote.send(mine, 0);
    for (int rank = 0; local.rank() == 0 && rank < remote.size(); ++rank) {
        remote.receive_unchecked(all[rank], rank, sizes[rank]);
    }
    co_await remote.wait();

    std::size_t end = header;
    for (int rank = 0; local.rank() == 0 && rank < remote.size(); ++rank) {
        remote.check_size(rank, sizes[rank], all[rank]);
        const std::size_t size = std::min(sizes[rank], all[rank].size());
        datatypes::copy(all[rank], packed.part(std::exchange(end, end + size), size));
    }
    co_await broadcast(local, local.rank() == 0 ? packed.part(0, end) : packed.buffer(), 0);

    for (int rank = 0; local.rank() > 0 && rank < remote.size() && !local.execution().fault(); ++rank) {
        remote.check_size(rank, sizes[rank], all[rank]);
        datatypes::copy(packed.part(std::exchange(end, end + sizes[rank]), sizes[rank]), all[rank]);
    }
}

// A reduce, and a + n b.
Task reduce_across(Team local, Team remote, Buffer in, Buffer out, Reducer reducer, int root) {
    if (root == nobody) {
        co_await remote.receive_and_wait(out, 0);
    } else {
        const Scratch ours(in, local.rank() == 0);
        co_await reduce(local, in, ours.buffer(), reducer, 0);
        if (local.rank() == 0) co_await remote.send_and_wait(ours.buffer(), root);
    }
}

// A reduce, a + n b, and a broadcast.
Task allreduce_across(Team local, Team remote, Buffer in, Buffer out, Reducer reducer) {
    co_await exchange_reductions(local, remote, in, out, reducer);
    co_await broadcast(local, out, 0);
}

// A reduce, a + n b, and a scatter.
Task reduce_scatter_across(Team local, Team remote, Blocks in, Buffer out, Reducer reducer) {
    const Scratch theirs(in.joined(), local.rank() == 0);
    co_await exchange_reductions(local, remote, in.joined(), theirs.buffer(), reducer);
    co_await scatter_result(local, theirs.buffer(), in, out);
}

}  // namespace minimpi::collectives
