// Every entry point, within a communicator and across one. The algorithms have their own tests.
#include "tests/libmpi/coll/forms.hpp"

namespace {

Ints backwards(int count, int unit = 1) {
    return tabulate(count, [&](int i) { return (count - 1 - i) * unit; });
}

Ints upwards(int count) {
    return tabulate(count, [](int i) { return i; });
}

}  // namespace

TEST_CASE("barrier and broadcast") {
    in_every_form([](int form, const Sides& s) {
        MPI_Request barrier = MPI_REQUEST_NULL;
        const int begun = form < 2   ? MPI_Barrier(s.comm)
                          : form < 4 ? MPI_Ibarrier(s.comm, &barrier)
                                     : MPI_Barrier_init(s.comm, MPI_INFO_NULL, &barrier);
        REQUIRE(complete_form(form, begun, barrier) == MPI_SUCCESS);

        Ints data = s.is_root ? upwards(3) : Ints(3);
        SUCCEEDS(form, Bcast, Ibcast, data.data(), 3, MPI_INT, s.root, s.comm);
        REQUIRE(data == (s.is_root || s.is_member ? upwards(3) : Ints(3)));
    });
}

TEST_CASE("gathers") {
    in_every_form([](int form, const Sides& s) {
        const AnyWidth ones(Ints(s.peers, 1));
        const AnyWidth places(backwards(s.peers));
        const Ints untouched(s.peers, -1);
        Ints all = untouched;
        SUCCEEDS(form, Gather, Igather, &s.rank, 1, MPI_INT, all.data(), 1, MPI_INT, s.root, s.comm);
        REQUIRE(all == (s.is_root ? upwards(s.peers) : untouched));
        SUCCEEDS(form, Gatherv, Igatherv, &s.rank, 1, MPI_INT, all.data(), ones, places, MPI_INT, s.root, s.comm);
        REQUIRE(all == (s.is_root ? backwards(s.peers) : untouched));
        SUCCEEDS(form, Allgather, Iallgather, &s.rank, 1, MPI_INT, all.data(), 1, MPI_INT, s.comm);
        REQUIRE(all == upwards(s.peers));
        SUCCEEDS(form, Allgatherv, Iallgatherv, &s.rank, 1, MPI_INT, all.data(), ones, places, MPI_INT, s.comm);
        REQUIRE(all == backwards(s.peers));
    });
}

TEST_CASE("scatters") {
    in_every_form([](int form, const Sides& s) {
        const AnyWidth ones(Ints(s.peers, 1));
        const AnyWidth places(backwards(s.peers));
        const Ints all = upwards(s.peers);
        int mine = -1;
        SUCCEEDS(form, Scatter, Iscatter, all.data(), 1, MPI_INT, &mine, 1, MPI_INT, s.root, s.comm);
        REQUIRE(mine == (s.is_member ? s.rank : -1));
        SUCCEEDS(form, Scatterv, Iscatterv, all.data(), ones, places, MPI_INT, &mine, 1, MPI_INT, s.root, s.comm);
        REQUIRE(mine == (s.is_member ? s.size - 1 - s.rank : -1));
    });
}

TEST_CASE("all-to-all exchanges") {
    in_every_form([](int form, const Sides& s) {
        const AnyWidth ones(Ints(s.peers, 1));
        const AnyWidth in_order(upwards(s.peers));
        const AnyWidth reversed(backwards(s.peers));
        const AnyWidth reversed_bytes(backwards(s.peers, sizeof(int)));
        const std::vector<MPI_Datatype> types(s.peers, MPI_INT);
        const Ints out = tabulate(s.peers, [&](int to) { return 100 * s.rank + to; });
        Ints in(s.peers);
        SUCCEEDS(form, Alltoall, Ialltoall, out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, s.comm);
        REQUIRE(in == tabulate(s.peers, [&](int from) { return 100 * from + s.rank; }));
        SUCCEEDS(form, Alltoallv, Ialltoallv, out.data(), ones, in_order, MPI_INT, in.data(), ones, reversed, MPI_INT,
                 s.comm);
        REQUIRE(in == tabulate(s.peers, [&](int i) { return 100 * (s.peers - 1 - i) + s.rank; }));
        SUCCEEDS(form, Alltoallw, Ialltoallw, out.data(), ones, reversed_bytes, types.data(), in.data(), ones,
                 reversed_bytes, types.data(), s.comm);
        REQUIRE(in == tabulate(s.peers, [&](int i) { return 100 * (s.peers - 1 - i) + s.size - 1 - s.rank; }));
    });
}

TEST_CASE("reductions") {
    in_every_form([](int form, const Sides& s) {
        const auto sum_below = [](int ranks) { return ranks * (ranks - 1) / 2; };
        int result = -1;
        SUCCEEDS(form, Reduce, Ireduce, &s.rank, &result, 1, MPI_INT, MPI_SUM, s.root, s.comm);
        REQUIRE(result == (s.is_root ? sum_below(s.peers) : -1));
        SUCCEEDS(form, Allreduce, Iallreduce, &s.rank, &result, 1, MPI_INT, MPI_MAX, s.comm);
        REQUIRE(result == s.peers - 1);

        const Ints vector = tabulate(s.size * s.peers, [&](int i) { return i + s.rank; });
        const Ints expected =
            tabulate(s.peers, [&](int i) { return (s.rank * s.peers + i) * s.peers + sum_below(s.peers); });
        const AnyWidth counts(Ints(s.size, s.peers));
        Ints block(s.peers, -1);
        SUCCEEDS(form, Reduce_scatter, Ireduce_scatter, vector.data(), block.data(), counts, MPI_INT, MPI_SUM, s.comm);
        REQUIRE(std::exchange(block, Ints(s.peers, -1)) == expected);
        SUCCEEDS(form, Reduce_scatter_block, Ireduce_scatter_block, vector.data(), block.data(), s.peers, MPI_INT,
                 MPI_SUM, s.comm);
        REQUIRE(block == expected);

        if (s.inter) return;
        SUCCEEDS(form, Scan, Iscan, &s.rank, &result, 1, MPI_INT, MPI_SUM, s.comm);
        REQUIRE(result == sum_below(s.rank + 1));
        SUCCEEDS(form, Exscan, Iexscan, &s.rank, s.rank == 0 ? nullptr : &result, 1, MPI_INT, MPI_SUM, s.comm);
        REQUIRE(result == sum_below(s.rank));
    });
}

TEST_CASE("neighbours on a periodic grid, also where both of a dimension are one rank") {
    const World world;
    // The last dimension is open, so its neighbours are missing.
    const Ints sizes{world.size, 1, 1};
    const Ints periodic{1, 1, 0};
    MPI_Comm grid = MPI_COMM_NULL;
    MPI_Cart_create(world, 3, sizes.data(), periodic.data(), 0, &grid);
    const AnyWidth ones(Ints(6, 1));
    const AnyWidth places(upwards(6));
    const AnyWidth bytes(tabulate(6, [](int i) { return i * static_cast<int>(sizeof(int)); }));
    const std::vector<MPI_Datatype> types(6, MPI_INT);
    const Ints out = tabulate(6, [&](int side) { return 10 * world.rank + side; });
    const Ints gathered{world.left, world.right, world.rank, world.rank, -1, -1};
    const Ints exchanged{10 * world.left + 1, 10 * world.right, 10 * world.rank + 3, 10 * world.rank + 2, -1, -1};
    Ints in(6, -1);
    const auto take = [&] {
        Ints taken = in;
        std::fill(in.begin(), in.end(), -1);
        return taken;
    };
    for (int form = 0; form < form_count; ++form) {
        CAPTURE(form);
        SUCCEEDS(form, Neighbor_allgather, Ineighbor_allgather, &world.rank, 1, MPI_INT, in.data(), 1, MPI_INT, grid);
        REQUIRE(take() == gathered);
        SUCCEEDS(form, Neighbor_allgatherv, Ineighbor_allgatherv, &world.rank, 1, MPI_INT, in.data(), ones, places,
                 MPI_INT, grid);
        REQUIRE(take() == gathered);
        SUCCEEDS(form, Neighbor_alltoall, Ineighbor_alltoall, out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, grid);
        REQUIRE(take() == exchanged);
        SUCCEEDS(form, Neighbor_alltoallv, Ineighbor_alltoallv, out.data(), ones, places, MPI_INT, in.data(), ones,
                 places, MPI_INT, grid);
        REQUIRE(take() == exchanged);
        SUCCEEDS(form, Neighbor_alltoallw, Ineighbor_alltoallw, out.data(), ones, bytes, types.data(), in.data(), ones,
                 bytes, types.data(), grid);
        REQUIRE(take() == exchanged);
    }
    MPI_Comm_free(&grid);
}
