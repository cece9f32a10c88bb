// Open MPI's parameters, as far as they mean something here.
#pragma once

#include <map>
#include <string>

#include "mpirun/plan/request.hpp"

namespace minimpi::launcher {

using McaParameters = std::map<std::string, std::string>;

/// Those that OMPI_MCA_* and PRTE_MCA_* variables give.
McaParameters mca_parameters_in(const Environment& environment);

/// Writes what the parameters stand for into `settings` and `remote`, and leaves the others. Those that
/// stand for options are in peer_variables.cpp. Throws UsageError.
void translate_mca(const McaParameters& parameters, Environment& settings, RemoteStart& remote);

}  // namespace minimpi::launcher
