// The slow paths of waker.hpp. Every way out of `polling` runs membarrier, or marks the promise as broken.
#include "transports/shm/waker.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>

namespace minimpi::transports::shm {
namespace {

/// A null byte and five hexadecimal digits, as unix(7) says of names that the kernel picks.
constexpr std::size_t socket_name_size = 6;

UniqueFd datagram_socket() { return UniqueFd(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)); }

}  // namespace

bool Waker::fence_fully_for(const Mailbox& peer) {
    note_traffic();
    memory_fence();
    // Acquire: what the peer asked for before it slept is read after this.
    return peer.state.load(std::memory_order_acquire) == Mailbox::State::asleep;
}

// Relaxed: a count of 0 is trusted only behind the fence.
std::size_t Waker::count_sleepers() {
    note_traffic();
    if (const std::size_t asleep = census_.asleep.load(std::memory_order_relaxed)) return asleep;
    memory_fence();
    return census_.asleep.load(std::memory_order_relaxed);
}

void Waker::promise() {
    traffic_ = 0;
    membarrier::start_registration();
    registered_ = membarrier::registered();
    if (!registered_) return;
    promise_ = Promise::given;
    // Release: pairs with the acquire in `fence_for`.
    own_.state.store(Mailbox::State::polling, std::memory_order_release);
    census_.polling.fetch_add(1, std::memory_order_relaxed);
}

bool Waker::fence_for_writers() {
    memory_fence();
    if (promise_ == Promise::given && !membarrier::fence_host()) {
        promise_ = Promise::broken;
        own_.state.store(Mailbox::State::awake, std::memory_order_relaxed);
        census_.polling.fetch_sub(1, std::memory_order_relaxed);
    }
    return promise_ != Promise::broken;
}

void Waker::open_socket() {
    listening_ = datagram_socket();
    checked(listening_.get(), "cannot open a socket");
    sockaddr_un address{.sun_family = AF_UNIX};
    socklen_t length = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    checked(::bind(listening_.get(), generic, sizeof address.sun_family), "bind");
    checked(::getsockname(listening_.get(), generic, &length), "getsockname");
    std::memcpy(own_.socket_name.data(), address.sun_path, socket_name_size);
}

int Waker::set() {
    if (!listening_) open_socket();
    // Release: for the name, and for `room_wanted`. The fence below orders the rest.
    own_.state.store(Mailbox::State::asleep, std::memory_order_release);
    census_.asleep.fetch_add(1, std::memory_order_relaxed);
    if (promise_ == Promise::given) census_.polling.fetch_sub(1, std::memory_order_relaxed);
    memory_fence();
    if (promise_ == Promise::given && !membarrier::fence_host()) promise_ = Promise::broken;
    if (promise_ != Promise::broken) promise_ = Promise::withheld;
    return listening_.get();
}

// Relaxed: a writer that reads an old value only rings in vain.
void Waker::clear() {
    own_.state.store(Mailbox::State::awake, std::memory_order_relaxed);
    census_.asleep.fetch_sub(1, std::memory_order_relaxed);
    if (promise_ == Promise::withheld) promise_ = Promise::none;
    traffic_ = 0;
    char ring = 0;
    while (::recv(listening_.get(), &ring, 1, 0) > 0) {
    }
}

void Waker::signal(Mailbox& peer) {
    // Acquire: for the name.
    Mailbox::State asleep = Mailbox::State::asleep;
    if (!peer.state.compare_exchange_strong(asleep, Mailbox::State::awake, std::memory_order_acquire)) return;
    sockaddr_un address{.sun_family = AF_UNIX};
    std::memcpy(address.sun_path, peer.socket_name.data(), socket_name_size);
    const auto refused = [&] {
        return ::sendto(signalling_.get(), "", 1, 0, reinterpret_cast<const sockaddr*>(&address),
                        sizeof address.sun_family + socket_name_size) < 0 &&
               errno == EAGAIN;
    };
    // Unread rings count against the socket that sent them, and a few hundred fill it. If there is no other to
    // be had, the peer wakes when its sleep times out.
    if (!signalling_ || refused()) {
        signalling_.reset();
        signalling_ = datagram_socket();
        refused();
    }
}

}  // namespace minimpi::transports::shm
