#include "transports/tcp/connect/greeting.hpp"

#include <unistd.h>

#include <cerrno>

namespace minimpi::transports::tcp {

Handshake::Nonce fresh_nonce() {
    Handshake::Nonce nonce;
    checked(getentropy(nonce.data(), nonce.size()), "getentropy");
    return nonce;
}

Terms terms_for(const Socket& socket, Terms terms) {
    terms.plain |= socket.stays_on_host();
    return terms;
}

Greeting::Greeting(Service& service, Socket socket, Handshake handshake, OnStep on_step, OnFailure on_failure)
    : service_(service),
      socket_(std::move(socket)),
      handshake_(std::move(handshake)),
      on_step_(std::move(on_step)),
      on_failure_(std::move(on_failure)) {}

void Greeting::proceed() {
    speak();
    readable_ = service_.when_readable(socket_.fd(), [this] { listen(); });
}

Socket Greeting::finish() {
    speak();
    return std::move(socket_);
}

void Greeting::speak() {
    Bytes output = handshake_.take_output();
    if (output.empty()) return;
    iovec vector{output.data(), output.size()};
    // A new socket has room for all of it. Whatever else went wrong, the next read fails too.
    if (socket_.write({&vector, 1}).size != output.size()) shutdown(socket_.fd(), SHUT_RDWR);
}

// The callbacks are called through copies, since they may destroy the originals.
void Greeting::listen() {
    for (Handshake::Step step = Handshake::Step::incomplete;;) {
        const ByteSpan space = handshake_.space();
        iovec vector{space.data(), space.size()};
        const Moved read = socket_.read({&vector, 1});
        if (read.error == ECONNRESET) return OnFailure(on_failure_)("the other end hung up during the handshake");
        if (read.error != 0) return OnFailure(on_failure_)(describe_error(read.error));
        if (read.size == 0) return proceed();
        try {
            step = handshake_.receive(read.size);
        } catch (const ProtocolError& error) {
            return OnFailure(on_failure_)(error.what());
        }
        if (step != Handshake::Step::incomplete) return OnStep(on_step_)(step);
    }
}

}  // namespace minimpi::transports::tcp
