// The bodies of bindings/table/collectives.table, whose generated entry points include this file.
// That of a collective makes a plan of its arguments, and serves the blocking, nonblocking and persistent calls alike.
#include "libmpi/api/buffers.hpp"
#include "libmpi/coll/executor.hpp"

namespace minimpi::api {
namespace {

using coll::Kind;
using coll::Plan;

// The three forms. A call that is refused for its arguments does not count among the communicator's collectives.

using Describe = FunctionRef<void(Plan&)>;

void run_collective(Communicator& comm, auto describe) {
    Plan plan;
    describe(plan);
    coll::perform(comm, plan, coll::Form::blocking);
}

MPI_Request submit_collective(Communicator& comm, coll::Form form, Describe describe) {
    auto request = std::make_unique<coll::CollectiveRequest>(comm);
    describe(request->plan());
    return coll::CollectiveRequest::submit(std::move(request), form);
}

MPI_Request start_collective(Communicator& comm, Describe describe) {
    return submit_collective(comm, coll::Form::nonblocking, describe);
}

MPI_Request prepare_collective(Communicator& comm, const Info&, Describe describe) {
    return submit_collective(comm, coll::Form::persistent, describe);
}

/// What a rank does in a collective with a root. On an intracommunicator the root is a member too.
struct Role {
    bool root;
    /// Whether it has a block or vector of its own to give or get.
    bool member;
};

Role take_root(Plan& plan, int root, const Communicator& comm) {
    if (comm.inter() && root == MPI_PROC_NULL) {
        plan.idle = true;
        return {.root = false, .member = false};
    }
    if (comm.inter() && root == MPI_ROOT) {
        plan.root = collectives::nobody;
        return {.root = true, .member = false};
    }
    plan.root = rank_in(comm.remote_group(), root, "root", MPI_ERR_ROOT);
    return {.root = !comm.inter() && root == comm.rank(), .member = true};
}

/// Whether `address` is MPI_IN_PLACE where that can be allowed. On an intercommunicator it is refused as a buffer.
bool in_place(const void* address, const Communicator& comm) { return address == MPI_IN_PLACE && !comm.inter(); }

// Moving data.

void barrier(Plan& plan, const Communicator&) { plan.kind = Kind::barrier; }

void bcast(Plan& plan, const BufferArguments& data, int root, const Communicator& comm) {
    plan.kind = Kind::broadcast;
    take_root(plan, root, comm);
    if (!plan.idle) plan.receive = data.checked();
}

/// Fills in this rank's block, which in place is the one that it has among the blocks it receives.
void take_own_block(Plan& plan, const BufferArguments& send, bool receives, const Communicator& comm) {
    if (receives && in_place(send.address, comm)) {
        plan.send = plan.receive_blocks[comm.rank()];
        return;
    }
    plan.send = send.checked();
    plan.look_for_overlap();
}

void gather(Plan& plan, const BufferArguments& send, const BlockArguments& receive, int root,
            const Communicator& comm) {
    plan.kind = receive.has_equal_blocks() ? Kind::gather : Kind::gatherv;
    const Role role = take_root(plan, root, comm);
    if (role.root) plan.receive_blocks = receive.checked(comm.remote_group().size(), plan.receive_list);
    if (role.member) take_own_block(plan, send, role.root, comm);
}

void scatter(Plan& plan, const BlockArguments& send, const BufferArguments& receive, int root,
             const Communicator& comm) {
    plan.kind = send.has_equal_blocks() ? Kind::scatter : Kind::scatterv;
    const Role role = take_root(plan, root, comm);
    if (role.root) plan.send_blocks = send.checked(comm.remote_group().size(), plan.send_list);
    if (role.root && in_place(receive.address, comm)) {
        plan.receive = plan.send_blocks[root];
    } else if (role.member) {
        plan.receive = receive.checked();
        plan.look_for_overlap();
    }
}

void allgather(Plan& plan, const BufferArguments& send, const BlockArguments& receive, const Communicator& comm) {
    plan.kind = Kind::allgather;
    plan.receive_blocks = receive.checked(comm.remote_group().size(), plan.receive_list);
    take_own_block(plan, send, true, comm);
}

void alltoall(Plan& plan, const BlockArguments& send, const BlockArguments& receive, const Communicator& comm) {
    plan.kind = send.has_equal_blocks() ? Kind::alltoall : Kind::alltoallv;
    const int ranks = comm.remote_group().size();
    plan.receive_blocks = receive.checked(ranks, plan.receive_list);
    if (in_place(send.address(), comm)) {
        plan.send_blocks = plan.receive_blocks;
        return;
    }
    plan.send_blocks = send.checked(ranks, plan.send_list);
    plan.look_for_overlap();
}

/// Fills in all but what is sent, and returns the number of destinations.
int take_neighbours(Plan& plan, const BlockArguments& receive, const Communicator& comm) {
    const Topology* topology = comm.topology();
    if (!topology) fail(MPI_ERR_TOPOLOGY, "comm has no topology, and so no neighbours");
    plan.kind = Kind::neighbours;
    plan.neighbours = {topology->sources(), topology->destinations(), topology->kind() == MPI_CART};
    plan.receive_blocks = receive.checked(static_cast<int>(topology->sources().size()), plan.receive_list);
    return static_cast<int>(topology->destinations().size());
}

void neighbor_allgather(Plan& plan, const BufferArguments& send, const BlockArguments& receive,
                        const Communicator& comm) {
    const int destinations = take_neighbours(plan, receive, comm);
    if (destinations > 0) plan.send_blocks = collectives::Blocks::repeated(send.checked(), destinations);
    plan.look_for_overlap();
}

void neighbor_alltoall(Plan& plan, const BlockArguments& send, const BlockArguments& receive,
                       const Communicator& comm) {
    plan.send_blocks = send.checked(take_neighbours(plan, receive, comm), plan.send_list);
    plan.look_for_overlap();
}

// Reductions.

/// For a result that is as long as each contribution. A null side is one that this rank does not have.
void take_vectors(Plan& plan, const BufferArguments* send, const BufferArguments* receive, const Communicator& comm) {
    if (receive) plan.receive = receive->checked();
    if (send && receive && in_place(send->address, comm)) {
        plan.send = plan.receive;
    } else if (send) {
        plan.send = send->checked();
        plan.look_for_overlap_of_vectors();
    }
}

void reduce(Plan& plan, const BufferArguments& send, const BufferArguments& receive, MPI_Op op, int root,
            const Communicator& comm) {
    plan.kind = Kind::reduce;
    const Role role = take_root(plan, root, comm);
    if (plan.idle) return;
    take_vectors(plan, role.member ? &send : nullptr, role.root ? &receive : nullptr, comm);
    plan.reduce_with(operation(op, "op"), send.checked_type());
}

void allreduce(Plan& plan, const BufferArguments& send, const BufferArguments& receive, Op& op,
               const Communicator& comm) {
    plan.kind = Kind::allreduce;
    take_vectors(plan, &send, &receive, comm);
    plan.reduce_with(op, send.checked_type());
}

void scan(Plan& plan, Kind kind, const BufferArguments& send, const BufferArguments& receive, Op& op,
          const Communicator& comm) {
    if (comm.inter()) fail(MPI_ERR_COMM, "comm is an intercommunicator, on which there are no scans");
    plan.kind = kind;
    const bool does_without_result =
        kind == Kind::exclusive_scan && comm.rank() == 0 && !receive.address && !in_place(send.address, comm);
    take_vectors(plan, &send, does_without_result ? nullptr : &receive, comm);
    plan.reduce_with(op, send.checked_type());
}

/// `send` has the counts of the blocks of the result.
void reduce_scatter(Plan& plan, const BlockArguments& send, void* receive, Op& op, const Communicator& comm) {
    static constexpr BufferNames result_names{"recvbuf", "recvcount", "datatype"};
    plan.kind = Kind::reduce_scatter;
    const bool overwrites = in_place(send.address(), comm);
    plan.send_blocks = (overwrites ? send.at(receive, result_names) : send).checked(comm.size(), plan.send_list);
    plan.receive = buffer(receive, plan.send_blocks[comm.rank()].count, send.type(), result_names);
    if (!overwrites) plan.look_for_overlap();
    plan.reduce_with(op, datatype(send.type(), "datatype"));
}

// Operations.

Ref<Op> op_create(auto* function, bool commute) { return make_ref<Op>(&pointee(function, "user_fn"), commute); }

void op_free(Op& op) {
    if (op.predefined()) fail(MPI_ERR_OP, "op is {}, which is predefined and cannot be freed", op.name());
    op.take_handle();
}

bool op_commutative(const Op& op) { return op.commutative(); }

void reduce_local(const BufferArguments& in, const BufferArguments& inout, Op& op) {
    const Buffer left = in.checked();
    const Buffer right = inout.checked();
    Reduction(op, in.checked_type()).apply_locally(left, right);
}

}  // namespace
}  // namespace minimpi::api
