// Contexts, and the constructors that take a subset of one group: duplicating, creating from a group, and splitting.
#include "libmpi/construct/constructors.hpp"

#include <algorithm>

#include "libmpi/coll/internal.hpp"
#include "libmpi/comm/group.hpp"
#include "libmpi/construct/between_jobs.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/hash.hpp"

namespace minimpi::construct {
namespace {

/// The same whichever of the two is the local group.
std::uint64_t mix_members(std::uint64_t hash, const Group& local, const Group& remote) {
    return mix(hash, local.fingerprint() + remote.fingerprint());
}

struct Constructions final : CommunicatorPart {
    static constexpr Owner owner = Owner::construction;

    explicit Constructions(Communicator&) {}

    /// For MPI_Comm_create_group.
    TaggedSeeds seeds;
    /// Counted apart, as nonblocking collectives are, since ranks may begin one on either side of a blocking
    /// constructor.
    std::uint64_t nonblocking = 0;
};

/// A constructor that sends no message is invisible to --check, so there it meets the other ranks in a barrier.
std::uint64_t next_seed(Communicator& parent) {
    if (settings().check) coll::barrier(parent);
    return parent.next_construction();
}

Ref<Communicator> make(std::uint64_t seed, std::uint64_t turn, const Ref<Group>& local, const Ref<Group>& remote,
                       const Ref<ErrorHandler>& handler) {
    if (local->rank() == MPI_UNDEFINED || remote->size() == 0) return {};
    auto comm = make_ref<Communicator>(local, remote, mix_members(seed, *local, *remote), handler, turn);
    if (comm->process().knows_other_jobs()) stay_connected(*comm);
    return comm;
}

MPI_Comm duplicate_from_seed(Communicator& parent, std::uint64_t seed, std::uint64_t turn, const Info& hints) {
    const Ref<Communicator> copy =
        make(seed, turn, &parent.local_group(), &parent.remote_group(), parent.error_handler);
    copy->set_topology(parent.topology());
    copy->hints.update(hints);
    MPI_Comm handle = copy->give_handle();
    try {
        copy->attributes.copy_from(handle, parent.attributes, parent.handle());
    } catch (...) {
        copy->take_handle();
        throw;
    }
    return handle;
}

}  // namespace

Ref<Communicator> from_seed(std::uint64_t seed, const Ref<Group>& local, const Ref<Group>& remote,
                            const Ref<ErrorHandler>& handler) {
    return make(seed, seed, local, remote, handler);
}

Ref<Communicator> next_child(Communicator& parent, const Ref<Group>& local, const Ref<Group>& remote) {
    return make(next_seed(parent), parent.next_turn(), local, remote, parent.error_handler);
}

// It sends nothing through its VCI, so all such communicators share one.
Ref<Communicator> internal_duplicate(Communicator& parent) {
    return make(next_seed(parent), 0, &parent.local_group(), &parent.local_group(), parent.error_handler);
}

std::uint64_t TaggedSeeds::next(std::uint64_t tag, const Group& local, const Group& remote) {
    const std::uint64_t key = mix_members(tag, local, remote);
    return mix(key, counts_[key]++);
}

TaggedSeeds& parentless_seeds() {
    static auto* const seeds = new TaggedSeeds;
    return *seeds;
}

MPI_Comm duplicate(Communicator& parent, const Info& hints) {
    return duplicate_from_seed(parent, next_seed(parent), parent.next_turn(), hints);
}

MPI_Comm duplicate_nonblocking(Communicator& parent, const Info& hints) {
    const std::uint64_t number = parent.part<Constructions>().nonblocking++;
    const std::uint64_t family = mix(parent.context(), "nonblocking child");
    return duplicate_from_seed(parent, mix(family, number), family + number, hints);
}

Ref<Communicator> create(Communicator& parent, Group& group) {
    if (!parent.inter()) return next_child(parent, &group);
    return split(parent, group.rank() == MPI_UNDEFINED ? Colour() : Colour(0), group.rank());
}

Ref<Communicator> create_group(Communicator& parent, Group& group, int tag) {
    if (group.rank() == MPI_UNDEFINED) return {};
    const std::uint64_t own_tag = mix(mix(parent.context(), "group"), tag);
    return from_seed(parent.part<Constructions>().seeds.next(own_tag, group, group), &group, &group,
                     parent.error_handler);
}

Ref<Communicator> create_from_group(Group& group, std::string_view tag, const Ref<ErrorHandler>& handler) {
    if (group.rank() == MPI_UNDEFINED) return {};
    return from_seed(parentless_seeds().next(mix(0, tag), group, group), &group, &group, handler);
}

}  // namespace minimpi::construct
