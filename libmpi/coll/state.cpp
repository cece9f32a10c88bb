#include "libmpi/coll/state.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <system_error>

#include "libmpi/coll/numa.hpp"
#include "support/text.hpp"

namespace minimpi::coll {
namespace {

/// Follows the segment. Acquired and released, so that the last rank frees the memory after all use of it.
using Departures = std::atomic<int>;

/// Fewer gain less by keeping to their NUMA nodes than the second level costs.
constexpr int fewest_ranks_for_numa = 8;

std::size_t offset_of_domains(MappedSegment::Shape shape) {
    return round_up(collectives::Segment::memory_size(shape.ranks, shape.capacity), collectives::Segment::alignment);
}

std::size_t offset_of_departures(MappedSegment::Shape shape) {
    if (!shape.divisible) return collectives::Segment::memory_size(shape.ranks, shape.capacity);
    return offset_of_domains(shape) + collectives::Domains::memory_size(shape.ranks);
}

std::size_t segment_region_size(MappedSegment::Shape shape) { return offset_of_departures(shape) + sizeof(Departures); }

}  // namespace

SharedArena::Offset MappedSegment::allocate(SharedArena& arena, Shape shape, int ranks_on_host) {
    // Relaxed, here and below: the count is only a bound, which racing ranks may pass by one each.
    if (arena.tally().load(std::memory_order_relaxed) >= 32 + 2 * ranks_on_host) return 0;
    try {
        const SharedArena::Offset region = arena.allocate(segment_region_size(shape));
        arena.tally().fetch_add(1, std::memory_order_relaxed);
        return region;
    } catch (const std::system_error&) {
        return 0;
    }
}

MappedSegment::MappedSegment(SharedArena& arena, SharedArena::Offset region, Shape shape)
    : arena_(arena),
      region_(region),
      shape_(shape),
      memory_(arena.map(region, segment_region_size(shape))),
      segment_(memory_.data(), shape.ranks, shape.capacity) {}

std::byte* MappedSegment::memory_of_domains() const { return memory_.data() + offset_of_domains(shape_); }

MappedSegment::~MappedSegment() {
    auto& departures = *reinterpret_cast<Departures*>(memory_.data() + offset_of_departures(shape_));
    if (departures.fetch_add(1, std::memory_order_acq_rel) + 1 == shape_.ranks) {
        arena_.release(region_, segment_region_size(shape_));
        arena_.tally().fetch_sub(1, std::memory_order_relaxed);
    }
}

namespace {

std::unique_ptr<collectives::Placement> placement_of(const Group& group) {
    collectives::Placement placement(group.size(),
                                     [&](int rank) { return group.process().host_of(group.members()[rank]); });
    return placement.hosts() == 1 ? nullptr : std::make_unique<collectives::Placement>(std::move(placement));
}

bool has_several_jobs(const Group& group) {
    return std::ranges::adjacent_find(group.members(), std::not_equal_to(), &ProcessName::job) != group.members().end();
}

bool all_share_memory(const Communicator& comm, const collectives::Team& local_ranks) {
    for (int rank = 1; rank < local_ranks.size(); ++rank) {
        if (!comm.process().shares_memory_with(comm.local_group().members()[local_ranks.address(rank)])) return false;
    }
    return true;
}

}  // namespace

std::uint64_t Identity::custom_signature() const {
    return of_a_collective | mix(static_cast<std::uint64_t>(form), std::string_view(custom_name));
}

std::string name_of(const Identity& call) {
    constexpr std::array forms{"", "nonblocking ", "persistent ", "internal "};
    constexpr std::array kinds{"barrier",  "broadcast", "gather",         "gatherv",   "scatter",
                               "scatterv", "allgather", "alltoall",       "alltoallv", "neighbour exchange",
                               "reduce",   "allreduce", "reduce-scatter", "scan",      "exclusive scan"};
    constexpr std::array operations{"SUM",  "PROD", "MIN", "MAX",  "LAND",   "LOR",
                                    "LXOR", "BAND", "BOR", "BXOR", "MINLOC", "MAXLOC"};
    static_assert(kinds.size() == static_cast<std::size_t>(Kind::exclusive_scan) + 1);
    if (call.custom_name) return text("{}{}", forms.at(static_cast<std::size_t>(call.form)), call.custom_name);
    std::string name =
        text("{}{}", forms.at(static_cast<std::size_t>(call.form)), kinds.at(static_cast<std::size_t>(call.kind)));
    if (call.operation) name += text(" of MPI_{}", operations.at(static_cast<std::size_t>(*call.operation)));
    const bool rooted = (call.kind >= Kind::broadcast && call.kind <= Kind::scatterv) || call.kind == Kind::reduce;
    return rooted ? text("{} with root {}", name, call.root) : name;
}

CollectiveCall call_of(Communicator& comm, const Plan& plan, const Identity& identity) {
    // Within one group of an intercommunicator, ranks differ in their roots and in what else they have to give.
    const Identity shared = comm.inter() ? Identity{.kind = identity.kind, .form = identity.form} : identity;
    return {comm,
            plan,
            identity.number(),
            shared.signature(),
            name_of(identity),
            identity.form == Form::internal,
            is_blocking(identity.form)};
}

State::State(Communicator& comm)
    : comm_(comm), placement_(placement_of(comm.local_group())), spans_jobs_(has_several_jobs(comm.local_group())) {
    // A rooted collective across an intercommunicator leaves ranks out, so its groups cannot keep a segment in step.
    if (comm.inter()) blocking_.host_ = nonblocking_.host_ = collectives::HostTerms{};
}

collectives::Task Series::agree_on_host(const Communicator& comm, collectives::Team local_ranks) {
    struct Terms {
        SharedArena::Offset segment;
        std::uint32_t oversubscribed;
        std::uint32_t by_numa_node;
    };
    Terms terms{};
    const int ranks = local_ranks.size();
    const auto shape = [&] {
        return MappedSegment::Shape{ranks, collectives::Segment::best_capacity(ranks, terms.oversubscribed != 0),
                                    terms.by_numa_node != 0 || ranks > collectives::Domains::most_ranks};
    };
    Process& process = comm.process();
    if (local_ranks.rank() == 0 && ranks > 1) {
        terms.oversubscribed = process.oversubscribed() ? 1 : 0;
        // Where ranks outnumber cores, the waits of a second level cost more than distant memory does.
        terms.by_numa_node =
            ranks >= fewest_ranks_for_numa && !process.oversubscribed() && has_several_numa_nodes() ? 1 : 0;
        if (all_share_memory(comm, local_ranks)) {
            terms.segment = MappedSegment::allocate(*process.arena(), shape(), process.ranks_on_host());
        }
    }
    co_await collectives::broadcast_by_wide_tree(local_ranks, datatypes::raw_buffer(bytes_of(terms)), 0);
    try {
        if (terms.segment != 0) segment_ = std::make_unique<MappedSegment>(*process.arena(), terms.segment, shape());
    } catch (const std::exception& error) {
        process.give_up(error);  // The others would wait on the segment for ever.
    }
    if (segment_ && shape().divisible) co_await divide(local_ranks, terms.by_numa_node != 0);
    host_ = {segment_ ? &segment_->segment() : nullptr, terms.oversubscribed != 0, domains_.get()};
}

collectives::Task Series::divide(collectives::Team local_ranks, bool by_numa_node) {
    std::vector<int> nodes;
    if (by_numa_node) {
        nodes.resize(local_ranks.size(), bound_numa_node());
        const auto all =
            collectives::Blocks::consecutive(datatypes::raw_buffer(bytes_of(nodes[0])), local_ranks.size());
        co_await collectives::allgather_by_bruck(local_ranks, all);
    }
    domains_ =
        collectives::Domains::divide(local_ranks.addresses(), local_ranks.rank(), nodes, segment_->memory_of_domains());
}

}  // namespace minimpi::coll
