// Takes options off a list of words, and looks them up in the tables. Functions throw UsageError.
#pragma once

#include <string>
#include <vector>

#include "mpirun/plan/options.hpp"

namespace minimpi::launcher {

/// Applies the options at the start of `words`, and returns the rest: a program and its arguments.
std::vector<std::string> apply_options(const std::vector<std::string>& words, Draft& draft);

/// Applies `options`, such as "--map-by ppr:{}:socket", with `value` for the braces.
void apply_with_value(std::string_view options, const std::string& value, Draft& draft);

/// Fills in the current program, and adds one for each `:`.
void apply_command_line(const std::vector<std::string>& words, Draft& draft);

// Files of options. Spaces separate their words, which no shell interprets; a word in double quotes may hold spaces.
// `#` starts a comment, and a lone `\` at the end of a line continues it. Functions throw UsageError.

/// Open MPI's app file or Hydra's configuration file: a program with its options on each line. What the command line
/// has said about its program holds for each of them.
void apply_app_file(const TextFile& file, Draft& draft);

/// Open MPI's tune file: -x and --mca options, or `key = value`.
void apply_tune_file(const TextFile& file, Draft& draft);

}  // namespace minimpi::launcher
