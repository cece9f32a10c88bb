// `mpirun --inspect`: one mpirun asks another of the same user for a report.
#pragma once

#include <sys/types.h>

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "mpirun/diagnosis/deadlock_detector.hpp"
#include "mpirun/io/channel.hpp"

namespace minimpi::launcher {

// How the user's jobs on this host are found: each mpirun listens on a socket whose name the kernel lists. So there is
// no file to clean up, and listing jobs does not involve them.

struct RunningJob {
    /// Of its mpirun.
    pid_t pid = 0;
    int ranks = 0;
    std::vector<std::string> command;
    std::string address;
};

/// A new address for this process to listen at, under which `running_jobs` finds it.
std::string job_address(int ranks);

/// In the order of their process ids.
std::vector<RunningJob> running_jobs();

// Each has no line break at the end.
std::string text_list(const std::vector<RunningJob>& jobs);
std::string json_list(const std::vector<RunningJob>& jobs);

/// Where a job's mpirun takes such questions.
class InspectionServer {
public:
    /// `detector` outlives this.
    InspectionServer(EventLoop& loop, DeadlockDetector& detector, int ranks);
    InspectionServer(const InspectionServer&) = delete;

private:
    void accept_all();
    void admit(UniqueFd socket);

    EventLoop& loop_;
    DeadlockDetector& detector_;
    Descriptor listener_;
    std::list<std::shared_ptr<std::optional<Channel>>> clients_;
};

/// The report on the job whose mpirun is `pid`, or on the user's only job. Throws std::runtime_error.
std::string inspect_job(std::optional<pid_t> pid, bool json);

}  // namespace minimpi::launcher
