// What CI containers and shared machines do to a job.
#include <sched.h>

#include <cstdlib>
#include <iostream>

#include "tests/harness/catch.hpp"
#include "tests/harness/process.hpp"

namespace {

void check_silent_success(const harness::Result& result) {
    CHECK(result.err.empty());
    CHECK(result.out == "done\ndone\n");
    CHECK(result.status == 0);
}

/// Each rank takes its own steps.
harness::Result run_pair(const std::string& first, const std::string& second) {
    UNSCOPED_INFO(first << " : " << second);
    return harness::shell(R"(exec mpirun -n 1 "$1" $2 : -n 1 "$1" $3)", {CONFINED, first, second});
}

/// The cases that call this are a test of their own, which then counts as skipped and not as passed.
void skip_without_namespaces() {
    if (harness::run({"unshare", "-rmn", "true"}).status == 0) return;
    std::cout << "skipped: this user cannot make namespaces" << std::endl;
    std::_Exit(77);
}

}  // namespace

TEST_CASE("large messages arrive where seccomp forbids single copy or half of it, on one side or both") {
    const std::string steps = GENERATE("init no-readv no-writev large", "init no-readv large", "init no-writev large");
    check_silent_success(run_pair(steps, GENERATE(false, true) ? steps : "init large"));
}

TEST_CASE("ranks wake each other and threads take turns where seccomp forbids membarrier, from the start or later") {
    const std::string allowed = "init small sleep threads";
    const std::string steps =
        GENERATE("no-membarrier init small sleep threads", "init small no-membarrier sleep threads");
    check_silent_success(run_pair(steps, GENERATE(false, true) ? steps : allowed));
}

TEST_CASE("windows that are made one at a time fit a limit on file size") {
    check_silent_success(harness::shell(R"(ulimit -f 100000; exec mpirun -n 2 "$1" init windows)", {CONFINED}));
}

TEST_CASE("a job needs no /dev/shm and no network", "[.namespaces]") {
    skip_without_namespaces();
    const std::string script = R"(mount -t tmpfs -o ro none /dev/shm; test ! -w /dev/shm; exec "$@")";
    check_silent_success(
        harness::run({"unshare", "-rmn", "sh", "-ec", script, "-", "mpirun", "-n", "2", CONFINED, "init", "large"}));
}

TEST_CASE("a window beyond the memory limit of the control group is refused", "[.namespaces]") {
    skip_without_namespaces();
    const harness::ScratchFolder folder;
    folder.write("memory.max", "67108864\n");
    folder.write("memory.swap.max", "0\n");
    folder.write("cgroup", "0::/job\n");
    folder.write("mountinfo", "30 22 0:26 / " + folder.path() + " rw - cgroup2 cgroup2 rw\n");
    const std::string script =
        R"(for file in cgroup mountinfo; do mount --bind "$0/$file" /proc/$$/$file; done; exec "$@")";
    check_silent_success(harness::run(
        {"unshare", "-rm", "mpirun", "-n", "2", "sh", "-ec", script, folder.path(), CONFINED, "init", "limit"}));
}

TEST_CASE("ranks on one CPU take turns without waiting out time slices, also beside a process that computes") {
    const std::string cpu = std::to_string(sched_getcpu());
    std::optional<harness::Process> computing;
    if (GENERATE(false, true)) {
        computing.emplace(
            std::vector<std::string>{"taskset", "-c", cpu, "timeout", "60", "sh", "-c", "while :; do :; done"});
    }
    check_silent_success(harness::run({"taskset", "-c", cpu, "mpirun", "-n", "2", CONFINED, "init", "turns"}));
}
