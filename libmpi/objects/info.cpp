#include "libmpi/objects/info.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "libmpi/runtime/process.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"

namespace minimpi {

const Info& Info::none() {
    static const auto* const empty = new Info(MPI_INFO_NULL);
    return *empty;
}

Info& Info::environment() {
    static auto* const info = new Info(MPI_INFO_ENV);
    if (info->entries_.empty()) info->entries_ = describe_start({});
    if (Process::joined() && !info->get("maxprocs")) {
        info->set("maxprocs", std::to_string(Process::current().job().size));
    }
    return *info;
}

const std::string* Info::get(std::string_view key) const {
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    return found == entries_.end() ? nullptr : &found->value;
}

void Info::set(std::string_view key, std::string_view value) {
    if (const auto found = std::ranges::find(entries_, key, &Entry::key); found != entries_.end()) {
        found->value = value;
    } else {
        entries_.push_back({std::string(key), std::string(value)});
    }
}

bool Info::erase(std::string_view key) {
    return std::erase_if(entries_, [&](const Entry& entry) { return entry.key == key; }) > 0;
}

namespace {

/// As much of it as two values can hold. Empty where /proc is not mounted.
std::vector<std::string> own_command_line() {
    std::array<char, 2 * MPI_MAX_INFO_VAL> words{};
    const UniqueFd file(::open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC));
    if (!file || ::read(file.get(), words.data(), words.size()) < 0) return {};
    return split({words.data(), words.size()}, {"\0", 1});
}

}  // namespace

std::vector<Info::Entry> describe_start(std::span<char* const> arguments) {
    std::vector<Info::Entry> entries;
    const auto add = [&](const char* key, std::string_view value) {
        if (!value.empty()) entries.push_back({key, std::string(value.substr(0, MPI_MAX_INFO_VAL - 1))});
    };

    const auto words =
        arguments.empty() ? own_command_line() : std::vector<std::string>(arguments.begin(), arguments.end());
    std::string rest;
    for (std::size_t index = 1; index < words.size(); ++index) rest.append(index > 1 ? " " : "").append(words[index]);
    if (!words.empty()) add("command", words.front());
    add("argv", rest);

    add("host", host_name());
    if (utsname system{}; ::uname(&system) == 0) add("arch", system.machine);
    if (std::array<char, PATH_MAX> path{}; ::getcwd(path.data(), path.size())) add("wdir", path.data());
    add("mpi_initial_errhandler", "mpi_errors_are_fatal");
    add("mpi_memory_alloc_kinds", supported_memory_kinds);
    return entries;
}

}  // namespace minimpi
