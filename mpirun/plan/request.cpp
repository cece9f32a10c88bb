#include "mpirun/plan/request.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "mpirun/io/spawn.hpp"
#include "mpirun/plan/allocation.hpp"
#include "mpirun/plan/command_line.hpp"
#include "mpirun/plan/intel_pinning.hpp"
#include "mpirun/plan/mca.hpp"
#include "mpirun/plan/option_files.hpp"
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

}  // namespace minimpi::launcher
