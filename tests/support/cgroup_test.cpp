#include "support/cgroup.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/harness/catch.hpp"

using namespace minimpi;

namespace {

/// A folder that stands for the root of a host.
class Host {
public:
    Host(const std::string& groups, const std::string& mounts) {
        REQUIRE(::mkdtemp(root_.data()) != nullptr);
        write("/proc/self/cgroup", groups);
        write("/proc/self/mountinfo", "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n" + mounts);
    }
    Host(const Host&) = delete;
    ~Host() { std::filesystem::remove_all(root_); }

    void write(const std::string& path, const std::string& content) const {
        std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
        std::ofstream(root_ + path) << content << '\n';
    }

    int cpus() const { return cgroup::cpu_quota(root_).value_or(0); }
    std::uint64_t memory() const { return cgroup::usable_memory(8000, 500, root_); }

private:
    std::string root_ = std::filesystem::temp_directory_path() / "minimpi-cgroup-XXXXXX";
};

const std::string unified = "30 22 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

}  // namespace

TEST_CASE("in version 2 the tightest of nested groups binds") {
    const Host host("0::/job/step:0/task", unified);
    host.write("/cg/job/step:0/task/cpu.max", "max 100000");
    host.write("/cg/job/step:0/task/memory.max", "max");
    host.write("/cg/other/cpu.max", "100000 100000");
    CHECK(host.cpus() == 0);
    CHECK(host.memory() == 8500);

    host.write("/cg/job/cpu.max", "125000 50000");
    host.write("/cg/job/step:0/cpu.max", "400000 100000");
    host.write("/cg/job/memory.max", "3000");
    host.write("/cg/job/step:0/memory.max", "2000");
    CHECK(host.cpus() == 3);
    CHECK(host.memory() == 2500);

    host.write("/cg/job/memory.swap.max", "0");
    CHECK(host.memory() == 2000);
}

TEST_CASE("a container with its own namespace has its limits at the top") {
    const Host host("0::/", unified);
    host.write("/cg/cpu.max", "10000 100000");
    host.write("/cg/memory.max", "9000");
    CHECK(host.cpus() == 1);
    CHECK(host.memory() == 8500);
}

TEST_CASE("version 1 binds beside an empty hierarchy of version 2") {
    const Host host("5:cpuset:/x\n4:memory:/box/in\n3:cpu,cpuacct:/box/in\n0::/",
                    unified +
                        "31 22 0:27 / /cpuset rw - cgroup cgroup rw,cpuset\n"
                        "32 22 0:28 /bo /decoy rw - cgroup cgroup rw,cpu,cpuacct\n"
                        "33 22 0:28 /box /cpu\\040time rw master:9 - cgroup cgroup rw,cpu,cpuacct\n"
                        "34 22 0:29 /box /memory rw - cgroup cgroup rw,memory\n");
    host.write("/decoy/cpu.cfs_quota_us", "1000");
    host.write("/decoy/cpu.cfs_period_us", "1000");
    host.write("/cpu time/in/cpu.cfs_quota_us", "-1");
    host.write("/memory/in/memory.stat", "cache 0\nhierarchical_memory_limit 9223372036854771712");
    CHECK(host.cpus() == 0);
    CHECK(host.memory() == 8500);

    host.write("/cpu time/cpu.cfs_quota_us", "200000");
    host.write("/cpu time/cpu.cfs_period_us", "100000");
    host.write("/memory/in/memory.stat", "cache 0\nhierarchical_memory_limit 1000");
    CHECK(host.cpus() == 2);
    CHECK(host.memory() == 1500);

    host.write("/memory/in/memory.stat", "hierarchical_memory_limit 1000\nhierarchical_memsw_limit 1200");
    CHECK(host.memory() == 1200);
}

TEST_CASE("a group that cannot be seen sets no limit") {
    for (const Host& host : {Host("", ""), Host("0::/job", ""), Host("0::/../job", unified)}) {
        host.write("/cg/cpu.max", "100000 100000");
        host.write("/cg/memory.max", "1");
        CHECK(host.cpus() == 0);
        CHECK(host.memory() == 8500);
    }
}
