// Makes an intercommunicator of two groups, whose leaders alone know of each other, and merges one into a single group.
#include <algorithm>

#include "libmpi/coll/internal.hpp"
#include "libmpi/construct/between_jobs.hpp"
#include "libmpi/construct/constructors.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/hash.hpp"
#include "support/wire.hpp"

namespace minimpi::construct {
namespace {

/// What a group has to know of the one that it is to be joined with.
struct GroupMembers {
    std::uint64_t seed = 0;
    std::vector<ProcessName> members;

    static auto fields(auto& self) { return std::tie(self.seed, self.members); }
};

/// On a context of its own, so that the user's wildcard receives on the bridge cannot take it.
void exchange_over(const Bridge& bridge, ByteView out, ByteSpan in) {
    const engine::Context context = mix(bridge.comm->context(), "leaders");
    engine::Send send(datatypes::raw_buffer(out), bridge.comm->remote_group().peer(bridge.remote_leader),
                      {context, bridge.comm->rank(), bridge.tag});
    engine::Receive receive(datatypes::raw_buffer(in), {context, bridge.remote_leader, bridge.tag},
                            &bridge.comm->remote_group().members()[bridge.remote_leader]);
    engine::Completion completion;
    bridge.comm->engine().start(receive, completion);
    bridge.comm->engine().start(send, completion);
    bridge.comm->engine().wait(completion, [&](Needs& needs) { needs.receive(receive, *bridge.comm); });
}

Bytes exchange_between_leaders(const Bridge& bridge, ByteView out) {
    std::size_t size = 0;
    exchange_over(bridge, bytes_of(out.size()), std::as_writable_bytes(std::span(&size, 1)));
    Bytes in(size);
    exchange_over(bridge, out, in);
    return in;
}

Ref<Group> remote_group_for(Group& local, std::vector<ProcessName> members) {
    for (const ProcessName member : members) {
        if (!local.contains(member)) continue;
        fail(MPI_ERR_GROUP, "rank {} of the local group is in the remote group too, but the two must not overlap",
             local.rank_of(member));
    }
    return local.derive(std::move(members));
}

/// Between jobs, only the leaders are sure to have met. The bridge matters on the leader alone.
Ref<Communicator> connect_if_between_jobs(Ref<Communicator> made, Communicator& local, int leader,
                                          const Bridge& bridge) {
    if (!spans_jobs(made->local_group(), made->remote_group())) return made;
    return connect_groups(local, leader, [&](ByteView own) { return exchange_between_leaders(bridge, own); });
}

}  // namespace

Ref<Communicator> create_intercommunicator(Communicator& local, int leader, FunctionRef<Bridge()> bridge) {
    const std::uint64_t seed = local.next_construction();
    Bridge way{};
    auto other = wire::decode<GroupMembers>(broadcast_from_leader(local, leader, [&] {
        way = bridge();
        return exchange_between_leaders(way, wire::encode(GroupMembers{seed, local.local_group().members()}));
    }));
    const Ref<Group> others = remote_group_for(local.local_group(), std::move(other.members));
    return connect_if_between_jobs(from_seed(seed + other.seed, &local.local_group(), others, local.error_handler),
                                   local, leader, way);
}

Ref<Communicator> create_intercommunicator(Group& local, int leader, FunctionRef<const Group&()> remote,
                                           int remote_leader, std::string_view tag, const Ref<ErrorHandler>& handler) {
    const std::uint64_t own_tag = mix(mix(0, tag), "intercommunicator");
    const Ref<Communicator> own_side =
        from_seed(parentless_seeds().next(own_tag, local, local), &local, &local, handler);
    if (!own_side) return {};
    const Bytes members = broadcast_from_leader(*own_side, leader, [&] { return wire::encode(remote().members()); });
    const Ref<Group> others = remote_group_for(local, wire::decode<std::vector<ProcessName>>(members));
    const Ref<Communicator> made = from_seed(parentless_seeds().next(own_tag, local, *others), &local, others, handler);
    return connect_if_between_jobs(made, *own_side, leader, {made.get(), remote_leader, 0});
}

Ref<Communicator> merge(Communicator& parent, bool high) {
    Group& local = parent.local_group();
    Group& remote = parent.remote_group();
    const std::uint8_t own = high;
    std::vector<std::uint8_t> theirs(remote.size());
    coll::allgather(parent, bytes_of(own), std::as_writable_bytes(std::span(theirs)));

    const bool local_first =
        std::pair(own, local.members().front()) < std::pair(theirs.front(), remote.members().front());
    return next_child(parent, local_first ? union_of(local, remote) : union_of(remote, local));
}

}  // namespace minimpi::construct
