// Jobs for jobs_test.cpp: ofi_subject CASE. A rank that finds something wrong says so and aborts.
#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>
#include <vector>

namespace {

int rank;
int size;

void expect(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "rank %d expected that %s\n", rank, what);
    MPI_Abort(MPI_COMM_WORLD, 9);
}

/// The job's first messages, which cross while every connection is still being made.
void first_allreduce() {
    std::vector<MPI_Request> requests(size);
    std::vector<long> sums(size);
    for (int i = 0; i < size; ++i) {
        sums[i] = static_cast<long>(i + 1) << rank;
        MPI_Iallreduce(MPI_IN_PLACE, &sums[i], 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, &requests[i]);
    }
    std::vector<int> words(size);
    for (int to = 0; to < size; ++to) words[to] = rank * size + to;
    MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT, words.data(), 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Waitall(size, requests.data(), MPI_STATUSES_IGNORE);
    for (int i = 0; i < size; ++i) {
        expect(sums[i] == (i + 1) * ((1L << size) - 1), "each sum has one term of each rank");
        expect(words[i] == i * size + rank, "each word comes from its sender");
    }
}

/// Rank 0 stays outside MPI for two seconds, with a large message to be read from it, and rank 1 waits.
void long_absence() {
    std::vector<int> large(1 << 20, rank + 1);
    const int count = static_cast<int>(large.size());
    if (rank == 0) {
        MPI_Request request;
        MPI_Isend(large.data(), count, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        sleep(2);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        return;
    }
    MPI_Recv(large.data(), count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    expect(large.back() == 1, "the message is whole");
    const std::clock_t before = std::clock();
    MPI_Barrier(MPI_COMM_WORLD);
    expect(std::clock() - before < CLOCKS_PER_SEC / 2, "a waiting rank sleeps");
}

/// Rank 0 keeps its provider busy with messages for rank 1, until one for rank 2 has got through.
void flood_and_one_more() {
    MPI_Barrier(MPI_COMM_WORLD);
    std::vector<char> data(1000);
    const int count = static_cast<int>(data.size());
    if (rank == 2) {
        MPI_Recv(nullptr, 0, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        while (data[0] == 0) MPI_Recv(data.data(), count, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        const auto flood = [&] { MPI_Send(data.data(), count, MPI_CHAR, 1, 0, MPI_COMM_WORLD); };
        for (int i = 0; i < 100; ++i) flood();
        MPI_Request request;
        MPI_Issend(nullptr, 0, MPI_CHAR, 2, 0, MPI_COMM_WORLD, &request);
        for (int done = 0; done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
            for (int i = 0; i < 10; ++i) flood();
        }
        data[0] = 1;
        flood();
    }
}

/// Rank 1 gets the signal while rank 0 sends to it.
template <int signal>
void interrupted() {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) std::raise(signal);
    std::vector<char> data(1000);
    while (true) MPI_Send(data.data(), static_cast<int>(data.size()), MPI_CHAR, 1, 0, MPI_COMM_WORLD);
}

void on_signal(int) {}

void handlers() {
    expect(std::signal(SIGTERM, SIG_DFL) == on_signal, "its own handler is kept");
    expect(std::signal(SIGINT, SIG_DFL) == SIG_IGN, "an ignored signal stays so");
}

void no_job_key() {
    MPI_Barrier(MPI_COMM_WORLD);
    expect(!std::getenv("FI_OPX_UUID"), "its children do not inherit the job's key");
}

void without_libfabric() {
    MPI_Barrier(MPI_COMM_WORLD);
    expect(!dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD), "libfabric is not loaded");
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)()> cases{
        {"first-allreduce", first_allreduce},       {"long-absence", long_absence},
        {"flood-and-one-more", flood_and_one_more}, {"handlers", handlers},
        {"killed", interrupted<SIGKILL>},           {"stopped", interrupted<SIGSTOP>},
        {"without-libfabric", without_libfabric},   {"no-job-key", no_job_key}};
    std::signal(SIGTERM, on_signal);
    std::signal(SIGINT, SIG_IGN);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argv[1] != std::string("handlers")) std::signal(SIGTERM, SIG_DFL);
    cases.at(argv[1])();
    return MPI_Finalize();
}
