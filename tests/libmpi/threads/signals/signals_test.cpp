// Signal handlers that call MPI, which the standard forbids and programs do.
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>
#include <vector>

#include "tests/harness/catch.hpp"
#include "tests/harness/world.hpp"

using namespace std::chrono_literals;

namespace {

std::atomic<int> handled = 0;
std::atomic<int> faults = 0;

void ask_for_size(int /*signal*/) {
    int size = 0;
    MPI_Comm_size(MPI_COMM_SELF, &size);
    faults += size != 1;
    ++handled;
}

void send_to_self(int tag) {
    const std::vector<int> sent(100, tag);
    std::vector<int> received(sent.size());
    MPI_Sendrecv(sent.data(), 100, MPI_INT, 0, tag, received.data(), 100, MPI_INT, 0, tag, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    faults += received != sent;
}

}  // namespace

TEST_CASE("a signal handler calls MPI wherever it interrupts a call") {
    // Without a second thread's calls the lock stays biased, with rare ones the bias comes and goes.
    const int signals_per_call = GENERATE(0, 1, 20);
    std::signal(SIGUSR1, ask_for_size);
    handled = 0;
    std::atomic<bool> done = false;
    std::thread other([&, main = ::pthread_self()] {
        for (int sent = 0; sent < 1000; ++sent) {
            ::pthread_kill(main, SIGUSR1);
            if (signals_per_call != 0 && sent % signals_per_call == 0) send_to_self(2);
            std::this_thread::sleep_for(20us);
        }
        done = true;
    });
    while (!done) send_to_self(1);
    other.join();
    CHECK(handled > 0);
    CHECK(faults == 0);
}
