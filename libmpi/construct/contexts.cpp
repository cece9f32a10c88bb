#include "libmpi/construct/contexts.hpp"

#include "libmpi/construct/introduction.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/hash.hpp"

namespace minimpi::construct {
namespace {

/// The same whichever of the two is the local group.
std::uint64_t mix_members(std::uint64_t hash, const Group& local, const Group& remote) {
    return mix(hash, local.fingerprint() + remote.fingerprint());
}

}  // namespace

Ref<Communicator> from_seed(std::uint64_t seed, const Ref<Group>& local, const Ref<Group>& remote,
                            const Ref<ErrorHandler>& handler) {
    if (local->rank() == MPI_UNDEFINED || remote->size() == 0) return {};
    auto comm = make_ref<Communicator>(local, remote, mix_members(seed, *local, *remote), handler);
    if (comm->process().knows_other_jobs()) stay_connected(*comm);
    return comm;
}

Ref<Communicator> next_child(Communicator& parent, const Ref<Group>& local, const Ref<Group>& remote) {
    return from_seed(parent.next_construction(), local, remote, parent.error_handler);
}

std::uint64_t TaggedSeeds::next(std::uint64_t tag, const Group& local, const Group& remote) {
    const std::uint64_t key = mix_members(tag, local, remote);
    return mix(key, counts_[key]++);
}

TaggedSeeds& parentless_seeds() {
    static auto* const seeds = new TaggedSeeds;
    return *seeds;
}

}  // namespace minimpi::construct
