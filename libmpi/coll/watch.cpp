#include "libmpi/coll/watch.hpp"

#include "libmpi/coll/explain.hpp"
#include "libmpi/tools/check.hpp"
#include "libmpi/tools/tracer.hpp"
#include "support/hash.hpp"

namespace minimpi::coll {
namespace {

using check::Amount;
using check::Claim;
using check::Claims;

/// For blocks of one layout, whose sizes every rank knows.
void claim_blocks(const collectives::Blocks& blocks, Claim& claim) {
    claim.amount = Amount::of(*blocks[0].layout, blocks.size());
    for (int rank = 0; rank < blocks.number(); ++rank) claim.division = mix(claim.division, blocks[rank].size());
}

/// Adds the data on which all ranks must agree.
void claim_common_data(const Plan& plan, Claim& claim) {
    switch (plan.kind) {
        case Kind::broadcast:
        case Kind::scatter: claim.amount = Amount::of(plan.receive); break;
        case Kind::gather:
        case Kind::reduce:
        case Kind::allreduce:
        case Kind::scan:
        case Kind::exclusive_scan: claim.amount = Amount::of(plan.send); break;
        case Kind::alltoall: claim.amount = Amount::of(plan.send_blocks[0]); break;
        case Kind::allgather: claim_blocks(plan.receive_blocks, claim); break;
        case Kind::reduce_scatter: claim_blocks(plan.send_blocks, claim); break;
        default: break;
    }
}

void compare_own_block(const Plan& plan, int self, const Claims& claims) {
    const bool root = plan.root == self;
    if (plan.kind == Kind::allgather || (root && (plan.kind == Kind::gather || plan.kind == Kind::gatherv))) {
        claims.compare_own(Amount::of(plan.send), Amount::of(plan.receive_blocks[self]));
    } else if (root && (plan.kind == Kind::scatter || plan.kind == Kind::scatterv)) {
        claims.compare_own(Amount::of(plan.send_blocks[self]), Amount::of(plan.receive));
    } else if (plan.kind == Kind::alltoall || plan.kind == Kind::alltoallv) {
        claims.compare_own(Amount::of(plan.send_blocks[self]), Amount::of(plan.receive_blocks[self]));
    }
}

/// Where each pair of ranks has its own counts, the sender of a block tells its receiver.
void compare_pairs(const Communicator& comm, const Plan& plan, const Identity& identity, const Claims& claims) {
    const auto claim_of = [&](const datatypes::Buffer& block, const char* direction, int other) {
        Claim claim{.signature = identity.signature(), .amount = Amount::of(block)};
        claim.set_words(text("{}, {} rank {}", name_of(identity), direction, other));
        return claim;
    };
    const auto sends = [&](int to, const datatypes::Buffer& block) { claims.tell(to, claim_of(block, "to", to)); };
    const auto receives = [&](int from, const datatypes::Buffer& block) {
        claims.expect(from, claim_of(block, "from", from));
    };
    const bool root = plan.root == comm.rank();
    for (int other = 0; other < comm.size(); ++other) {
        if (other == comm.rank()) continue;
        if (plan.kind == Kind::alltoallv || (plan.kind == Kind::scatterv && root))
            sends(other, plan.send_blocks[other]);
        if (plan.kind == Kind::alltoallv || (plan.kind == Kind::gatherv && root)) {
            receives(other, plan.receive_blocks[other]);
        }
    }
    if (plan.kind == Kind::gatherv && !root) sends(plan.root, plan.send);
    if (plan.kind == Kind::scatterv && !root) receives(plan.root, plan.receive);
}

}  // namespace

// Every rank compares itself with rank 0. So those that get past a blocking call's check agree with each other.
void compare_with_other_ranks(Communicator& comm, const Plan& plan, const Identity& identity,
                              engine::Completion* settled) {
    if (!check::enabled) return;
    // Within one group of an intercommunicator, ranks differ in their roots and in what else they have to give.
    const Identity shared = comm.inter() ? Identity{.kind = identity.kind, .form = identity.form} : identity;
    const bool compares_data = !comm.inter() && identity.form != Form::internal;
    const char* function = Call::current().site().function;

    Claim claim{.signature = shared.signature()};
    claim.set_words(comm.inter() || identity.form == Form::internal ? function : name_of(identity));
    if (compares_data) claim_common_data(plan, claim);

    const Claims claims(comm, identity.number(), settled);
    if (compares_data) compare_own_block(plan, comm.rank(), claims);
    if (comm.rank() == 0) {
        for (int rank = 1; rank < comm.size(); ++rank) claims.tell(rank, claim);
    } else {
        claims.expect(0, claim);
    }
    if (compares_data) compare_pairs(comm, plan, identity, claims);
}

void note_in_trace(const Communicator& comm, const Plan& plan, const Identity& identity) {
    const auto size_of = [](const datatypes::Buffer& whole, const collectives::Blocks& blocks) {
        return blocks.number() > 0 ? blocks.size() : whole.size();
    };
    const std::size_t bytes =
        std::max(size_of(plan.send, plan.send_blocks), size_of(plan.receive, plan.receive_blocks));
    trace::note_collective(comm, identity.form == Form::internal ? 0 : bytes);
}

}  // namespace minimpi::coll
