// Where a process takes calls: one port, on the addresses that MINIMPI_TCP_INTERFACES allows and on loopback.
#pragma once

#include <vector>

#include "support/network/interfaces.hpp"
#include "support/posix.hpp"
#include "support/settings.hpp"

namespace minimpi::network {

enum class Callers { of_this_host, of_any_host };

struct ListeningPort {
    std::uint16_t number = 0;
    /// Those by which other hosts can call.
    std::vector<Interface> interfaces;
    std::vector<UniqueFd> sockets;
};

/// Throws BadSetting or std::system_error.
ListeningPort listen_for(Callers callers, const Settings& settings);

}  // namespace minimpi::network
