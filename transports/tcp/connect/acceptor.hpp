#pragma once

#include <list>
#include <optional>

#include "transports/tcp/connect/greeting.hpp"

namespace minimpi::transports::tcp {

/// Takes calls on the service thread, and drops every caller that does not soon prove who it is.
class Acceptor {
public:
    /// Gets a greeting at `Step::proposed`. If it leaves the socket there, the caller is refused.
    using OnProposal = std::function<void(Greeting&)>;

    Acceptor(Service& service, std::vector<UniqueFd> sockets, ProcessName self, Handshake::Keyring keyring, Terms terms,
             OnProposal on_proposal);
    Acceptor(const Acceptor&) = delete;

private:
    struct Visitor {
        std::optional<Greeting> greeting;
        Service::Wait deadline;
    };

    struct ListeningSocket {
        UniqueFd socket;
        Service::Wait next_calls;
    };

    void await_calls(ListeningSocket& listener);
    void take_calls(ListeningSocket& listener);
    void greet(Socket socket);

    Service& service_;
    ProcessName self_;
    Handshake::Keyring keyring_;
    Terms terms_;
    OnProposal on_proposal_;
    /// Oldest first.
    std::list<Visitor> visitors_;
    std::list<ListeningSocket> listeners_;
};

}  // namespace minimpi::transports::tcp
