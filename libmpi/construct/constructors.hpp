// The constructors of communicators. Each returns null where MPI returns MPI_COMM_NULL, and passes on the parent's
// error handler. Only those that say so send messages.
//
// A new communicator gets its context without one. Each member derives the same seed: from the parent's context and its
// count of constructions, or, where only the members take part, from a tag and a count kept for that tag and those
// members. The context is a 64-bit hash of the seed and the members. Among n communicators that are alive in a process,
// two collide with a chance of n^2 / 2^65.
#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "libmpi/comm/communicator.hpp"
#include "libmpi/comm/topology.hpp"
#include "support/function_ref.hpp"

namespace minimpi::construct {

/// Null unless this process is in `local` and `remote` has members. The two sides of an intercommunicator get the same
/// context, and communicators that are made from one seed but other members get different ones.
Ref<Communicator> from_seed(std::uint64_t seed, const Ref<Group>& local, const Ref<Group>& remote,
                            const Ref<ErrorHandler>& handler);

/// Counts as the parent's next construction, also where the result is null.
Ref<Communicator> next_child(Communicator& parent, const Ref<Group>& local, const Ref<Group>& remote);

inline Ref<Communicator> next_child(Communicator& parent, const Ref<Group>& group) {
    return next_child(parent, group, group);
}

/// Of an intracommunicator, for a window or a file. It has no attributes and no topology.
Ref<Communicator> internal_duplicate(Communicator& parent);

/// Seeds for constructors that are ordered only among calls with the same tag and members.
class TaggedSeeds {
public:
    std::uint64_t next(std::uint64_t tag, const Group& local, const Group& remote);

private:
    std::unordered_map<std::uint64_t, std::uint64_t> counts_;
};

/// For constructors that have no parent. Sessions share it, since one may meet several in another process.
TaggedSeeds& parentless_seeds();

/// With the topology and attributes. The user holds the result already, since callbacks need its handle.
MPI_Comm duplicate(Communicator& parent, const Info& hints);
/// For MPI_Comm_idup. It is over on return too, but matches only others of its kind.
MPI_Comm duplicate_nonblocking(Communicator& parent, const Info& hints);

/// `group` is part of the parent's local group. On an intercommunicator this is a split.
Ref<Communicator> create(Communicator& parent, Group& group);

// Only the members of `group` take part.
Ref<Communicator> create_group(Communicator& parent, Group& group, int tag);
Ref<Communicator> create_from_group(Group& group, std::string_view tag, const Ref<ErrorHandler>& handler);

/// Empty for a rank that joins no part.
using Colour = std::optional<std::uint64_t>;

/// One allgather in each group or, among many ranks, a way up and down a tree.
Ref<Communicator> split(Communicator& parent, Colour colour, int key);

/// How the leader of a group reaches the other group's leader.
struct Bridge {
    Communicator* comm;
    int remote_leader;
    int tag;
};

/// The leaders exchange their groups and broadcast the other's. `bridge` is called only on the leader; an Error that
/// it throws is raised on the whole group.
Ref<Communicator> create_intercommunicator(Communicator& local, int leader, FunctionRef<Bridge()> bridge);

/// The leader broadcasts the group that `remote` returns, or the Error that it throws.
Ref<Communicator> create_intercommunicator(Group& local, int leader, FunctionRef<const Group&()> remote,
                                           int remote_leader, std::string_view tag, const Ref<ErrorHandler>& handler);

/// One allgather across.
Ref<Communicator> merge(Communicator& parent, bool high);

// Ranks keep their order, and those beyond the topology's size get null.
Ref<Communicator> create_grid(Communicator& parent, std::vector<Cartesian::Dimension> dimensions);
Ref<Communicator> create_subgrid(Communicator& parent, const Cartesian& grid, std::span<const int> remains);
Ref<Communicator> create_graph(Communicator& parent, std::span<const int> index, std::span<const int> edges);
Ref<Communicator> create_distributed_graph(Communicator& parent, DistributedGraph::Edges in,
                                           DistributedGraph::Edges out, bool weighted);

struct Edge {
    int source;
    int destination;
    int weight;
};

/// Sends each edge to both its ends, in a sparse exchange. If `edges` throws an Error on one rank, all throw.
Ref<Communicator> create_distributed_graph(Communicator& parent, FunctionRef<std::vector<Edge>()> edges, bool weighted);

/// Passes on a new communicator or null.
inline Ref<Communicator> with_hints(Ref<Communicator> made, const Info& hints) {
    if (made) made->hints.update(hints);
    return made;
}

}  // namespace minimpi::construct
