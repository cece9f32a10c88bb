#include "oob/snapshot.hpp"

#include <algorithm>
#include <iterator>

#include "support/text.hpp"

namespace minimpi::oob {

RankSet RankSet::of(std::vector<int> ranks) {
    std::ranges::sort(ranks);
    RankSet set;
    for (const int rank : ranks) {
        if (set.empty() || rank > set.runs.back().last + 1) set.runs.push_back({rank, rank});
        set.runs.back().last = rank;
    }
    return set;
}

void RankSet::add(const RankSet& other) {
    std::vector<Run> both;
    std::ranges::merge(runs, other.runs, std::back_inserter(both));
    runs.clear();
    for (const Run& run : both) {
        if (empty() || run.first > runs.back().last + 1) runs.push_back(run);
        runs.back().last = std::max(runs.back().last, run.last);
    }
}

RankSet RankSet::without(int rank) const {
    RankSet rest;
    for (const Run& run : runs) {
        if (run.first < rank) rest.runs.push_back({run.first, std::min(run.last, rank - 1)});
        if (run.last > rank) rest.runs.push_back({std::max(run.first, rank + 1), run.last});
    }
    return rest;
}

int RankSet::size() const {
    int count = 0;
    for (const Run& run : runs) count += run.last - run.first + 1;
    return count;
}

bool RankSet::contains(int rank) const {
    const auto run = std::ranges::lower_bound(runs, rank, {}, &Run::last);
    return run != runs.end() && run->first <= rank;
}

std::vector<int> RankSet::list() const {
    std::vector<int> ranks;
    for (const Run& run : runs) {
        for (int rank = run.first; rank <= run.last; ++rank) ranks.push_back(rank);
    }
    return ranks;
}

bool RankSet::fits(int job_size) const {
    int lowest = 0;
    for (const Run& run : runs) {
        if (run.first < lowest || run.last < run.first || run.last >= job_size) return false;
        lowest = run.last + 2;
    }
    return true;
}

std::string RankSet::describe() const {
    constexpr std::size_t most_runs = 5;
    const std::vector<int> ranks = list();
    if (ranks.size() <= 1) return empty() ? "no rank" : text("rank {}", ranks[0]);

    const auto breaks_stride = [&](int rank, int next) { return next - rank != ranks[1] - ranks[0]; };
    if (runs.size() > most_runs && std::ranges::adjacent_find(ranks, breaks_stride) == ranks.end()) {
        return text("ranks {}, {}, ..., {}", ranks[0], ranks[1], ranks.back());
    }
    std::string words = "ranks";
    int left = size();
    for (std::size_t index = 0; index < std::min(runs.size(), most_runs); ++index) {
        const Run& run = runs[index];
        words += text("{} {}", index == 0 ? "" : ",", run.first);
        if (run.last > run.first) words += text("-{}", run.last);
        left -= run.last - run.first + 1;
    }
    return left == 0 ? words : text("{} and {} more", words, left);
}

}  // namespace minimpi::oob
