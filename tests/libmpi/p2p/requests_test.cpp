// Completing, cancelling and freeing requests, and what bad arguments do.
#include "tests/harness/catch.hpp"
#include "tests/harness/world.hpp"
#include "tests/libmpi/p2p/payload.hpp"

TEST_CASE("each way of completing requests sees exactly those that are complete") {
    const World world;
    std::array<int, 3> values{};
    std::array<MPI_Request, 4> requests{MPI_REQUEST_NULL};
    for (int tag = 1; tag <= 3; ++tag) MPI_Irecv(&values[tag - 1], 1, MPI_INT, world.rank, tag, world, &requests[tag]);
    const auto send = [&](int tag) { MPI_Ssend(&tag, 1, MPI_INT, world.rank, tag, world); };
    std::array<MPI_Status, 4> statuses{};
    std::array<int, 4> indices{};
    int flag = -1;
    int index = -1;
    int count = -1;

    MPI_Testany(4, requests.data(), &index, &flag, statuses.data());
    CHECK((flag == 0 && index == MPI_UNDEFINED));
    MPI_Testsome(4, requests.data(), &count, indices.data(), statuses.data());
    CHECK(count == 0);

    send(2);
    MPI_Testall(4, requests.data(), &flag, statuses.data());
    CHECK(flag == 0);
    MPI_Request_get_status_any(4, requests.data(), &index, &flag, statuses.data());
    CHECK((flag == 1 && index == 2 && requests[2] != MPI_REQUEST_NULL));
    MPI_Waitany(4, requests.data(), &index, statuses.data());
    CHECK((index == 2 && statuses[0].MPI_TAG == 2 && requests[2] == MPI_REQUEST_NULL));

    send(3);
    send(1);
    MPI_Request_get_status_all(4, requests.data(), &flag, statuses.data());
    CHECK((flag == 1 && statuses[0].MPI_TAG == MPI_ANY_TAG && statuses[3].MPI_TAG == 3));
    MPI_Request_get_status_some(4, requests.data(), &count, indices.data(), statuses.data());
    CHECK(count == 2);
    MPI_Waitsome(4, requests.data(), &count, indices.data(), statuses.data());
    CHECK((count == 2 && indices[0] == 1 && indices[1] == 3 && statuses[1].MPI_TAG == 3));
    CHECK(values == std::array{1, 2, 3});

    MPI_Waitsome(4, requests.data(), &count, indices.data(), statuses.data());
    CHECK(count == MPI_UNDEFINED);
    MPI_Testany(4, requests.data(), &index, &flag, statuses.data());
    CHECK((flag == 1 && index == MPI_UNDEFINED));
}

TEST_CASE("a failure among several requests is in its status") {
    const World world;
    std::array<int, 2> values{};
    std::array<MPI_Request, 3> requests{};
    std::array<MPI_Status, 3> statuses{};
    for (MPI_Status& status : statuses) status.MPI_ERROR = -1;
    MPI_Isend(values.data(), 2, MPI_INT, world.right, 0, world, requests.data());
    MPI_Irecv(nullptr, 0, MPI_INT, world.left, 0, world, &requests[1]);
    MPI_Irecv(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, world, &requests[2]);
    CHECK(MPI_Waitall(3, requests.data(), statuses.data()) == MPI_ERR_IN_STATUS);
    CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS);
    CHECK(statuses[1].MPI_ERROR == MPI_ERR_TRUNCATE);
    CHECK(statuses[2].MPI_ERROR == MPI_SUCCESS);
    CHECK(statuses[2].MPI_SOURCE == MPI_PROC_NULL);
    CHECK(requests[1] == MPI_REQUEST_NULL);
}

TEST_CASE("an unmatched receive or send can be cancelled, and leaves no trace") {
    const World world;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_Irecv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    CHECK(was_cancelled(status));
    MPI_Barrier(world);

    MPI_Comm_attach_buffer(world, MPI_BUFFER_AUTOMATIC, 0);
    const auto start_send = GENERATE(MPI_Isend, MPI_Issend, MPI_Ibsend);
    for (const int size : protocol_sizes) {
        const Payload sent(size);
        start_send(sent.data(), size, MPI_BYTE, world.right, 0, world, &request);
        MPI_Cancel(&request);
        MPI_Wait(&request, &status);
        CHECK(was_cancelled(status));
    }
    MPI_Barrier(world);  // Or the wildcard below could match a send before it is cancelled.
    MPI_Sendrecv(nullptr, 0, MPI_BYTE, world.right, 1, nullptr, 0, MPI_BYTE, world.left, MPI_ANY_TAG, world, &status);
    CHECK(status.MPI_TAG == 1);
}

TEST_CASE("an unmatched send to oneself is cancelled by the first test") {
    const World world;
    MPI_Comm_attach_buffer(world, MPI_BUFFER_AUTOMATIC, 0);
    const auto start_send = GENERATE(MPI_Isend, MPI_Issend, MPI_Ibsend);
    for (const int size : protocol_sizes) {
        const Payload sent(size);
        MPI_Request request = MPI_REQUEST_NULL;
        start_send(sent.data(), size, MPI_BYTE, world.rank, 0, world, &request);
        MPI_Cancel(&request);
        int flag = 0;
        MPI_Status status;
        MPI_Test(&request, &flag, &status);
        REQUIRE(flag == 1);
        CHECK(was_cancelled(status));
        MPI_Iprobe(world.rank, 0, world, &flag, MPI_STATUS_IGNORE);
        CHECK(flag == 0);
    }
}

TEST_CASE("a send that has matched is not cancelled, and no data needs no datatype") {
    const World world;
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK(MPI_Isend(nullptr, 0, MPI_DATATYPE_NULL, world.right, 0, world, &request) == MPI_SUCCESS);
    CHECK(MPI_Recv(nullptr, 0, MPI_DATATYPE_NULL, world.left, 0, world, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    MPI_Barrier(world);
    MPI_Cancel(&request);
    MPI_Status status;
    MPI_Wait(&request, &status);
    CHECK_FALSE(was_cancelled(status));
}

TEST_CASE("a freed send still arrives") {
    const World world;
    const Payload sent = payload(1 << 20, 4);
    Payload received(sent.size());
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend_c(sent.data(), std::ssize(sent), MPI_BYTE, world.right, 0, world, &request);
    MPI_Request_free(&request);
    MPI_Recv_c(received.data(), std::ssize(received), MPI_BYTE, world.left, 0, world, MPI_STATUS_IGNORE);
    CHECK(holds(received, 4));
    MPI_Barrier(world);
}

TEST_CASE("a generalized request runs its callbacks and passes on their errors") {
    const ErrorsReturn errors_return;
    const auto query = [](void* calls, MPI_Status* status) {
        *static_cast<std::string*>(calls) += "query ";
        MPI_Status_set_source(status, 11);
        MPI_Status_set_tag(status, 12);
        return MPI_Status_set_elements(status, MPI_INT, 3);
    };
    const auto dispose = [](void* calls) {
        *static_cast<std::string*>(calls) += "free ";
        return MPI_ERR_IO;
    };
    const auto cancel = [](void* calls, int complete) {
        *static_cast<std::string*>(calls) += complete ? "late " : "cancel ";
        return MPI_SUCCESS;
    };
    std::string calls;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Grequest_start(query, dispose, cancel, &calls, &request);
    MPI_Cancel(&request);
    MPI_Grequest_complete(request);
    MPI_Status status;
    CHECK(MPI_Wait(&request, &status) == MPI_ERR_IO);
    CHECK(calls == "cancel query free ");
    int source = 0;
    int tag = 0;
    MPI_Status_get_source(&status, &source);
    MPI_Status_get_tag(&status, &tag);
    CHECK((source == 11 && tag == 12 && count_in(status, MPI_INT) == 3));
    CHECK(count_in(status, MPI_DOUBLE) == MPI_UNDEFINED);
}

TEST_CASE("a bad argument raises its error class") {
    const World world;
    const ErrorsReturn errors_return;
    int value = 0;
    CHECK(MPI_Send(&value, 1, MPI_INT, world.size, 0, world) == MPI_ERR_RANK);
    CHECK(MPI_Send(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, world) == MPI_ERR_RANK);
    CHECK(MPI_Send(&value, 1, MPI_INT, 0, MPI_ANY_TAG, world) == MPI_ERR_TAG);
    CHECK(MPI_Send(&value, -1, MPI_INT, 0, 0, world) == MPI_ERR_COUNT);
    CHECK(MPI_Send_c(&value, INT64_MAX, MPI_INT, 0, 0, world) == MPI_ERR_COUNT);
    CHECK(MPI_Send(nullptr, 1, MPI_INT, 0, 0, world) == MPI_ERR_BUFFER);
    CHECK(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, world) == MPI_ERR_BUFFER);
    CHECK(MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, world) == MPI_ERR_TYPE);
    CHECK(MPI_Send(&value, 1, reinterpret_cast<MPI_Datatype>(&value), 0, 0, world) == MPI_ERR_TYPE);
    CHECK(MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_NULL) == MPI_ERR_COMM);
    CHECK(MPI_Recv(&value, 1, MPI_INT, -9, 0, world, MPI_STATUS_IGNORE) == MPI_ERR_RANK);
    CHECK(MPI_Recv(&value, 1, MPI_INT, 0, -9, world, MPI_STATUS_IGNORE) == MPI_ERR_TAG);
    CHECK(MPI_Irecv(&value, 1, MPI_INT, 0, 0, world, nullptr) == MPI_ERR_ARG);

    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, world, &request);
    CHECK(MPI_Start(&request) == MPI_ERR_REQUEST);
    MPI_Request stale = request;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(MPI_Wait(&stale, MPI_STATUS_IGNORE) == MPI_ERR_REQUEST);
}
