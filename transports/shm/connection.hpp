// One direction between two processes of different jobs: a ring in a memfd of its own, and the local socket over which
// the writer has passed that. Afterwards the socket carries only wake-ups and a goodbye, and its end shows a death.
//
// The writer waits for no answer, so it can send to a process that computes, and exit before that has looked.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "support/crypto/primitives.hpp"
#include "support/posix.hpp"
#include "transports/shm/ring.hpp"

namespace minimpi::transports::shm {

/// Names the socket at which a process takes calls.
enum class LocalAddress : std::uint64_t {};

std::string name_of(LocalAddress address);

/// The first bytes on a socket, to which the ring's file is attached.
struct Hello {
    Hello() = default;
    /// `secret` is that between the two jobs.
    Hello(const Secret& secret, ProcessName from, LocalAddress from_address, ProcessName to);

    bool is_authentic(const Secret& secret, ProcessName to) const;

    ProcessName caller{};
    LocalAddress address{};
    crypto::Signature proof{};
};

/// A socket in an epoll set, which names `owner` when it is readable.
class WatchedSocket {
public:
    WatchedSocket(UniqueFd socket, int epoll, void* owner);
    WatchedSocket(const WatchedSocket&) = delete;
    ~WatchedSocket() { release(); }

    int fd() const { return socket_.get(); }
    /// Closing alone would leave it in the set for as long as a forked child has it too.
    UniqueFd release();

private:
    UniqueFd socket_;
    int epoll_;
};

void say_goodbye(int socket);

/// What both ends have.
class Connection {
public:
    static constexpr std::size_t file_size = 128 * KiB;

    enum class Fate { open, left, died };

    /// Reads what the socket holds, and closes that if the peer is gone. The ring stays.
    Fate listen();
    bool is_closed() const { return socket_.fd() < 0; }
    void say_goodbye() const { shm::say_goodbye(socket_.fd()); }

protected:
    /// Each side stores its news, fences, and looks whether the other sleeps; or says that it sleeps, fences, and looks
    /// for news. That is waker.hpp without the promise.
    struct Header {
        alignas(2 * cache_line) std::atomic<std::uint64_t> consumed;
        alignas(2 * cache_line) std::atomic<bool> reader_sleeps;
        std::atomic<bool> writer_sleeps;
    };

    Connection(UniqueFd socket, const UniqueFd& file, int epoll, void* owner);

    Header& shared() const { return *reinterpret_cast<Header*>(memory_.data()); }
    RingMemory ring_memory() const;
    void wake_if(std::atomic<bool>& sleeps) const;

private:
    Mapping memory_;
    WatchedSocket socket_;
};

class Outgoing : public Connection {
public:
    /// Null, with ECONNREFUSED in errno if no process of this user listens there, or EAGAIN if a later try may do.
    /// Throws std::system_error for other failures.
    static std::unique_ptr<Outgoing> call(LocalAddress address, const Hello& hello, int epoll, void* owner);

    Outgoing(UniqueFd socket, const UniqueFd& file, int epoll, void* owner)
        : Connection(std::move(socket), file, epoll, owner), ring_(ring_memory()) {}

    std::byte* reserve(std::size_t size);
    void commit();

    /// False if there is room now for all that was refused.
    bool arm();

private:
    RingWriter ring_;
    std::size_t refused_size_ = 0;
};

class Incoming : public Connection {
public:
    Incoming(UniqueFd socket, const UniqueFd& file, int epoll, void* owner)
        : Connection(std::move(socket), file, epoll, owner), ring_(ring_memory()) {}

    bool has_frames() const { return ring_.peek().has_value(); }

    void deliver(auto&& on_frame) {
        ring_.read_one_turn([&](const Record& record) {
            if (record.kind == RecordKind::frame) on_frame(record.payload);
            return true;
        });
        wake_if(shared().writer_sleeps);
    }

    /// Relaxed: the caller fences before it looks for frames.
    void set_asleep(bool asleep) const { shared().reader_sleeps.store(asleep, std::memory_order_relaxed); }

private:
    RingReader ring_;
};

/// A process of this user that has called, until it has proved who it is.
class Caller {
public:
    Caller(UniqueFd socket, int epoll) : watched_(std::move(socket), epoll, nullptr) {}

    /// False if no hello will come. Throws std::system_error if this process is out of descriptors.
    bool read_hello();
    const std::optional<Hello>& hello() const { return hello_; }

    /// Only after the hello.
    std::unique_ptr<Incoming> admit(int epoll, void* owner) {
        return std::make_unique<Incoming>(std::move(socket_), files_.front(), epoll, owner);
    }

    void say_goodbye() const { shm::say_goodbye(hello_ ? socket_.get() : watched_.fd()); }

private:
    /// The socket is watched until the hello. What follows that has to wait.
    WatchedSocket watched_;
    UniqueFd socket_;
    std::optional<Hello> hello_;
    std::deque<UniqueFd> files_;
};

/// Whether the process at the other end is this user's. Any user can call an abstract name, or take one that is free.
bool is_own_user(int socket);

}  // namespace minimpi::transports::shm
