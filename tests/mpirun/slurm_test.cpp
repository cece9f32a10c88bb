// Reading an allocation. tests/slurm runs jobs under Slurm itself.
#include "mpirun/plan/allocation.hpp"
#include "mpirun/plan/placement.hpp"
#include "support/text.hpp"
#include "tests/mpirun/launching.hpp"

namespace minimpi::launcher {
namespace {

using harness::Lines;

/// The host of each rank, and how they are reached.
std::string plan_in_allocation(const std::string& options, const Lines& variables = {}) {
    Environment inherited;
    inherited.overlay({"SLURM_JOB_ID=1", "SLURM_JOB_NODELIST=N[1-3]", "SLURM_TASKS_PER_NODE=2(x2),1"});
    inherited.overlay(variables);
    const Request request = parse_request(split(options + " program", " "), inherited);
    const Cluster cluster(request, names_of_this_host(request));
    std::string plan = request.remote.launcher == RemoteStart::Launcher::slurm ? "srun" : "ssh";
    for (const std::uint32_t host : cluster.place().host_of_rank) {
        plan += " " + (cluster.hosts[host].local ? "here" : cluster.hosts[host].name);
    }
    return plan;
}

}  // namespace

TEST_CASE("Slurm's lists are expanded") {
    CHECK(expand_node_list("a,n[08-10,7],b") == Lines{"a", "n08", "n09", "n10", "n7", "b"});
    CHECK(expand_node_list("r[1-2]n[9-10]-ib") == Lines{"r1n9-ib", "r1n10-ib", "r2n9-ib", "r2n10-ib"});
    CHECK(expand_task_counts("2(x3),1") == std::vector{2, 2, 2, 1});
    for (const char* list :
         {"n[1-2", "n[]", "n[3-1]", "n[1-x]", "n1]", "-n", "n[0-9223372036854775807]", "a[1-2000]b[1-2000]"}) {
        CHECK_THROWS_AS(expand_node_list(list), UsageError);
    }
    for (const char* list : {"2(x)", "2(x3", "(x3)", "-1", "1(x1000000),1(x1000000)"}) {
        CHECK_THROWS_AS(expand_task_counts(list), UsageError);
    }
}

TEST_CASE("an allocation gives the hosts and slots") {
    CHECK(plan_in_allocation("") == "srun N1 N1 N2 N2 N3");
    CHECK(plan_in_allocation("-ppn 1", {"SLURMD_NODENAME=N2"}) == "srun N1 here N3");
    CHECK(plan_in_allocation("--map-by slot:PE=4", {"SLURM_CPUS_PER_TASK=4"}) == "srun N1 N1 N2 N2 N3");
    CHECK(plan_in_allocation("", {"SLURM_STEP_NODELIST=N2", "SLURM_TASKS_PER_NODE=3"}) == "srun N2 N2 N2");
    CHECK_THROWS_WITH(plan_in_allocation("", {"SLURM_TASKS_PER_NODE=3"}), ContainsSubstring("SLURM_TASKS_PER_NODE"));
    CHECK_THROWS_WITH(plan_in_allocation("", {"SLURM_JOB_NODELIST=N["}), ContainsSubstring("SLURM_JOB_NODELIST"));
}

TEST_CASE("hosts that the user names narrow an allocation") {
    CHECK(plan_in_allocation("-H n3:2,n2.example.org") == "srun N3 N3 N2 N2");
    CHECK(plan_in_allocation("-H localhost", {"SLURMD_NODENAME=N2"}) == "srun here here");
    CHECK(plan_in_allocation("-n 1 first : -H N3") == "srun N1 N3");
    const harness::ScratchFolder folder;
    CHECK(plan_in_allocation("-hostfile " + folder.write("hosts", "N2\nN3\nN3\nN3\n")) == "srun N2 N2 N3 N3 N3");
    CHECK_THROWS_WITH(plan_in_allocation("-H other"), ContainsSubstring("-launcher ssh"));
}

TEST_CASE("ssh can be chosen inside an allocation, and srun not outside one") {
    CHECK(plan_in_allocation("-launcher ssh -ppn 1") == "ssh N1 N2 N3");
    CHECK(plan_in_allocation("-launcher ssh -H other") == "ssh other");
    CHECK(plan_in_allocation("--mca plm_rsh_agent rsh -H other") == "ssh other");
    CHECK_THROWS_WITH(plan_in_allocation("-launcher slurm", {"SLURM_JOB_NODELIST="}), ContainsSubstring("salloc"));
}

}  // namespace minimpi::launcher
