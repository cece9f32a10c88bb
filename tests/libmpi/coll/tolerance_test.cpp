// Calls that the standard forbids, but that have one meaning and that Open MPI or MPICH takes.
#include "tests/libmpi/coll/forms.hpp"

namespace {

constexpr int untouched = -1;

/// Blocks of two, of which only the first is filled.
Ints half_filled(int blocks, auto value) {
    return tabulate(2 * blocks, [&](int i) { return i % 2 == 0 ? value(i / 2) : untouched; });
}

}  // namespace

TEST_CASE("receive counts may be larger than what is sent", "[misuse]") {
    in_every_form([](int form, const Sides& s) {
        const Ints out = tabulate(s.peers, [&](int to) { return 10 * s.rank + to; });
        const Ints from_each = half_filled(s.peers, [](int from) { return 10 * from; });
        Ints in(2 * s.peers, untouched);
        SUCCEEDS(form, Gather, Igather, out.data(), 1, MPI_INT, in.data(), 2, MPI_INT, s.root, s.comm);
        if (s.is_root) REQUIRE(in == from_each);

        in.assign(in.size(), untouched);
        SUCCEEDS(form, Allgather, Iallgather, out.data(), 1, MPI_INT, in.data(), 2, MPI_INT, s.comm);
        REQUIRE(in == from_each);

        in.assign(in.size(), untouched);
        const AnyWidth twos(Ints(s.peers, 2));
        const AnyWidth places(tabulate(s.peers, [](int i) { return 2 * i; }));
        SUCCEEDS(form, Allgatherv, Iallgatherv, out.data(), 1, MPI_INT, in.data(), twos, places, MPI_INT, s.comm);
        REQUIRE(in == from_each);

        SUCCEEDS(form, Alltoall, Ialltoall, out.data(), 1, MPI_INT, in.data(), 2, MPI_INT, s.comm);
        REQUIRE(in == half_filled(s.peers, [&](int from) { return 10 * from + s.rank; }));

        in.assign(2, untouched);
        SUCCEEDS(form, Scatter, Iscatter, out.data(), 1, MPI_INT, in.data(), 2, MPI_INT, s.root, s.comm);
        if (s.is_member) REQUIRE(in == Ints{10 * s.root + s.rank, untouched});
    });
}

TEST_CASE("a broadcast may end inside an element of a larger buffer", "[misuse]") {
    in_every_form([](int form, const Sides& s) {
        constexpr int pairs = 40'000;
        MPI_Datatype spaced = MPI_DATATYPE_NULL;
        MPI_Type_vector(2, 1, 2, MPI_INT, &spaced);
        MPI_Type_commit(&spaced);
        for (const int sent : {3, 70'001}) {
            Ints data(3 * pairs, s.is_root ? 7 : untouched);
            SUCCEEDS(form, Bcast, Ibcast, data.data(), s.is_root ? sent : pairs, s.is_root ? MPI_INT : spaced, s.root,
                     s.comm);
            const auto expected = [&](int i) { return i % 3 != 1 && i / 3 * 2 + i % 3 / 2 < sent ? 7 : untouched; };
            const bool right = s.is_root || !s.is_member || data == tabulate(3 * pairs, expected);
            REQUIRE(right);
        }
        MPI_Type_free(&spaced);
    });
}

TEST_CASE("one buffer may be both arguments", "[misuse]") {
    const World world;
    const int n = world.size;
    const int last = n - 1;
    for (int form = 0; form < form_count; ++form) {
        for (const int count : {1, 20'000}) {
            CAPTURE(form, count);
            Ints data;
            const auto fresh = [&] {
                return (data = tabulate(n * count, [&](int i) { return 10 * world.rank + i / count; })).data();
            };
            const auto blocks_are = [&](auto value) {
                return data == tabulate(n * count, [&](int i) { return value(i / count); });
            };

            int* both = fresh();
            SUCCEEDS(form, Allreduce, Iallreduce, both, both, n * count, MPI_INT, MPI_SUM, world);
            REQUIRE(blocks_are([&](int block) { return 5 * n * last + n * block; }));
            both = fresh();
            SUCCEEDS(form, Reduce, Ireduce, both, both, count, MPI_INT, MPI_SUM, last, world);
            REQUIRE(data[count - 1] == (world.rank == last ? 5 * n * last : 10 * world.rank));
            both = fresh();
            SUCCEEDS(form, Scan, Iscan, both, both, count, MPI_INT, MPI_SUM, world);
            REQUIRE(data[count - 1] == 5 * world.rank * (world.rank + 1));
            both = fresh();
            SUCCEEDS(form, Reduce_scatter_block, Ireduce_scatter_block, both, both, count, MPI_INT, MPI_SUM, world);
            REQUIRE(data[count - 1] == 5 * n * last + n * world.rank);

            both = fresh();
            SUCCEEDS(form, Gather, Igather, both, count, MPI_INT, both, count, MPI_INT, last, world);
            REQUIRE((world.rank != last || blocks_are([](int block) { return 10 * block; })));
            both = fresh();
            SUCCEEDS(form, Scatter, Iscatter, both, count, MPI_INT, both, count, MPI_INT, last, world);
            REQUIRE(data[count - 1] == 10 * last + world.rank);
            both = fresh();
            SUCCEEDS(form, Alltoall, Ialltoall, both, 4 * count, MPI_BYTE, both, count, MPI_INT, world);
            REQUIRE(blocks_are([&](int block) { return 10 * block + world.rank; }));
        }
    }
}

TEST_CASE("the two sides of a collective may overlap in any way", "[misuse]") {
    const World world;
    const int n = world.size;
    MPI_Comm ring = MPI_COMM_NULL;
    const int periodic = 1;
    MPI_Cart_create(world, 1, &n, &periodic, 0, &ring);
    for (const int count : {2, 20'000}) {
        MPI_Datatype spaced = MPI_DATATYPE_NULL;
        MPI_Type_vector(count, 1, 2, MPI_INT, &spaced);
        MPI_Type_commit(&spaced);
        // Each call must give what it gives with a separate copy of the buffer as its input.
        const auto require_as_from_copy = [&](const char* name, auto call) {
            for (int form = 0; form < form_count; ++form) {
                CAPTURE(name, form, count);
                const Ints input = tabulate(2 * count * (n + 1), [&](int i) { return 10 * i + world.rank; });
                Ints apart = input;
                Ints both = input;
                const Ints codes{call(form, input.data(), apart.data()), call(form, both.data(), both.data())};
                const bool right = codes == Ints{MPI_SUCCESS, MPI_SUCCESS} && both == apart;
                CHECK(right);
            }
        };
        require_as_from_copy("alltoall from a vector type", [&](int form, const int* out, int* in) {
            return CALL(form, Alltoall, Ialltoall, out, 1, spaced, in, count, MPI_INT, world);
        });
        const AnyWidth counts(tabulate(n, [&](int rank) { return rank == world.rank ? 0 : count; }));
        const AnyWidth upwards(tabulate(n, [&](int rank) { return rank * count; }));
        const AnyWidth downwards(tabulate(n, [&](int rank) { return (n - 1 - rank) * count; }));
        require_as_from_copy("alltoallv without an own block", [&](int form, const int* out, int* in) {
            return CALL(form, Alltoallv, Ialltoallv, out, counts, upwards, MPI_INT, in, counts, downwards, MPI_INT,
                        world);
        });
        require_as_from_copy("neighbour alltoall", [&](int form, const int* out, int* in) {
            return CALL(form, Neighbor_alltoall, Ineighbor_alltoall, out, count, MPI_INT, in, count, MPI_INT, ring);
        });
        require_as_from_copy("neighbour allgather", [&](int form, const int* out, int* in) {
            return CALL(form, Neighbor_allgather, Ineighbor_allgather, out, count, MPI_INT, in, count, MPI_INT, ring);
        });
        require_as_from_copy("shifted allreduce", [&](int form, const int* out, int* in) {
            return CALL(form, Allreduce, Iallreduce, out, in + 1, count, MPI_INT, MPI_SUM, world);
        });
        require_as_from_copy("shifted reduce-scatter", [&](int form, const int* out, int* in) {
            return CALL(form, Reduce_scatter_block, Ireduce_scatter_block, out, in + 1, count, MPI_INT, MPI_SUM, world);
        });
        require_as_from_copy("shifted local reduce", [&](int, const int* out, int* in) {
            return MPI_Reduce_local(out, in + 1, count, MPI_INT, MPI_SUM);
        });
        MPI_Type_free(&spaced);
    }
    MPI_Comm_free(&ring);
}

// This one is correct, and so runs under --check too.
TEST_CASE("the two sides of a collective may lie in each other's gaps") {
    const World world;
    MPI_Datatype every_other = MPI_DATATYPE_NULL;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &every_other);
    MPI_Type_commit(&every_other);
    Ints data(2 * world.size, world.rank);
    SUCCEEDS(0, Alltoall, Ialltoall, data.data(), 1, every_other, data.data() + 1, 1, every_other, world);
    REQUIRE(data == tabulate(2 * world.size, [&](int i) { return i % 2 == 0 ? world.rank : i / 2; }));
    MPI_Type_free(&every_other);
}

TEST_CASE("a count of 0 on one side is like any other that differs, and the next call is right", "[misuse]") {
    in_every_form([](int form, const Sides& s) {
        const bool receives = s.is_member && !s.is_root;
        int value = s.is_root ? 7 : untouched;
        Ints codes{CALL(form, Bcast, Ibcast, &value, s.is_root ? 0 : 1, MPI_INT, s.root, s.comm)};
        CHECK(value == (s.is_root ? 7 : untouched));
        // A rank that is sent nothing because another has no room learns of that one's failure.
        const int cut = CALL(form, Bcast, Ibcast, &value, s.is_root ? 1 : 0, MPI_INT, s.root, s.comm);
        CHECK((receives ? cut == MPI_ERR_TRUNCATE || cut == MPI_ERR_NOT_SAME : cut == MPI_SUCCESS));
        if (s.is_root) value = 8;
        codes.push_back(CALL(form, Bcast, Ibcast, &value, 1, MPI_INT, s.root, s.comm));
        CHECK((!receives || value == 8));

        const Ints out(s.peers, 1);
        Ints in(s.peers, untouched);
        codes.push_back(
            CALL(form, Alltoall, Ialltoall, out.data(), s.rank == 0 ? 0 : 1, MPI_INT, in.data(), 1, MPI_INT, s.comm));
        CHECK(in == tabulate(s.peers, [](int from) { return from == 0 ? untouched : 1; }));
        const int to_no_room =
            CALL(form, Alltoall, Ialltoall, out.data(), 1, MPI_INT, in.data(), s.rank == 0 ? 0 : 1, MPI_INT, s.comm);
        CHECK(to_no_room == (s.rank == 0 ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
        const int gathered = CALL(form, Gather, Igather, out.data(), 1, MPI_INT, in.data(), 0, MPI_INT, s.root, s.comm);
        CHECK(gathered == (s.is_root ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
        CHECK(codes == Ints(codes.size(), MPI_SUCCESS));
    });
}

TEST_CASE("counts that differ between ranks are noticed even if their sum is the same", "[misuse]") {
    const World world;
    const int n = world.size;
    if (n < 3) return;
    const bool is_last = world.rank == n - 1;
    const Ints counts = tabulate(n, [&](int rank) { return rank == (is_last ? 1 : 0) ? 2 : 1; });
    const Ints places = tabulate(n, [](int rank) { return 2 * rank; });
    const Ints out(2 * n, world.rank);
    for (int form = 0; form < form_count; ++form) {
        CAPTURE(form);
        Ints in(2 * n, untouched);
        const int gathered = CALL(form, Allgatherv, Iallgatherv, out.data(), counts[world.rank], MPI_INT, in.data(),
                                  AnyWidth(counts), AnyWidth(places), MPI_INT, world);
        CHECK(gathered == (is_last ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
        CHECK((is_last || in == tabulate(2 * n, [](int i) { return i % 2 == 0 || i == 1 ? i / 2 : untouched; })));
        const int reduced = CALL(form, Reduce_scatter, Ireduce_scatter, out.data(), in.data(), AnyWidth(counts),
                                 MPI_INT, MPI_SUM, world);
        CHECK(reduced == MPI_ERR_NOT_SAME);
    }
}

TEST_CASE("ranks may begin MPI_Comm_idup and a blocking constructor in different orders", "[misuse]") {
    const World world;
    MPI_Comm nonblocking = MPI_COMM_NULL;
    MPI_Comm blocking = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    if (world.rank == 0) MPI_Comm_idup(world, &nonblocking, &request);
    MPI_Comm_dup(world, &blocking);
    if (world.rank != 0) MPI_Comm_idup(world, &nonblocking, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    Ints values{1, 2};
    MPI_Send(&values[0], 1, MPI_INT, world.right, 0, nonblocking);
    MPI_Send(&values[1], 1, MPI_INT, world.right, 0, blocking);
    MPI_Recv(&values[0], 1, MPI_INT, world.left, 0, blocking, MPI_STATUS_IGNORE);
    MPI_Recv(&values[1], 1, MPI_INT, world.left, 0, nonblocking, MPI_STATUS_IGNORE);
    CHECK(values == Ints{2, 1});
    MPI_Comm_free(&nonblocking);
    MPI_Comm_free(&blocking);
}

TEST_CASE("MPI_Reduce_local may be given one buffer twice", "[misuse]") {
    MPI_User_function* add_crosswise = [](void* in, void* inout, int*, MPI_Datatype*) {
        static_cast<int*>(inout)[0] += static_cast<int*>(in)[1];
        static_cast<int*>(inout)[1] += static_cast<int*>(in)[0];
    };
    MPI_Op op = MPI_OP_NULL;
    MPI_Op_create(add_crosswise, 1, &op);
    Ints data{1, 2};
    MPI_Reduce_local(data.data(), data.data(), 1, MPI_2INT, op);
    REQUIRE(data == Ints{3, 3});
    MPI_Op_free(&op);
}

TEST_CASE("bytes are reduced as unsigned numbers, and real numbers as truth values", "[misuse]") {
    const World world;
    unsigned char byte = world.rank == 0 ? 200 : 100;
    SUCCEEDS(0, Allreduce, Iallreduce, MPI_IN_PLACE, &byte, 1, MPI_BYTE, MPI_MAX, world);
    REQUIRE(byte == 200);
    const std::vector<double> left{0.5, 0.0, -2.0, 0.0, 0.25};
    std::vector<double> right{0.25, 3.0, 0.0, -0.0, 7.0};
    MPI_Reduce_local(left.data(), right.data(), 5, MPI_DOUBLE, MPI_LXOR);
    REQUIRE(right == std::vector{0.0, 1.0, 1.0, 0.0, 0.0});
}

TEST_CASE("ranks may begin a nonblocking and a blocking collective in different orders", "[misuse]") {
    in_every_form([](int form, const Sides& s) {
        if (form > 0) return;
        for (int early = 0; early < 3; ++early) {
            const int one = 1;
            int ones = 0;
            int highest = 0;
            MPI_Request request = MPI_REQUEST_NULL;
            const bool first = rank_in(MPI_COMM_WORLD) == early;
            if (first) MPI_Iallreduce(&one, &ones, 1, MPI_INT, MPI_SUM, s.comm, &request);
            REQUIRE(MPI_Allreduce(&s.rank, &highest, 1, MPI_INT, MPI_MAX, s.comm) == MPI_SUCCESS);
            if (!first) MPI_Iallreduce(&one, &ones, 1, MPI_INT, MPI_SUM, s.comm, &request);
            REQUIRE(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
            REQUIRE(Ints{ones, highest} == Ints{s.peers, s.peers - 1});
        }
    });
}
