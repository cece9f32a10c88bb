#include "libmpi/comm/topology.hpp"

#include <algorithm>
#include <limits>

#include "libmpi/core/error.hpp"

namespace minimpi {
namespace {

int wrap_round(std::int64_t coordinate, int length) {
    return static_cast<int>((coordinate % length + length) % length);
}

}  // namespace

Cartesian::Cartesian(std::vector<Dimension> dimensions, int rank)
    : Topology(own_kind), dimensions_(std::move(dimensions)), strides_(dimensions_.size()), rank_(rank) {
    int stride = 1;
    for (std::size_t dimension = dimensions_.size(); dimension-- > 0;) {
        strides_[dimension] = stride;
        stride *= dimensions_[dimension].length;
    }
    for (std::size_t dimension = 0; dimension < dimensions_.size(); ++dimension) {
        sources_.push_back(shifted(dimension, -1));
        sources_.push_back(shifted(dimension, 1));
    }
    destinations_ = sources_;
}

std::vector<int> Cartesian::coordinates_of(int rank) const {
    std::vector<int> coordinates(dimensions_.size());
    for (std::size_t dimension = 0; dimension < dimensions_.size(); ++dimension) {
        coordinates[dimension] = rank / strides_[dimension] % dimensions_[dimension].length;
    }
    return coordinates;
}

int Cartesian::rank_at(std::span<const int> coordinates) const {
    int rank = 0;
    for (std::size_t dimension = 0; dimension < dimensions_.size(); ++dimension) {
        const auto [length, periodic] = dimensions_[dimension];
        const int inside = wrap_round(coordinates[dimension], length);
        if (!periodic && inside != coordinates[dimension]) {
            fail(MPI_ERR_ARG, "coords[{}] is {}, but that dimension is not periodic and goes from 0 to {}", dimension,
                 coordinates[dimension], length - 1);
        }
        rank += inside * strides_[dimension];
    }
    return rank;
}

int Cartesian::shifted(std::size_t dimension, std::int64_t steps) const {
    const auto [length, periodic] = dimensions_[dimension];
    const int here = rank_ / strides_[dimension] % length;
    const int there = wrap_round(here + steps, length);
    if (!periodic && there != here + steps) return MPI_PROC_NULL;
    return rank_ + (there - here) * strides_[dimension];
}

std::vector<int> Cartesian::slice(std::span<const int> remains) const {
    const std::vector<int> own = coordinates_of(rank_);
    std::vector<int> ranks{rank_};
    for (std::size_t dimension = 0; dimension < dimensions_.size(); ++dimension) {
        if (!remains[dimension]) continue;
        for (const int rank : std::exchange(ranks, {})) {
            for (int coordinate = 0; coordinate < dimensions_[dimension].length; ++coordinate) {
                ranks.push_back(rank + (coordinate - own[dimension]) * strides_[dimension]);
            }
        }
    }
    return ranks;
}

namespace {

/// Rounded down. Both arguments are positive.
int root_of(int number, std::size_t degree) {
    if (degree == 1) return number;
    for (int root = 1;; ++root) {
        int rest = number;
        for (std::size_t step = 0; step < degree && rest > 0; ++step) rest /= root + 1;
        if (rest == 0) return root;
    }
}

/// Tries the factorizations in lexicographic order, and skips those that must spread wider than the best so far.
class FactorSearch {
public:
    FactorSearch(int product, std::size_t count) : count_(count) {
        for (int divisor = 1; divisor <= product / divisor; ++divisor) {
            if (product % divisor != 0) continue;
            divisors_.push_back(divisor);
            if (divisor != product / divisor) divisors_.push_back(product / divisor);
        }
        std::ranges::sort(divisors_);
        if (product > 1) extend(product);
        best_.resize(count, 1);
    }

    std::vector<int> take() { return std::move(best_); }

private:
    /// `rest` is the product of the factors that are still to choose.
    void extend(int rest) {
        const std::size_t left = count_ - chosen_.size();
        if (rest == 1) return consider(left > 0 ? 1 : chosen_.back());
        if (left == 0) return;

        // The next factor is at least the geometric mean of what is left, and the last one at most.
        const int mean = root_of(rest, left);
        const int largest = chosen_.empty() ? rest : std::min(rest, chosen_.back());
        for (auto next = std::ranges::lower_bound(divisors_, mean); next != divisors_.end(); ++next) {
            const int first = chosen_.empty() ? *next : chosen_.front();
            if (*next > largest || first - mean > best_spread_) break;
            if (*next == 1 || rest % *next != 0) continue;
            chosen_.push_back(*next);
            extend(rest / *next);
            chosen_.pop_back();
        }
    }

    void consider(int last) {
        const int spread = chosen_.front() - last;
        if (spread > best_spread_ || (spread == best_spread_ && !ends_higher(chosen_, best_))) return;
        best_spread_ = spread;
        best_ = chosen_;
    }

    /// Breaks ties: whether the small factors of `one` are larger than those of `other`, the smallest first.
    static bool ends_higher(const std::vector<int>& one, const std::vector<int>& other) {
        if (one.size() != other.size()) return one.size() > other.size();
        return std::lexicographical_compare(other.rbegin(), other.rend(), one.rbegin(), one.rend());
    }

    std::size_t count_;
    std::vector<int> divisors_;
    /// Without the factors of 1 that fill them up.
    std::vector<int> chosen_;
    std::vector<int> best_;
    int best_spread_ = std::numeric_limits<int>::max();
};

}  // namespace

std::vector<int> balanced_factors(int product, std::size_t count) { return FactorSearch(product, count).take(); }

}  // namespace minimpi
