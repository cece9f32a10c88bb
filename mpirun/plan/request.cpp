#include "mpirun/plan/request.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "mpirun/io/spawn.hpp"
#include "mpirun/plan/allocation.hpp"
#include "mpirun/plan/command_line.hpp"
#include "mpirun/plan/peer_options.hpp"
#include "mpirun/plan/peer_variables.hpp"
#include "mpirun/plan/placement.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

/// A bad value then gets one message, and not one from every rank.
void check_settings(const Environment& environment, std::vector<std::string>& warnings) {
    parse_settings(pointers_to(environment.entries()).data());

    std::vector<std::string_view> known{oob::agent_variable, oob::rank_variable};
    for (const Setting& setting : setting_table()) known.push_back(setting.name);
    for (const auto& variable : environment) {
        const std::string& name = variable.first;
        if (!name.starts_with("MINIMPI_") || std::ranges::find(known, name) != known.end()) continue;
        const std::string_view guess = nearest(name, known);
        std::string warning = text("{} is not a setting, and has no effect. {}", quote(name),
                                   guess.empty() ? "See mpirun --settings" : text("Did you mean {}?", guess));
        if (std::ranges::find(warnings, warning) == warnings.end()) warnings.push_back(std::move(warning));
    }
}

/// The words stand where a program would, and options may follow the process id.
void read_job_to_inspect(Draft& draft) {
    std::vector<std::string> words = std::move(draft.current().program.arguments);
    if (!words.empty() && draft.request.action == Request::Action::inspect) {
        draft.request.job_to_inspect = parse_count(words[0], "the process id for --inspect");
        words = apply_options({words.begin() + 1, words.end()}, draft);
    }
    if (!words.empty()) throw UsageError(text("--list and --inspect run no program, but {} follows", quote(words[0])));
}

/// Hydra's variable names an app file. A job with a program of its own is not the one that it describes.
void choose_config_file(Draft& draft) {
    const std::string path = draft.inherited.get("HYDRA_CONFIG_FILE").value_or("");
    if (path.empty() || draft.app_file) return;
    if (draft.current().program.arguments.empty()) {
        draft.app_file = path;
    } else {
        ignore_variables("HYDRA_CONFIG_FILE", "the command line names a program. Pass -configfile", draft.request);
    }
}

/// A program and its options are for the launcher that they were given with.
void fall_back_on(const RemoteStart& weaker, RemoteStart& remote) {
    using Launcher = RemoteStart::Launcher;
    if (remote.launcher == Launcher::automatic) remote.launcher = weaker.launcher;
    if (remote.launcher == Launcher::slurm && weaker.launcher != Launcher::slurm) return;
    if (remote.command.empty()) remote.command = weaker.command;
    if (remote.options.empty()) remote.options = weaker.options;
}

void settle_mca(Draft& draft) {
    // The two halves of a port range may come from different places.
    if (draft.mca.contains("btl_tcp_port_min_v4") || draft.mca.contains("btl_tcp_port_range_v4")) {
        for (const auto& parameter : mca_parameters_in(draft.inherited)) {
            if (parameter.first.starts_with("btl_tcp_port_")) draft.mca.insert(parameter);
        }
    }
    RemoteStart remote_of_keys;
    translate_mca(draft.mca, draft.request.environment, remote_of_keys);
    fall_back_on(remote_of_keys, draft.request.remote);
    fall_back_on(draft.remote_of_variables, draft.request.remote);
}

Request with_placement(const Draft& draft, const Layout& layout, const std::optional<std::string>& hydra_host_file) {
    Request request = draft.request;
    ProgramRequest& first = request.programs[0];
    if (!first.names_hosts() && !has_allocation(draft.inherited, draft.batch_system)) {
        if (layout.default_host_file) {
            first.host_file = read_host_file(*layout.default_host_file);
        } else if (hydra_host_file) {
            first.host_file = line_by_line(read_host_file(*hydra_host_file));
        }
    }
    settle_layout(layout, request);
    request.binding.best_effort = !draft.layout.concerns_cpus();
    if (!layout.concerns_cpus()) apply_intel_pinning(draft.inherited, request);
    use_allocation(draft.inherited, draft.batch_system, request);
    settle_order(layout, request);
    keep_to_allocation(draft.inherited, request);
    return request;
}

/// If the job can be placed only without the variables, they are at fault.
Request settle_placement(Draft& draft) {
    fall_back_on(draft.layout_of_keys, draft.layout);
    if (draft.placing_variables.empty()) return with_placement(draft, draft.layout, {});
    try {
        Layout layout = draft.layout;
        fall_back_on(draft.layout_of_variables, layout);
        Request request = with_placement(draft, layout, draft.hydra_host_file);
        // Throws if they have left no host.
        const Cluster cluster(request, names_of_this_host(request));
        return request;
    } catch (const UsageError& error) {
        Request request = with_placement(draft, draft.layout, {});
        const Cluster cluster(request, names_of_this_host(request));
        std::string names;
        for (const std::string& name : draft.placing_variables) names += (names.empty() ? "" : ", ") + name;
        ignore_variables(names, error.what(), request);
        return request;
    }
}

}  // namespace

std::string working_directory() {
    // Unlike getcwd this keeps the symbolic links in $PWD, which other hosts are more likely to have.
    const std::unique_ptr<char, void (*)(void*)> path(::get_current_dir_name(), std::free);
    if (!path) throw_errno("cannot find the working directory");
    return path.get();
}

void complete_program(Program& program, const Environment& inherited, Request& request) {
    if (program.arguments.empty() && request.action == Request::Action::run) {
        throw UsageError("no program to run. Try mpirun -n 4 ./program, or mpirun --help");
    }
    if (!program.directory.empty() && !program.directory.starts_with('/')) {
        program.directory = text("{}/{}", working_directory(), program.directory);
    }
    Environment environment = inherited;
    environment.overlay(request.environment.entries());
    environment.overlay(program.environment);
    check_settings(environment, request.warnings);
}

Request parse_request(const std::vector<std::string>& arguments, const Environment& inherited) {
    Draft draft{inherited};
    Request& request = draft.request;
    request.programs.emplace_back();
    apply_peer_variables(draft);
    apply_command_line(arguments, draft);
    if (request.action == Request::Action::help || request.action == Request::Action::version) return request;
    if (request.action == Request::Action::list || request.action == Request::Action::inspect) {
        read_job_to_inspect(draft);
        return request;
    }
    if (request.json) throw UsageError("--json goes with --list or --inspect");
    choose_config_file(draft);
    if (draft.app_file) apply_app_file(read_text_file("app file", *draft.app_file), draft);

    settle_mca(draft);
    if (request.output.timestamps)
        request.output.label = "%T" + (request.output.label.empty() ? "<%s>:" : request.output.label);
    for (ProgramRequest& program : request.programs) complete_program(program.program, inherited, request);
    return request.action == Request::Action::run ? settle_placement(draft) : request;
}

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
