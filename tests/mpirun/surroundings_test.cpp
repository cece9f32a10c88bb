// What ranks find when they start, and what mpirun copes with.
#include <sched.h>

#include "support/cgroup.hpp"
#include "support/posix.hpp"
#include "tests/mpirun/launching.hpp"

namespace harness {

TEST_CASE("ranks are told their place under the names of Open MPI and MPICH") {
    CHECK(lines_of(R"sh(mpiexec -H a,b:2 sh -c 'echo $OMPI_COMM_WORLD_RANK $OMPI_COMM_WORLD_SIZE \
        $OMPI_COMM_WORLD_LOCAL_RANK $OMPI_COMM_WORLD_LOCAL_SIZE $PMI_RANK $PMI_SIZE $MPI_LOCALRANKID $MPI_LOCALNRANKS')sh") ==
          Lines{"0 3 0 1 0 3 0 1", "1 3 0 2 1 3 0 2", "2 3 1 2 2 3 1 2"});
    const int cpus = minimpi::usable_cpus();
    CHECK(std::ssize(lines_of("mpirun echo rank")) == std::min(cpus, minimpi::cgroup::cpu_quota().value_or(cpus)));
}

TEST_CASE("several programs make one job") {
    CHECK(
        lines_of("mpirun -H localhost:4 -n 1 probe init describe finalize : -n 2 -H b probe init describe finalize") ==
        Lines{"0 of 3 on localhost app 0 universe 5", "1 of 3 on b app 1 universe 5", "2 of 3 on b app 1 universe 5"});
    CHECK(lines_of(R"sh(mkdir sub; export A=a; show='echo $A$B$C$D ${PWD##*/sub}.'
                        mpirun -x A -x B=b -genv C c -env D -1 -wdir sub -n 1 sh -c "$show" : -x B=2 -wdir / -n 1 sh -c "$show")sh") ==
          Lines{"a2c /.", "abc-1 ."});
}

TEST_CASE("a program is found in the working directory, and may be a bare script") {
    CHECK(lines_of("mkdir d; cd d; echo 'echo ran' >job; chmod +x job; mpirun -n 1 job") == Lines{"ran"});
}

TEST_CASE("a local job needs no ssh, home, temporary folder or environment") {
    CHECK(lines_of("env -i TMPDIR=/no/such $(command -v mpirun) -n 2 $1 init memory finalize") == Lines(2, "xx"));
    CHECK(lines_of("mkdir d; cd d; rmdir ../d; mpirun -n 1 echo ran") == Lines{"ran"});
}

TEST_CASE("dozens of jobs run at once") {
    CHECK(lines_of("for i in $(seq 24); do mpirun -n 2 probe init contacts memory finalize & done; wait") ==
          Lines(48, "xx"));
}

TEST_CASE("every rank of a large job has mpirun's descriptors, and none of another rank's") {
    // A rank has one more than any other child of the shell: its lifeline.
    const Lines counts = lines_of(R"sh(count() { "$@" ls /proc/self/fd | wc -l; }; exec 7</dev/null
                                       echo $(($(count mpirun -n 150) - 150 * $(count env))))sh");
    CHECK(counts == Lines{"150"});
}

TEST_CASE("a soft limit on open files is raised, and a hard one is named") {
    CHECK(lines_of("ulimit -Sn 32; mpirun -n 24 probe init notes finalize say=x") == Lines(24, "x"));
    check_failure("ulimit -n 64; mpirun -n 24 probe init", 1, {"24 ranks", "ulimit -Hn", "64"});
    check_failure("ulimit -n 192; mpirun -n 32 probe init notes hang", 1, {"ulimit -Hn", "192"});
}

TEST_CASE("a program without a launcher, or started by a rank, is a job of its own") {
    const auto sizes = [](const std::string& script) { return lines_of("{ " + script + "; } | cut -d' ' -f3"); };
    CHECK(sizes("probe init describe finalize") == Lines{"1"});
    CHECK(sizes("mpirun -n 2 probe init 'system=probe init describe finalize' finalize") == Lines(2, "1"));
    CHECK(sizes("mpirun -n 2 probe init '0:system=mpirun -n 3 probe init describe finalize' finalize") ==
          Lines(3, "3"));
    // Python, for one, gives its children the environment that it started with.
    CHECK(
        sizes(
            R"sh(mpirun -n 2 sh -c 'probe init barrier "system=MINIMPI_AGENT=$MINIMPI_AGENT probe init describe" finalize')sh") ==
        Lines(2, "1"));
    check_failure("mpirun -n 2 sh -c 'probe init finalize; probe init finalize'", 0, {"second MPI program"});
    CHECK(launch("probe init abort=3").status == 3);
}

TEST_CASE("ranks whose wrapper clears the environment still make one job") {
    const std::string mpirun = "mpirun -n 4 " + GENERATE(from_range(here_and_remote));
    const std::string wrapper = GENERATE(" env -i $1", " env -u MINIMPI_AGENT $1", " env -i $1 closefrom=3",
                                         " sh -c 'env -i \"$@\"; true' - $1");
    CHECK(lines_of(mpirun + wrapper + " init describe finalize | cut -d' ' -f1-3") ==
          Lines{"0 of 4", "1 of 4", "2 of 4", "3 of 4"});
}

TEST_CASE("such ranks get the job's settings back, and their children stay jobs of their own") {
    CHECK(lines_of("mpirun -n 2 --mca btl tcp,self env -i $1 init 'system=echo $MINIMPI_TRANSPORTS' finalize") ==
          Lines(2, "tcp,self"));
    CHECK(lines_of("mpirun -n 2 probe init \"system=env -i $1 init describe finalize\" finalize | cut -d' ' -f1-3") ==
          Lines(2, "0 of 1"));
}

TEST_CASE("a rank that has neither its environment nor mpirun for an ancestor fails") {
    // The program waits until its parent has gone.
    const Result result =
        launch("mkfifo go; mpirun -n 1 sh -c '( (read _ <go; env -i $0 init describe) & ); echo >go' $1");
    CHECK(result.out.empty());
    CHECK_THAT(result.err, ContainsSubstring("a wrapper has removed MINIMPI_AGENT and MINIMPI_RANK"));
}

TEST_CASE("another launcher's ranks do not run as rank 0 of 1") {
    const std::string variable = GENERATE("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "PMIX_RANK");
    const Result result = launch(variable + "=2 probe init describe");
    CHECK(result.out.empty());
    CHECK_THAT(result.err, ContainsSubstring(variable) && ContainsSubstring("MiniMPI's mpirun"));
    CHECK(lines_of(variable + "=2 mpirun -n 2 probe init finalize say=x") == Lines(2, "x"));
    CHECK(lines_of(variable + "=1 PMI_SIZE=1 probe init say=x") == Lines{"x"});
}

TEST_CASE("binding stays inside the inherited CPUs, and is off unless asked for") {
    const std::string show = " grep Cpus_allowed_list /proc/self/status";
    CHECK(lines_of("mpirun -n 1" + show) == lines_of(show));
    const std::string cpu = std::to_string(::sched_getcpu());
    const std::string unit = GENERATE("hwthread", "core", "numa", "socket");
    const Result result = launch("taskset -c " + cpu + " mpirun -n 2 --report-bindings --bind-to " + unit + show);
    CHECK(sorted_lines(result.out) == Lines(2, "Cpus_allowed_list:\t" + cpu));
    CHECK(occurrences(result.err, "is bound to CPUs " + cpu + "\n") == 2);
}

TEST_CASE("a bound rank has one CPU") {
    CHECK(lines_of("mpirun -n 2 --bind-to hwthread env -u OMP_NUM_THREADS nproc") == Lines(2, "1"));
}

TEST_CASE("mpirun explains itself") {
    const Lines help = lines_of("mpirun --help");
    CHECK(help.size() < 60);
    CHECK(std::ranges::all_of(help, [](const std::string& line) { return line.size() <= 80; }));
    CHECK_THAT(launch("mpiexec --version").out, ContainsSubstring("mpirun (MiniMPI) "));
    CHECK_THAT(launch("mpirun --mca btl tcp,self --settings").out,
               ContainsSubstring("MINIMPI_TRANSPORTS=tcp,self\n") && ContainsSubstring("MINIMPI_NETWORK_TIMEOUT=30 "));
    check_failure("mpirun --hostfil x true", 1, {"Did you mean -hostfile?"});
    check_failure("MINIMPI_NETWORK_TIMOUT=3 mpirun -n 4 true", 0, {"Did you mean MINIMPI_NETWORK_TIMEOUT?"});
    check_failure("mpirun -n 4 -x MINIMPI_NETWORK_TIMEOUT=soon true", 1, {"MINIMPI_NETWORK_TIMEOUT", "soon"});
    check_failure("mpirun -f /dev/zero true", 1, {"/dev/zero", "16 MiB"});
    check_failure("mpirun -n 2 --stdin 2 true", 1, {"--stdin"});
}

}  // namespace harness
