#include "actor.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>

void expect(bool holds, const char* condition, const char* file, int line) {
    if (holds) return;
    std::fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    MPI_Abort(MPI_COMM_WORLD, 99);
}

void say(const std::string& line) {
    if (rank_in(MPI_COMM_WORLD) != 0) return;
    std::puts(line.c_str());
    std::fflush(stdout);
}

std::string own_host() {
    std::array<char, 256> name{};
    ::gethostname(name.data(), name.size() - 1);
    return name.data();
}

MPI_Comm parent() {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_get_parent(&comm);
    return comm;
}

MPI_Comm spawn(std::vector<std::string> arguments, int ranks, MPI_Comm comm, MPI_Info info) {
    std::vector<char*> argv(arguments.size() + 1);
    for (std::size_t index = 0; index < arguments.size(); ++index) argv[index] = arguments[index].data();
    MPI_Comm children = MPI_COMM_NULL;
    MPI_Comm_spawn(words[0].c_str(), argv.data(), ranks, info, size_of(comm) - 1, comm, &children, MPI_ERRCODES_IGNORE);
    return children;
}

namespace {

void use_window(MPI_Comm all) {
    const int rank = rank_in(all);
    const int size = size_of(all);
    int* cell = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, all, static_cast<void*>(&cell), &window);
    *cell = 0;
    MPI_Win_fence(0, window);
    for (int target = 0; target < size; ++target)
        MPI_Accumulate(&rank, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    int seen = 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, (rank + 1) % size, 0, window);
    MPI_Get(&seen, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, window);
    MPI_Win_unlock((rank + 1) % size, window);
    EXPECT(seen == size * (size - 1) / 2);
    MPI_Win_free(&window);

    MPI_Comm near = MPI_COMM_NULL;
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &near);
    MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, near, static_cast<void*>(&cell), &window);
    MPI_Win_free(&window);
    MPI_Comm_free(&near);
}

}  // namespace

void work_together(MPI_Comm inter, bool high) {
    MPI_Comm all = MPI_COMM_NULL;
    MPI_Intercomm_merge(inter, high ? 1 : 0, &all);
    const int rank = rank_in(all);
    const int size = size_of(all);
    std::vector<int> data(100'000, rank);
    MPI_Sendrecv_replace(data.data(), static_cast<int>(data.size()), MPI_INT, (rank + 1) % size, 0,
                         (rank + size - 1) % size, 0, all, MPI_STATUS_IGNORE);
    EXPECT(data.back() == (rank + size - 1) % size);
    MPI_Allreduce(MPI_IN_PLACE, data.data(), static_cast<int>(data.size()), MPI_INT, MPI_SUM, all);
    EXPECT(data.back() == size * (size - 1) / 2);
    use_window(all);
    MPI_Comm_disconnect(&all);
}

int main(int argc, char** argv) {
    words.assign(argv, argv + argc);
    Roles roles = spawning_roles();
    roles.merge(connecting_roles());
    roles.merge(abandoned_roles());
    MPI_Init(&argc, &argv);
    roles.at(words.at(1))();
    return MPI_Finalize();
}
