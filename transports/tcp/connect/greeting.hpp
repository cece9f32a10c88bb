#pragma once

#include <string>

#include "transports/tcp/connect/service.hpp"
#include "transports/tcp/network/sockets.hpp"
#include "transports/tcp/protocol/handshake.hpp"

namespace minimpi::transports::tcp {

Handshake::Nonce fresh_nonce();

/// `terms` are those for a network. A connection that stays on this host may be plain whatever they say.
Terms terms_for(const Socket& socket, Terms terms);

/// Runs a handshake over a socket, on the service thread. Either callback may destroy it.
class Greeting {
public:
    using OnStep = std::function<void(Handshake::Step)>;
    using OnFailure = std::function<void(const std::string& reason)>;

    Greeting(Service& service, Socket socket, Handshake handshake, OnStep on_step, OnFailure on_failure);
    Greeting(const Greeting&) = delete;

    Handshake& handshake() { return handshake_; }

    /// Sends what the handshake has to say, and later calls back once.
    void proceed();

    /// Sends the last word, and gives up the socket.
    Socket finish();

private:
    void speak();
    void listen();

    Service& service_;
    Socket socket_;
    Handshake handshake_;
    OnStep on_step_;
    OnFailure on_failure_;
    Service::Wait readable_;
};

}  // namespace minimpi::transports::tcp
