// The bytes go in numbered parts. A part is hexadecimal digits, and a mark that says whether another follows.
#include "oob/pmi/process_manager.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <stdexcept>

#include <boost/algorithm/hex.hpp>

#include "oob/client.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"
#include "support/wire.hpp"

namespace minimpi::oob::pmi {
namespace {

constexpr char more_follows = '+';
constexpr char last_part = '.';

std::string key_of(int owner, std::string_view name, int part) { return text("minimpi-{}-{}-{}", name, owner, part); }

[[noreturn]] void throw_damaged(int owner, std::string_view name) {
    throw std::runtime_error(text("the launcher has lost or damaged the {} that rank {} gave it", name, owner));
}

}  // namespace

void put_bytes(ProcessManager& manager, int owner, std::string_view name, ByteView bytes) {
    const std::string digits =
        boost::algorithm::hex(std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
    std::string_view rest = digits;
    for (int part = 0; part == 0 || !rest.empty(); ++part) {
        const std::string value(rest.substr(0, manager.longest_value() - 1));
        rest.remove_prefix(value.size());
        manager.put(key_of(owner, name, part), value + (rest.empty() ? last_part : more_follows));
    }
}

Bytes get_bytes(ProcessManager& manager, int owner, std::string_view name) try {
    std::string digits;
    for (int part = 0; !digits.ends_with(last_part); ++part) {
        const std::string value = manager.get(owner, key_of(owner, name, part));
        if (!value.ends_with(last_part) && !value.ends_with(more_follows)) throw_damaged(owner, name);
        digits += value;
    }
    std::erase_if(digits, [](char mark) { return mark == last_part || mark == more_follows; });
    const std::string bytes = boost::algorithm::unhex(digits);
    const auto* const first = reinterpret_cast<const std::byte*>(bytes.data());
    return {first, first + bytes.size()};
} catch (const boost::algorithm::hex_decode_error&) {
    throw_damaged(owner, name);
}

// Every rank says where it is, and rank 0 describes the job to all. The launchers' own maps name no hosts, may be
// missing in large jobs, and know nothing of containers that keep the ranks of a node apart.

namespace {

struct Location {
    std::string node;
    std::string machine;
    static auto fields(auto& self) { return std::tie(self.node, self.machine); }
};

Job describe_job(ProcessManager& manager, int size) {
    Job job = new_job();
    job.size = size;
    job.hosts.clear();
    job.host_of_rank.clear();
    std::map<Bytes, std::uint32_t> hosts;
    for (int rank = 0; rank < size; ++rank) {
        const auto [host, is_new] = hosts.try_emplace(get_bytes(manager, rank, "host"), hosts.size());
        if (is_new) job.hosts.push_back(wire::decode<Location>(host->first).node);
        job.host_of_rank.push_back(host->second);
    }
    return job;
}

}  // namespace

std::string node_name() {
    const char* name = std::getenv("SLURMD_NODENAME");
    return name ? name : host_name();
}

std::string machine_identity() {
    struct stat network {};
    ::stat("/proc/self/ns/net", &network);
    return text("{} {} {}", host_name(), network.st_ino, read_small_file("/proc/sys/kernel/random/boot_id"));
}

Job agree_on_job(ProcessManager& manager, const Position& position) {
    put_bytes(manager, position.rank, "host", wire::encode(Location{node_name(), machine_identity()}));
    manager.fence();
    if (position.rank == 0) put_bytes(manager, 0, "job", wire::encode(describe_job(manager, position.size)));
    manager.fence();
    Job job = wire::decode<Job>(get_bytes(manager, 0, "job"));
    job.self.rank = position.rank;
    job.app_number = position.app_number;
    job.universe_size = std::max(job.size, position.universe_size);
    // Behind a wrapper this is no ancestor of the neighbours, which at worst costs them single copy.
    job.launcher = ::getppid();
    return job;
}

}  // namespace minimpi::oob::pmi
