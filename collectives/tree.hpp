// The shape of all trees: binomial ones, and wider ones.
#pragma once

#include <algorithm>

#include "collectives/team.hpp"

namespace minimpi::collectives {

/// A k-nomial tree over a team. Nodes are ranks counted from the root, and every subtree is a range of them:
///
///     for (int child = tree.self() + 1; child < tree.end(); child = tree.end_of(child))
///
/// Written in base k, a node's parent is the node with its last non-zero digit cleared.
class Tree {
public:
    static constexpr int binomial = 2;
    /// For gathers and scatters, in which each level copies the data again.
    static constexpr int octal = 8;
    /// Flat up to this many ranks. When ranks outnumber cores, each level costs a turn of all of them.
    static constexpr int wide = 32;

    Tree(const Team& team, int root, int radix)
        : size_(team.size()), root_(root), radix_(radix), self_(team.wrap(team.rank() - root)) {}

    int self() const { return self_; }
    int rank_of(int node) const { return (node + root_) % size_; }

    /// Just past the subtree of a node.
    int end_of(int node) const { return node == 0 ? size_ : std::min(size_, node + last_place(node)); }
    int end() const { return end_of(self_); }

    bool is_root() const { return self_ == 0; }
    bool is_leaf() const { return end() == self_ + 1; }
    int parent_rank() const { return rank_of(parent_of(self_)); }

    /// The child whose subtree ends at `end`; this node if there is none.
    int child_before(int end) const {
        int node = end - 1;
        while (node != self_ && parent_of(node) != self_) node = parent_of(node);
        return node;
    }

private:
    int parent_of(int node) const { return node - node % (last_place(node) * radix_); }

    /// The value of the place of a node's last non-zero digit.
    int last_place(int node) const {
        int place = 1;
        while (node % (place * radix_) == 0) place *= radix_;
        return place;
    }

    int size_;
    int root_;
    int radix_;
    int self_;
};

}  // namespace minimpi::collectives
