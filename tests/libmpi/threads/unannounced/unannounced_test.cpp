// Threads that call MPI as they may after a plain MPI_Init, on two ranks.
#include <array>
#include <chrono>
#include <future>
#include <string>
#include <thread>

#include "tests/harness/catch.hpp"
#include "tests/harness/world.hpp"

using namespace std::chrono_literals;

namespace {

/// All ranks, by way of a session.
class SessionWorld {
public:
    SessionWorld() {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session_);
        MPI_Group group = MPI_GROUP_NULL;
        MPI_Group_from_session_pset(session_, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "library", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm_);
        MPI_Group_free(&group);
    }
    SessionWorld(const SessionWorld&) = delete;
    ~SessionWorld() {
        MPI_Comm_free(&comm_);
        MPI_Session_finalize(&session_);
    }

    operator MPI_Comm() const { return comm_; }

private:
    MPI_Session session_ = MPI_SESSION_NULL;
    MPI_Comm comm_ = MPI_COMM_NULL;
};

/// Each of these returns how many results were wrong.
int exchange(MPI_Comm comm, int first, int rounds) {
    const int other = 1 - rank_in(comm);
    int faults = 0;
    for (int sent = first; sent < first + rounds; ++sent) {
        int received = -1;
        std::array<MPI_Request, 2> requests{};
        MPI_Irecv(&received, 1, MPI_INT, other, 0, comm, requests.data());
        MPI_Isend(&sent, 1, MPI_INT, other, 0, comm, &requests[1]);
        MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
        faults += received != sent;
    }
    return faults;
}

int use_calls_that_are_always_allowed(const std::string& word) {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "key", word.c_str());
    int error_class = 0;
    MPI_Add_error_class(&error_class);
    MPI_Add_error_string(error_class, word.c_str());
    int number = 0;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &number);

    int faults = MPI_T_cvar_get_num(&number) != MPI_SUCCESS;
    std::array<char, MPI_MAX_ERROR_STRING> found{};
    int length = found.size();
    MPI_Info_get_string(info, "key", &length, found.data(), &number);
    faults += word != found.data();
    MPI_Error_string(error_class, found.data(), &length);
    faults += word != found.data();

    MPI_T_finalize();
    MPI_Remove_error_string(error_class);
    MPI_Remove_error_class(error_class);
    MPI_Info_free(&info);
    return faults;
}

/// After this many calls in a row, the main thread's take no mutex any more.
void regain_bias() {
    for (int call = 0; call < 2000; ++call) rank_in(MPI_COMM_WORLD);
}

}  // namespace

// First, so that the main thread's call begins before any session.
TEST_CASE("a wait that another thread's session will end is no deadlock") {
    const World world;
    int value = 0;
    if (world.rank == 0) {
        const auto library = std::async(std::launch::async, [] {
            std::this_thread::sleep_for(600ms);
            const SessionWorld comm;
            std::this_thread::sleep_for(600ms);
            const int sent = 7;
            MPI_Send(&sent, 1, MPI_INT, 1, 0, comm);
        });
        MPI_Recv(&value, 1, MPI_INT, 1, 0, world, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, SessionWorld(), MPI_STATUS_IGNORE);
        MPI_Send(&value, 1, MPI_INT, 0, 0, world);
    }
    CHECK(value == 7);
}

TEST_CASE("a thread opens a session while the main thread spins or sleeps in a call") {
    const World world;
    for (const auto delay : {0us, 100us, 500us, 10'000us, 0us, 100us, 500us, 10'000us}) {
        regain_bias();
        auto library = std::async(std::launch::async, [delay] {
            std::this_thread::sleep_for(delay);
            return exchange(SessionWorld(), 1000, 100);
        });
        // Rank 0 stays in one call until both threads are done.
        if (world.rank == 1) library.wait();
        CHECK(exchange(world, 0, 1) == 0);
        CHECK(library.get() == 0);
    }
}

TEST_CASE("a thread opens a session while the main thread exchanges messages") {
    const World world;
    for (int round = 0; round < 10; ++round) {
        regain_bias();
        auto library = std::async(std::launch::async, [] { return exchange(SessionWorld(), 1000, 200); });
        CHECK(exchange(world, 0, 500) == 0);
        CHECK(library.get() == 0);
    }
}

TEST_CASE("any thread may use info objects, error classes and the tool interface") {
    for (int round = 0; round < 20; ++round) {
        regain_bias();
        auto other = std::async(std::launch::async, [] {
            int faults = 0;
            for (int repeat = 0; repeat < 200; ++repeat) faults += use_calls_that_are_always_allowed("other");
            return faults;
        });
        int faults = 0;
        while (other.wait_for(0s) != std::future_status::ready) faults += use_calls_that_are_always_allowed("main");
        CHECK(faults == 0);
        CHECK(other.get() == 0);
    }
}
