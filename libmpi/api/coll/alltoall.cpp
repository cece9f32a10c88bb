#include "libmpi/api/coll/call.hpp"
#include "libmpi/api/coll/side.hpp"

namespace minimpi::api {
namespace {

int alltoall(const CollectiveCall& call, const Side& send, const Side& receive) {
    return call(send.has_equal_blocks() ? Kind::alltoall : Kind::alltoallv, [&](const Communicator& comm, Plan& plan) {
        const int ranks = comm.remote_group().size();
        plan.receive_blocks = receive.blocks(ranks, receive_names, plan.receive_list);
        if (in_place(comm, send.address())) {
            plan.send_blocks = plan.receive_blocks;
            return;
        }
        plan.send_blocks = send.blocks(ranks, send_names, plan.send_list);
        plan.look_for_alias(comm);
    });
}

}  // namespace

MINIMPI_ENTRY(MPI_Alltoall)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
 MPI_Comm comm) {
    return alltoall({THIS_CALL, comm}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype});
}

MINIMPI_ENTRY(MPI_Alltoall_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount,
 MPI_Datatype recvtype, MPI_Comm comm) {
    return alltoall({THIS_CALL, comm}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype});
}

MINIMPI_ENTRY(MPI_Ialltoall)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
 MPI_Comm comm, MPI_Request* request) {
    return alltoall({THIS_CALL, comm, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype});
}

MINIMPI_ENTRY(MPI_Ialltoall_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount,
 MPI_Datatype recvtype, MPI_Comm comm, MPI_Request* request) {
    return alltoall({THIS_CALL, comm, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype});
}

MINIMPI_ENTRY(MPI_Alltoall_init)
(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
 MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return alltoall({THIS_CALL, comm, info, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype});
}

MINIMPI_ENTRY(MPI_Alltoall_init_c)
(const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount,
 MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
    return alltoall({THIS_CALL, comm, info, request}, {sendbuf, sendcount, sendtype}, {recvbuf, recvcount, recvtype});
}

MINIMPI_ENTRY(MPI_Alltoallv)
(const void* sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype, void* recvbuf,
 const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm) {
    return alltoall({THIS_CALL, comm}, {sendbuf, sendcounts, sdispls, sendtype},
                    {recvbuf, recvcounts, rdispls, recvtype});
}

MINIMPI_ENTRY(MPI_Alltoallv_c)
(const void* sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], MPI_Datatype sendtype, void* recvbuf,
 const MPI_Count recvcounts[], const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm) {
    return alltoall({THIS_CALL, comm}, {sendbuf, sendcounts, sdispls, sendtype},
                    {recvbuf, recvcounts, rdispls, recvtype});
}

MINIMPI_ENTRY(MPI_Ialltoallv)
(const void* sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype, void* recvbuf,
 const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request* request) {
    return alltoall({THIS_CALL, comm, request}, {sendbuf, sendcounts, sdispls, sendtype},
                    {recvbuf, recvcounts, rdispls, recvtype});
}

MINIMPI_ENTRY(MPI_Ialltoallv_c)
(const void* sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], MPI_Datatype sendtype, void* recvbuf,
 const MPI_Count recvcounts[], const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request* request) {
    return alltoall({THIS_CALL, comm, request}, {sendbuf, sendcounts, sdispls, sendtype},
                    {recvbuf, recvcounts, rdispls, recvtype});
}

MINIMPI_ENTRY(MPI_Alltoallv_init)
(const void* sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype, void* recvbuf,
 const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
 MPI_Request* request) {
    return alltoall({THIS_CALL, comm, info, request}, {sendbuf, sendcounts, sdispls, sendtype},
                    {recvbuf, recvcounts, rdispls, recvtype});
}

MINIMPI_ENTRY(MPI_Alltoallv_init_c)
(const void* sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], MPI_Datatype sendtype, void* recvbuf,
 const MPI_Count recvcounts[], const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
 MPI_Request* request) {
    return alltoall({THIS_CALL, comm, info, request}, {sendbuf, sendcounts, sdispls, sendtype},
                    {recvbuf, recvcounts, rdispls, recvtype});
}

MINIMPI_ENTRY(MPI_Alltoallw)
(const void* sendbuf, const int sendcounts[], const int sdispls[], const MPI_Datatype sendtypes[], void* recvbuf,
 const int recvcounts[], const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm) {
    return alltoall({THIS_CALL, comm}, {sendbuf, sendcounts, sdispls, sendtypes},
                    {recvbuf, recvcounts, rdispls, recvtypes});
}

MINIMPI_ENTRY(MPI_Alltoallw_c)
(const void* sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], const MPI_Datatype sendtypes[],
 void* recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm) {
    return alltoall({THIS_CALL, comm}, {sendbuf, sendcounts, sdispls, sendtypes},
                    {recvbuf, recvcounts, rdispls, recvtypes});
}

MINIMPI_ENTRY(MPI_Ialltoallw)
(const void* sendbuf, const int sendcounts[], const int sdispls[], const MPI_Datatype sendtypes[], void* recvbuf,
 const int recvcounts[], const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Request* request) {
    return alltoall({THIS_CALL, comm, request}, {sendbuf, sendcounts, sdispls, sendtypes},
                    {recvbuf, recvcounts, rdispls, recvtypes});
}

MINIMPI_ENTRY(MPI_Ialltoallw_c)
(const void* sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], const MPI_Datatype sendtypes[],
 void* recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
 MPI_Request* request) {
    return alltoall({THIS_CALL, comm, request}, {sendbuf, sendcounts, sdispls, sendtypes},
                    {recvbuf, recvcounts, rdispls, recvtypes});
}

MINIMPI_ENTRY(MPI_Alltoallw_init)
(const void* sendbuf, const int sendcounts[], const int sdispls[], const MPI_Datatype sendtypes[], void* recvbuf,
 const int recvcounts[], const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info,
 MPI_Request* request) {
    return alltoall({THIS_CALL, comm, info, request}, {sendbuf, sendcounts, sdispls, sendtypes},
                    {recvbuf, recvcounts, rdispls, recvtypes});
}

MINIMPI_ENTRY(MPI_Alltoallw_init_c)
(const void* sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[], const MPI_Datatype sendtypes[],
 void* recvbuf, const MPI_Count recvcounts[], const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
 MPI_Info info, MPI_Request* request) {
    return alltoall({THIS_CALL, comm, info, request}, {sendbuf, sendcounts, sdispls, sendtypes},
                    {recvbuf, recvcounts, rdispls, recvtypes});
}

}  // namespace minimpi::api
