#include "libmpi/api/coll/call.hpp"
#include "libmpi/api/coll/side.hpp"

namespace minimpi::api {
namespace {

int scatter(const CollectiveCall& call, const Side& send, const Side& receive, int root) {
    return call(send.has_equal_blocks() ? Kind::scatter : Kind::scatterv, [&](const Communicator& comm, Plan& plan) {
        const Role role = take_root(comm, root, plan);
        if (role.root) plan.send_blocks = send.blocks(comm.remote_group().size(), send_names, plan.send_list);
        if (role.root && in_place(comm, receive.address())) {
            plan.receive = plan.send_blocks[root];
        } else if (role.member) {
            plan.receive = receive.buffer(receive_names);
            plan.look_for_alias(comm);
        }
    });
}

}  // namespace

MINIMPI_ENTRY(MPI_Scatter)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
 int root, MPI_Comm comm) {
    return scatter({THIS_CALL, comm}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Scatter_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount,
 MPI_Datatype recvtype, int root, MPI_Comm comm) {
    return scatter({THIS_CALL, comm}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Iscatter)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
 int root, MPI_Comm comm, MPI_Request* request) {
    return scatter({THIS_CALL, comm, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Iscatter_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount,
 MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request* request) {
    return scatter({THIS_CALL, comm, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Scatter_init)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
 int root, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return scatter({THIS_CALL, comm, info, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype},
                   root);
}

MINIMPI_ENTRY(MPI_Scatter_init_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount,
 MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return scatter({THIS_CALL, comm, info, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype},
                   root);
}

MINIMPI_ENTRY(MPI_Scatterv)
(const void* sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype, void* recvbuf, int recvcount,
 MPI_Datatype recvtype, int root, MPI_Comm comm) {
    return scatter({THIS_CALL, comm}, {sendbuf, sendcounts, displs, sendtype}, {recvbuf, recvcount, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Scatterv_c)
(const void* sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], MPI_Datatype sendtype, void* recvbuf,
 MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm) {
    return scatter({THIS_CALL, comm}, {sendbuf, sendcounts, displs, sendtype}, {recvbuf, recvcount, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Iscatterv)
(const void* sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype, void* recvbuf, int recvcount,
 MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request* request) {
    return scatter({THIS_CALL, comm, request}, {sendbuf, sendcounts, displs, sendtype}, {recvbuf, recvcount, recvtype},
                   root);
}

MINIMPI_ENTRY(MPI_Iscatterv_c)
(const void* sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], MPI_Datatype sendtype, void* recvbuf,
 MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request* request) {
    return scatter({THIS_CALL, comm, request}, {sendbuf, sendcounts, displs, sendtype}, {recvbuf, recvcount, recvtype},
                   root);
}

MINIMPI_ENTRY(MPI_Scatterv_init)
(const void* sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype, void* recvbuf, int recvcount,
 MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return scatter({THIS_CALL, comm, info, request}, {sendbuf, sendcounts, displs, sendtype},
                   {recvbuf, recvcount, recvtype}, root);
}

MINIMPI_ENTRY(MPI_Scatterv_init_c)
(const void* sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], MPI_Datatype sendtype, void* recvbuf,
 MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return scatter({THIS_CALL, comm, info, request}, {sendbuf, sendcounts, displs, sendtype},
                   {recvbuf, recvcount, recvtype}, root);
}

}  // namespace minimpi::api
