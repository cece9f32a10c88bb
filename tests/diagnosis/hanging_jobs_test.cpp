#include <unistd.h>

#include <csignal>
#include <list>
#include <nlohmann/json.hpp>

#include "tests/diagnosis/jobs.hpp"
#include "tests/diagnosis/stalling.hpp"

namespace {

/// `settings` are NAME=value words, and `arguments` go to the program.
Words stalling(const std::string& options, const std::string& arguments, const std::string& settings = "") {
    return {"sh", "-c", "exec env " + settings + " mpirun " + options + " \"$0\" " + arguments, STALLING};
}

bool comes_to_say(const harness::Process& job, const std::string& part) {
    return harness::eventually([&] { return job.err().find(part) != std::string::npos; });
}

Words threaded(const std::string& transport, const std::string& name) {
    return {"mpirun", "-n", "3", "--mca", "btl", transport + ",self", THREADED, name};
}

}  // namespace

TEST_CASE("a deadlock ends the job with a report") {
    const std::vector<std::pair<Words, Words>> cases{
        {stalling("-n 6", "allreduce"),
         {"MPI_Allreduce on MPI_COMM_WORLD at stalling.cpp:", "MPI_Recv on MPI_COMM_WORLD at stalling.cpp:",
          "receive from rank 0, tag 42, 4 bytes"}},
        {stalling("-launcher fork -H a:2,b:2", "ring"),
         {"4 of 4 ranks", "ranks 0-3: MPI_Recv on MPI_COMM_WORLD at stalling.cpp:", "and so on round 4 ranks"}},
        {stalling("-n 2", "wrong-tag"),
         {"Likely cause: rank 0 expects tag 8, but rank 1 has sent it tag 7.", R"(MPI_Waitall on "halo\n\"\xff")",
          "[1] receive from rank 1, tag 8"}},
        {stalling("-n 2 --mca btl tcp,self", "collectives"),
         {"rank 0 has called barrier, and rank 1 allreduce of MPI_MAX"}},
        {stalling("-n 2 --mca btl tcp,self", "traffic"), {"2 of 2 ranks", "tag 42"}},
        {{"mpirun", "-n", "16", STUCK}, {"Likely cause: rank 0 expects tag 7, but rank 15 has sent it tag 8."}},
        {stalling("-n 2", "many"), {"(and " + std::to_string(many_pending - 10) + " more)"}},
        {stalling("-n 2", "wordy"), {"rank 0: MPI_Waitall", "(and 11995 more)"}},
        {stalling("-n 2", "session"), {"1 of 2 ranks", "for rank 1, which has finalized"}},
        {stalling("-n 2", "thread"), {"2 of 2 ranks"}},
        {stalling("-n 2", "closed-session"), {"2 of 2 ranks"}},
        {stalling("-n 2", "fence"), {"2 of 2 ranks", "rank 0: MPI_Win_fence"}},
        {stalling("-n 2 --mca btl tcp,self", "extra-fence"), {"rank 0: MPI_Win_fence", "rank 1: MPI_Win_free"}},
        {stalling("-n 4", "graph"), {"4 of 4 ranks", "ranks 0-1, 3: MPI_Dist_graph_create", ", waiting for rank 2\n"}},
        {stalling("-n 2", "exposure"), {"2 of 2 ranks", "MPI_Win_wait", "waits for MPI_Win_complete"}},
        {stalling("-n 2", "locks"), {"2 of 2 ranks", "an exclusive lock on rank 1"}},
        {stalling("-n 2 --mca btl tcp,self", "locks"), {"2 of 2 ranks", "an exclusive lock on rank 1"}},
        {stalling("-n 2", "file"), {"2 of 2 ranks", "rank 0: MPI_File_read_all"}},
#ifndef SANITIZER_HAS_THREAD
        {stalling("-n 2 --mca btl tcp,self", "brief-thread multiple"), {"2 of 2 ranks"}},
        {stalling("-n 2", "lonely-dup multiple", "MINIMPI_VCIS=2"), {"2 of 2 ranks", "rank 0: MPI_Ssend"}},
        {stalling("-n 2", "wrong-tag multiple", "MINIMPI_VCIS=2"),
         {"rank 0 expects tag 8, but rank 1 has sent it tag 7"}},
#endif
    };
    std::list<harness::Process> jobs;
    for (const auto& entry : cases) jobs.emplace_back(entry.first);
    for (const auto& entry : cases) {
        const harness::Result result = jobs.front().finish();
        jobs.pop_front();
        CHECK(result.status == 35);
        check_has(result.err, {"mpirun: deadlock: "});
        check_has(result.err, entry.second);
    }
}

#ifndef SANITIZER_HAS_THREAD
TEST_CASE("threads that are idle, or wait in MPI themselves, do not hide a deadlock") {
    check_endings({{threaded("shm", "idle"), 35, {"3 of 3 ranks"}},
                   {threaded("tcp", "idle"), 35, {"3 of 3 ranks"}},
                   {threaded("shm", "join"), 35, {"3 of 3 ranks", "rank 0: MPI_Probe", "rank 0: MPI_Recv", "tag 7"}},
                   {threaded("tcp", "join"), 35, {"3 of 3 ranks", "(2 threads wait)"}}});
}
#endif

TEST_CASE("a thread that something can wake prevents a proof") {
    std::vector<Ending> endings;
    for (const char* name :
         {"timed-wait", "signal", "quit", "input", "shared", "relay", "local-calls", "second-wait"}) {
        endings.push_back({threaded("shm", name), 0, {}});
    }
#ifndef MINIMPI_SANITIZED
    endings.push_back({threaded("shm", "clone"), 0, {}});
#endif
    check_endings(endings);
}

TEST_CASE("a warning neither disturbs nor blames a thread that works") {
    const harness::Result result =
        harness::Process({"env", "MINIMPI_HANG_WARNING=0.3", "mpirun", "-n", "2", THREADED, "long-reads"}).finish();
    CHECK(result.status == 0);
    CHECK(harness::occurrences(result.err, "Likely cause") == 0);
}

TEST_CASE("what is only likely gets one warning, and runs on") {
    const std::vector<std::pair<std::string, std::string>> cases{{"polling", "polling with MPI_Iprobe"},
                                                                 {"thread multiple", "other threads may call MPI"},
                                                                 {"generalized", "MPI_Grequest_complete"}};
    std::list<harness::Process> jobs;
    for (const auto& entry : cases) jobs.emplace_back(stalling("-n 2", entry.first, "MINIMPI_HANG_WARNING=0.3"));
    auto job = jobs.begin();
    for (const auto& entry : cases) {
        CHECK(comes_to_say(*job, "mpirun: warning: no rank has made progress for 0.3 s"));
        inspect_until(*job, entry.second);
        ::kill(job->pid(), SIGTERM);
        const harness::Result result = (job++)->finish();
        CHECK(result.status == 128 + SIGTERM);
        CHECK(harness::occurrences(result.err, "mpirun: ") == 1);
    }
}

TEST_CASE("a loop that sleeps between its tests counts as polling") {
    const harness::Process job(stalling("-n 2", "slow-polling", "MINIMPI_HANG_WARNING=1"));
    CHECK(comes_to_say(job, "polling with MPI_Iprobe on MPI_COMM_WORLD at stalling.cpp"));
}

TEST_CASE("a deadlocked job can be left running, listed and inspected") {
    const harness::Process job(stalling("-n 2", "wrong-tag", "MINIMPI_END_DEADLOCKS=off"));
    REQUIRE(comes_to_say(job, "The job is left running"));
    check_has(inspect_until(job, "of which 2 are deadlocked"), {"0  RR\n", "ranks 0-1 to ranks 0-1: "});

    const auto report = nlohmann::json::parse(inspect_until(job, "\"deadlocked\":[0,1]", {"--json"}));
    const auto& rank = report.at("ranks").at(1);
    CHECK(rank.at("call").get<std::string>() == "MPI_Waitall");
    CHECK(rank.at("line").get<int>() > 0);
    CHECK(rank.at("needs").at(0).at("tag").get<int>() == 8);
    CHECK(rank.at("unreceived").at(0).at("tag").get<int>() == 7);

    const std::string pid = std::to_string(job.pid());
    check_has(harness::run({"mpirun", "--list"}).out, {pid + "       2  mpirun -n 2 "});
    check_has(harness::run({"mpirun", "--list", "--json"}).out, {"\"pid\":" + pid + ",\"ranks\":2"});
}

TEST_CASE("a stopped rank is no deadlock, and inspection does not disturb the job") {
    harness::Process job(stalling("-n 3", "stopped", "MINIMPI_HANG_WARNING=0.1"));
    job.await_output("pid ");
    inspect_until(job, "0  ZCC\n");
    check_has(inspect_until(job, "others wait for rank 0"), {"rank 0: stopped"});
    ::kill(std::stoi(job.out().substr(job.out().find("pid ") + 4)), SIGCONT);
    const harness::Result result = job.finish();
    CHECK(result.status == 0);
    CHECK(result.err.empty());
}

TEST_CASE("the time limit comes with a report") {
    const harness::Result result = harness::run(stalling("-n 2 --timeout 3", "straggler"));
    CHECK(result.status == 110);
    check_has(result.err, {"time limit of 3 s", "rank 0: running", "rank 1: MPI_Barrier", "waiting for rank 0"});
}

TEST_CASE("a rank that dies of a signal gets a backtrace") {
    const harness::Result result = harness::run(stalling("-n 2", "crash"));
    CHECK(result.status == 128 + SIGABRT);
    check_has(result.err, {"mpirun: rank 1 ", "crash_in_rank_1() at stalling.cpp:", " main at stalling.cpp:"});
}

TEST_CASE("a bad request for inspection is explained") {
    const std::vector<std::pair<Words, std::string>> cases{
        {{"mpirun", "--inspect", std::to_string(::getpid())}, "is no running mpirun of yours"},
        {{"mpirun", "--inspect", "solver"}, "the process id for --inspect"},
        {{"mpirun", "--list", "./solver"}, "run no program"},
        {{"mpirun", "--json", "true"}, "--json goes with --list or --inspect"}};
    for (const auto& entry : cases) {
        const harness::Result result = harness::run(entry.first);
        CHECK(result.status == 1);
        check_has(result.err, {entry.second});
    }
}

TEST_CASE("after a signal, ranks that are stuck are killed once the others have saved their state") {
    harness::Process job(stalling("-n 3", "saving"));
    job.await_output("ready", 3);
    ::kill(job.pid(), SIGTERM);
    const harness::Result result = job.finish();
    CHECK(result.status == 128 + SIGTERM);
    check_has(result.out, {"saved"});
    check_has(result.err, {"waiting for ranks 0-1", "are stuck in MPI", "MPI_Recv on MPI_COMM_WORLD at stalling.cpp"});
}
