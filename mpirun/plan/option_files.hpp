// Files of options. Spaces separate their words, which no shell interprets; a word in double quotes may hold spaces.
// `#` starts a comment, and a lone `\` at the end of a line continues it. Functions throw UsageError.
#pragma once

#include "mpirun/plan/options.hpp"

namespace minimpi::launcher {

/// Open MPI's app file or Hydra's configuration file: a program with its options on each line. What the command line
/// has said about its program holds for each of them.
void apply_app_file(const TextFile& file, Draft& draft);

/// Open MPI's tune file: -x and --mca options, or `key = value`.
void apply_tune_file(const TextFile& file, Draft& draft);

}  // namespace minimpi::launcher
