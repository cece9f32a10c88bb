// The allocations of PBS, LSF and Grid Engine, and the CPU quota. Slurm's are in slurm_test.cpp.
#include <filesystem>

#include "mpirun/agent/binding.hpp"
#include "support/posix.hpp"
#include "tests/mpirun/planning.hpp"

namespace minimpi::launcher {

TEST_CASE("each batch system gives the hosts and slots") {
    const Words pbs{"PBS_JOBID=7", "PBS_NODEFILE=FILE"};
    CHECK(placed("", "a\na\nb\n", pbs) == "aab");
    CHECK(placed("-n 5", "a\nb\na\nb\n", pbs) == "ababa");
    CHECK(placed("-ppn 1", "a\na\nb\nb\n", pbs) == "ab");
    CHECK(placed("", "", {"LSB_JOBID=7", "LSB_MCPU_HOSTS=a 1 b 2 "}) == "abb");
    CHECK(placed("", "a\nb\nb", {"LSB_JOBID=7", "LSB_DJOB_HOSTFILE=FILE"}) == "abb");
    CHECK(placed("", "a 2 all.q@a UNDEFINED\nb 1 all.q@b 0,1\na 1 long.q@a <NULL>", {"JOB_ID=7", "PE_HOSTFILE=FILE"}) ==
          "aaab");
    CHECK(placed("", "a\nb", {"PBS_NODEFILE=FILE"}) == "sss");
    CHECK(placed("-rmk user", "a\nb", pbs) == "sss");
    CHECK_THROWS_WITH(placed("-rmk lsf", "a", pbs), ContainsSubstring("no allocation"));
}

TEST_CASE("a bare name has its node's slots in a host file, and one in a list") {
    const Words pbs{"PBS_JOBID=7", "PBS_NODEFILE=FILE"};
    CHECK(placed("-hostfile FILE", "a\na\nb\n", pbs) == "aab");
    CHECK(placed("-hostfile FILE", "a\nb\n", {"LSB_JOBID=7", "LSB_MCPU_HOSTS=a 2 b 1"}) == "aab");
    CHECK(placed("-H a,b -n 2", "a\na\nb\nb\n", pbs) == "ab");
    CHECK(placed("-hosts a,b", "a\na\nb\nb\n", pbs) == "ab");
    CHECK(placed("-H b:*,other", "a.org\nb.org\nb.org\n", pbs) == "bbo");
    CHECK(placed("-H b:1 first : -H a", "a\na\nb\nb\n", pbs) == "ba");
}

TEST_CASE("a default host file is for jobs without an allocation") {
    const std::string variable = GENERATE("OMPI_MCA_orte_default_hostfile=FILE", "HYDRA_HOST_FILE=FILE");
    CHECK(placed("", "c:1", {variable, "LSB_JOBID=7", "LSB_MCPU_HOSTS=a 1 b 1"}) == "ab");
    CHECK(placed("", "c:1", {variable, "SLURM_JOB_ID=7", "SLURM_JOB_NODELIST=a,b", "SLURM_TASKS_PER_NODE=1,1"}) ==
          "ab");
    CHECK(placed("-rmk user", "c:1", {variable, "LSB_JOBID=7", "LSB_MCPU_HOSTS=a 1 b 1"}) == "c");
}

TEST_CASE("a variable that names a batch system without an allocation says nothing") {
    const Request outside = request_for("a", {"I_MPI_HYDRA_RMK=pbs"});
    CHECK(placed(outside) == "sss");
    CHECK(outside.warnings.empty());
    CHECK(placed("", "", {"HYDRA_RMK=pbs", "LSB_JOBID=7", "LSB_MCPU_HOSTS=a 1"}) == "a");
    CHECK(placed("", "", {"HYDRA_RMK=user", "LSB_JOBID=7", "LSB_MCPU_HOSTS=a 1"}) == "sss");
}

TEST_CASE("nodes in different domains are different hosts") {
    const auto hosts = [](const std::string& options, const std::string& nodes, const Words& own = {"self"}) {
        const Request request = request_for(options + " a", {"PBS_JOBID=7", "PBS_NODEFILE=FILE"}, nodes);
        const Cluster cluster(request, own);
        Words names;
        for (const Host& host : cluster.hosts) names.push_back(host.local ? "here" : host.name);
        return names;
    };
    const std::string racks = "n1.rack1\nn1.rack2";
    CHECK(hosts("", racks) == Words{"n1.rack1", "n1.rack2"});
    CHECK(hosts("", racks, {"n1.rack2", "n1"}) == Words{"n1.rack1", "here"});
    CHECK(hosts("", racks, {"n1"}) == Words{"n1.rack1", "n1.rack2"});
    CHECK(hosts("-H n1.rack2", racks, {"n1"}) == Words{"n1.rack2"});
    CHECK(hosts("", "n1.rack1", {"n1.rack2", "n1"}) == Words{"n1.rack1"});
    CHECK(hosts("first : -H n1", "n1.rack1") == Words{"n1.rack1"});
    CHECK(placed("-H n1.rack2:*", "n1.rack1", {"PBS_JOBID=7", "PBS_NODEFILE=FILE"}) == "nnn");
}

TEST_CASE("the node that mpirun runs on is known with its domain too") {
    const Request request =
        request_for("a", {"LSB_JOBID=7", "LSB_MCPU_HOSTS=self.example.org 1 10.0.0.1 1 10.0.0.2 1"});
    const Cluster cluster(request, {"self"});
    REQUIRE(cluster.hosts.size() == 3);
    CHECK(cluster.hosts[0].local);
    CHECK(!cluster.hosts[1].local);
}

TEST_CASE("a host has no more slots than its CPU quota is worth") {
    const harness::ScratchFolder root;
    for (const char* folder : {"/proc/self", "/cg/job/task"})
        std::filesystem::create_directories(std::string(root.path()) + folder);
    root.write("proc/self/cgroup", "0::/job/task\n");
    root.write("proc/self/mountinfo", "30 22 0:26 / /cg rw - cgroup2 cgroup2 rw\n");
    root.write("cg/job/cpu.max", "900000000 100000\n");
    CHECK(describe_this_host({}, root.path()).cpus == usable_cpus());
    root.write("cg/job/cpu.max", "50000 100000\n");
    CHECK(describe_this_host({}, root.path()).cpus == 1);
}

TEST_CASE("an allocation that cannot be read is not ignored") {
    CHECK_THROWS_WITH(placed("", "", {"PBS_JOBID=7", "PBS_NODEFILE=/no/such"}),
                      ContainsSubstring("PBS_NODEFILE") && ContainsSubstring("-rmk user"));
    CHECK_THROWS_WITH(placed("", "", {"LSB_JOBID=7", "LSB_MCPU_HOSTS=a 1 b"}), ContainsSubstring("LSB_MCPU_HOSTS"));
    CHECK_THROWS_WITH(placed("", "a 1\nb all.q", {"JOB_ID=7", "PE_HOSTFILE=FILE"}), ContainsSubstring("line 2"));
}

}  // namespace minimpi::launcher
