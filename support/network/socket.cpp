#include "support/network/socket.hpp"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <limits>
#include <system_error>

#include "support/text.hpp"

namespace minimpi::network {
namespace {

union SocketAddress {
    sockaddr_in6 ipv6;
    sockaddr_in ipv4;
    sockaddr any;
};

SocketAddress socket_address(const Endpoint& endpoint) {
    SocketAddress result{};
    if (endpoint.address.is_ipv4()) {
        result.ipv4 = {AF_INET, htons(endpoint.port)};
        std::memcpy(&result.ipv4.sin_addr, &endpoint.address.bytes[12], 4);
    } else {
        result.ipv6 = {AF_INET6, htons(endpoint.port)};
        std::memcpy(&result.ipv6.sin6_addr, endpoint.address.bytes.data(), 16);
    }
    return result;
}

Endpoint endpoint_of(int fd, int (*get_name)(int, sockaddr*, socklen_t*)) {
    SocketAddress address{};
    socklen_t length = sizeof address;
    get_name(fd, &address.any, &length);
    // Both families keep the port in the same place.
    return {Address::of(address.any).value_or(Address{}), ntohs(address.ipv4.sin_port)};
}

/// Options only tune, and a connection that has just died may refuse them, so a failure is no error.
void set_option(int fd, int level, int name, std::int64_t value) {
    const int narrow = static_cast<int>(value);
    setsockopt(fd, level, name, &narrow, sizeof narrow);
}

std::size_t queue_length(int fd, unsigned long queue) {
    int length = 0;
    ioctl(fd, queue, &length);
    return length;
}

/// A listener passes these options on to the sockets that it accepts.
UniqueFd open_socket(const Address& address) {
    UniqueFd fd(::socket(address.is_ipv4() ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!fd) return fd;
    set_option(fd.get(), IPPROTO_TCP, TCP_NODELAY, 1);
    if (address == Address::loopback()) {
        // Loopback has no congestion, and an algorithm that paces its packets, such as BBR, only adds timers.
        constexpr std::string_view unpaced = "reno";
        setsockopt(fd.get(), IPPROTO_TCP, TCP_CONGESTION, unpaced.data(), unpaced.size());
    }
    return fd;
}

msghdr message_of(std::span<iovec> vectors) {
    msghdr message{};
    message.msg_iov = vectors.data();
    message.msg_iovlen = vectors.size();
    return message;
}

}  // namespace

Moved Moved::from(ssize_t result) {
    if (result >= 0) return {static_cast<std::size_t>(result), 0};
    return {0, errno == EAGAIN || errno == EINTR ? 0 : errno};
}

Socket::~Socket() {
    const linger reset{1, 0};
    if (fd_) setsockopt(fd(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
}

Socket Socket::connect(const Endpoint& endpoint) {
    Socket socket(open_socket(endpoint.address));
    const SocketAddress address = socket_address(endpoint);
    if (!socket || (::connect(socket.fd(), &address.any, sizeof address) != 0 && errno != EINPROGRESS)) {
        throw_errno("connect");
    }
    return socket;
}

Moved Socket::write(std::span<iovec> vectors) const {
    if (vectors.size() == 1) return Moved::from(send(fd(), vectors[0].iov_base, vectors[0].iov_len, MSG_NOSIGNAL));
    const msghdr message = message_of(vectors);
    return Moved::from(sendmsg(fd(), &message, MSG_NOSIGNAL));
}

Moved Socket::read(std::span<iovec> vectors) const {
    msghdr message = message_of(vectors);
    const ssize_t result =
        vectors.size() == 1 ? recv(fd(), vectors[0].iov_base, vectors[0].iov_len, 0) : recvmsg(fd(), &message, 0);
    return result == 0 ? Moved{0, ECONNRESET} : Moved::from(result);
}

int Socket::error() const {
    int error = 0;
    socklen_t length = sizeof error;
    return getsockopt(fd(), SOL_SOCKET, SO_ERROR, &error, &length) == 0 ? error : errno;
}

Health Socket::health() const {
    tcp_info info{};
    socklen_t length = sizeof info;
    getsockopt(fd(), IPPROTO_TCP, TCP_INFO, &info, &length);
    return {info.tcpi_state == TCP_ESTABLISHED, info.tcpi_unacked != 0 || info.tcpi_probes != 0,
            queue_length(fd(), SIOCOUTQ), std::chrono::microseconds(info.tcpi_rtt)};
}

bool Socket::has_unread() const { return queue_length(fd(), SIOCINQ) != 0; }

bool Socket::has_unsent() const {
    // Valgrind warns about the ioctl for this, and glibc's tcp_info ends before the kernel's tcpi_notsent_bytes.
    struct {
        std::array<std::byte, 144> earlier_members;
        std::uint32_t unsent;
    } info{};
    socklen_t length = sizeof info;
    getsockopt(fd(), IPPROTO_TCP, TCP_INFO, &info, &length);
    return info.unsent != 0;
}

Endpoint Socket::remote() const { return endpoint_of(fd(), getpeername); }

bool Socket::stays_on_host() const {
    SocketAddress peer{};
    socklen_t length = sizeof peer;
    return getpeername(fd(), &peer.any, &length) == 0 &&
           Address::of(peer.any) == endpoint_of(fd(), getsockname).address;
}

void Socket::keep_alive(Duration idle) const {
    constexpr std::int64_t longest_idle = 3600;
    const std::int64_t seconds = std::chrono::duration_cast<std::chrono::seconds>(idle).count();
    set_option(fd(), IPPROTO_TCP, TCP_KEEPIDLE, std::clamp<std::int64_t>(seconds, 1, longest_idle));
    // The answer to a probe needs a round trip.
    set_option(fd(), IPPROTO_TCP, TCP_KEEPINTVL, 1 + health().round_trip / std::chrono::seconds(1));
    set_option(fd(), IPPROTO_TCP, TCP_KEEPCNT, 3);
    set_option(fd(), SOL_SOCKET, SO_KEEPALIVE, 1);
}

void Socket::limit_waiting(Duration limit) const {
    set_option(fd(), IPPROTO_TCP, TCP_USER_TIMEOUT, limit / std::chrono::milliseconds(1));
}

void Socket::limit_unsent(std::size_t size) const {
    set_option(fd(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, static_cast<std::int64_t>(size));
}

void Socket::close_in_order() {
    if (!fd_) return;
    // Closing a socket with unread bytes resets it.
    std::array<std::byte, 4096> unwanted;
    for (std::size_t unread = queue_length(fd(), SIOCINQ); unread != 0; unread -= std::min(unread, unwanted.size())) {
        recv(fd(), unwanted.data(), unwanted.size(), 0);
    }
    fd_.reset();
}

UniqueFd listen_on(const Endpoint& endpoint) {
    UniqueFd fd = open_socket(endpoint.address);
    if (!fd) return fd;
    if (!endpoint.address.is_ipv4()) set_option(fd.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
    // An IPv6 address is listed while the kernel still checks it for duplicates, and could not be bound until then.
    set_option(fd.get(), IPPROTO_IP, IP_FREEBIND, 1);
    // The connections of the last job may still hold a port of a narrow range.
    if (endpoint.port != 0) set_option(fd.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    const SocketAddress address = socket_address(endpoint);
    // The kernel cuts the backlog down to the most that it allows.
    if (bind(fd.get(), &address.any, sizeof address) == 0 && listen(fd.get(), std::numeric_limits<int>::max()) == 0) {
        return fd;
    }
    return {};
}

std::uint16_t port_of(const UniqueFd& listener) { return endpoint_of(listener.get(), getsockname).port; }

Socket accept_from(const UniqueFd& listener) {
    return Socket(UniqueFd(accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)));
}

std::span<iovec> skip_bytes(std::span<iovec> vectors, std::size_t size) {
    for (; !vectors.empty() && size >= vectors[0].iov_len; vectors = vectors.subspan(1)) size -= vectors[0].iov_len;
    if (size != 0) vectors[0] = {static_cast<std::byte*>(vectors[0].iov_base) + size, vectors[0].iov_len - size};
    return vectors;
}

std::string describe_error(int error) {
    return std::generic_category().message(error) + (error == EMFILE ? " (see ulimit -n)" : "");
}

namespace {

/// The kernel picks a port that is free on the first address, and it may be taken on another.
constexpr unsigned tries_without_a_range = 100;

std::vector<Address> addresses_to_bind(const std::vector<Interface>& interfaces, bool filtered) {
    // Where all are allowed, one socket does for both families.
    if (!filtered && !interfaces.empty()) return {Address{}};
    std::vector<Address> addresses{Address::loopback()};
    for (const Interface& interface : interfaces) {
        for (const Subnet& subnet : interface.subnets) {
            if (std::ranges::find(addresses, subnet.address) == addresses.end()) addresses.push_back(subnet.address);
        }
    }
    return addresses;
}

/// None, with the reason in errno, unless it gets `port` on every address.
std::vector<UniqueFd> listen_on_each(const std::vector<Address>& addresses, std::uint16_t port) {
    std::vector<UniqueFd> sockets;
    for (const Address& address : addresses) {
        UniqueFd socket = listen_on({address, port});
        if (!socket && errno == EAFNOSUPPORT && address == Address{}) {
            socket = listen_on({*Address::parse("0.0.0.0"), port});
        }
        if (!socket) return {};
        port = port_of(socket);
        sockets.push_back(std::move(socket));
    }
    return sockets;
}

}  // namespace

ListeningPort listen_for(Callers callers, const Settings& settings) {
    const InterfaceFilter filter(settings.tcp_interfaces);
    std::vector<Interface> interfaces;
    if (callers == Callers::of_any_host) interfaces = usable_interfaces(filter);
    const std::vector<Address> addresses = addresses_to_bind(interfaces, !settings.tcp_interfaces.empty());

    const PortRange ports = settings.tcp_ports;
    const unsigned tries = ports.low == 0 ? tries_without_a_range : ports.high - ports.low + 1;
    for (unsigned tried = 0; tried < tries; ++tried) {
        const auto port = static_cast<std::uint16_t>(ports.low == 0 ? 0 : ports.low + tried);
        std::vector<UniqueFd> sockets = listen_on_each(addresses, port);
        if (!sockets.empty()) return {port_of(sockets.front()), std::move(interfaces), std::move(sockets)};
        if (errno != EADDRINUSE) break;
    }
    if (ports.low == 0) throw_errno("cannot listen for TCP connections");
    throw_errno(text("cannot listen on any port of MINIMPI_TCP_PORTS={}-{}, of which each rank of a host needs one",
                     ports.low, ports.high));
}

}  // namespace minimpi::network
