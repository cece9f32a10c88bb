// starved_collectives N: the Nth allocation of rank 1 in a series of collectives fails. A call that returns success
// must have the right result on every rank. Prints "spared" if there were fewer allocations.
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

thread_local int countdown;
thread_local bool counting;

/// A call that returns an error has not begun, so it is made again.
void insist(auto call) {
    counting = true;
    const bool succeeded = call() == MPI_SUCCESS || call() == MPI_SUCCESS;
    counting = false;
    if (!succeeded) MPI_Abort(MPI_COMM_WORLD, 99);
}

void require_all(const std::vector<int>& values, int expected) {
    if (std::ranges::count(values, expected) != std::ssize(values)) MPI_Abort(MPI_COMM_WORLD, 98);
}

}  // namespace

extern "C" void* __libc_malloc(std::size_t size);  // NOLINT: the name is the C library's

extern "C" [[gnu::visibility("default")]] void* malloc(std::size_t size) noexcept {
    return counting && --countdown == 0 ? nullptr : __libc_malloc(size);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    if (rank == 1) countdown = std::atoi(argv[1]);
    constexpr int block = 20'000;
    const std::vector<int> ones(size * block, 1);
    std::vector<int> got(ones.size());
    const int count = size * block;

    insist([&] { return MPI_Scan(ones.data(), got.data(), count, MPI_INT, MPI_SUM, world); });
    require_all(got, rank + 1);
    insist([&] { return MPI_Allreduce(ones.data(), got.data(), count, MPI_INT, MPI_SUM, world); });
    require_all(got, size);
    MPI_Request request = MPI_REQUEST_NULL;
    insist([&] { return MPI_Ialltoall(ones.data(), block, MPI_INT, got.data(), block, MPI_INT, world, &request); });
    insist([&] { return MPI_Wait(&request, MPI_STATUS_IGNORE); });
    require_all(got, 1);

    if (countdown > 0) std::puts("spared");
    return MPI_Finalize();
}
