// The language of --map-by, --rank-by and --bind-to, in Open MPI's and Hydra's dialects. Functions throw UsageError.
//
// Mapping decides which slots are used, ranking the order of the ranks on them, and binding each rank's CPUs. Their
// options depend on each other and come in any order, so they are collected first and settled together.
#pragma once

#include "mpirun/plan/request.hpp"

namespace minimpi::launcher {

/// Such as Hydra's `core:2`.
struct Parts {
    CpuLevel level = CpuLevel::machine;
    int count = 1;
};

struct MapPolicy {
    enum class Order { slots, host_file_lines, rank_file };

    Order order = Order::slots;
    /// The host file or rank file that gives the order.
    std::string file;
    Dealing dealing = Dealing::by_slot;
    std::optional<Parts> domain;
    std::optional<int> ranks_per_domain;
    std::optional<int> ranks_per_host;
    std::optional<int> cpus_per_rank;
    /// Whether a policy was named, and not only modifiers.
    bool chosen = false;
};

/// What one source has said: the options, the MCA keys or the variables.
struct Layout {
    MapPolicy mapping;
    std::optional<Dealing> ranking;
    std::optional<CpuLevel> ranking_on_host;
    std::optional<Parts> bind_to;
    /// Each rank of a host takes the next of these.
    std::vector<CpuSet> cpus_in_turn;
    /// The job keeps to these. With `ordered`, each rank is bound to the next.
    std::vector<CpuRange> cpu_set;
    bool ordered = false;
    /// What PE=N counts, and what the numbers of `cpu_set` and a rank file mean.
    std::optional<CpuSet::Numbering> numbering;
    std::optional<bool> oversubscribe;
    bool use_local_host = true;
    /// For a job that has no other hosts.
    std::optional<std::string> default_host_file;

    /// Whether anything has been said about CPUs.
    bool concerns_cpus() const;
};

void map_by(Layout& layout, const std::string& policy);
void rank_by(Layout& layout, const std::string& policy);
void bind_to(Layout& layout, const std::string& policy);

/// The level that a word such as "package" or "l3cache" names.
std::optional<CpuLevel> cpu_level_named(std::string_view word);

/// Takes from `weaker` what `layout` neither says nor implies. A policy replaces another as a whole; modifiers and
/// counts go with either.
void fall_back_on(Layout weaker, Layout& layout);

/// Fills in the distribution and binding of `request`.
void settle_layout(const Layout& layout, Request& request);

/// Replaces the hosts of `request` if a file gives each rank its own. Comes after the allocation is known.
void settle_order(const Layout& layout, Request& request);

}  // namespace minimpi::launcher
