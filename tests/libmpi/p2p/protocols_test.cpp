// Messages of every size and shape arrive whole and in order, whichever side is first.
#include <random>

#include "tests/harness/catch.hpp"
#include "tests/harness/world.hpp"
#include "tests/libmpi/p2p/payload.hpp"

TEST_CASE("a message arrives whole, before or after its receive is posted") {
    const World world;
    const bool expected = GENERATE(true, false);
    const auto start_send = GENERATE(MPI_Isend, MPI_Issend);
    const int step = GENERATE(0, 1);
    const int to = (world.rank + step) % world.size;
    const int from = (world.rank + world.size - step) % world.size;
    for (const int size : protocol_sizes) {
        CAPTURE(expected, step, size);
        const Payload sent = payload(size, world.rank);
        Payload received(size);
        std::array<MPI_Request, 2> requests{};
        std::array<MPI_Status, 2> statuses{};
        if (expected) MPI_Irecv(received.data(), size, MPI_BYTE, from, 7, world, requests.data());
        MPI_Barrier(world);
        start_send(sent.data(), size, MPI_BYTE, to, 7, world, &requests[1]);
        if (!expected) {
            MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, world, statuses.data());
            CHECK(count_in(statuses[0]) == size);
            MPI_Irecv(received.data(), size, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, world, requests.data());
        }
        REQUIRE(MPI_Waitall(2, requests.data(), statuses.data()) == MPI_SUCCESS);
        CHECK(holds(received, from));
        CHECK(statuses[0].MPI_SOURCE == from);
        CHECK(statuses[0].MPI_TAG == 7);
        CHECK(count_in(statuses[0]) == size);
    }
}

TEST_CASE("either side may be strided") {
    const World world;
    const int send_stride = GENERATE(1, 2);
    const int receive_stride = GENERATE(1, 3);
    for (const int count : {5, 4001, 100003}) {
        std::array<MPI_Datatype, 2> types{};
        MPI_Type_vector(count, 1, send_stride, MPI_INT, types.data());
        MPI_Type_vector(count, 1, receive_stride, MPI_INT, &types[1]);
        for (MPI_Datatype& type : types) MPI_Type_commit(&type);
        std::vector<int> sent(count * send_stride, -1);
        std::vector<int> received(count * receive_stride, -2);
        std::vector<int> expected = received;
        for (int i = 0; i < count; ++i) sent[i * send_stride] = expected[i * receive_stride] = i;

        std::array<MPI_Request, 2> requests{};
        MPI_Isend(sent.data(), 1, types[0], world.right, 0, world, requests.data());
        MPI_Irecv(received.data(), 1, types[1], world.left, 0, world, &requests[1]);
        for (MPI_Datatype& type : types) MPI_Type_free(&type);
        MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
        CHECK((received == expected));
    }
}

TEST_CASE("a long message is truncated, touches nothing past the buffer, and leaves the next one whole") {
    const World world;
    for (const int size : protocol_sizes) {
        for (const int room : {0, size / 2, size - 1}) {
            if (room < 0 || room == size) continue;
            CAPTURE(size, room);
            const Payload sent = payload(size, 1);
            Payload received(size);
            MPI_Status status;
            CHECK(MPI_Sendrecv(sent.data(), size, MPI_BYTE, world.right, 0, received.data(), room, MPI_BYTE, world.left,
                               0, world, &status) == MPI_ERR_TRUNCATE);
            Payload expected = payload(room, 1);
            expected.resize(size);
            CHECK((received == expected));
            CHECK(count_in(status) == room);

            CHECK(MPI_Sendrecv(sent.data(), size, MPI_BYTE, world.right, 0, received.data(), size, MPI_BYTE, world.left,
                               0, world, &status) == MPI_SUCCESS);
            CHECK(holds(received, 1));
        }
    }
}

TEST_CASE("messages of mixed protocols do not overtake each other") {
    const World world;
    constexpr int messages = 200;
    std::mt19937 random(5);
    std::vector<Payload> sent;
    std::vector<MPI_Request> requests(messages);
    for (int i = 0; i < messages; ++i) {
        const int size = protocol_sizes[random() % (protocol_sizes.size() - 1)];
        sent.push_back(payload(size, i));
        (random() % 4 == 0 ? MPI_Issend : MPI_Isend)(sent[i].data(), size, MPI_BYTE, world.right, i, world,
                                                     &requests[i]);
    }
    for (int i = 0; i < messages; ++i) {
        Payload received(sent[i].size());
        MPI_Status status;
        MPI_Recv_c(received.data(), std::ssize(received), MPI_BYTE, world.left, MPI_ANY_TAG, world, &status);
        REQUIRE(status.MPI_TAG == i);
        REQUIRE(holds(received, i));
    }
    MPI_Waitall(messages, requests.data(), MPI_STATUSES_IGNORE);
}

TEST_CASE("a synchronous send is not complete before its receive starts") {
    const World world;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Issend(nullptr, 0, MPI_INT, world.right, 0, world, &request);
    MPI_Probe(world.left, 0, world, MPI_STATUS_IGNORE);
    MPI_Barrier(world);
    int complete = 1;
    MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
    CHECK_FALSE(complete);
    MPI_Barrier(world);
    MPI_Recv(nullptr, 0, MPI_INT, world.left, 0, world, MPI_STATUS_IGNORE);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
}

TEST_CASE("100,000 receives or messages wait, and match in reverse order") {
    const World world;
    if (world.rank > 1) return;
    constexpr int depth = 100'000;
    const int partner = 1 - world.rank;
    std::vector<int> values(depth, -1);
    std::vector<MPI_Request> requests(depth);
    for (int tag = 0; tag < depth; ++tag) MPI_Irecv(&values[tag], 1, MPI_INT, partner, tag, world, &requests[tag]);
    for (int tag = depth - 1; tag >= 0; --tag) MPI_Send(&tag, 1, MPI_INT, partner, tag, world);
    MPI_Waitall(depth, requests.data(), MPI_STATUSES_IGNORE);
    int wrong = 0;
    for (int tag = 0; tag < depth; ++tag) wrong += values[tag] != tag;

    // Both ranks send it all before either receives, so this also needs small sends to be buffered.
    for (int tag = 0; tag < depth; ++tag) MPI_Send(&tag, 1, MPI_INT, partner, tag, world);
    for (int tag = depth - 1; tag >= 0; --tag) {
        MPI_Recv(values.data(), 1, MPI_INT, tag % 2 ? partner : MPI_ANY_SOURCE, tag, world, MPI_STATUS_IGNORE);
        wrong += values[0] != tag;
    }
    CHECK(wrong == 0);
}

TEST_CASE("long messages that wait for their receives leave the buffering to short ones") {
    const World world;
    constexpr int long_size = 512 * 1024;
    constexpr int long_ones = 150;
    constexpr int short_size = 4096;
    constexpr int short_ones = 8000;
    Payload data = payload(long_size, 5);
    if (world.rank == 0) {
        std::vector<MPI_Request> requests(long_ones);
        for (MPI_Request& request : requests) {
            MPI_Isend(data.data(), long_size, MPI_BYTE, 1, 0, world, &request);
            MPI_Ssend(nullptr, 0, MPI_BYTE, 1, 1, world);
        }
        for (int i = 0; i < short_ones; ++i) MPI_Send(data.data(), short_size, MPI_BYTE, 1, 2, world);
        MPI_Send(nullptr, 0, MPI_BYTE, 1, 1, world);
        MPI_Waitall(long_ones, requests.data(), MPI_STATUSES_IGNORE);
    } else if (world.rank == 1) {
        for (int i = 0; i <= long_ones; ++i) MPI_Recv(nullptr, 0, MPI_BYTE, 0, 1, world, MPI_STATUS_IGNORE);
        int wrong = 0;
        for (int i = 0; i < long_ones + short_ones; ++i) {
            data.assign(i < long_ones ? long_size : short_size, 0);
            MPI_Recv(data.data(), static_cast<int>(data.size()), MPI_BYTE, 0, MPI_ANY_TAG, world, MPI_STATUS_IGNORE);
            wrong += !holds(data, 5);
        }
        CHECK(wrong == 0);
    }
}

TEST_CASE("a flooded rank buffers no more than its budget, and still finds the message behind the flood") {
    const World world;
    constexpr int size = 4096;
    constexpr int budget = (64 << 20) / size;
    constexpr int messages = budget + 2000;
    if (world.rank == 0) {
        const Payload sent = payload(size, 3);
        std::vector<MPI_Request> requests(messages);
        for (MPI_Request& request : requests) MPI_Isend(sent.data(), size, MPI_BYTE, 1, 0, world, &request);
        MPI_Ssend(nullptr, 0, MPI_BYTE, 1, 1, world);
        std::vector<int> indices(messages);
        int buffered = 0;
        MPI_Testsome(messages, requests.data(), &buffered, indices.data(), MPI_STATUSES_IGNORE);
        CHECK(buffered <= budget);
        CHECK(buffered > budget * 3 / 4);
        MPI_Send(nullptr, 0, MPI_BYTE, 1, 2, world);
        MPI_Waitall(messages, requests.data(), MPI_STATUSES_IGNORE);
    } else if (world.rank == 1) {
        for (const int tag : {1, 2}) MPI_Recv(nullptr, 0, MPI_BYTE, 0, tag, world, MPI_STATUS_IGNORE);
        const Payload expected = payload(size, 3);
        int wrong = 0;
        for (int i = 0; i < messages; ++i) {
            Payload received(size);
            MPI_Recv(received.data(), size, MPI_BYTE, 0, 0, world, MPI_STATUS_IGNORE);
            wrong += received != expected;
        }
        CHECK(wrong == 0);
    }
}
