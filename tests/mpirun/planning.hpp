// What the tests of mpirun's plan share.
#pragma once

#include "mpirun/plan/placement.hpp"
#include "support/text.hpp"
#include "tests/harness/catch.hpp"
#include "tests/harness/process.hpp"

namespace minimpi::launcher {

using Words = std::vector<std::string>;

/// FILE, in `line` or in a value of `variables`, stands for a file with `file_content`.
inline Request request_for(const std::string& line, Words variables = {}, const std::string& file_content = "") {
    const harness::ScratchFolder folder;
    const std::string path = folder.write("file", file_content);
    Words words = split(line, " ");
    for (Words* list : {&words, &variables}) {
        for (std::string& word : *list) {
            if (word.ends_with("FILE")) word.replace(word.size() - 4, 4, path);
        }
    }
    Environment environment;
    environment.overlay(variables);
    return parse_request(words, environment);
}

/// The first letter of each rank's host. Every host has three CPUs and two domains.
inline std::string placed(const Request& request) {
    Cluster cluster(request, {"self", "localhost"});
    for (Host& host : cluster.hosts) host.facts = {.cpus = 3, .domains = 2};
    std::string letters;
    for (const std::uint32_t host : cluster.place().host_of_rank) letters += cluster.hosts[host].name[0];
    return letters;
}

inline std::string placed(const std::string& options, const std::string& file_content = "",
                          const Words& variables = {}) {
    return placed(request_for(options + " program", variables, file_content));
}

}  // namespace minimpi::launcher
