#include "libmpi/api/coll/call.hpp"
#include "libmpi/api/coll/side.hpp"

namespace minimpi::api {
namespace {

/// Fills in this rank's block, which in place is the one that it has among the blocks it receives.
void take_own_block(const Communicator& comm, const Side& send, bool receives, Plan& plan) {
    if (receives && in_place(comm, send.address())) {
        plan.send = plan.receive_blocks[comm.rank()];
        return;
    }
    plan.send = send.buffer(send_names);
    plan.look_for_alias(comm);
}

int gather(const CollectiveCall& call, const Side& send, const Side& receive, int root) {
    return call(receive.has_equal_blocks() ? Kind::gather : Kind::gatherv, [&](const Communicator& comm, Plan& plan) {
        const Role role = take_root(comm, root, plan);
        if (role.root)
            plan.receive_blocks = receive.blocks(comm.remote_group().size(), receive_names, plan.receive_list);
        if (role.member) take_own_block(comm, send, role.root, plan);
    });
}

int allgather(const CollectiveCall& call, const Side& send, const Side& receive) {
    return call(Kind::allgather, [&](const Communicator& comm, Plan& plan) {
        plan.receive_blocks = receive.blocks(comm.remote_group().size(), receive_names, plan.receive_list);
        take_own_block(comm, send, true, plan);
    });
}

}  // namespace

MINIMPI_ENTRY(MPI_Gather)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
 int root, MPI_Comm comm) {
    return gather({THIS_CALL, comm}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Gather_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount,
 MPI_Datatype recvtype, int root, MPI_Comm comm) {
    return gather({THIS_CALL, comm}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Igather)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
 int root, MPI_Comm comm, MPI_Request* request) {
    return gather({THIS_CALL, comm, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Igather_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount,
 MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request* request) {
    return gather({THIS_CALL, comm, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Gather_init)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
 int root, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return gather({THIS_CALL, comm, info, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype},
                  root);
}

MINIMPI_ENTRY(MPI_Gather_init_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount,
 MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return gather({THIS_CALL, comm, info, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype},
                  root);
}

MINIMPI_ENTRY(MPI_Gatherv)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, const int recvcounts[], const int displs[],
 MPI_Datatype recvtype, int root, MPI_Comm comm) {
    return gather({THIS_CALL, comm}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Gatherv_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, const MPI_Count recvcounts[],
 const MPI_Aint displs[], MPI_Datatype recvtype, int root, MPI_Comm comm) {
    return gather({THIS_CALL, comm}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Igatherv)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, const int recvcounts[], const int displs[],
 MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request* request) {
    return gather({THIS_CALL, comm, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype},
                  root);
}

MINIMPI_ENTRY(MPI_Igatherv_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, const MPI_Count recvcounts[],
 const MPI_Aint displs[], MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request* request) {
    return gather({THIS_CALL, comm, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype},
                  root);
}

MINIMPI_ENTRY(MPI_Gatherv_init)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, const int recvcounts[], const int displs[],
 MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return gather({THIS_CALL, comm, info, request}, {sendbuf, sendcount, sendtype},
                  {recvbuf, recvcounts, displs, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Gatherv_init_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, const MPI_Count recvcounts[],
 const MPI_Aint displs[], MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return gather({THIS_CALL, comm, info, request}, {sendbuf, sendcount, sendtype},
                  {recvbuf, recvcounts, displs, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Allgather)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
 MPI_Comm comm) {
    return allgather({THIS_CALL, comm}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype});
}

MINIMPI_ENTRY(MPI_Allgather_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount,
 MPI_Datatype recvtype, MPI_Comm comm) {
    return allgather({THIS_CALL, comm}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype});
}

MINIMPI_ENTRY(MPI_Iallgather)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
 MPI_Comm comm, MPI_Request* request) {
    return allgather({THIS_CALL, comm, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype});
}

MINIMPI_ENTRY(MPI_Iallgather_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount,
 MPI_Datatype recvtype, MPI_Comm comm, MPI_Request* request) {
    return allgather({THIS_CALL, comm, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype});
}

MINIMPI_ENTRY(MPI_Allgather_init)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
 MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return allgather({THIS_CALL, comm, info, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype});
}

MINIMPI_ENTRY(MPI_Allgather_init_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount,
 MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return allgather({THIS_CALL, comm, info, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype});
}

MINIMPI_ENTRY(MPI_Allgatherv)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, const int recvcounts[], const int displs[],
 MPI_Datatype recvtype, MPI_Comm comm) {
    return allgather({THIS_CALL, comm}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype});
}

MINIMPI_ENTRY(MPI_Allgatherv_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, const MPI_Count recvcounts[],
 const MPI_Aint displs[], MPI_Datatype recvtype, MPI_Comm comm) {
    return allgather({THIS_CALL, comm}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcounts, displs, recvtype});
}

MINIMPI_ENTRY(MPI_Iallgatherv)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, const int recvcounts[], const int displs[],
 MPI_Datatype recvtype, MPI_Comm comm, MPI_Request* request) {
    return allgather({THIS_CALL, comm, request}, {sendbuf, sendcount, sendtype},
                     {recvbuf, recvcounts, displs, recvtype});
}

MINIMPI_ENTRY(MPI_Iallgatherv_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, const MPI_Count recvcounts[],
 const MPI_Aint displs[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request* request) {
    return allgather({THIS_CALL, comm, request}, {sendbuf, sendcount, sendtype},
                     {recvbuf, recvcounts, displs, recvtype});
}

MINIMPI_ENTRY(MPI_Allgatherv_init)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, const int recvcounts[], const int displs[],
 MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return allgather({THIS_CALL, comm, info, request}, {sendbuf, sendcount, sendtype},
                     {recvbuf, recvcounts, displs, recvtype});
}

MINIMPI_ENTRY(MPI_Allgatherv_init_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, const MPI_Count recvcounts[],
 const MPI_Aint displs[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return allgather({THIS_CALL, comm, info, request}, {sendbuf, sendcount, sendtype},
                     {recvbuf, recvcounts, displs, recvtype});
}

}  // namespace minimpi::api
