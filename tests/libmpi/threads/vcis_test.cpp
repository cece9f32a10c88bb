// Threads with a communicator each. All but the last case hold however many VCIs there are.
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <numeric>

#include "tests/harness/catch.hpp"
#include "tests/harness/world.hpp"
#include "tests/libmpi/p2p/payload.hpp"
#include "tests/libmpi/threads/faults.hpp"

namespace {

MPI_Datatype every_second_int(int count) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(count, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

/// Each way of ending a request in turn.
void complete(std::array<MPI_Request, 2>& requests, int round) {
    int done = 0;
    if (round % 3 == 0) MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    while (round % 3 == 1 && done == 0) MPI_Testall(2, requests.data(), &done, MPI_STATUSES_IGNORE);
    while (round % 3 == 2 && done != MPI_UNDEFINED) MPI_Waitany(2, requests.data(), &done, MPI_STATUS_IGNORE);
}

}  // namespace

TEST_CASE("threads trade on their own communicators, share a datatype, and make objects meanwhile") {
    const std::array<World, thread_count> worlds{};
    MPI_Datatype shared = every_second_int(2);
    CHECK(faults_of([&](int thread) {
              const World& world = worlds[thread];
              int faults = 0;
              for (int round = 0; round < 600; ++round) {
                  const std::array out{round, -1, thread};
                  std::array in{0, 0, 0};
                  std::array<MPI_Request, 2> requests{};
                  MPI_Datatype own = round % 50 == thread ? every_second_int(2) : shared;
                  MPI_Irecv(in.data(), 1, own, world.left, 0, world, requests.data());
                  MPI_Isend(out.data(), 1, shared, world.right, 0, world, &requests[1]);
                  if (own != shared) MPI_Type_free(&own);
                  complete(requests, round);
                  faults += in != std::array{round, 0, thread};
                  if (round % 40 != 0) continue;
                  Payload bytes = payload(protocol_sizes[round / 40 % (protocol_sizes.size() - 1)], world.rank);
                  MPI_Sendrecv_replace(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, world.right, 1,
                                       world.left, 1, world, MPI_STATUS_IGNORE);
                  faults += !holds(bytes, world.left);
              }
              return faults;
          }) == 0);
    MPI_Type_free(&shared);
}

TEST_CASE("threads get errors, cancel, and free what their requests still use") {
    const std::array<World, thread_count> worlds{};
    CHECK(faults_of([&](int thread) {
              const World& world = worlds[thread];
              int faults = 0;
              for (int round = 0; round < 30; ++round) {
                  MPI_Comm comm = MPI_COMM_NULL;
                  MPI_Comm_dup(world, &comm);
                  static constexpr std::array out{1, 2};
                  int in = 0;
                  std::array<MPI_Request, 3> requests{};
                  faults += MPI_Send(out.data(), 1, MPI_INT, world.size, 0, comm) != MPI_ERR_RANK;
                  MPI_Issend(out.data(), 2, MPI_INT, world.right, 0, comm, requests.data());
                  MPI_Request_free(requests.data());
                  MPI_Irecv(&in, 1, MPI_INT, world.left, 0, comm, &requests[1]);
                  MPI_Irecv(nullptr, 0, MPI_INT, world.left, 1, comm, &requests[2]);
                  MPI_Cancel(&requests[2]);
                  MPI_Comm_free(&comm);
                  MPI_Status status{};
                  faults += MPI_Wait(&requests[1], &status) != MPI_ERR_TRUNCATE || in != 1;
                  faults += MPI_Wait(&requests[2], &status) != MPI_SUCCESS || !was_cancelled(status);
              }
              return faults;
          }) == 0);
}

TEST_CASE("a call on one communicator makes progress on all others") {
    const World waited_on;
    const World other;
    constexpr int count = 200'000;
    MPI_Datatype strided = every_second_int(count);
    std::vector<int> values(2 * std::size_t{count}, other.rank);
    const bool tests = GENERATE(false, true);
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(other, &barrier);
    if (other.rank == 0) {
        // Rank 1 answers only once it has the data, which no transport can fetch, and the barrier is over.
        MPI_Request send = MPI_REQUEST_NULL;
        MPI_Isend(values.data(), 1, strided, 1, 0, other, &send);
        for (int found = 0; tests && found == 0;) MPI_Iprobe(1, 0, waited_on, &found, MPI_STATUS_IGNORE);
        MPI_Recv(nullptr, 0, MPI_INT, 1, 0, waited_on, MPI_STATUS_IGNORE);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    } else if (other.rank == 1) {
        MPI_Recv(values.data(), count, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
        MPI_Wait(&barrier, MPI_STATUS_IGNORE);
        MPI_Send(nullptr, 0, MPI_INT, 0, 0, waited_on);
        CHECK(std::reduce(values.begin(), values.end()) == count);
    }
    MPI_Wait(&barrier, MPI_STATUS_IGNORE);
    MPI_Type_free(&strided);
}

TEST_CASE("small messages are taken before their communicator is used, and one wait covers several") {
    const std::array<World, thread_count> worlds{};
    constexpr int more_than_credit = 5000;
    for (const World& world : worlds) {
        for (int value = 0; value < more_than_credit; ++value) MPI_Send(&value, 1, MPI_INT, world.right, 0, world);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    int faults = 0;
    for (int value = 0; value < more_than_credit; ++value) {
        std::array<int, thread_count> in{};
        std::array<MPI_Request, thread_count> requests{};
        for (int index = 0; index < thread_count; ++index) {
            MPI_Irecv(&in[index], 1, MPI_INT, worlds[index].left, 0, worlds[index], &requests[index]);
        }
        MPI_Waitall(thread_count, requests.data(), MPI_STATUSES_IGNORE);
        faults += in != std::array{value, value, value, value};
    }
    CHECK(faults == 0);
}

namespace {

std::atomic<bool> held_up = false;
std::atomic<bool> may_go_on = false;
void* forbidden_page = nullptr;

void hold_up(int /*signal*/) {
    held_up = true;
    while (!may_go_on) ::usleep(1000);
    ::mprotect(forbidden_page, 1, PROT_READ);
}

}  // namespace

TEST_CASE("a thread that is held up inside a send does not hold up sends on another communicator") {
    if (!std::getenv("TEST_THREADS_IN_PARALLEL")) return;
    const std::array<World, 2> worlds{};
    const int self = worlds[0].rank;
    forbidden_page = ::mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(forbidden_page != MAP_FAILED);
    struct sigaction handler {};
    struct sigaction before {};
    handler.sa_handler = hold_up;
    ::sigaction(SIGSEGV, &handler, &before);

    // A thread's first call takes the whole lock.
    MPI_Send(&self, 1, MPI_INT, self, 0, worlds[1]);
    std::thread slow([&] { MPI_Send(forbidden_page, 1, MPI_INT, self, 0, worlds[0]); });
    while (!held_up) std::this_thread::yield();
    MPI_Send(&self, 1, MPI_INT, self, 0, worlds[1]);
    may_go_on = true;
    slow.join();

    ::sigaction(SIGSEGV, &before, nullptr);
    ::munmap(forbidden_page, 1);
    std::array in{-1, -1, -1};
    for (const int index : {0, 1, 2}) {
        MPI_Recv(&in[index], 1, MPI_INT, self, 0, worlds[index == 0 ? 0 : 1], MPI_STATUS_IGNORE);
    }
    CHECK(in == std::array{0, self, self});
}
