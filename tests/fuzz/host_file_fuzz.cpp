// Host files: any text is either refused with a message, or gives names that are safe for ssh and a full placement.
#include <cstdlib>

#include "mpirun/plan/placement.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace minimpi::launcher;
    constexpr int ranks = 50;
    try {
        Request request;
        request.programs.push_back({.program = {.ranks = ranks},
                                    .host_file = parse_host_file({reinterpret_cast<const char*>(data), size}, "fuzz")});
        request.distribution.by_host = size % 2 == 0;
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
