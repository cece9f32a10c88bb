// What the user asks of mpirun, whichever way it was spelt.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mpirun/control.hpp"
#include "mpirun/environment.hpp"
#include "mpirun/plan/host_list.hpp"
#include "oob/spawning.hpp"

namespace minimpi::launcher {

/// Which of mpirun's variables other hosts are sent.
struct Forwarding {
    /// `usual` is `all` for the user's own account, and what a job needs for another's.
    enum class Kind { usual, all, listed };

    Kind kind = Kind::usual;
    std::vector<std::string> names;
};

enum class BatchSystem { none, slurm, pbs, lsf, grid_engine, load_leveler, cobalt };

struct ProgramRequest {
    /// `ranks` is 0 for one rank in each slot.
    Program program;
    std::vector<HostEntry> host_list;
    std::vector<HostEntry> host_file;
    /// Absent: as for the job.
    std::optional<Forwarding> forwarding;
};

struct Distribution {
    /// Deals ranks out to the hosts in turn, instead of filling one host after the other.
    bool by_host = false;
    /// Overrides the hosts' slots.
    std::optional<int> ranks_per_host;
    int slots_per_rank = 1;
    static auto fields(auto& self) { return std::tie(self.by_host, self.ranks_per_host, self.slots_per_rank); }
};

struct OutputStyle {
    enum class Label { none, open_mpi, mpich };

    Label label = Label::none;
    /// If not empty, each rank's output is also written to files below it.
    std::string folder;
    bool to_files_only = false;
    bool quiet = false;
};

struct RemoteStart {
    /// `fork` starts every host's agent on this machine.
    enum class Launcher { automatic, ssh, slurm, fork };

    /// Still `automatic` in a finished request, it means ssh.
    Launcher launcher = Launcher::automatic;
    /// In the place of ssh or srun, unless empty.
    std::vector<std::string> command;
    /// Where MiniMPI is installed on other hosts. Empty: where it is here.
    std::string prefix;
    static auto fields(auto& self) { return std::tie(self.launcher, self.command, self.prefix); }
};

struct Request {
    enum class Action { run, help, version, settings, list, inspect };

    Action action = Action::run;
    std::vector<ProgramRequest> programs;
    Distribution distribution;
    Binding binding;
    OutputStyle output;
    RemoteStart remote;
    /// Whose allocation mpirun runs in.
    BatchSystem batch_system = BatchSystem::none;
    /// What the scheduler calls this machine; empty if it has not said.
    std::string own_node;
    /// Over mpirun's own: -x, -genv, and the settings that options stand for.
    Environment environment;
    Forwarding forwarding;
    /// -1: none.
    int input_rank = 0;
    bool merge_streams = false;
    /// In seconds; 0: none.
    int time_limit = 0;
    /// The process id of the mpirun to inspect. Absent: the user's only one.
    std::optional<int> job_to_inspect;
    bool json = false;
    std::optional<std::string> trace_file;
    std::vector<std::string> warnings;
    /// For MPI_UNIVERSE_SIZE. Absent: the number of slots.
    std::optional<int> universe_size;
    /// Absent unless the job is spawned.
    std::optional<oob::SpawnOrder> parent;
    /// Its ranks go behind this many of other jobs.
    int slots_taken = 0;
};

/// Throws std::system_error.
std::string working_directory();

/// Checks the program and its settings, and makes its directory absolute. Throws UsageError or BadSetting.
void complete_program(Program& program, const Environment& inherited, Request& request);

/// `inherited` is mpirun's environment. Throws UsageError or BadSetting.
Request parse_request(const std::vector<std::string>& arguments, const Environment& inherited);

}  // namespace minimpi::launcher
