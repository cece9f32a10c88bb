// The bodies of bindings/table/groups.table, whose generated entry points include this file.
#include <algorithm>

#include "libmpi/api/arguments.hpp"

namespace minimpi::api {
namespace {

int group_size(const Group& group) { return group.size(); }
int group_rank(const Group& group) { return group.rank(); }

void group_translate_ranks(const Group& from, std::span<const int> ranks, const Group& to, std::span<int> results) {
    std::ranges::transform(ranks, results.begin(), [&](int rank) {
        return rank == MPI_PROC_NULL ? rank : to.rank_of(from.members()[rank_in(from, rank, "a rank in ranks1")]);
    });
}

std::span<const int> distinct_ranks(const Group& group, std::span<const int> ranks, const char* name) {
    std::vector<int> sorted(ranks.begin(), ranks.end());
    std::ranges::sort(sorted);
    const std::string element = text("a rank in {}", name);
    for (const int rank : sorted) rank_in(group, rank, element.c_str());
    if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
        fail(MPI_ERR_RANK, "{} holds rank {} more than once", name, *twice);
    }
    return ranks;
}

/// The ranks of (first, last, stride) triplets. Stops once there are too many for them to be valid.
std::vector<int> expand_ranges(const Group& group, std::span<int[3]> ranges) {
    std::vector<int> ranks;
    for (const auto& [first, last, stride] : ranges) {
        if (stride == 0 || (stride > 0 ? first > last : first < last)) {
            fail(MPI_ERR_ARG, "ranges holds ({}, {}, {}), whose stride does not lead from the first to the last", first,
                 last, stride);
        }
        for (std::int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
            ranks.push_back(static_cast<int>(rank));
            if (std::ssize(ranks) > group.size()) return ranks;
        }
    }
    return ranks;
}

Ref<Group> group_incl(Group& group, std::span<const int> ranks) {
    return include(group, distinct_ranks(group, ranks, "ranks"));
}

Ref<Group> group_excl(Group& group, std::span<const int> ranks) {
    return exclude(group, distinct_ranks(group, ranks, "ranks"));
}

Ref<Group> group_range_incl(Group& group, std::span<int[3]> ranges) {
    return include(group, distinct_ranks(group, expand_ranges(group, ranges), "ranges"));
}

Ref<Group> group_range_excl(Group& group, std::span<int[3]> ranges) {
    return exclude(group, distinct_ranks(group, expand_ranges(group, ranges), "ranges"));
}

void group_free(Group& group) { group.take_handle(); }

}  // namespace
}  // namespace minimpi::api
