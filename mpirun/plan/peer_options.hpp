// The other options of Open MPI 4 and 5, Hydra and Intel MPI. Each stands for some of ours, needs nothing done, or is
// refused. An option that changes placement or results is never of the second kind.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "mpirun/plan/request.hpp"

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

// Open MPI's parameters, as far as they mean something here.

using McaParameters = std::map<std::string, std::string>;

/// Those that OMPI_MCA_* and PRTE_MCA_* variables give.
McaParameters mca_parameters_in(const Environment& environment);

/// Writes what the parameters stand for into `settings` and `remote`, and leaves the others. Those that
/// stand for options are in peer_variables.cpp. Throws UsageError.
void translate_mca(const McaParameters& parameters, Environment& settings, RemoteStart& remote);

}  // namespace minimpi::launcher
