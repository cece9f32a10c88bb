// The ways in which the leaders of two groups find each other and exchange a message, for `construct::connect_groups`.
// Functions throw an Error.
//
// The accepting side speaks first. So a caller that gives up while it waits for its turn has promised nothing, and the
// next one is taken in its place.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "libmpi/engine/engine.hpp"
#include "libmpi/objects/info.hpp"
#include "support/bytes.hpp"

namespace minimpi::dynamic {

/// Without the white space around it, such as the newline of a name that was read from a file.
std::string trim_port_name(std::string_view name);

/// Returns its name.
std::string open_port();
void close_port(const std::string& name);
void close_port_if_open(const std::string& name);

/// Waits for a caller for as long as it takes, or returns nothing once the descriptor `alarm` is readable.
std::optional<Bytes> exchange_as_server(engine::Engine& engine, const std::string& port_name, ByteView own,
                                        int alarm = -1);

/// `seconds` limits the wait for the server to accept.
Bytes exchange_as_client(engine::Engine& engine, std::string_view port_name, ByteView own, double seconds);

/// What the info key "timeout" or else the setting says.
double time_to_connect(const Info& info);

/// Over the user's socket, which is left as it was.
Bytes exchange_over_socket(engine::Engine& engine, int socket, ByteView own);

}  // namespace minimpi::dynamic
