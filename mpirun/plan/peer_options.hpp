// The other options of Open MPI 4 and 5, Hydra and Intel MPI. Each stands for some of ours, needs nothing done, or is
// refused. An option that changes placement or results is never of the second kind.
#pragma once

#include <span>
#include <string_view>

namespace minimpi::launcher {

struct Synonym {
    /// As in Option.
    std::string_view spellings;
    std::string_view values;
    /// Our options, with {} for the value; or one option that takes the same two values. Empty: nothing needs doing.
    std::string_view stands_for;
};

struct Refusal {
    std::string_view spellings;
    std::string_view advice;
};

std::span<const Synonym> synonyms();
std::span<const Refusal> refused_options();

}  // namespace minimpi::launcher
