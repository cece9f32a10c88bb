#include "transports/tcp/connect/acceptor.hpp"

#include <cerrno>

#include "support/log.hpp"

namespace minimpi::transports::tcp {
namespace {

// A rank that is dropped for either limit, such as one that a debugger holds, just calls again.
constexpr std::chrono::seconds time_to_prove{10};
constexpr std::size_t most_visitors = 512;

/// Between batches, those who have been accepted get their turn before newer ones can push them out.
constexpr int calls_per_batch = 16;

}  // namespace

Acceptor::Acceptor(Service& service, std::vector<UniqueFd> sockets, ProcessName self, Handshake::Keyring keyring,
                   Terms terms, OnProposal on_proposal)
    : service_(service),
      self_(self),
      keyring_(std::move(keyring)),
      terms_(terms),
      on_proposal_(std::move(on_proposal)) {
    for (UniqueFd& socket : sockets) await_calls(listeners_.emplace_back(ListeningSocket{std::move(socket)}));
}

void Acceptor::await_calls(ListeningSocket& listener) {
    listener.next_calls = service_.when_readable(listener.socket.get(), [this, &listener] { take_calls(listener); });
}

void Acceptor::take_calls(ListeningSocket& listener) {
    for (int call = 0; call < calls_per_batch; ++call) {
        if (Socket socket = accept_from(listener.socket)) {
            greet(std::move(socket));
        } else if (errno == EAGAIN) {
            break;
        } else {
            // Out of descriptors, most likely. The listener stays readable, so waiting for that would spin.
            log(Topic::connection, "cannot accept a connection: {}", describe_error(errno));
            if (!visitors_.empty()) visitors_.pop_front();
            listener.next_calls =
                service_.after(std::chrono::milliseconds(10), [this, &listener] { take_calls(listener); });
            return;
        }
    }
    await_calls(listener);
}

void Acceptor::greet(Socket socket) {
    if (visitors_.size() == most_visitors) visitors_.pop_front();
    const auto visitor = visitors_.emplace(visitors_.end());
    const auto on_step = [this, visitor](Handshake::Step) {
        on_proposal_(*visitor->greeting);
        visitors_.erase(visitor);
    };
    const auto drop = [this, visitor](const std::string& reason) {
        log(Topic::connection, "dropped a caller: {}", reason);
        visitors_.erase(visitor);
    };
    const Duration patience = time_to_prove + 2 * socket.health().round_trip;
    visitor->deadline = service_.after(patience, [drop] { drop("it stayed silent"); });
    Handshake handshake = Handshake::as_callee(self_, keyring_, terms_for(socket, terms_), fresh_nonce());
    visitor->greeting.emplace(service_, std::move(socket), std::move(handshake), on_step, drop);
    visitor->greeting->proceed();
}

}  // namespace minimpi::transports::tcp
