// The list of transports, and the user's choice among them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "transports/setup.hpp"

namespace minimpi::transports {

struct Kind {
    std::string_view name;
    /// Returns null if the transport has nothing to offer here. Is null itself if this build lacks the transport.
    std::unique_ptr<Transport> (*open)(const Setup& setup);
};

/// In order of preference.
std::span<const Kind> kinds();

/// The kinds that `choice` names or, if it starts with ^, does not name; all if it is empty. `self` is always among
/// them. Throws BadSetting for an unknown name, and for one that this build lacks unless `tcp` is named too.
std::vector<Kind> select_kinds(const std::vector<std::string>& choice);

}  // namespace minimpi::transports
