#include "support/processes.hpp"

#include <dirent.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "support/posix.hpp"
#include "support/text.hpp"

namespace minimpi {

std::optional<ProcessStatus> status_of(pid_t pid) {
    // As proc(5) numbers them. The name, field 2, is in parentheses and may hold any character.
    enum Field { state = 3, ppid, pgrp, utime = 14, stime, num_threads = 20, starttime = 22, sigignore = 33 };
    const std::string line = read_small_file(text("/proc/{}/stat", pid));
    const std::size_t name_begins = line.find('(') + 1;
    const std::size_t name_ends = line.rfind(')');
    const std::vector<std::string> fields = split(line.substr(name_ends + 1), " ");
    if (std::ssize(fields) <= sigignore - state) return std::nullopt;
    const auto number = [&](Field field) { return parse_integer(fields[field - state]).value_or(0); };

    // A process whose first thread has ended shows as a zombie too.
    if ((fields[0] == "Z" || fields[0] == "X") && number(num_threads) <= 1) return std::nullopt;
    return ProcessStatus{.pid = pid,
                         .parent = static_cast<pid_t>(number(ppid)),
                         .group = static_cast<pid_t>(number(pgrp)),
                         .start_time = number(starttime),
                         .name = line.substr(name_begins, name_ends - name_begins),
                         .state = fields[0][0],
                         .cpu_time = number(utime) + number(stime),
                         .ignored_signals = number(sigignore)};
}

std::vector<ProcessStatus> lineage_of(pid_t pid) {
    std::vector<ProcessStatus> lineage;
    while (std::optional<ProcessStatus> process = status_of(pid)) {
        pid = process->parent;
        lineage.push_back(std::move(*process));
    }
    return lineage;
}

std::vector<ProcessStatus> all_processes() {
    std::vector<ProcessStatus> processes;
    for (const pid_t pid : numbers_in("/proc")) {
        if (std::optional<ProcessStatus> process = status_of(pid)) processes.push_back(std::move(*process));
    }
    return processes;
}

std::optional<PipeId> pipe_of(pid_t pid, int fd) {
    // Not stat, which would wait for a file system that hangs.
    std::array<char, 32> target{};
    const ssize_t size = ::readlink(text("/proc/{}/fd/{}", pid, fd).c_str(), target.data(), target.size());
    const std::vector<std::string> parts = split({target.data(), size < 0 ? 0 : static_cast<std::size_t>(size)}, "[]");
    if (parts.size() != 2 || parts[0] != "pipe:") return std::nullopt;
    return parse_integer(parts[1]);
}

std::vector<int> numbers_in(const std::string& folder) {
    const std::unique_ptr<DIR, int (*)(DIR*)> entries(::opendir(folder.c_str()), ::closedir);
    std::vector<int> numbers;
    while (const dirent* entry = entries ? ::readdir(entries.get()) : nullptr) {
        if (const auto number = parse_integer(entry->d_name)) numbers.push_back(static_cast<int>(*number));
    }
    return numbers;
}

}  // namespace minimpi
