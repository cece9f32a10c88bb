// Whole jobs over libfabric, on loopback.
#include <unistd.h>

#include <list>

#include "tests/harness/catch.hpp"
#include "tests/harness/process.hpp"

namespace {

using Words = std::vector<std::string>;

/// `settings` are NAME=value words. Fewer buffers in ofi_rxm make a rank start sooner.
Words job(const std::string& settings, const std::string& options, const char* program, const std::string& arguments) {
    return {"sh", "-c",
            "exec env FI_TCP_IFACE=lo FI_OFI_RXM_MSG_RX_SIZE=128 " + settings + " mpirun " + options + " \"$0\" " +
                arguments,
            program};
}

Words over_ofi(int ranks, const char* program, const std::string& arguments, const std::string& settings = "") {
    return job(settings, "--mca btl ofi,self -n " + std::to_string(ranks), program, arguments);
}

std::string strict(const std::string& traits) { return "LD_LIBRARY_PATH='" STRICT_FOLDER "' STRICT_FABRIC=" + traits; }

/// One round of checked messages of all sizes between two ranks; it stops when it finds that / exists.
Words traffic(const std::string& settings) { return over_ofi(2, TRAFFIC, "/", settings); }

struct Expectation {
    Words command;
    int status = 0;
    /// Of standard error, which is empty if there are none.
    Words parts;
};

/// Runs the jobs side by side, since they mostly sleep, and returns their outputs.
Words check_jobs(const std::vector<Expectation>& expectations) {
    std::list<harness::Process> jobs;
    for (const Expectation& expected : expectations) jobs.emplace_back(expected.command);
    Words outputs;
    for (const Expectation& expected : expectations) {
        const harness::Result result = jobs.front().finish();
        jobs.pop_front();
        INFO(expected.command.end()[-2] << "\n" << result.err);
        CHECK(result.status == expected.status);
        CHECK(result.err.empty() == expected.parts.empty());
        for (const std::string& part : expected.parts) CHECK_THAT(result.err, ContainsSubstring(part));
        outputs.push_back(result.out);
    }
    return outputs;
}

TEST_CASE("Ranks that all connect at once in an allreduce do not mix up their first messages") {
    check_jobs({{over_ofi(8, SUBJECT, "first-allreduce")},
                {over_ofi(4, SUBJECT, "first-allreduce", strict("unordered,busy"))}});
}

TEST_CASE("Each demand of a provider is met") {
    const Words outputs = check_jobs({{traffic(strict("local,basic,context,unordered"))},
                                      {traffic(strict("local,basic,no-wait,busy"))},
                                      {traffic(strict("endpoint,context,direct"))},
                                      {traffic(strict("local,endpoint,no-memory"))},
                                      {traffic(strict("small"))}});
    for (const std::string& output : outputs) {
        CAPTURE(output);
        CHECK(harness::occurrences(output, " 0 regions left") == 2);
        CHECK(harness::occurrences(output, " 0 reads") < 2);
    }
    CHECK(harness::occurrences(outputs.front(), " 0 reversals") < 2);
}

TEST_CASE("Providers are spared what they cannot take") {
    check_jobs(
        {{over_ofi(2, SUBJECT, "first-allreduce", strict("verbs,local,basic"))}, {traffic(strict("efa,basic"))}});
}

TEST_CASE("The ranks of a job give Omni-Path one key, which is not that of another job, unless the user sets it") {
    const std::string own = "00112233-4455-6677-8899-aabbccddeeff";
    const Words outputs = check_jobs({{over_ofi(2, SUBJECT, "no-job-key", strict("opx"))},
                                      {over_ofi(2, SUBJECT, "no-job-key", strict("opx"))},
                                      {over_ofi(2, SUBJECT, "no-job-key", strict("psm2 FI_PSM2_UUID=" + own))}});
    const std::string key = harness::sorted_lines(outputs[0]).at(0);
    CHECK(harness::occurrences(outputs[0], key) == 2);
    CHECK(harness::occurrences(outputs[1], key) == 0);
    CHECK(harness::occurrences(outputs[2], own) == 2);
}

TEST_CASE("The experimental ofi_rxd is used only by name") {
    check_jobs(
        {{traffic(strict("rxd FI_PROVIDER=verbs,tcp,ofi_rxm")), 16, {"verbs;ofi_rxd on dev0: it is experimental"}},
         {over_ofi(2, SUBJECT, "first-allreduce", strict("rxd FI_PROVIDER=verbs,tcp,ofi_rxm,ofi_rxd"))}});
}

TEST_CASE("Between hosts, only RDMA hardware on an admitted network takes the place of TCP") {
    if (harness::run({"unshare", "-rmn", "true"}).status != 0) {
        WARN("skipped: this user cannot make namespaces");
        return;
    }
    // `device` sets up dev0 in its folder of /sys. The stand-in is on lo, and the other network on vpn.
    const auto between_hosts = [](const std::string& device, const std::string& options) {
        const std::string script =
            "mount -t tmpfs none /sys/class; mkdir -p /sys/class/infiniband/dev0; cd /sys/class/infiniband/dev0; " +
            device + "; PATH=$PATH:/usr/sbin; ip link set lo up; ip link add vpn up type veth; ip link set veth0 up; " +
            "ip address add 10.9.0.1/24 dev vpn; " +
            job(strict("verbs") + " MINIMPI_LOG=transport", "-launcher fork -H a,b " + options, SUBJECT,
                "first-allreduce")[2];
        return Words{"unshare", "-rmn", "sh", "-ec", script, SUBJECT};
    };
    const Words by_ofi{"rank 1 is reached by ofi"};
    const Words by_tcp{"rank 1 is reached by tcp"};
    check_jobs({{between_hosts(":", ""), 0, by_ofi},
                {between_hosts(":", "-iface lo,vpn"), 0, by_ofi},
                {between_hosts(":", "-iface vpn"), 0, {by_tcp[0], "MINIMPI_TCP_INTERFACES leaves its network out"}},
                {between_hosts(":", "--mca btl_tcp_if_exclude 127.0.0.0/8"), 0, by_tcp},
                {between_hosts(":", "--mca btl ^openib"), 0, by_tcp},
                {between_hosts(":", "--mca btl openib,self -iface vpn"), 0, by_ofi},
                {between_hosts("echo eth0 >parent", ""), 0, by_tcp},
                {between_hosts("echo eth0 >parent; mkdir ../mlx5_0", ""), 0, {by_tcp[0], "would not encrypt"}},
                {between_hosts("echo eth0 >parent", "--mca btl openib,tcp,self"), 0, by_tcp},
                {between_hosts("echo eth0 >parent", "--mca btl openib,self"), 16, {"would not encrypt"}},
                {between_hosts("echo eth0 >parent", "--mca btl ofi,self -x FI_PROVIDER=tcp,ofi_rxm"), 0, by_ofi},
                {between_hosts("echo Software iWARP stack >node_desc", ""), 0, by_tcp}});
}

TEST_CASE("A rank sleeps only on a wait object that will wake it") {
    check_jobs({{over_ofi(2, SUBJECT, "long-absence", strict("one-shot"))},
                {over_ofi(2, SUBJECT, "long-absence", strict("psm2"))}});
}

TEST_CASE("A busy peer does not starve another of operations") {
    check_jobs({{over_ofi(3, SUBJECT, "flood-and-one-more", strict("small,unordered"))}});
}

TEST_CASE("Other software providers carry the same traffic") {
    check_jobs({{traffic("FI_PROVIDER=sockets")}, {traffic("FI_PROVIDER=udp")}});
}

TEST_CASE("Without a provider that suits, asking for ofi is an error that says so") {
    const Words parts{"ofi cannot start: no provider offers"};
    check_jobs({{traffic(strict("prefix")), 16, parts}, {traffic("FI_PROVIDER=none"), 16, parts}});
}

TEST_CASE("A job that does not use libfabric does not load it") {
    check_jobs({{job("", "-n 2 --mca btl ^shm", SUBJECT, "without-libfabric")}});
    if (access("/sys/class/infiniband", F_OK) == 0 || access("/sys/class/cxi", F_OK) == 0) return;
    check_jobs({{job("", "-launcher fork -H a,b -iface lo", SUBJECT, "without-libfabric")}});
}

TEST_CASE("Loading libfabric leaves signal handlers alone") {
    check_jobs({{over_ofi(2, SUBJECT, "handlers")},
                {over_ofi(2, STALLING, "crash"), 134, {"crash_in_rank_1() at stalling.cpp:"}}});
}

TEST_CASE("A rank that is killed, silent or unreadable ends the job, and one that is outside MPI does not") {
    check_jobs({{over_ofi(2, SUBJECT, "killed"), 137, {"rank 1 on ", "SIGKILL"}},
                {over_ofi(2, SUBJECT, "stopped", "MINIMPI_NETWORK_TIMEOUT=1"),
                 1,
                 {"cannot reach rank 1 on ", "nothing has got through for 1 s", "127.0.0.1:"}},
                {traffic(strict("bad-reads")),
                 1,
                 {"cannot reach rank", "over libfabric: a ", " failed: ", "remote access error"}},
                {over_ofi(2, SUBJECT, "long-absence", "MINIMPI_NETWORK_TIMEOUT=1.5")}});
}

TEST_CASE("Deadlocks are found, and correct programs raise no alarm") {
    const Words parts{"mpirun: deadlock: "};
    check_jobs({{over_ofi(3, GENERATED, "0")},
                {over_ofi(3, GENERATED, "1"), 35, parts},
                {over_ofi(3, GENERATED, "2")},
                // This provider has threads of its own, which must not pass for the program's.
                {over_ofi(2, STALLING, "brief-thread multiple", "FI_PROVIDER=sockets"), 35, parts}});
}

}  // namespace
