// How jobs end, here and on other hosts alike.
#include <csignal>
#include <list>

#include "tests/mpirun/launching.hpp"

namespace harness {

TEST_CASE("the first failure gives the status and the one message") {
    const std::string mpirun = "mpirun -n 4 " + GENERATE(from_range(here_and_remote));
    const auto check = [&](const std::string& steps, int status, const Lines& parts) {
        CHECK(all_end(check_failure(mpirun + " probe init pid barrier " + steps + " hang", status, parts).out));
    };
    check("2:abort=42", 42, {"rank 2 on ", "MPI_Abort with code 42"});
    check("abort=256", 1, {"code 256"});
    check("1:abort=0", 0, {"rank 1"});
    check("3:raise=9", 137, {"rank 3", "SIGKILL"});
    check("resume 1:exit=7", 7, {"rank 1", "status 7", "without calling MPI_Finalize"});
    check("1:exit=0", 1, {"rank 1", "without calling MPI_Finalize"});
}

TEST_CASE("a rank that never joins fails the job only if others do join") {
    const std::string mpirun = "mpirun -n 4 " + GENERATE(from_range(here_and_remote));
    check_failure(mpirun + " probe 3:exit=0 init finalize", 1, {"rank 3", "MPI_Init"});
    check_failure(mpirun + " probe 3:exit=0 sleep=100 init hang", 1, {"rank 3", "MPI_Init"});
    check_failure(mpirun + " probe 3:exit=5 hang", 5, {"rank 3", "status 5"});
    CHECK(lines_of(mpirun + " echo x") == Lines(4, "x"));
}

TEST_CASE("a rank that ignores SIGTERM is killed") {
    CHECK(all_end(check_failure("mpirun -n 2 probe ignore=15 init pid barrier 0:exit=3 hang", 3, {"rank 0"}).out));
}

TEST_CASE("a failure after MPI_Finalize lets the others finish, unless they use MPI again") {
    const std::string mpirun = "mpirun -n 4 " + GENERATE(from_range(here_and_remote));
    const Result result = check_failure(mpirun + " probe init finalize 2:exit=4 sleep=300 say=saved", 4, {"rank 2"});
    CHECK(sorted_lines(result.out) == Lines(3, "saved"));
    check_failure(mpirun + " probe init finalize 2:exit=4 resume hang", 4, {"rank 2"});
}

TEST_CASE("a program that dies behind a wrapper ends the job") {
    check_failure("mpirun -n 2 sh -c 'probe init 1:exit=0 hang; sleep 100'", 1, {"rank 1", "MPI_Finalize"});
    check_failure("mpirun -n 2 sh -c 'probe init 1:exit=3 hang; true'", 1, {"rank 1", "MPI_Finalize"});
}

TEST_CASE("a program that cannot be run gets one message") {
    const std::string mpirun = "mpirun -n 4 " + GENERATE(from_range(here_and_remote));
    check_failure(mpirun + " no-such-program", 127, {"no-such-program"});
    check_failure("touch data; " + mpirun + " ./data", 126, {"data", "Permission denied"});
    check_failure("head -c 200 /dev/zero >x; chmod +x x; " + mpirun + " ./x", 126, {"Exec format error"});
    check_failure(mpirun + " /", 126, {"Is a directory"});
    check_failure("echo '#!/no/such' >x; chmod +x x; " + mpirun + " x", 127, {"interpreter"});
    check_failure(mpirun + " probe hang : -n 1 no-such-program", 127, {"no-such-program"});
    check_failure(mpirun + " -wdir /no/such true", 1, {"/no/such", "-wdir"});
}

TEST_CASE("a time limit ends the job") {
    Sandbox sandbox;
    Process by_variable(sandbox.command("MPIEXEC_TIMEOUT=1 mpirun -n 2 probe init hang"));
    check_failure("MPIEXEC_TIMEOUT=1000 mpirun --timeout 1 -n 2 probe init hang", 110, {"time limit of 1 s"});
    CHECK(by_variable.finish().status == 110);
}

TEST_CASE("no process outlives mpirun") {
    const std::string mpirun = "exec mpirun -n 4 " + GENERATE(from_range(here_and_remote));
    const std::string rank =
        GENERATE(" probe init pid hang", " sh -c 'sleep 100 & echo pid $!; wait'",
                 " sh -c 'setsid -w probe init pid hang; true'", " probe closefrom=3 init pid hang");
    const int signal = GENERATE(SIGKILL, SIGTERM);
    Sandbox sandbox;
    Process job(sandbox.command(mpirun + rank));
    job.await_output("pid", 4);
    ::kill(job.pid(), signal);
    CHECK(job.finish().status == 128 + signal);
    CHECK(all_end(job.out()));
}

TEST_CASE("signals reach the ranks") {
    const std::string mpirun = "exec mpirun -n 4 " + GENERATE(from_range(here_and_remote));
    Sandbox sandbox;
    Process job(sandbox.command(mpirun + R"sh( bash -c 'trap "echo user" USR1; trap "echo saved; exit" INT
                                            echo ready; while :; do sleep 0.05; done 2>/dev/null')sh"));
    job.await_output("ready", 4);
    // To the whole group, as from a terminal: ssh must live to carry them.
    ::kill(-job.pid(), SIGUSR1);
    job.await_output("user", 4);
    ::kill(-job.pid(), SIGINT);
    const Result result = job.finish();
    CHECK(result.status == 130);
    CHECK(occurrences(result.out, "saved") == 4);
}

TEST_CASE("signals reach a program that reads the terminal behind a wrapper") {
    Sandbox sandbox;
    sandbox.write("rank", R"sh(#!/bin/sh
        [ -t 0 ] || exit 9
        trap : USR1
        probe init "system=kill -USR1 $PPID" sleep=10000 finalize)sh");
    const Result result = sandbox("SHELL=/bin/sh script -qec 'mpirun -n 1 ./rank' /dev/null");
    CHECK(result.status == 128 + SIGUSR1);
}

TEST_CASE("an abort gets out while another thread waits in a stdio stream") {
    CHECK(check_failure("mpirun -n 1 probe init print=last read abort=5", 5, {"code 5"}).out.starts_with("last"));
}

TEST_CASE("a hang-up under nohup is ignored") {
    CHECK(lines_of("nohup mpirun -n 1 sh -c 'kill -HUP $PPID; sleep 0.1; echo alive'") == Lines{"alive"});
}

TEST_CASE("a rank's child finishes its work") {
    const std::string mpirun = "mpirun -n 1 " + GENERATE(as<std::string>(), "", "-H a");
    CHECK(lines_of(mpirun + " bash -c 'seq 1000 > >(sleep 0.6; gzip >out.gz; echo saved)'; zcat out.gz | wc -l") ==
          Lines{"1000", "saved"});
    // One that has let go of the output is neither waited for nor killed.
    CHECK(lines_of("mkfifo go done; " + mpirun + " sh -c '(read _ <go; echo late >done) >/dev/null 2>&1 &'; " +
                   "echo >go; cat done") == Lines{"late"});
}

TEST_CASE("a failed job's children save its log, and do not stay behind") {
    const Result result = check_failure(
        "mpirun -n 1 bash -c 'sleep 100 & echo pid $!; echo why > >(sleep 0.6; cat); exit 3'", 3, {"status 3"});
    CHECK_THAT(result.out, ContainsSubstring("why\n"));
    CHECK(all_end(result.out));
}

// These take seconds, so they run side by side.
TEST_CASE("mpirun waits for a rank's child while it is busy, and leaves an idle one running") {
    Sandbox sandbox;
    Process idle(sandbox.command("mpirun -n 1 sh -c 'sleep 100 & echo pid $!'"));
    Process busy(sandbox.command("mpirun -n 1 sh -c 'until [ -e go ]; do echo .; sleep 0.1; done && echo saved &'"));
    const Result left = idle.finish();
    const pid_t daemon = pids_in(left.out).front();
    CHECK(process_state(daemon));
    ::kill(daemon, SIGKILL);
    CHECK(left.status == 0);
    CHECK_THAT(left.err, ContainsSubstring("left \"sleep\" (process " + std::to_string(daemon) + ") running"));

    CHECK(eventually([&] { return occurrences(busy.err(), "Waiting for \"sh\"") == 1; }));
    sandbox.write("go", "");
    const Result waited = busy.finish();
    CHECK(waited.status == 0);
    CHECK(waited.out.ends_with("saved\n"));
}

TEST_CASE("mpirun waits for the ranks that handle its signal, and for no others") {
    // Rank 2 dies of the signal, rank 3 ignores it, and the others save when they are let.
    const std::string ranks =
        "probe 0:catch=15 1:catch=15 3:ignore=15 init pid 3:hang await "
        "\"system=until [ -e go ]; do sleep 0.05; done\" finalize say=saved";
    const Lines commands{"exec mpirun -n 4 " + ranks, "exec mpirun -n 4 -H a:1,b:3 " + ranks,
                         "exec mpirun -n 4 sh -c '" + ranks + "; true'",
                         "exec mpirun -n 4 sh -c 'trap exit TERM; " + ranks + " & wait'"};
    Sandbox sandbox;
    std::list<Process> jobs;
    for (const std::string& command : commands) jobs.emplace_back(sandbox.command(command));
    Process& impatient = jobs.emplace_back(sandbox.command(commands[1]));
    for (Process& job : jobs) {
        job.await_output("pid", 4);
        ::kill(job.pid(), SIGTERM);
    }
    for (Process& job : jobs) {
        CHECK(eventually([&] { return occurrences(job.err(), "waiting for ranks 0-1 to handle signal 15") == 1; }));
    }

    ::kill(impatient.pid(), SIGTERM);
    CHECK(impatient.finish().status == 128 + SIGTERM);
    CHECK(all_end(impatient.out()));
    jobs.pop_back();

    sandbox.write("go", "");
    for (Process& job : jobs) {
        const Result result = job.finish();
        CHECK(result.status == 128 + SIGTERM);
        CHECK(occurrences(result.out, "saved") == 2);
        CHECK(all_end(result.out));
    }
}

TEST_CASE("a filter of a rank's output is spared the signal that ends the rank") {
    Sandbox sandbox;
    Process job(
        sandbox.command("exec mpirun -n 1 bash -c 'exec probe catch=15 init \"system=echo ready >&2\" await say=saved "
                        "> >(cat | gzip >out.gz)'"));
    CHECK(eventually([&] { return job.err() == "ready\n"; }));
    ::kill(job.pid(), SIGTERM);
    CHECK(job.finish().status == 128 + SIGTERM);
    CHECK(sandbox("zcat out.gz").out == "saved\n");

    CHECK(sandbox("mpirun -n 2 sh -c 'probe init say=log barrier 1:exit=3 hang | gzip >$PMI_RANK.gz'").status != 0);
    CHECK(sandbox("zcat 0.gz").out == "log\n");
}

TEST_CASE("a signal reaches the child that mpirun waits for, and the ranks of an agent that gets it") {
    Sandbox sandbox;
    Process orphaned(sandbox.command(R"sh(exec mpirun -n 1 bash -c '(trap "echo saved; exit" TERM
        while kill -0 $$; do sleep 0.05; done; echo ready; while :; do sleep 0.05; done) 2>/dev/null &')sh"));
    orphaned.await_output("ready");
    ::kill(orphaned.pid(), SIGTERM);
    CHECK(orphaned.finish().out == "ready\nsaved\n");

    CHECK(lines_of("mpirun -n 1 -H a probe catch=15 init 'system=trap \"\" TERM; kill $(ps -o ppid= $PPID)' await "
                   "finalize say=saved") == Lines{"saved"});
}

TEST_CASE("after a signal an abort still ends the job, and a crash is told") {
    Sandbox sandbox;
    Process aborts(sandbox.command("exec mpirun -n 2 probe catch=15 init pid await 1:abort=3 hang"));
    Process crashes(
        sandbox.command("ulimit -c 0; exec mpirun -n 2 probe catch=15 init pid await 1:raise=6 sleep=300 say=saved"));
    for (Process* job : {&aborts, &crashes}) {
        job->await_output("pid", 2);
        ::kill(job->pid(), SIGTERM);
    }
    const Result crashed = crashes.finish();
    CHECK_THAT(crashed.out, ContainsSubstring("saved"));
    CHECK_THAT(crashed.err, ContainsSubstring("rank 1 on ") && ContainsSubstring("SIGABRT"));
    CHECK_THAT(aborts.finish().err, ContainsSubstring("MPI_Abort with code 3"));
}

TEST_CASE("the time limit holds for ranks that handle a signal") {
    const Result result =
        launch("mpirun --timeout 2 -n 1 probe catch=15 'system=trap \"\" TERM; kill $(ps -o ppid= $PPID)' await hang");
    CHECK(result.status == 128 + SIGTERM);
    CHECK_THAT(result.err, ContainsSubstring("time limit of 2 s"));
}

TEST_CASE("signals do not reach a remote shell that catches them, as ssh does when it shares a connection") {
    Sandbox sandbox;
    Process job(
        sandbox.command("exec mpirun -n 1 -H a -launcher-exec $(command -v sharing_ssh) "
                        "probe catch=2 init pid await sleep=300 finalize say=saved"));
    job.await_output("pid");
    ::kill(-job.pid(), SIGINT);
    CHECK(occurrences(job.finish().out, "saved") == 1);
}

}  // namespace harness
