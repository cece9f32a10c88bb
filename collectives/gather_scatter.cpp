// Gathers and scatters with messages. Here n is the size of all blocks together.
//
// An empty block is sent too, so that ranks of which only one has a count of 0 find that out.
#include <cstring>
#include <vector>

#include "collectives/algorithms.hpp"
#include "collectives/buffers.hpp"
#include "collectives/tree.hpp"

namespace minimpi::collectives {

// p a + n b.
Task gather_directly(Team team, Buffer mine, Blocks all, int root) {
    if (team.rank() == root) {
        for (int rank = 0; rank < team.size(); ++rank) {
            if (rank != root) team.receive(all[rank], rank);
        }
        if (root != nobody) team.copy(mine, all[root]);
    } else {
        team.send(mine, root);
    }
    co_await team.wait();
}

// p a + n b.
Task scatter_directly(Team team, Blocks all, Buffer mine, int root) {
    if (team.rank() == root) {
        for (int rank = 0; rank < team.size(); ++rank) {
            if (rank != root) team.send(all[rank], rank);
        }
        if (root != nobody) team.copy(all[root], mine);
    } else {
        team.receive(mine, root);
    }
    co_await team.wait();
}

namespace {

/// The largest block that goes through the tree. Only a block's sender knows its size, so the tree always runs, and
/// tells the receiver if the block comes directly instead.
constexpr std::size_t largest_block_in_tree = 1 * KiB;

/// Goes before each block that is gathered: its size, or `sent_directly` with no block behind it.
using BlockHeader = std::uint16_t;
constexpr BlockHeader sent_directly = 0xffff;
constexpr std::size_t largest_record = sizeof(BlockHeader) + largest_block_in_tree;

/// Unpacks the `records` of all nodes but the root, and starts the receives of blocks that are not among them.
void take_records(const Team& team, const Tree& tree, ByteView records, const Blocks& all) {
    for (int node = 1; !records.empty(); ++node) {
        const int rank = tree.rank_of(node);
        const auto size = load<BlockHeader>(records.data());
        records = records.subspan(sizeof size);
        if (size == sent_directly) {
            team.receive(all[rank], rank);
            continue;
        }
        team.check_size(rank, size, all[rank]);
        datatypes::copy(datatypes::raw_buffer(records.first(size)), all[rank]);
        records = records.subspan(size);
    }
}

}  // namespace

// (k - 1) logk(p) a + n b, and p a more for large blocks.
Task gather_by_tree(Team team, Buffer mine, Blocks all, int root) {
    const Tree tree(team, root, Tree::octal);
    const Scratch records((tree.end() - tree.self()) * largest_record);
    const auto room_of = [&](int child) {
        return records.part((child - tree.self()) * largest_record, (tree.end_of(child) - child) * largest_record);
    };
    std::vector<std::size_t> sizes(tree.end() - tree.self() - 1);
    for (int child = tree.self() + 1; child < tree.end(); child = tree.end_of(child)) {
        team.receive_unchecked(room_of(child), tree.rank_of(child), sizes[child - tree.self() - 1]);
    }
    if (tree.is_root()) team.copy(mine, all[root]);
    co_await team.wait();

    const bool direct = mine.size() > largest_block_in_tree;
    std::size_t end = 0;
    if (!tree.is_root()) {
        store(records.data(), direct ? sent_directly : static_cast<BlockHeader>(mine.size()));
        end = sizeof(BlockHeader) + (direct ? 0 : mine.size());
        datatypes::copy(mine, records.part(sizeof(BlockHeader), end - sizeof(BlockHeader)));
    }
    for (int child = tree.self() + 1; child < tree.end(); child = tree.end_of(child)) {
        const std::size_t size = sizes[child - tree.self() - 1];
        std::memmove(records.data() + std::exchange(end, end + size), room_of(child).base, size);
    }
    if (tree.is_root()) {
        // Behind a lost subtree, records would be taken for those of other ranks.
        if (!team.execution().spreads_fault()) take_records(team, tree, {records.data(), end}, all);
    } else {
        team.send(records.part(0, end), tree.parent_rank());
        if (direct) team.send(mine, root);
    }
    co_await team.wait();
}

// (k - 1) logk(p) a + n b, and p a more for large blocks, for which the tree carries empty messages.
Task scatter_by_tree(Team team, Blocks all, Buffer mine, int root) {
    const Tree tree(team, root, Tree::octal);
    const std::size_t nodes = tree.end() - tree.self();
    std::size_t size = nodes * largest_block_in_tree;
    if (tree.is_root()) size = all[root].size() <= largest_block_in_tree ? all.size() : 0;
    const Scratch packed(size);
    if (!tree.is_root()) {
        team.receive_unchecked(packed.buffer(), tree.parent_rank(), size);
        co_await team.wait();
    } else if (size > 0) {
        all.pack(root, team.size(), packed.data());
    }

    const std::size_t block = size / nodes;
    for (int child = tree.child_before(tree.end()); child != tree.self(); child = tree.child_before(child)) {
        const int count = tree.end_of(child) - child;
        team.send(packed.part((child - tree.self()) * block, count * block), tree.rank_of(child));
    }
    if (block > 0 || team.execution().spreads_fault()) {
        team.check_size(root, block, mine);
        if (!tree.is_root() || !same(all[root], mine)) datatypes::copy(packed.part(0, block), mine);
        co_await team.wait();
    } else {
        co_await scatter_directly(team, all, mine, root);
    }
}

}  // namespace minimpi::collectives
