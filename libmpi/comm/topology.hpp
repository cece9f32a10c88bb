// Virtual topologies, as one rank of their communicator sees them. They never change, so duplicates share them.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>
#include <vector>

#include "support/ref.hpp"

namespace minimpi {

class Topology : public RefCounted {
public:
    virtual ~Topology() = default;

    /// MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH.
    int kind() const { return kind_; }

    /// This rank's neighbours, in the order of the blocks of a neighbourhood collective. A rank may occur several
    /// times. A grid lists, for each dimension, the lower and then the upper neighbour, or MPI_PROC_NULL.
    std::span<const int> sources() const { return sources_; }
    std::span<const int> destinations() const { return destinations_; }

protected:
    explicit Topology(int kind) : kind_(kind) {}

    std::vector<int> sources_;
    std::vector<int> destinations_;

private:
    int kind_;
};

/// A grid whose ranks are numbered in row-major order. With no dimensions it has one rank.
class Cartesian final : public Topology {
public:
    static constexpr int own_kind = MPI_CART;

    struct Dimension {
        int length;
        bool periodic;
    };

    /// The lengths are positive, and their product fits an int and exceeds `rank`.
    Cartesian(std::vector<Dimension> dimensions, int rank);

    const std::vector<Dimension>& dimensions() const { return dimensions_; }

    std::vector<int> coordinates_of(int rank) const;

    /// Wraps round in periodic dimensions. Throws MPI_ERR_ARG for a coordinate beyond the edge of any other.
    int rank_at(std::span<const int> coordinates) const;

    /// The rank that lies `steps` from this one along a dimension; MPI_PROC_NULL beyond an edge.
    int shifted(std::size_t dimension, std::int64_t steps) const;

    /// The ranks, in order, that differ from this one only in the dimensions for which `remains` is not 0.
    std::vector<int> slice(std::span<const int> remains) const;

private:
    std::vector<Dimension> dimensions_;
    /// For each dimension, the difference in rank that one step makes.
    std::vector<int> strides_;
    int rank_;
};

/// Writes `product` as `count` factors that do not increase and whose first and last are as close as can be.
std::vector<int> balanced_factors(int product, std::size_t count);

/// A graph of which every rank knows all.
class Graph final : public Topology {
public:
    static constexpr int own_kind = MPI_GRAPH;

    /// The edges of node n end in `edges` at `index[n]`, and start where those of the node before end.
    Graph(std::span<const int> index, std::span<const int> edges, int rank)
        : Topology(own_kind), index_(index.begin(), index.end()), edges_(edges.begin(), edges.end()) {
        const std::span<const int> own = neighbours_of(rank);
        destinations_.assign(own.begin(), own.end());
        sources_ = destinations_;
    }

    std::span<const int> index() const { return index_; }
    std::span<const int> edges() const { return edges_; }

    std::span<const int> neighbours_of(int rank) const {
        return edges().first(index_[rank]).subspan(rank == 0 ? 0 : index_[rank - 1]);
    }

private:
    std::vector<int> index_;
    std::vector<int> edges_;
};

/// A graph of which each rank knows only its own edges.
class DistributedGraph final : public Topology {
public:
    static constexpr int own_kind = MPI_DIST_GRAPH;

    /// The far ends of edges. `weights` is empty in a graph that is not weighted.
    struct Edges {
        std::vector<int> ranks;
        std::vector<int> weights;
    };

    DistributedGraph(Edges in, Edges out, bool weighted)
        : Topology(own_kind),
          source_weights_(std::move(in.weights)),
          destination_weights_(std::move(out.weights)),
          weighted_(weighted) {
        sources_ = std::move(in.ranks);
        destinations_ = std::move(out.ranks);
    }

    bool weighted() const { return weighted_; }
    std::span<const int> source_weights() const { return source_weights_; }
    std::span<const int> destination_weights() const { return destination_weights_; }

private:
    std::vector<int> source_weights_;
    std::vector<int> destination_weights_;
    bool weighted_;
};

}  // namespace minimpi
