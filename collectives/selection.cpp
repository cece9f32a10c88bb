// The rules that choose an algorithm. All ranks of a team must come to the same choice without a message.
//
// A call without data runs like any other, since another rank may have been given some. A call has a segment, or is
// oversubscribed, only where `depends_on_host` in collective.hpp says so.
//
// Where ranks outnumber cores, each level costs a turn of all of them, beside which one rank's look at every flag is
// little. Such a host uses its domains only to combine data that does not lie beside the flags.
#include "collectives/selection.hpp"

#include <limits>

#include "collectives/algorithms.hpp"
#include "collectives/domains.hpp"

namespace minimpi::collectives {
namespace {

/// What a rule can ask for, as bits.
namespace has {
constexpr unsigned nothing = 0;
constexpr unsigned segment = 1;
constexpr unsigned oversubscription = 2;
constexpr unsigned leaders = 4;
constexpr unsigned commutativity = 8;
constexpr unsigned kernel = 16;
/// Only predefined operations run in shared memory, which a user's never sees.
constexpr unsigned shm_kernel = segment | kernel;
/// A rank may exit. No algorithm will do in which one message tells a rank what further ones to expect.
constexpr unsigned several_jobs = 32;
constexpr unsigned domains = 64;
/// The ranks of each host, or of each domain, follow each other.
constexpr unsigned rank_order = 128;
/// The hosts have so many ranks that each can be the gateway to a few.
constexpr unsigned full_hosts = 256;
/// No rank computes meanwhile, so many rounds in step hold up nobody. Only for the all-to-all.
constexpr unsigned blocking = 512;
}  // namespace has

constexpr std::size_t any = std::numeric_limits<std::size_t>::max();

/// The first rule that fits is taken, and the last of each table fits all.
template <class... Parameters>
struct Rule {
    unsigned needs;
    std::size_t most_ranks;
    std::size_t most_bytes;
    Task (*algorithm)(Team, Parameters...);
};

// clang-format off
//   needs                            most ranks, bytes      algorithm
constexpr Rule<> barrier_rules[]{
    {has::leaders,                            any, any,       barrier_through_leaders},
    {has::segment,                            32,  any,       barrier_in_shm},
    {has::segment | has::oversubscription,    any, any,       barrier_through_root_in_shm},
    {has::domains,                            any, any,       barrier_through_leaders},
    {has::segment,                            any, any,       barrier_through_root_in_shm},
    {has::nothing,                            2,   any,       barrier_by_dissemination},
    {has::oversubscription,                   any, any,       barrier_by_wide_tree},
    {has::nothing,                            any, any,       barrier_by_dissemination},
};

// The next three cannot go by bytes, which a rank with a larger buffer does not know. Their algorithms tell it.
constexpr Rule<Buffer, int> broadcast_rules[]{
    {has::leaders,                            any, any,       broadcast_through_leaders},
    {has::segment | has::oversubscription,    any, any,       broadcast_in_shm},
    {has::domains,                            any, any,       broadcast_through_leaders},
    {has::segment,                            any, any,       broadcast_in_shm},
    {has::nothing,                            2,   any,       broadcast_by_binomial_tree},
    {has::oversubscription,                   any, any,       broadcast_by_wide_tree},
    {has::several_jobs,                       any, any,       broadcast_by_binomial_tree},
    {has::nothing,                            any, any,       broadcast_by_tree_or_scatter},
};

constexpr Rule<Buffer, Blocks, int> gather_rules[]{
    {has::nothing,           most_served_directly, any,       gather_directly},
    {has::oversubscription,                   any, any,       gather_directly},
    {has::several_jobs,                       any, any,       gather_directly},
    {has::nothing,                            any, any,       gather_by_tree},
};

constexpr Rule<Blocks, Buffer, int> scatter_rules[]{
    {has::nothing,           most_served_directly, any,       scatter_directly},
    {has::oversubscription,                   any, any,       scatter_directly},
    {has::several_jobs,                       any, any,       scatter_directly},
    {has::nothing,                            any, any,       scatter_by_tree},
};

// The bytes are those of one block that is sent.
constexpr Rule<Blocks, Blocks> alltoall_rules[]{
    {has::segment | has::oversubscription,    16,  64 * KiB,  alltoall_in_shm},
    {has::segment | has::oversubscription | has::blocking, 16, any, alltoall_in_shm},
    {has::segment,                            64,  16 * KiB,  alltoall_in_shm},
    {has::segment,                            128, 512,       alltoall_in_shm},
    {has::nothing,                            7,   any,       alltoall_pairwise},
    {has::leaders | has::full_hosts,          any, 1 * KiB,   alltoall_by_host},
    {has::nothing,                            any, 256,       alltoall_by_bruck},
    {has::leaders,                            any, 1 * KiB,   alltoall_by_host},
    {has::nothing,                            any, any,       alltoall_pairwise},
};

// The bytes are those of all blocks.
constexpr Rule<Blocks> allgather_rules[]{
    {has::leaders,                            any, 512 * KiB, allgather_through_leaders},
    {has::segment,                            64,  32 * KiB,  allgather_in_shm},
    {has::nothing,                            2,   any,       allgather_by_ring},
    {has::segment,                            64,  any,       allgather_in_shm},
    {has::segment | has::oversubscription,    any, 512 * KiB, allgather_through_root},
    {has::domains,                            any, 512 * KiB, allgather_through_leaders},
    {has::segment,                            any, 512 * KiB, allgather_through_root},
    {has::segment,                            any, any,       allgather_in_shm},
    {has::nothing,                            3,   any,       allgather_by_ring},
    {has::oversubscription,                   any, 128 * KiB, allgather_through_root},
    {has::nothing,                            any, 128 * KiB, allgather_by_bruck},
    {has::nothing,                            64,  any,       allgather_by_ring},
    {has::nothing,                            any, 8 * MiB,   allgather_by_bruck},
    {has::nothing,                            any, any,       allgather_by_ring},
};

constexpr Rule<Buffer, Buffer, Reducer, int> reduce_rules[]{
    {has::leaders | has::commutativity,       any, any,       reduce_through_leaders},
    {has::shm_kernel | has::oversubscription, any, 32,        reduce_at_root_in_shm},
    {has::domains | has::kernel,              any, any,       reduce_through_leaders},
    {has::shm_kernel,                         any, 8 * KiB,   reduce_at_root_in_shm},
    {has::shm_kernel | has::oversubscription, any, 512 * KiB, reduce_at_root_in_shm},
    {has::shm_kernel,                         any, any,       reduce_by_ring_in_shm},
    {has::oversubscription,                   any, 64 * KiB,  reduce_by_wide_tree},
    {has::nothing,                            2,   any,       reduce_by_binomial_tree},
    {has::oversubscription,                   any, 256 * KiB, reduce_by_binomial_tree},
    {has::nothing,                            8,   256 * KiB, reduce_by_binomial_tree},
    {has::nothing,                            any, 32 * KiB,  reduce_by_binomial_tree},
    {has::commutativity,                      8,   any,       reduce_by_ring},
    {has::commutativity,                      any, any,       reduce_by_halving},
    {has::nothing,                            any, any,       reduce_by_binomial_tree},
};

constexpr Rule<Buffer, Buffer, Reducer> allreduce_rules[]{
    {has::shm_kernel,                         2,   4 * KiB,   allreduce_flat_in_shm},
    {has::shm_kernel,                         8,   1 * KiB,   allreduce_flat_in_shm},
    {has::shm_kernel,                         32,  128,       allreduce_flat_in_shm},
    {has::shm_kernel,                         2,   any,       allreduce_by_ring_in_shm},
    {has::domains | has::oversubscription,    any, any,       allreduce_through_root},
    {has::domains | has::kernel,              any, any,       allreduce_through_leaders},
    {has::shm_kernel,                         any, 4 * KiB,   allreduce_through_root},
    {has::shm_kernel | has::oversubscription, any, 512 * KiB, allreduce_through_root},
    {has::shm_kernel,                         any, any,       allreduce_by_ring_in_shm},
    {has::leaders | has::commutativity,       any, any,       allreduce_through_leaders},
    {has::nothing,                            2,   64 * KiB,  allreduce_by_recursive_doubling},
    {has::oversubscription,                   any, 256 * KiB, allreduce_through_root},
    {has::nothing,                            8,   64 * KiB,  allreduce_by_recursive_doubling},
    {has::nothing,                            any, 16 * KiB,  allreduce_by_recursive_doubling},
    {has::commutativity,                      8,   any,       allreduce_by_ring},
    {has::commutativity,                      any, any,       allreduce_by_halving},
    {has::nothing,                            any, 64 * KiB,  allreduce_by_recursive_doubling},
    {has::nothing,                            any, any,       allreduce_through_root},
};

// The bytes are those of all blocks.
constexpr Rule<Blocks, Buffer, Reducer> reduce_scatter_rules[]{
    {has::nothing,                            any, 8 * KiB,   reduce_scatter_by_allreduce},
    {has::oversubscription,                   any, 128 * KiB, reduce_scatter_by_allreduce},
    {has::commutativity,                      8,   any,       reduce_scatter_by_ring},
    {has::commutativity,                      any, any,       reduce_scatter_by_halving},
    {has::nothing,                            any, any,       reduce_scatter_through_root},
};

constexpr Rule<Buffer, Buffer, Reducer, Scan> scan_rules[]{
    {has::leaders | has::rank_order,          any, any,       scan_through_leaders},
    {has::shm_kernel,                         8,   1 * KiB,   scan_flat_in_shm},
    {has::shm_kernel,                         64,  128,       scan_flat_in_shm},
    {has::nothing,                            2,   any,       scan_by_recursive_doubling},
    {has::shm_kernel | has::oversubscription, 64,  16 * KiB,  scan_at_root_in_shm},
    {has::shm_kernel | has::oversubscription, any, 32,        scan_at_root_in_shm},
    {has::domains | has::rank_order,          any, any,       scan_through_leaders},
    {has::oversubscription,                   any, 16 * KiB,  scan_by_wide_tree},
    {has::oversubscription,                   any, any,       scan_by_binomial_tree},
    {has::nothing,                            64,  any,       scan_by_recursive_doubling},
    {has::nothing,                            any, any,       scan_by_binomial_tree},
};
// clang-format on

unsigned facts_of(const Placement& placement, int ranks) {
    constexpr int most_hosts_for_gateway = 32;
    return (placement.is_consecutive() ? has::rank_order : 0) |
           (placement.hosts() <= ranks / placement.hosts() * most_hosts_for_gateway ? has::full_hosts : 0);
}

unsigned facts_of(const Team& team) {
    const unsigned facts = (team.segment() ? has::segment : 0) | (team.oversubscribed() ? has::oversubscription : 0) |
                           (team.execution().ranks_may_exit() ? has::several_jobs : 0);
    if (team.has_leaders()) return facts | has::leaders | facts_of(team.placement(), team.size());
    if (team.domains()) return facts | has::domains | facts_of(team.domains()->placement(), team.size());
    return facts;
}

unsigned facts_of(const Reducer& reducer) {
    return (reducer.commutative() ? has::commutativity : 0) | (reducer.kernel() ? has::kernel : 0);
}

template <class... Parameters>
auto choose(const Rule<Parameters...>* rule, const Team& team, std::size_t bytes, unsigned facts = 0) {
    facts |= facts_of(team);
    const auto ranks = static_cast<std::size_t>(team.size());
    while ((rule->needs & ~facts) != 0 || ranks > rule->most_ranks || bytes > rule->most_bytes) ++rule;
    return rule->algorithm;
}

Task copy_alone(const Team& team, const Buffer& from, const Buffer& to) {
    team.copy(from, to);
    return {};
}

}  // namespace

Task barrier(const Team& team) {
    if (team.size() == 1) return {};
    return choose(barrier_rules, team, 0)(team);
}

Task broadcast(const Team& team, const Buffer& data, int root) {
    if (team.size() == 1) return {};
    return choose(broadcast_rules, team, 0)(team, data, root);
}

Task gather(const Team& team, const Buffer& mine, const Blocks& all, int root) {
    return choose(gather_rules, team, 0)(team, mine, all, root);
}

Task scatter(const Team& team, const Blocks& all, const Buffer& mine, int root) {
    return choose(scatter_rules, team, 0)(team, all, mine, root);
}

Alltoall choose_alltoall(const Team& team, std::size_t block) {
    return choose(alltoall_rules, team, block, team.execution().blocks() ? has::blocking : 0);
}

Task alltoall(const Team& team, const Blocks& out, const Blocks& in) {
    return choose_alltoall(team, out[0].size())(team, out, in);
}

Task allgather(const Team& team, const Blocks& all) {
    if (team.size() == 1) return {};
    return choose(allgather_rules, team, all.size())(team, all);
}

Task reduce(const Team& team, const Buffer& in, const Buffer& out, const Reducer& reducer, int root) {
    if (team.size() == 1) return copy_alone(team, in, out);
    return choose(reduce_rules, team, in.size(), facts_of(reducer))(team, in, out, reducer, root);
}

Task allreduce(const Team& team, const Buffer& in, const Buffer& out, const Reducer& reducer) {
    if (team.size() == 1) return copy_alone(team, in, out);
    return choose(allreduce_rules, team, in.size(), facts_of(reducer))(team, in, out, reducer);
}

Task reduce_scatter(const Team& team, const Blocks& in, const Buffer& out, const Reducer& reducer) {
    if (team.size() == 1) return copy_alone(team, in[0], out);
    return choose(reduce_scatter_rules, team, in.size(), facts_of(reducer))(team, in, out, reducer);
}

Task scan(const Team& team, const Buffer& in, const Buffer& out, const Reducer& reducer, Scan kind) {
    if (team.size() == 1) return kind == Scan::inclusive ? copy_alone(team, in, out) : Task();
    return choose(scan_rules, team, in.size(), facts_of(reducer))(team, in, out, reducer, kind);
}

}  // namespace minimpi::collectives
