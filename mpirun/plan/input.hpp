// What all parsers of the user's words and files share. Functions throw UsageError.
#pragma once

#include <ctime>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "mpirun/control.hpp"

namespace minimpi::launcher {

/// What the user asked for cannot be done as written. The message says why.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct TextFile {
    /// Such as "host file". This and `name` are for messages.
    std::string_view kind;
    std::string name;
    std::string content;
};

/// Reads at most 16 MiB, also from a pipe.
TextFile read_text_file(std::string_view kind, const std::string& path);

/// Calls `parse` with each line, whatever ends it, and adds the file and line to what `parse` throws.
void for_each_line(const TextFile& file, std::size_t longest_line, const std::function<void(std::string_view)>& parse);

/// A number of ranks or slots, from `least` up to the most that a job can have. `what` is for messages.
int parse_count(std::string_view word, std::string_view what, int least = 1);

std::string lower_case(std::string_view word);

/// Whether `word` is one of `words`, which spaces separate.
bool is_one_of(std::string_view word, std::string_view words);

/// Whether the value of another MPI's variable turns something off.
bool means_no(std::string_view value);

// Patterns for the labels of lines and the names of output files.
//
// Hydra's: %r rank, %h host, %p the host's number, %g the job's number (0), %t seconds since the start, %% a percent
// sign. Ours: %s "stdout" or "stderr", %T date and time.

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
