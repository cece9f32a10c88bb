// starved N FILE: the Nth allocation of rank 1 in a series of collective file calls fails. Each call must then give
// the same result on all ranks, or end the job. Prints "spared" if there were fewer allocations.
#include <mpi.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

thread_local int countdown;
thread_local bool counting;

template <class Call>
bool succeeds_on_all(Call call) {
    counting = true;
    const int code = call();
    counting = false;
    std::array<int, 2> most{code, -code};
    MPI_Allreduce(MPI_IN_PLACE, most.data(), 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (most[0] != -most[1]) MPI_Abort(MPI_COMM_WORLD, 99);
    return code == MPI_SUCCESS;
}

void use(MPI_File file, int rank, int size) {
    constexpr int count = 2000;
    MPI_Datatype spaced = MPI_DATATYPE_NULL;
    MPI_Type_create_resized(MPI_INT, 0, 4L * size, &spaced);
    MPI_Type_commit(&spaced);
    const std::vector<int> data(count, rank + 1);
    std::vector<int> got(count);
    MPI_Request request = MPI_REQUEST_NULL;
    const auto start_and_wait = [&] {
        const int code = MPI_File_iread_at_all(file, 0, got.data(), count, MPI_INT, &request);
        return code != MPI_SUCCESS ? code : MPI_Wait(&request, MPI_STATUS_IGNORE);
    };
    if (succeeds_on_all([&] { return MPI_File_set_view(file, 4L * rank, MPI_INT, spaced, "native", MPI_INFO_NULL); }) &&
        succeeds_on_all([&] { return MPI_File_write_ordered(file, data.data(), 0, MPI_INT, MPI_STATUS_IGNORE); }) &&
        succeeds_on_all([&] { return MPI_File_write_all(file, data.data(), count, MPI_INT, MPI_STATUS_IGNORE); }) &&
        succeeds_on_all([&] { return MPI_File_sync(file); }) && succeeds_on_all(start_and_wait) && got != data) {
        MPI_Abort(MPI_COMM_WORLD, 98);
    }
}

}  // namespace

extern "C" void* __libc_malloc(std::size_t size);  // NOLINT: the name is the C library's

extern "C" [[gnu::visibility("default")]] void* malloc(std::size_t size) noexcept {
    return counting && --countdown == 0 ? nullptr : __libc_malloc(size);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 1) countdown = std::atoi(argv[1]);
    MPI_File file = MPI_FILE_NULL;
    constexpr int mode = MPI_MODE_RDWR | MPI_MODE_CREATE;
    if (succeeds_on_all([&] { return MPI_File_open(MPI_COMM_WORLD, argv[2], mode, MPI_INFO_NULL, &file); })) {
        use(file, rank, size);
        succeeds_on_all([&] { return MPI_File_close(&file); });
    }
    if (countdown > 0) std::puts("spared");
    return MPI_Finalize();
}
