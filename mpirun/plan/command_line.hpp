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

}  // namespace minimpi::launcher
