#include "libmpi/api/coll/call.hpp"
#include "libmpi/api/coll/side.hpp"

namespace minimpi::api {
namespace {

constexpr BufferNames contribution_names{"sendbuf", "count", "datatype"};
constexpr BufferNames reduced_names{"recvbuf", "count", "datatype"};

/// The arguments of a reduction whose result is as long as each contribution.
struct Vectors {
    const void* send;
    void* receive;
    MPI_Count count;
    MPI_Datatype type;
    MPI_Op op;

    void take(const Communicator& comm, bool contributes, bool gets_result, Plan& plan) const {
        if (gets_result) plan.receive = buffer(receive, count, type, reduced_names);
        if (gets_result && in_place(comm, send)) {
            plan.send = plan.receive;
        } else if (contributes) {
            plan.send = buffer(send, count, type, contribution_names);
            plan.look_for_alias(comm);
        }
        plan.reduce_with(operation(op), datatype(type));
    }
};

int reduce(const CollectiveCall& call, const Vectors& vectors, int root) {
    return call(Kind::reduce, [&](const Communicator& comm, Plan& plan) {
        const Role role = take_root(comm, root, plan);
        if (!plan.idle) vectors.take(comm, role.member, role.root, plan);
    });
}

int allreduce(const CollectiveCall& call, const Vectors& vectors) {
    return call(Kind::allreduce, [&](const Communicator& comm, Plan& plan) { vectors.take(comm, true, true, plan); });
}

int scan(const CollectiveCall& call, Kind kind, const Vectors& vectors) {
    return call(kind, [&](const Communicator& comm, Plan& plan) {
        if (comm.inter()) fail(MPI_ERR_COMM, "comm is an intercommunicator, on which there are no scans");
        const bool does_without_result =
            kind == Kind::exclusive_scan && comm.rank() == 0 && !vectors.receive && !in_place(comm, vectors.send);
        vectors.take(comm, true, !does_without_result, plan);
    });
}

/// `send` has the counts of the blocks of the result.
int reduce_scatter(const CollectiveCall& call, const Side& send, void* receive, MPI_Op op) {
    return call(Kind::reduce_scatter, [&](const Communicator& comm, Plan& plan) {
        constexpr BufferNames input_names{"sendbuf", "recvcount", "datatype"};
        constexpr BufferNames output_names{"recvbuf", "recvcount", "datatype"};
        const bool overwrites = in_place(comm, send.address());
        plan.send_blocks = overwrites ? send.at(receive).blocks(comm.size(), output_names, plan.send_list)
                                      : send.blocks(comm.size(), input_names, plan.send_list);
        plan.receive = buffer(receive, plan.send_blocks[comm.rank()].count, send.type(), output_names);
        if (!overwrites) plan.look_for_alias(comm);
        plan.reduce_with(operation(op), datatype(send.type()));
    });
}

}  // namespace

MINIMPI_ENTRY(MPI_Reduce)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm) {
    return reduce({THIS_CALL, comm}, {sendbuf, recvbuf, count, datatype, op}, root);
}

MINIMPI_ENTRY(MPI_Reduce_c)
(const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm) {
    return reduce({THIS_CALL, comm}, {sendbuf, recvbuf, count, datatype, op}, root);
}

MINIMPI_ENTRY(MPI_Ireduce)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm,
 MPI_Request* request) {
    return reduce({THIS_CALL, comm, request}, {sendbuf, recvbuf, count, datatype, op}, root);
}

MINIMPI_ENTRY(MPI_Ireduce_c)
(const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm,
 MPI_Request* request) {
    return reduce({THIS_CALL, comm, request}, {sendbuf, recvbuf, count, datatype, op}, root);
}

MINIMPI_ENTRY(MPI_Reduce_init)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm,
 MPI_Info info, MPI_Request* request) {
    return reduce({THIS_CALL, comm, info, request}, {sendbuf, recvbuf, count, datatype, op}, root);
}

MINIMPI_ENTRY(MPI_Reduce_init_c)
(const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm,
 MPI_Info info, MPI_Request* request) {
    return reduce({THIS_CALL, comm, info, request}, {sendbuf, recvbuf, count, datatype, op}, root);
}

MINIMPI_ENTRY(MPI_Allreduce)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return allreduce({THIS_CALL, comm}, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Allreduce_c)
(const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return allreduce({THIS_CALL, comm}, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Iallreduce)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request* request) {
    return allreduce({THIS_CALL, comm, request}, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Iallreduce_c)
(const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
 MPI_Request* request) {
    return allreduce({THIS_CALL, comm, request}, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Allreduce_init)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info,
 MPI_Request* request) {
    return allreduce({THIS_CALL, comm, info, request}, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Allreduce_init_c)
(const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info,
 MPI_Request* request) {
    return allreduce({THIS_CALL, comm, info, request}, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Scan)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return scan({THIS_CALL, comm}, Kind::scan, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Scan_c)
(const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return scan({THIS_CALL, comm}, Kind::scan, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Iscan)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request* request) {
    return scan({THIS_CALL, comm, request}, Kind::scan, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Iscan_c)
(const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
 MPI_Request* request) {
    return scan({THIS_CALL, comm, request}, Kind::scan, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Scan_init)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info,
 MPI_Request* request) {
    return scan({THIS_CALL, comm, info, request}, Kind::scan, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Scan_init_c)
(const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info,
 MPI_Request* request) {
    return scan({THIS_CALL, comm, info, request}, Kind::scan, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Exscan)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return scan({THIS_CALL, comm}, Kind::exclusive_scan, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Exscan_c)
(const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return scan({THIS_CALL, comm}, Kind::exclusive_scan, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Iexscan)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request* request) {
    return scan({THIS_CALL, comm, request}, Kind::exclusive_scan, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Iexscan_c)
(const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
 MPI_Request* request) {
    return scan({THIS_CALL, comm, request}, Kind::exclusive_scan, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Exscan_init)
(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info,
 MPI_Request* request) {
    return scan({THIS_CALL, comm, info, request}, Kind::exclusive_scan, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Exscan_init_c)
(const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info,
 MPI_Request* request) {
    return scan({THIS_CALL, comm, info, request}, Kind::exclusive_scan, {sendbuf, recvbuf, count, datatype, op});
}

MINIMPI_ENTRY(MPI_Reduce_scatter)
(const void* sendbuf, void* recvbuf, const int recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return reduce_scatter({THIS_CALL, comm}, {sendbuf, recvcounts, datatype}, recvbuf, op);
}

MINIMPI_ENTRY(MPI_Reduce_scatter_c)
(const void* sendbuf, void* recvbuf, const MPI_Count recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return reduce_scatter({THIS_CALL, comm}, {sendbuf, recvcounts, datatype}, recvbuf, op);
}

MINIMPI_ENTRY(MPI_Ireduce_scatter)
(const void* sendbuf, void* recvbuf, const int recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
 MPI_Request* request) {
    return reduce_scatter({THIS_CALL, comm, request}, {sendbuf, recvcounts, datatype}, recvbuf, op);
}

MINIMPI_ENTRY(MPI_Ireduce_scatter_c)
(const void* sendbuf, void* recvbuf, const MPI_Count recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
 MPI_Request* request) {
    return reduce_scatter({THIS_CALL, comm, request}, {sendbuf, recvcounts, datatype}, recvbuf, op);
}

MINIMPI_ENTRY(MPI_Reduce_scatter_init)
(const void* sendbuf, void* recvbuf, const int recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
 MPI_Info info, MPI_Request* request) {
    return reduce_scatter({THIS_CALL, comm, info, request}, {sendbuf, recvcounts, datatype}, recvbuf, op);
}

MINIMPI_ENTRY(MPI_Reduce_scatter_init_c)
(const void* sendbuf, void* recvbuf, const MPI_Count recvcounts[], MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
 MPI_Info info, MPI_Request* request) {
    return reduce_scatter({THIS_CALL, comm, info, request}, {sendbuf, recvcounts, datatype}, recvbuf, op);
}

MINIMPI_ENTRY(MPI_Reduce_scatter_block)
(const void* sendbuf, void* recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return reduce_scatter({THIS_CALL, comm}, {sendbuf, recvcount, datatype}, recvbuf, op);
}

MINIMPI_ENTRY(MPI_Reduce_scatter_block_c)
(const void* sendbuf, void* recvbuf, MPI_Count recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    return reduce_scatter({THIS_CALL, comm}, {sendbuf, recvcount, datatype}, recvbuf, op);
}

MINIMPI_ENTRY(MPI_Ireduce_scatter_block)
(const void* sendbuf, void* recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
 MPI_Request* request) {
    return reduce_scatter({THIS_CALL, comm, request}, {sendbuf, recvcount, datatype}, recvbuf, op);
}

MINIMPI_ENTRY(MPI_Ireduce_scatter_block_c)
(const void* sendbuf, void* recvbuf, MPI_Count recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
 MPI_Request* request) {
    return reduce_scatter({THIS_CALL, comm, request}, {sendbuf, recvcount, datatype}, recvbuf, op);
}

MINIMPI_ENTRY(MPI_Reduce_scatter_block_init)
(const void* sendbuf, void* recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info,
 MPI_Request* request) {
    return reduce_scatter({THIS_CALL, comm, info, request}, {sendbuf, recvcount, datatype}, recvbuf, op);
}

MINIMPI_ENTRY(MPI_Reduce_scatter_block_init_c)
(const void* sendbuf, void* recvbuf, MPI_Count recvcount, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
 MPI_Info info, MPI_Request* request) {
    return reduce_scatter({THIS_CALL, comm, info, request}, {sendbuf, recvcount, datatype}, recvbuf, op);
}

}  // namespace minimpi::api
