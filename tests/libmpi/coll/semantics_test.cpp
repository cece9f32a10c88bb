#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "tests/libmpi/coll/forms.hpp"

TEST_CASE("MPI_IN_PLACE") {
    const World world;
    const int n = world.size;
    const Ints ranks = tabulate(n, [](int i) { return i; });
    const auto only_own = [&] { return tabulate(n, [&](int i) { return i == world.rank ? i : -1; }); };
    const bool root = world.rank == 0;

    Ints data = only_own();
    MPI_Gather(root ? MPI_IN_PLACE : &world.rank, 1, MPI_INT, data.data(), 1, MPI_INT, 0, world);
    REQUIRE(data == (root ? ranks : only_own()));
    int mine = 0;
    MPI_Scatter(data.data(), 1, MPI_INT, root ? MPI_IN_PLACE : &mine, 1, MPI_INT, 0, world);
    REQUIRE(mine == world.rank);

    data = only_own();
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, data.data(), 1, MPI_INT, world);
    REQUIRE(data == ranks);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, data.data(), 1, MPI_INT, world);
    REQUIRE(data == Ints(n, world.rank));
    MPI_Allreduce(MPI_IN_PLACE, data.data(), n, MPI_INT, MPI_MAX, world);
    REQUIRE(data == Ints(n, n - 1));

    data = ranks;
    MPI_Reduce_scatter_block(MPI_IN_PLACE, data.data(), 1, MPI_INT, MPI_SUM, world);
    REQUIRE(data[0] == n * world.rank);
}

TEST_CASE("a floating-point allreduce has the same bits on every rank and in every call") {
    const World world;
    for (const int count : {1, 100, 3'000, 70'001}) {
        std::vector<double> mine(count);
        for (int i = 0; i < count; ++i) mine[i] = std::ldexp(std::sin(i + world.rank + 1), (i + world.rank) % 7 * 9);
        std::vector<double> first(count);
        std::vector<double> second(count);
        SUCCEEDS(0, Allreduce, Iallreduce, mine.data(), first.data(), count, MPI_DOUBLE, MPI_SUM, world);
        SUCCEEDS(2, Allreduce, Iallreduce, mine.data(), second.data(), count, MPI_DOUBLE, MPI_SUM, world);
        MPI_Bcast(second.data(), count, MPI_DOUBLE, 0, world);
        REQUIRE(std::memcmp(first.data(), second.data(), count * sizeof(double)) == 0);
    }
}

TEST_CASE("pairs are reduced without touching their padding") {
    struct Pair {
        double value;
        int index;
        int padding;
    };
    const World world;
    for (const int count : {2, 30'000}) {
        std::vector<Pair> mine(count);
        for (int i = 0; i < count; ++i) mine[i] = {i % world.size == world.rank ? 1.0 : 0.0, world.rank, 1};
        std::vector<Pair> best(count, {0, -1, 2});
        MPI_Allreduce(mine.data(), best.data(), count, MPI_DOUBLE_INT, MPI_MAXLOC, world);
        int wrong = 0;
        for (int i = 0; i < count; ++i) wrong += best[i].index != i % world.size || best[i].padding != 2 ? 1 : 0;
        REQUIRE(wrong == 0);
    }
}

TEST_CASE("a request keeps its operation, datatype, counts and communicator") {
    MPI_User_function* append_digits = [](void* in, void* inout, int* count, MPI_Datatype*) {
        const int* left = static_cast<int*>(in);
        int* right = static_cast<int*>(inout);
        for (int i = 0; i < 2 * *count; i += 2) {
            right[i] += left[i] * right[i + 1];
            right[i + 1] *= left[i + 1];
        }
    };
    MPI_Request request = MPI_REQUEST_NULL;
    const int size = size_of(MPI_COMM_WORLD);
    const Ints digits = tabulate(2 * size, [](int i) { return i % 2 == 0 ? rank_in(MPI_COMM_WORLD) + 1 : 10; });
    Ints number(2);
    {
        const World world;
        MPI_Op op = MPI_OP_NULL;
        MPI_Datatype type = MPI_DATATYPE_NULL;
        MPI_Op_create(append_digits, 0, &op);
        MPI_Type_contiguous(2, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Ireduce_scatter(digits.data(), number.data(), Ints(size, 1).data(), type, op, world, &request);
        MPI_Type_free(&type);
        MPI_Op_free(&op);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(number[0] == std::stoi(std::string("123456789").substr(0, size)));
}

TEST_CASE("many collectives are under way at once, with blocking ones among them") {
    const World world;
    constexpr int calls = 100;
    Ints values = tabulate(calls, [&](int i) { return i + world.rank; });
    std::vector<MPI_Request> requests(calls);
    for (int i = 0; i < calls; ++i) {
        if (i % 2 == 0) MPI_Ibcast(&values[i], 1, MPI_INT, i % world.size, world, &requests[i]);
        if (i % 2 == 1) MPI_Iallreduce(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_MIN, world, &requests[i]);
        if (i % 40 == 39) MPI_Barrier(world);
    }
    for (int i = calls - 1; i >= 0; --i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    REQUIRE(values == tabulate(calls, [&](int i) { return i % 2 == 0 ? i + i % world.size : i; }));
}

TEST_CASE("persistent collectives start again, and in another order on each rank") {
    const World world;
    Ints in(2);
    Ints out(2);
    std::array<MPI_Request, 2> requests{};
    for (int i = 0; i < 2; ++i) {
        MPI_Allreduce_init(&in[i], &out[i], 1, MPI_INT, MPI_SUM, world, MPI_INFO_NULL, &requests[i]);
    }
    for (int round = 0; round < 5; ++round) {
        in[0] = round;
        in[1] = -round;
        MPI_Start(&requests[world.rank % 2]);
        MPI_Barrier(world);
        MPI_Start(&requests[1 - world.rank % 2]);
        MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
        REQUIRE(out == Ints{round * world.size, -round * world.size});
    }
    for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST_CASE("an all-to-all of several rounds is right with either kind of stores") {
    const World world;
    constexpr int block = 20'011;
    std::vector<int> out(std::size_t{block} * world.size);
    std::vector<int> in(out.size());
    int wrong = 0;
    for (int call = 0; call < 12; ++call) {
        for (int index = 0; index < std::ssize(out); ++index)
            out[index] = call + 16 * (world.rank + world.size * index);
        MPI_Alltoall(out.data(), block, MPI_INT, in.data(), block, MPI_INT, world);
        for (int index = 0; index < std::ssize(in); ++index) {
            wrong += in[index] != call + 16 * (index / block + world.size * (world.rank * block + index % block));
        }
    }
    CHECK(wrong == 0);
}

TEST_CASE("more communicators than there may be segments") {
    const std::vector<World> worlds(50);
    for (const World& world : worlds) {
        int sum = 1;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, world);
        REQUIRE(sum == world.size);
    }
}

TEST_CASE("bad arguments are refused, and leave the communicator usable") {
    const World world;
    const Ints out(world.size, 1);
    Ints in(world.size);
    const AnyWidth ones(out);
    const AnyWidth negative(Ints(world.size, -1));
    for (int form = 0; form < form_count; ++form) {
        const Ints classes{
            CALL(form, Bcast, Ibcast, in.data(), 1, MPI_INT, world.size, world),
            CALL(form, Bcast, Ibcast, in.data(), -1, MPI_INT, 0, world),
            CALL(form, Bcast, Ibcast, MPI_IN_PLACE, 1, MPI_INT, 0, world),
            CALL(form, Allreduce, Iallreduce, out.data(), in.data(), 1, MPI_FLOAT, MPI_BOR, world),
            CALL(form, Allreduce, Iallreduce, out.data(), in.data(), 1, MPI_DATATYPE_NULL, MPI_SUM, world),
            CALL(form, Allgatherv, Iallgatherv, out.data(), 1, MPI_INT, in.data(), negative, ones, MPI_INT, world),
            CALL(form, Allgatherv, Iallgatherv, out.data(), 1, MPI_INT, in.data(), ones, nullptr, MPI_INT, world),
            CALL(form, Neighbor_allgather, Ineighbor_allgather, out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, world)};
        REQUIRE(classes == Ints{MPI_ERR_ROOT, MPI_ERR_COUNT, MPI_ERR_BUFFER, MPI_ERR_OP, MPI_ERR_TYPE, MPI_ERR_COUNT,
                                MPI_ERR_ARG, MPI_ERR_TOPOLOGY});
        REQUIRE(MPI_Barrier(world) == MPI_SUCCESS);
    }
}

TEST_CASE("a broadcast that is too long is an error at every receiver, and writes nothing past the buffer",
          "[misuse]") {
    const World world;
    const bool root = world.rank == 0;
    for (int form = 0; form < form_count; ++form) {
        Ints data(3, world.rank);
        const int longer = CALL(form, Bcast, Ibcast, data.data(), root ? 3 : 2, MPI_INT, 0, world);
        REQUIRE((root ? longer == MPI_SUCCESS : longer == MPI_ERR_TRUNCATE || longer == MPI_ERR_NOT_SAME));
        REQUIRE(data[2] == world.rank);
    }
}
