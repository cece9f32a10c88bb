// Writes to sockets without copying: a pipe lends the pages to the kernel, which reads them when it sends.
//
// The bytes must therefore stay as they are until the peer has received them.
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "support/bytes.hpp"
#include "transports/tcp/routes.hpp"

namespace minimpi::transports::tcp {

class Splicer {
public:
    /// Below this, lending pages costs more than copying them.
    static constexpr std::size_t worthwhile_size = 100 * KiB;

    /// Like `Socket::write`, which it falls back on where a sandbox or the kind of memory rules it out. Spoils
    /// `vectors`.
    Moved write(const Socket& socket, std::span<iovec> vectors);

private:
    /// A larger pipe gains little, and all pipes of a user share a quota of 64 MiB.
    static constexpr int pipe_size = 256 * KiB;

    /// splice has no MSG_NOSIGNAL.
    class SigpipeBlocked {
    public:
        SigpipeBlocked() {
            sigemptyset(&sigpipe_);
            sigaddset(&sigpipe_, SIGPIPE);
            pthread_sigmask(SIG_BLOCK, &sigpipe_, &previous_);
        }
        ~SigpipeBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

        void discard_pending() const {
            const timespec at_once{};
            sigtimedwait(&sigpipe_, nullptr, &at_once);
        }

    private:
        sigset_t sigpipe_{};
        sigset_t previous_{};
    };

    bool open();

    /// The pipe is empty between calls.
    UniqueFd pipe_in_;
    UniqueFd pipe_out_;
    /// /dev/null, for what the socket has not taken.
    UniqueFd sink_;
};

inline Moved Splicer::write(const Socket& socket, std::span<iovec> vectors) {
    if (!sink_ && !open()) return socket.write(vectors);
    const SigpipeBlocked blocked;
    std::size_t total = 0;
    while (!vectors.empty()) {
        const ssize_t lent = vmsplice(pipe_in_.get(), vectors.data(), vectors.size(), SPLICE_F_NONBLOCK);
        if (lent <= 0) {
            const Moved copied = socket.write(vectors);
            return {total + copied.size, copied.error};
        }
        vectors = skip_bytes(vectors, lent);
        const unsigned flags = SPLICE_F_NONBLOCK | (vectors.empty() ? 0 : SPLICE_F_MORE);
        const Moved sent = Moved::from(splice(pipe_out_.get(), nullptr, socket.fd(), nullptr, lent, flags));
        total += sent.size;
        if (sent.size < static_cast<std::size_t>(lent)) {
            blocked.discard_pending();
            const auto left = static_cast<ssize_t>(lent - sent.size);
            if (splice(pipe_out_.get(), nullptr, sink_.get(), nullptr, left, SPLICE_F_NONBLOCK) != left) *this = {};
            return {total, sent.error};
        }
    }
    return {total, 0};
}

inline bool Splicer::open() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
    pipe_out_.reset(ends[0]);
    pipe_in_.reset(ends[1]);
    if (fcntl(pipe_in_.get(), F_SETPIPE_SZ, pipe_size) >= 0) sink_.reset(::open("/dev/null", O_WRONLY | O_CLOEXEC));
    return static_cast<bool>(sink_);
}

}  // namespace minimpi::transports::tcp
