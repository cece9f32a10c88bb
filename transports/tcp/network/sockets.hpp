// The transport speaks of addresses, interfaces and sockets throughout, and so without their namespace.
#pragma once

#include "support/network/address.hpp"
#include "support/network/socket.hpp"

namespace minimpi::transports::tcp {

using namespace minimpi::network;

}  // namespace minimpi::transports::tcp
