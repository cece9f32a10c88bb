// MPI_THREAD_MULTIPLE.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <thread>

#include "tests/harness/catch.hpp"
#include "tests/harness/world.hpp"
#include "tests/libmpi/p2p/payload.hpp"
#include "tests/libmpi/threads/faults.hpp"

namespace {

void add_with_mpi_call(void* in, void* inout, int* count, MPI_Datatype* type) {
    MPI_Reduce_local(in, inout, *count, *type, MPI_SUM);
}

}  // namespace

TEST_CASE("threads exchange messages of every size at once") {
    const World world;
    CHECK(faults_of([&](int thread) {
              int faults = 0;
              for (int round = 0; round < 30; ++round) {
                  const int size = protocol_sizes[(round + thread) % (protocol_sizes.size() - 1)];
                  Payload bytes = payload(size, world.rank + thread);
                  MPI_Sendrecv_replace(bytes.data(), size, MPI_BYTE, world.right, thread, world.left, thread, world,
                                       MPI_STATUS_IGNORE);
                  faults += !holds(bytes, world.left + thread);
              }
              return faults;
          }) == 0);
}

TEST_CASE("threads make communicators and reduce on them, with an operation that calls MPI") {
    const std::array<World, thread_count> worlds{};
    CHECK(faults_of([&](int thread) {
              int faults = 0;
              MPI_Op add = MPI_OP_NULL;
              MPI_Op_create(add_with_mpi_call, 1, &add);
              for (int round = 0; round < 10; ++round) {
                  MPI_Comm comm = MPI_COMM_NULL;
                  MPI_Comm_split(worlds[thread], 0, round, &comm);
                  for (int repeat = 0; repeat < 10; ++repeat) {
                      int sum = thread;
                      MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, repeat % 2 ? add : MPI_SUM, comm);
                      faults += sum != thread * worlds[thread].size;
                  }
                  MPI_Comm_free(&comm);
              }
              MPI_Op_free(&add);
              return faults;
          }) == 0);
}

TEST_CASE("a thread that sleeps behind another is woken for a collective") {
    const World world;
    std::thread listener([&] { MPI_Recv(nullptr, 0, MPI_INT, world.rank, 1, world, MPI_STATUS_IGNORE); });
    // The listener has long been asleep when this thread begins to wait, and this thread when rank 0 comes. A sleep
    // also ends by itself, after 0.3 s at the earliest, so only the delay tells whether the thread was woken.
    constexpr int rounds = 10;
    constexpr double unwoken = 0.15;
    int late = 0;
    for (int round = 0; round < rounds; ++round) {
        std::this_thread::sleep_for(std::chrono::milliseconds(world.rank == 0 ? 40 : 20));
        double last_entry = MPI_Wtime();
        MPI_Allreduce(MPI_IN_PLACE, &last_entry, 1, MPI_DOUBLE, MPI_MAX, world);
        late += MPI_Wtime() - last_entry > unwoken;
    }
    MPI_Send(nullptr, 0, MPI_INT, world.rank, 1, world);
    listener.join();
    // A busy machine may delay a few.
    CHECK(late <= 2);
}

TEST_CASE("sleeping threads are woken by their own process and by others") {
    const World world;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Grequest_start(nullptr, nullptr, nullptr, nullptr, &request);
    MPI_Request copy = request;
    CHECK(faults_of([&](int thread) {
              if (thread == 1) return MPI_Wait(&request, MPI_STATUS_IGNORE);
              if (thread == 2) return MPI_Recv(nullptr, 0, MPI_INT, world.rank, 2, world, MPI_STATUS_IGNORE);
              if (thread == 3) return MPI_Recv(nullptr, 0, MPI_INT, world.left, 3, world, MPI_STATUS_IGNORE);
              const auto later = [] { std::this_thread::sleep_for(std::chrono::milliseconds(50)); };
              later();
              MPI_Grequest_complete(copy);
              later();
              MPI_Ssend(nullptr, 0, MPI_INT, world.rank, 2, world);
              later();
              return MPI_Ssend(nullptr, 0, MPI_INT, world.right, 3, world);
          }) == 0);
}

TEST_CASE("a flush does not wait for what another thread starts later") {
    const World world;
    int exposed = 7;
    MPI_Win win = MPI_WIN_NULL;
    MPI_Win_create(&exposed, sizeof exposed, 1, MPI_INFO_NULL, world, &win);
    MPI_Win_lock_all(0, win);
    if (world.rank == 0) {
        std::atomic<bool> flushed = false;
        std::atomic<int> gets = 0;
        std::deque<int> values;
        std::thread reader([&] {
            for (; !flushed; ++gets) MPI_Get(&values.emplace_back(), 1, MPI_INT, 1, 0, 1, MPI_INT, win);
        });
        while (gets < 1000) std::this_thread::yield();
        for (int round = 0; round < 3; ++round) {
            int value = 0;
            MPI_Get(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
            MPI_Win_flush(1, win);
            CHECK(value == 7);
        }
        flushed = true;
        reader.join();
        MPI_Win_flush(1, win);
        CHECK(std::count(values.begin(), values.end(), 7) == gets);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}
