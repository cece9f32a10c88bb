#include "transports/tcp/network/splicer.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace minimpi::transports::tcp {
namespace {

/// A larger pipe gains little, and all pipes of a user share a quota of 64 MiB.
constexpr int pipe_size = 256 * KiB;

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

}  // namespace

Moved Splicer::write(const Socket& socket, std::span<iovec> vectors) {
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

bool Splicer::open() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
    pipe_out_.reset(ends[0]);
    pipe_in_.reset(ends[1]);
    if (fcntl(pipe_in_.get(), F_SETPIPE_SZ, pipe_size) >= 0) sink_.reset(::open("/dev/null", O_WRONLY | O_CLOEXEC));
    return static_cast<bool>(sink_);
}

}  // namespace minimpi::transports::tcp
