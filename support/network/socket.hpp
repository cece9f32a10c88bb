// The system calls on TCP sockets. Every socket is nonblocking and closed on exec, and raises no SIGPIPE.
#pragma once

#include <sys/uio.h>

#include <chrono>
#include <span>
#include <vector>

#include "support/network/address.hpp"
#include "support/posix.hpp"
#include "support/settings.hpp"

namespace minimpi::network {

using Duration = std::chrono::steady_clock::duration;

/// What a read or write came to: some bytes, an error, or neither, which means "try later".
struct Moved {
    std::size_t size = 0;
    int error = 0;

    /// From what a system call has just returned.
    static Moved from(ssize_t result);
};

/// The kernel's view of a connection. Unlike the protocol's, it does not depend on what the peer process is doing.
struct Health {
    bool established;
    /// Data or a probe is out, and the peer's kernel has not answered it.
    bool awaits_answer;
    /// Bytes that were written and that the peer's kernel has not acknowledged.
    std::size_t undelivered;
    Duration round_trip;
};

/// Closes with a reset, since what it has not sent by then is either replayed on another or no longer wanted.
class Socket {
public:
    Socket() = default;
    explicit Socket(UniqueFd fd) : fd_(std::move(fd)) {}
    Socket(Socket&&) = default;
    Socket& operator=(Socket&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Socket();

    /// Starts to connect. The socket becomes writable when `error` has the result. Throws std::system_error.
    static Socket connect(const Endpoint& endpoint);

    int fd() const { return fd_.get(); }
    explicit operator bool() const { return static_cast<bool>(fd_); }

    Moved write(std::span<iovec> vectors) const;
    /// The end of the stream counts as ECONNRESET.
    Moved read(std::span<iovec> vectors) const;

    /// Takes the error that is pending, if any.
    int error() const;
    Health health() const;
    bool has_unread() const;
    bool has_unsent() const;
    Endpoint remote() const;
    /// Whether both ends have one address, as over loopback, so that no packet of it reaches a network.
    bool stays_on_host() const;

    /// Has the kernel probe the connection after `idle` without traffic, and end it if some probes go unanswered.
    void keep_alive(Duration idle) const;

    /// Has the kernel end the connection if data waits for this long, even for a full receiver; 0 for never.
    void limit_waiting(Duration limit) const;

    /// Has the kernel take little more than it can send at once.
    void limit_unsent(std::size_t size) const;

    /// Closes without a reset, so that what has been written still arrives.
    void close_in_order();

    /// For an owner that closes it without a reset.
    UniqueFd release() { return std::move(fd_); }

private:
    UniqueFd fd_;
};

/// The address :: stands for all of both families. Empty, with the reason in errno, if it cannot.
UniqueFd listen_on(const Endpoint& endpoint);
std::uint16_t port_of(const UniqueFd& listener);

/// Empty, with the reason in errno, if there is none.
Socket accept_from(const UniqueFd& listener);

/// What is left of `vectors` behind their first `size` bytes. Changes them.
std::span<iovec> skip_bytes(std::span<iovec> vectors, std::size_t size);

std::string describe_error(int error);

// Where a process takes calls: one port, on the addresses that MINIMPI_TCP_INTERFACES allows and on loopback.

enum class Callers { of_this_host, of_any_host };

struct ListeningPort {
    std::uint16_t number = 0;
    /// Those by which other hosts can call.
    std::vector<Interface> interfaces;
    std::vector<UniqueFd> sockets;
};

/// Throws BadSetting or std::system_error.
ListeningPort listen_for(Callers callers, const Settings& settings);

}  // namespace minimpi::network
