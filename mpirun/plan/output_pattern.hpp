// Patterns for the labels of lines and the names of output files.
//
// Hydra's: %r rank, %h host, %p the host's number, %g the job's number (0), %t seconds since the start, %% a percent
// sign. Ours: %s "stdout" or "stderr", %T date and time.
#pragma once

#include <ctime>
#include <string>
#include <string_view>

#include "mpirun/control.hpp"

namespace minimpi::launcher {

struct OutputOrigin {
    int rank = 0;
    Stream stream{};
    std::string_view host;
    std::uint32_t host_number = 0;
    std::time_t job_start = 0;
};

/// Throws UsageError.
std::string expand_output_pattern(std::string_view pattern, const OutputOrigin& origin);

/// The pattern that expands to `literal`.
std::string escape_output_pattern(std::string_view literal);

}  // namespace minimpi::launcher
