#include "mpirun/plan/forwarding.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

/// They name sockets, credentials, terminals and sessions that exist only here. There they would hide the login's own,
/// or name somebody else's.
constexpr std::string_view of_this_login =
    "HOSTNAME HOST SSH_* KRB5CCNAME KRBTKFILE X509_USER_PROXY GPG_AGENT_INFO GPG_TTY GNOME_KEYRING_* "
    "XDG_RUNTIME_DIR XDG_SESSION_* XDG_SEAT* XDG_VTNR DBUS_* DISPLAY WAYLAND_DISPLAY XAUTHORITY XAUTHLOCALHOSTNAME "
    "ICEAUTHORITY SESSION_MANAGER WINDOWID PULSE_SERVER TMUX TMUX_PANE STY VSCODE_IPC_HOOK* MAIL "
    "NOTIFY_SOCKET LISTEN_PID LISTEN_FDS LISTEN_FDNAMES INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID";

/// A batch system gives each node its own values, GPUs and scratch folder.
constexpr std::string_view of_this_node =
    "SLURMD_NODENAME SLURM_NODEID SLURM_CPUS_ON_NODE SLURM_GPUS_ON_NODE SLURM_JOB_GPUS SLURM_STEP_GPUS SLURM_LOCALID "
    "SLURM_PROCID SLURM_GTIDS SLURM_TASK_PID SLURM_TOPOLOGY_ADDR SLURM_CPU_BIND* PBS_NODENUM PBS_TASKNUM PBS_VNODENUM "
    "PBS_MOMPORT LSB_BIND_* LSF_PM_TASKID SGE_BINDING SGE_JOB_SPOOL_DIR SGE_HGR_* "
    "CUDA_VISIBLE_DEVICES* ROCR_VISIBLE_DEVICES GPU_DEVICE_ORDINAL ZE_AFFINITY_MASK";
/// Slurm's is the user's choice, or the same on every node.
constexpr std::string_view scratch_folders = "TMPDIR TMP";

/// What finds the program and decides how it computes. Any other variable may hold a secret.
constexpr std::string_view needed_by_a_job =
    "PATH LD_LIBRARY_PATH LANG LC_* TZ OMP_* OPENBLAS_NUM_THREADS MKL_NUM_THREADS FI_*";

bool is_among(const std::string& name, std::string_view patterns) {
    return std::ranges::any_of(split(patterns, " "), [&](const std::string& pattern) {
        return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    });
}

bool stays_here(const std::string& name, BatchSystem batch) {
    return is_among(name, of_this_login) || (batch != BatchSystem::none && is_among(name, of_this_node)) ||
           (batch > BatchSystem::slurm && is_among(name, scratch_folders));
}

}  // namespace

void forward_environment(const Request& request, const Environment& inherited, Account account, Launch& launch) {
    std::vector<std::string> for_job;
    std::vector<std::vector<std::string>> for_program(request.programs.size());
    for (const auto& variable : inherited) {
        const std::string& name = variable.first;
        if (request.environment.get(name)) continue;
        const bool portable = !stays_here(name, request.batch_system);
        const bool by_default = portable && (account == Account::own || is_among(name, needed_by_a_job));
        const auto gets_it = [&](const ProgramRequest& program) {
            // Ranks that disagreed on a setting could not work together.
            if (name.starts_with("MINIMPI_")) return true;
            const Forwarding& choice = program.forwarding ? *program.forwarding : request.forwarding;
            if (choice.kind == Forwarding::Kind::listed) return std::ranges::count(choice.names, name) > 0;
            return choice.kind == Forwarding::Kind::all ? portable : by_default;
        };
        const std::string entry = text("{}={}", name, variable.second);
        if (std::ranges::all_of(request.programs, gets_it)) {
            for_job.push_back(entry);
            continue;
        }
        for (std::size_t program = 0; program < for_program.size(); ++program) {
            if (gets_it(request.programs[program])) for_program[program].push_back(entry);
        }
    }
    launch.environment.insert(launch.environment.begin(), for_job.begin(), for_job.end());
    for (std::size_t program = 0; program < for_program.size(); ++program) {
        std::vector<std::string>& own = launch.programs[program].environment;
        own.insert(own.begin(), for_program[program].begin(), for_program[program].end());
    }
}

}  // namespace minimpi::launcher
