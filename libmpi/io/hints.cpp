#include "libmpi/io/hints.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_set>

#include "libmpi/io/pattern.hpp"
#include "libmpi/runtime/process.hpp"

namespace minimpi::io {
namespace {

int count_hosts(const Communicator& comm) {
    std::unordered_set<std::uint64_t> hosts;
    for (const ProcessName member : comm.local_group().members()) hosts.insert(comm.process().host_of(member));
    return static_cast<int>(hosts.size());
}

std::optional<std::size_t> number_in(const Info& info, const char* key, int base = 10) {
    const std::string* value = info.get(key);
    if (!value) return std::nullopt;
    std::size_t number = 0;
    const char* end = value->data() + value->size();
    const std::from_chars_result parsed = std::from_chars(value->data(), end, number, base);
    return parsed.ptr == end && number > 0 ? std::optional(number) : std::nullopt;
}

}  // namespace

FileHints::FileHints(const Communicator& comm) {
    // A few ranks saturate a host's way to the disk, and each further aggregator makes all messages smaller.
    constexpr int aggregators_per_host = 4;
    constexpr int most_aggregators = 64;
    const int hosts = count_hosts(comm);
    aggregators = std::min({comm.size(), aggregators_per_host * hosts, most_aggregators});
    // On one host a window that stays in the processor's cache is fastest. Parallel file systems want whole stripes.
    window = hosts == 1 ? 256 * KiB : MiB;
}

void FileHints::update(const Info& info, const Communicator& comm) {
    if (const std::string* value = info.get("collective_buffering"); value && (*value == "true" || *value == "false")) {
        aggregate = *value == "true";
    }
    if (const auto count = number_in(info, "cb_nodes")) {
        aggregators = static_cast<int>(std::min<std::size_t>(*count, comm.size()));
    }
    if (const auto size = number_in(info, "cb_buffer_size")) window = std::min(*size, largest_window);
    if (const auto mode = number_in(info, "file_perm", 8); mode && *mode <= 0777)
        permissions = static_cast<mode_t>(*mode);
    if (const std::string* directory = info.get("minimpi_pointer_directory")) pointer_directory = *directory;
}

Ref<Info> FileHints::describe() const {
    Ref<Info> info = make_ref<Info>();
    info->set("collective_buffering", aggregate ? "true" : "false");
    info->set("cb_nodes", std::to_string(aggregators));
    info->set("cb_buffer_size", std::to_string(window));
    info->set("file_perm", text("{:04o}", permissions));
    if (!pointer_directory.empty()) info->set("minimpi_pointer_directory", pointer_directory);
    info->set("mpi_memory_alloc_kinds", supported_memory_kinds);
    return info;
}

}  // namespace minimpi::io
