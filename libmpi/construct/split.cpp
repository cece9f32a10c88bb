#include <algorithm>

#include "libmpi/coll/internal.hpp"
#include "libmpi/comm/group.hpp"
#include "libmpi/construct/constructors.hpp"
#include "libmpi/construct/contexts.hpp"
#include "libmpi/runtime/process.hpp"

namespace minimpi::construct {
namespace {

/// It has no padding, whose bytes would be sent uninitialized.
struct SplitChoice {
    std::uint64_t colour;
    std::int32_t key;
    std::int32_t joins;
};

/// The members of one of the parent's groups that chose as this rank did, by key and then by rank.
Ref<Group> like_minded(Communicator& parent, coll::Reach reach, const SplitChoice& own) {
    Group& group = reach == coll::Reach::across ? parent.remote_group() : parent.local_group();
    std::vector<SplitChoice> choices(group.size());
    coll::allgather(parent, bytes_of(own), std::as_writable_bytes(std::span(choices)), reach);

    std::vector<int> ranks;
    for (int rank = 0; rank < group.size(); ++rank) {
        if (own.joins && choices[rank].joins && choices[rank].colour == own.colour) ranks.push_back(rank);
    }
    std::ranges::sort(ranks, {}, [&](int rank) { return std::pair(choices[rank].key, rank); });
    return include(group, ranks);
}

std::uint64_t own_host(const Process& process) { return process.host_of(process.job().self); }

bool asks_for_hosts(const Info& info) {
    const std::string* resource = info.get("mpi_hw_resource_type");
    return resource && (*resource == "mpi_shared_memory" || *resource == host_resource);
}

Colour colour_of_process_set(Process& process, const Info& info) {
    const std::string* name = info.get("mpi_pset_name");
    const std::optional<ProcessSet> set = name ? find_process_set(*name) : std::nullopt;
    return set ? Colour(group_of(process, *set)->fingerprint()) : Colour();
}

bool spans_hosts(const Group& group) {
    return std::ranges::any_of(group.members(), [&](ProcessName member) {
        return group.process().host_of(member) != own_host(group.process());
    });
}

}  // namespace

Ref<Communicator> split(Communicator& parent, Colour colour, int key) {
    const SplitChoice own{colour.value_or(0), key, colour.has_value()};
    const Ref<Group> local = like_minded(parent, coll::Reach::local_group, own);
    return next_child(parent, local, parent.inter() ? like_minded(parent, coll::Reach::across, own) : local);
}

Ref<Communicator> split_by_type(Communicator& parent, int type, int key, Info* info) {
    const Info& hints = info ? *info : Info::none();
    const bool guided = type == MPI_COMM_TYPE_HW_GUIDED || type == MPI_COMM_TYPE_RESOURCE_GUIDED;
    // An unguided split must yield strict subsets, or nothing.
    const bool unguided = type == MPI_COMM_TYPE_HW_UNGUIDED && spans_hosts(parent.local_group());
    const bool by_host = type == MPI_COMM_TYPE_SHARED || unguided || (guided && asks_for_hosts(hints));
    if (!by_host)
        return split(parent,
                     type == MPI_COMM_TYPE_RESOURCE_GUIDED ? colour_of_process_set(parent.process(), hints) : Colour(),
                     key);

    Ref<Communicator> part = split(parent, own_host(parent.process()), key);
    if (part && type != MPI_COMM_TYPE_SHARED) part->hints.hardware_resource = host_resource;
    if (info && unguided) info->set("mpi_hw_resource_type", host_resource);
    return part;
}

}  // namespace minimpi::construct
