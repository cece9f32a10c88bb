// mpirun's options. One table drives parsing and --help.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "mpirun/environment.hpp"
#include "mpirun/plan/layout.hpp"

namespace minimpi::launcher {

using Values = std::vector<std::string>;

/// A request while its options are being read.
struct Draft {
    const Environment& inherited;
    Request request;
    /// The program whose options these are.
    ProgramRequest& current() { return request.programs.back(); }

    // What takes effect only when all options are known.
    std::map<std::string, std::string> mca;
    /// Of options, which win over MCA keys, as those do over variables.
    Layout layout;
    Layout layout_of_keys;
    Layout layout_of_variables;
    /// From a variable too, for a job that has no other hosts.
    std::optional<std::string> hydra_host_file;
    /// The names of the variables behind these two, for messages.
    std::vector<std::string> placing_variables;
    RemoteStart remote_of_variables;
    std::optional<BatchSystem> batch_system;
    std::optional<std::string> app_file;

    bool in_app_file = false;
    /// By an option's spellings: the first program that has it, and the values given there.
    std::map<std::string_view, std::pair<std::size_t, std::set<Values>>> job_wide_options;
};

struct Option {
    /// Separated by spaces. Each takes one dash or two, whichever is shown.
    std::string_view spellings;
    /// A name for each value that follows, separated by spaces. "NAME VALUE" may also be one word, NAME=VALUE.
    std::string_view values;
    std::string_view meaning;
    /// Throws UsageError.
    void (*apply)(Draft& draft, const Values& values);
};

struct OptionGroup {
    std::string_view purpose;
    std::span<const Option> options;
    bool in_help = true;
    /// Other MPIs let each program have its own values, but here they hold for all.
    bool job_wide = false;
};

std::span<const OptionGroup> option_groups();

/// As -x does.
void export_variable(Draft& draft, const Values& values);

int parse_time_limit(std::string_view seconds, std::string_view what);

std::string help_text();

/// Every setting, with its value in `environment` and its meaning.
std::string settings_text(const Environment& environment);

}  // namespace minimpi::launcher
