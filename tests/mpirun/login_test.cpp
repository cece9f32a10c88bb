// What reaches a login on another host, and what stays here.
#include "tests/mpirun/launching.hpp"

namespace harness {

TEST_CASE("the umask reaches other hosts") {
    CHECK(lines_of("umask 077; mpirun -H localhost,a,ann@b sh -c umask") == Lines(3, "0077"));
}

TEST_CASE("variables of this login stay here unless they are named") {
    const std::string login =
        "export SSH_AUTH_SOCK=1 KRB5CCNAME=2 XDG_RUNTIME_DIR=3 DISPLAY=4 DBUS_SESSION_BUS_ADDRESS=5 A=6; ";
    const std::string show =
        " sh -c 'echo $SSH_AUTH_SOCK$KRB5CCNAME$XDG_RUNTIME_DIR$DISPLAY$DBUS_SESSION_BUS_ADDRESS$A'";
    CHECK(lines_of(login + "mpirun -H localhost,a" + show) == Lines{"123456", "6"});
    CHECK(lines_of(login + "mpirun -H a -genvall -x DISPLAY" + show) == Lines{"46"});
    CHECK(lines_of(login + "mpirun -H a -genvlist PATH,KRB5CCNAME" + show) == Lines{"2"});
}

TEST_CASE("each program can choose its variables") {
    const std::string show = " -n 1 /bin/sh -c 'echo $PMI_RANK$A$B$C' ";
    CHECK(lines_of("A=a B=b mpirun -H a -genv C=c -envnone" + show + ": -envlist B" + show + ":" + show) ==
          Lines{"0c", "1bc", "2abc"});
}

TEST_CASE("other remote shells are run as they expect") {
    const std::string shells = "cp ssh qrsh; cp ssh blaunch; ";
    const std::string show = " -H a printenv LOGIN_OPTIONS";
    CHECK(lines_of(shells + "mpirun -launcher sge" + show) == Lines{" -inherit"});
    CHECK(lines_of(shells + "HYDRA_LAUNCHER=lsf HYDRA_LAUNCHER_EXTRA_ARGS=-z mpirun" + show) == Lines{" -z"});
    CHECK(lines_of("mpirun -enable-x --mca plm_rsh_args -4" + show).at(0).starts_with(" -4 -X "));
}

TEST_CASE("a node's GPUs are its own in an allocation, and the user's choice elsewhere") {
    const std::string job = "CUDA_VISIBLE_DEVICES=3 mpirun -launcher ssh -H a sh -c 'echo gpu$CUDA_VISIBLE_DEVICES'";
    CHECK(lines_of(job) == Lines{"gpu3"});
    CHECK(lines_of("LSB_JOBID=1 LSB_MCPU_HOSTS='a 1' " + job) == Lines{"gpu"});
    CHECK(lines_of("SLURM_JOB_ID=1 SLURM_JOB_NODELIST=a SLURM_TASKS_PER_NODE=1 " + job) == Lines{"gpu"});
}

TEST_CASE("another user's account gets only what the job needs and what is named") {
    const std::string mpirun = "TOKEN=1 NAMED=2 OMP_NUM_THREADS=3 MINIMPI_CHECK=on mpirun ";
    const std::string show = " sh -c 'echo $TOKEN$NAMED$OMP_NUM_THREADS$MINIMPI_CHECK'";
    CHECK(lines_of(mpirun + "-H ann@a,b -x NAMED" + show) == Lines{"123on", "23on"});
    CHECK(lines_of(mpirun + "-H $(id -un)@a" + show) == Lines{"123on"});
    CHECK(lines_of(mpirun + "-H ann@a -genvall" + show) == Lines{"123on"});
}

TEST_CASE("a port or another user makes a host of its own") {
    CHECK(lines_of("mpirun -H a:1,ann@a:1 printenv LOGIN") == Lines{"a", "ann@a"});
    CHECK(lines_of("mpirun -H ann@localhost,localhost,$(id -un)@localhost sh -c 'echo at$LOGIN'") ==
          Lines{"at", "at", "atann@localhost"});
    CHECK(lines_of("echo a:1 >hosts; mpirun -hostfile hosts -H ann@a printenv LOGIN") == Lines{"ann@a"});
    const std::string ports = "printf 'localhost:1 port=2222\\nlocalhost:1 port=2223' >hosts; mpirun -hostfile hosts ";
    CHECK(lines_of(ports + "sh -c 'echo ${LOGIN_OPTIONS##* }'") == Lines{"2222", "2223"});
    CHECK(lines_of(ports + "probe init finalize").empty());
    check_failure(ports + "-launcher lsf true", 1, {"port 2222", "-launcher ssh"});
    check_failure("SLURM_JOB_ID=1 SLURM_JOB_NODELIST=a SLURM_TASKS_PER_NODE=1 mpirun -H ann@a true", 1,
                  {"user ann", "-launcher ssh"});
}

TEST_CASE("what Slurm's plugins set on a node reaches its ranks, and so does what srun passes on") {
    const Sandbox sandbox;
    sandbox.write("srun", "#!/bin/sh\nwhile [ $# -gt 2 ]; do shift; done; DISPLAY=node exec \"$@\"\n");
    CHECK(sandbox("SLURM_JOB_ID=1 SLURM_JOB_NODELIST=a SLURM_TASKS_PER_NODE=1 DISPLAY=login KRB5CCNAME=shared "
                  "mpirun printenv DISPLAY KRB5CCNAME")
              .out == "node\nshared\n");
}

TEST_CASE("ssh gets no terminal and no second command, and the host's port") {
    const std::string ask_ssh = R"sh(printf 'RequestTTY force\nRemoteCommand tmux\nPort 99\n' >config
        echo a slots=1 port=2222 >hosts; options=$(mpirun -hostfile hosts -H a:1 printenv LOGIN_OPTIONS)
        /usr/bin/ssh -F config -G $options a true | grep -E '^(requesttty|remotecommand|port) ')sh";
    CHECK(lines_of(ask_ssh) == Lines{"port 2222", "requesttty false"});
}

}  // namespace harness
