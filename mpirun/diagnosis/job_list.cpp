#include "mpirun/diagnosis/job_list.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "mpirun/diagnosis/picture.hpp"
#include "oob/local_socket.hpp"
#include "support/processes.hpp"
#include "support/small_file.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

std::string job_address_prefix() { return text("minimpi-job-{}-", ::geteuid()); }

/// A name alone proves nothing: anyone can take it, and in another container the process id means something else.
bool holds_socket(pid_t pid, const std::string& inode) {
    return std::ranges::any_of(numbers_in(text("/proc/{}/fd", pid)), [&](int fd) {
        std::array<char, 64> target{};
        return ::readlink(text("/proc/{}/fd/{}", pid, fd).c_str(), target.data(), target.size() - 1) > 0 &&
               target.data() == text("socket:[{}]", inode);
    });
}

}  // namespace

std::string job_address(int ranks) {
    return oob::unique_name(text("{}{}-{}-", job_address_prefix(), ::getpid(), ranks));
}

std::vector<RunningJob> running_jobs() {
    const std::string prefix = job_address_prefix();
    std::vector<RunningJob> jobs;
    for (const oob::Listener& listener : oob::listeners_beside(::getpid(), prefix)) {
        const std::vector<std::string> parts = split(listener.name.substr(prefix.size()), "-");
        if (parts.size() != 3) continue;
        const auto pid = static_cast<pid_t>(parse_integer(parts[0]).value_or(0));
        if (!holds_socket(pid, listener.inode)) continue;
        jobs.push_back({pid, static_cast<int>(parse_integer(parts[1]).value_or(0)),
                        split(read_small_file(text("/proc/{}/cmdline", pid)), {"\0", 1}), listener.name});
    }
    std::ranges::sort(jobs, {}, &RunningJob::pid);
    return jobs;
}

std::string text_list(const std::vector<RunningJob>& jobs) {
    std::string table = "    PID   RANKS  COMMAND";
    for (const RunningJob& job : jobs) {
        table += text("\n{:>7} {:>7} ", job.pid, job.ranks);
        for (const std::string& word : job.command) table += " " + printable(word);
    }
    return table;
}

}  // namespace minimpi::launcher
