#include "mpirun/agent/orphans.hpp"

#include <unistd.h>

#include "support/processes.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

constexpr int seconds_of_patience = 5;
/// In hundredths of a second. A monitor that looks at something once a second takes less.
constexpr std::int64_t least_cpu_time_of_work = 2;

std::vector<ProcessStatus> processes_printing_to(const OutputPipes& output) {
    const std::set<PipeId> pipes = output.open_pipes();
    const auto is_ours = [&](pid_t pid, int fd) { return pipes.contains(pipe_of(pid, fd).value_or(0)); };
    std::vector<ProcessStatus> processes = all_processes();
    std::erase_if(processes, [&](const ProcessStatus& process) {
        return !is_ours(process.pid, STDOUT_FILENO) && !is_ours(process.pid, STDERR_FILENO);
    });
    return processes;
}

std::string describe_orphans(const std::vector<ProcessStatus>& orphans) {
    if (orphans.empty()) return "a process that holds their output";
    const std::string first = text("{} (process {})", quote(orphans[0].name), orphans[0].pid);
    return orphans.size() == 1 ? first : text("{} and {} more", first, orphans.size() - 1);
}

}  // namespace

OrphanWait::OrphanWait(EventLoop& loop, OutputPipes& output, const Uplink& uplink, std::string host, Callback give_up)
    : output_(output), uplink_(uplink), host_(std::move(host)), give_up_(std::move(give_up)), next_look_(loop) {
    output_.has_been_active();
    look_later();
}

void OrphanWait::look_later() {
    next_look_.start(Seconds(1), [this] { look(); });
}

void OrphanWait::look() {
    const std::vector<ProcessStatus> orphans = processes_printing_to(output_);
    bool busy = output_.has_been_active();
    const std::map<pid_t, std::int64_t> before = std::exchange(cpu_times_, {});
    for (const ProcessStatus& orphan : orphans) {
        const auto known = before.find(orphan.pid);
        const bool has_worked = known != before.end() && orphan.cpu_time - known->second >= least_cpu_time_of_work;
        busy |= has_worked || orphan.working();
        cpu_times_[orphan.pid] = orphan.cpu_time;
    }
    seconds_idle_ = busy ? 0 : seconds_idle_ + 1;
    ++seconds_waited_;

    if (seconds_idle_ == seconds_of_patience) {
        uplink_(Notice{text("the ranks on {} have exited, and left {} running. Its further output is not shown", host_,
                            describe_orphans(orphans))});
        return give_up_();
    }
    if (seconds_waited_ == seconds_of_patience) {
        uplink_(Notice{text("the ranks on {} have exited. Waiting for {}, which they started and which is still busy",
                            host_, describe_orphans(orphans))});
    }
    look_later();
}

}  // namespace minimpi::launcher
