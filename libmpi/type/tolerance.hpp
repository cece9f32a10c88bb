#pragma once

#include <string_view>

#include "libmpi/core/error.hpp"
#include "support/settings.hpp"

namespace minimpi {

/// For arguments that the standard forbids, but that have one meaning and that other MPIs take. The call goes on,
/// except under `mpirun --check`, where it throws.
[[gnu::cold]] inline void tolerate(int error_class, std::string_view misuse) {
    if (settings().check) fail(error_class, "{} (the standard forbids this; it is let pass without --check)", misuse);
}

}  // namespace minimpi
