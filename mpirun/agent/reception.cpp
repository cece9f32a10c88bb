#include "mpirun/agent/reception.hpp"

#include <unistd.h>

#include <cerrno>

#include "oob/local_socket.hpp"

namespace minimpi::launcher {

void Visitor::send(const oob::ToRank& message, std::vector<UniqueFd> descriptors) {
    channel->send(oob::encode_frame(message), std::move(descriptors));
}

Reception::Reception(EventLoop& loop, Handlers handlers)
    : loop_(loop),
      handlers_(std::move(handlers)),
      address_(oob::unique_name(oob::agent_address_prefix(::getpid()))),
      listener_(loop, oob::listen_locally(address_)) {
    accept_all();
}

void Reception::accept_all() {
    while (UniqueFd socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
        const ucred peer = oob::peer_of(socket.get());
        if (peer.uid == ::geteuid()) admit(std::move(socket), peer.pid);
    }
    if (errno != EAGAIN && errno != ECONNABORTED) throw_errno("cannot accept a rank's connection");
    listener_.when_readable([this] { accept_all(); });
}

void Reception::admit(UniqueFd socket, pid_t pid) {
    auto owner = std::make_shared<Visitor>();
    Visitor* visitor = owner.get();
    visitors_.emplace(visitor, std::move(owner));
    visitor->pid = pid;
    Channel::Handlers handlers{.received =
                                   [this, visitor](ByteView frame) {
                                       handlers_.received(visitors_.at(visitor), wire::decode<oob::FromRank>(frame));
                                   },
                               .ended =
                                   [this, visitor](const std::string&) {
                                       handlers_.left(*visitor);
                                       loop_.post([this, visitor] { visitors_.erase(visitor); });
                                   }};
    visitor->channel.emplace(Descriptor(loop_, std::move(socket)), Descriptor(),
                             oob::FrameReader(oob::longest_frame_from_rank), std::move(handlers));
}

}  // namespace minimpi::launcher
