// How two processes that know nothing of each other get a connection: one opens a port, and the other is given its
// name. The name holds the addresses and a secret, of which both sides prove knowledge as ranks do.
//
// Connections are made on a service thread. The owner polls, and sleeps on `descriptor()` until that is readable.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/process_name.hpp"
#include "transports/tcp/routes.hpp"

namespace minimpi::transports::tcp {

class Port {
public:
    /// Its name has at most `longest_name` characters. Throws BadSetting or std::system_error if it cannot listen.
    Port(const Settings& settings, std::size_t longest_name);
    /// Hangs up on the callers that wait.
    ~Port();

    const std::string& name() const;

    /// The caller that has waited longest; empty if there is none.
    Socket take_caller();
    int descriptor() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// The message says why, without the port's secret.
struct NoSuchPort : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class PortCall {
public:
    /// Throws NoSuchPort if `port_name` is no port's name.
    PortCall(const Settings& settings, std::string_view port_name);
    ~PortCall();

    /// Empty until the port has answered. Throws NoSuchPort once it is known to be closed, or has been out of reach for
    /// MINIMPI_NETWORK_TIMEOUT.
    Socket take_connection();
    int descriptor() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// For the two ends of a call to protect what they say, which the sockets do not. Throws NoSuchPort.
Secret secret_of_port(std::string_view port_name);

/// A port's name without its secret, for messages.
std::string_view public_part(std::string_view port_name);

}  // namespace minimpi::transports::tcp
