// Host files: any text is either refused with a message, or gives names that are safe for ssh and a full placement.
#include <cstdlib>

#include "mpirun/plan/placement.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace minimpi::launcher;
    constexpr int ranks = 50;
    try {
        std::vector<HostEntry> hosts =
            parse_host_file({"host file", "fuzz", {reinterpret_cast<const char*>(data), size}});
        if (size % 3 == 0) hosts = line_by_line(hosts);
        Request request;
        request.programs.push_back({.program = {.ranks = ranks}, .host_file = hosts});
        request.distribution.mapping = size % 2 == 0 ? Dealing::by_host : Dealing::by_slot;
        request.distribution.slots_per_rank = size % 5 == 0 ? 2 : 1;
        Cluster cluster(request, {"localhost"});
        for (Host& host : cluster.hosts) {
            host.facts.cpus = 2;
            const std::string login = host.user + host.name;
            if (host.name.empty() || login[0] == '-' || login.find_first_of(" \t\r\n;'\"`|&") != login.npos)
                std::abort();
        }
        if (cluster.place().host_of_rank.size() != ranks) std::abort();
    } catch (const UsageError&) {
    }
    return 0;
}
