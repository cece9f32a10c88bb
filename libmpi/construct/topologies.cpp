// The constructors of communicators with a topology. Ranks are never reordered.
#include "libmpi/coll/internal.hpp"
#include "libmpi/construct/constructors.hpp"

namespace minimpi::construct {
namespace {

Ref<Communicator> child_of_first_ranks(Communicator& parent, std::size_t size) {
    Group& group = parent.local_group();
    if (size == group.members().size()) return next_child(parent, &group);
    const std::span<const ProcessName> first = std::span(group.members()).first(size);
    return next_child(parent, group.derive({first.begin(), first.end()}));
}

/// Sends `outgoing[r]` to rank r, and returns what came, in the order of the senders.
std::vector<std::vector<Edge>> exchange_edges(Communicator& comm, const std::vector<std::vector<Edge>>& outgoing) {
    const std::size_t size = outgoing.size();
    std::vector<std::uint64_t> sent_counts(size);
    std::vector<std::uint64_t> received_counts(size);
    std::vector<ByteView> to(size);
    std::vector<ByteSpan> from(size);
    for (std::size_t rank = 0; rank < size; ++rank) {
        sent_counts[rank] = outgoing[rank].size();
        to[rank] = bytes_of(sent_counts[rank]);
        from[rank] = std::as_writable_bytes(std::span(&received_counts[rank], 1));
    }
    coll::alltoallv(comm, to, from);

    std::vector<std::vector<Edge>> incoming(size);
    for (std::size_t rank = 0; rank < size; ++rank) {
        incoming[rank].resize(received_counts[rank]);
        to[rank] = std::as_bytes(std::span(outgoing[rank]));
        from[rank] = std::as_writable_bytes(std::span(incoming[rank]));
    }
    coll::alltoallv(comm, to, from);
    return incoming;
}

}  // namespace

Ref<Communicator> create_grid(Communicator& parent, std::vector<Cartesian::Dimension> dimensions) {
    std::size_t size = 1;
    for (const Cartesian::Dimension& dimension : dimensions) size *= dimension.length;
    Ref<Communicator> child = child_of_first_ranks(parent, size);
    if (child) child->set_topology(make_ref<Cartesian>(std::move(dimensions), child->rank()));
    return child;
}

Ref<Communicator> create_subgrid(Communicator& parent, const Cartesian& grid, std::span<const int> remains) {
    std::vector<Cartesian::Dimension> dimensions;
    for (std::size_t dimension = 0; dimension < remains.size(); ++dimension) {
        if (remains[dimension]) dimensions.push_back(grid.dimensions()[dimension]);
    }
    Ref<Communicator> child = next_child(parent, include(parent.local_group(), grid.slice(remains)));
    child->set_topology(make_ref<Cartesian>(std::move(dimensions), child->rank()));
    return child;
}

Ref<Communicator> create_graph(Communicator& parent, std::span<const int> index, std::span<const int> edges) {
    Ref<Communicator> child = child_of_first_ranks(parent, index.size());
    if (child) child->set_topology(make_ref<Graph>(index, edges, child->rank()));
    return child;
}

Ref<Communicator> create_distributed_graph(Communicator& parent, DistributedGraph::Edges in,
                                           DistributedGraph::Edges out, bool weighted) {
    Ref<Communicator> child = next_child(parent, &parent.local_group());
    child->set_topology(make_ref<DistributedGraph>(std::move(in), std::move(out), weighted));
    return child;
}

Ref<Communicator> create_distributed_graph(Communicator& parent, std::span<const Edge> edges, bool weighted) {
    std::vector<std::vector<Edge>> outgoing(parent.size());
    for (const Edge& edge : edges) {
        outgoing[edge.source].push_back(edge);
        if (edge.destination != edge.source) outgoing[edge.destination].push_back(edge);
    }

    // Both ends see parallel edges in the same order, which pairs up the blocks of a neighbourhood collective.
    DistributedGraph::Edges in;
    DistributedGraph::Edges out;
    const auto add = [&](DistributedGraph::Edges& to, int rank, int weight) {
        to.ranks.push_back(rank);
        if (weighted) to.weights.push_back(weight);
    };
    for (const std::vector<Edge>& from_one_rank : exchange_edges(parent, outgoing)) {
        for (const Edge& edge : from_one_rank) {
            if (edge.destination == parent.rank()) add(in, edge.source, edge.weight);
            if (edge.source == parent.rank()) add(out, edge.destination, edge.weight);
        }
    }
    return create_distributed_graph(parent, std::move(in), std::move(out), weighted);
}

}  // namespace minimpi::construct
