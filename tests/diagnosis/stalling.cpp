// usage: stalling CASE
// Ways for a job of two or more ranks to hang, to seem to, or to crash.
#include "stalling.hpp"

#include <mpi.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

int rank = 0;
int size = 0;
int value = 0;

int next() { return (rank + 1) % size; }

void receive_from_next() { MPI_Recv(&value, 1, MPI_INT, next(), 42, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }

void sleep_for_ever() {
    for (;;) ::pause();
}

void half_in_allreduce() {
    if (rank >= size / 2) MPI_Recv(&value, 1, MPI_INT, 0, 42, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

void wrong_tag() {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_name(comm, "halo\n\"\xff");
    std::array<MPI_Request, 2> requests{};
    MPI_Isend(&rank, 1, MPI_INT, next(), 7, comm, requests.data());
    MPI_Irecv(&value, 1, MPI_INT, (rank + size - 1) % size, 8, comm, &requests[1]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
}

/// Each size travels in another way, expected or not. Miscounting any would hide the deadlock that follows.
void after_traffic() {
    for (const int bytes : {100, 150'000, 500'000, 3'000'000}) {
        std::vector<char> out(bytes);
        std::vector<char> in(bytes);
        MPI_Sendrecv(out.data(), bytes, MPI_BYTE, next(), 1, in.data(), bytes, MPI_BYTE, MPI_ANY_SOURCE, 1,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Isend(out.data(), bytes, MPI_BYTE, next(), 2, MPI_COMM_WORLD, &request);
        MPI_Probe(MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in.data(), bytes, MPI_BYTE, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    receive_from_next();
}

void different_collectives() {
    if (rank == 0) MPI_Barrier(MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
}

void many_requests() {
    std::vector<MPI_Request> requests(many_pending);
    for (MPI_Request& request : requests) MPI_Irecv(nullptr, 0, MPI_INT, next(), 1, MPI_COMM_WORLD, &request);
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

template <int microseconds>
void polling() {
    for (int found = 0; found == 0; ::usleep(microseconds))
        MPI_Iprobe(next(), 42, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

void with_thread() {
    std::thread(sleep_for_ever).detach();
    receive_from_next();
}

void with_brief_thread() {
    std::thread([] { ::usleep(700'000); }).detach();
    receive_from_next();
}

void generalized() {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Grequest_start(nullptr, nullptr, nullptr, nullptr, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

MPI_Win make_window() {
    void* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&base), &window);
    return window;
}

void lonely_fence() {
    MPI_Win window = make_window();
    if (rank == 0) MPI_Win_fence(0, window);
    receive_from_next();
}

void lonely_duplicate() {
    MPI_Comm comm = MPI_COMM_WORLD;
    if (rank == 0) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    rank == 0 ? MPI_Ssend(nullptr, 0, MPI_INT, 1, 0, comm)
              : MPI_Recv(nullptr, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
}

/// Rank 1 waits for its edge to reach rank 2, which does not come. The others get further.
void incomplete_graph() {
    if (rank == 2) return receive_from_next();
    const int one = 1;
    const int next = (rank + 1) % 4;
    MPI_Comm ring = MPI_COMM_NULL;
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &rank, &one, &next, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &ring);
}

/// Rank 0 goes on to use a window that the other frees.
void extra_fence() {
    MPI_Win window = make_window();
    if (rank == 0) {
        MPI_Win_fence(0, window);
        MPI_Put(&rank, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Win_fence(0, window);
    }
    MPI_Win_free(&window);
}

/// Each exposes its window, and waits for an access that nobody starts.
void unstarted_access() {
    MPI_Win window = make_window();
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Win_post(all, 0, window);
    MPI_Win_wait(window);
}

void crossed_locks() {
    MPI_Win window = make_window();
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next(), 0, window);
    MPI_Put(&rank, 1, MPI_INT, next(), 0, 1, MPI_INT, window);
    MPI_Win_unlock(next(), window);
}

void lonely_file_call() {
    MPI_File file = MPI_FILE_NULL;
    MPI_File_open(MPI_COMM_WORLD, "/proc/self/exe", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    if (rank == 0) MPI_File_read_all(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    receive_from_next();
}

/// Rank 0 stops, and when it is continued the job ends well.
void stopped() {
    if (rank == 0) {
        std::printf("pid %d\n", ::getpid());
        std::raise(SIGSTOP);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/// What rank 0 waits for takes megabytes to tell.
void many_communicators() {
    std::vector<MPI_Request> requests(12'000);
    for (MPI_Request& request : requests) {
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_set_name(comm, std::string(MPI_MAX_OBJECT_NAME - 1, 'c').c_str());
        if (rank == 0) MPI_Irecv(&value, 1, MPI_INT, next(), 42, comm, &request);
    }
    if (rank == 0) MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

/// After SIGTERM, which ends rank 2, rank 1 waits for that rank, and rank 0 saves its state for some seconds first.
void saving() {
    static volatile std::sig_atomic_t signalled = 0;
    if (rank < 2) std::signal(SIGTERM, [](int) { signalled = 1; });
    std::puts("ready");
    while (!signalled) ::usleep(1000);
    if (rank == 0) {
        ::sleep(5);
        std::puts("saved");
    }
    receive_from_next();
}

void straggler() {
    if (rank == 0) sleep_for_ever();
    MPI_Barrier(MPI_COMM_WORLD);
}

void crash_in_rank_1() {
    if (rank == 1) std::abort();
}

void open_and_close_session() {
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_finalize(&session);
}

/// Rank 0 waits for a rank that has closed its session and exited.
int session() {
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    if (rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 42, comm, MPI_STATUS_IGNORE);
    return MPI_Session_finalize(&session);
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)()> cases{
        {"ring", receive_from_next},     {"allreduce", half_in_allreduce},
        {"wrong-tag", wrong_tag},        {"collectives", different_collectives},
        {"many", many_requests},         {"polling", polling<1000>},
        {"thread", with_thread},         {"brief-thread", with_brief_thread},
        {"generalized", generalized},    {"stopped", stopped},
        {"straggler", straggler},        {"crash", crash_in_rank_1},
        {"fence", lonely_fence},         {"exposure", unstarted_access},
        {"locks", crossed_locks},        {"file", lonely_file_call},
        {"extra-fence", extra_fence},    {"traffic", after_traffic},
        {"wordy", many_communicators},   {"saving", saving},
        {"closed-session", with_thread}, {"slow-polling", polling<600'000>},
        {"graph", incomplete_graph},     {"lonely-dup", lonely_duplicate}};
    const std::string name = argv[1];
    if (name == "session") return session();
    if (name == "closed-session") open_and_close_session();
    int provided = 0;
    MPI_Init_thread(&argc, &argv, argc > 2 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    std::puts("started");
    cases.at(name)();
    MPI_Finalize();
}
