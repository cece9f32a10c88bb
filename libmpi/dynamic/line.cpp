#include "libmpi/dynamic/line.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <system_error>

#include "oob/protocol.hpp"
#include "support/hash.hpp"
#include "support/settings.hpp"

namespace minimpi::dynamic {
namespace {

/// Jobs that differ in release or in --check would not understand each other's frames.
std::uint64_t line_mark() { return mix(mix(oob::protocol_version, "MiniMPI"), settings().check ? 1 : 0); }

/// `move` is send or recv, from an offset on.
void move_all(engine::Engine& engine, pollfd socket, std::size_t size, FunctionRef<ssize_t(std::size_t)> move,
              Vigil vigil) {
    std::size_t moved = 0;
    const auto done = [&] {
        while (moved < size) {
            const ssize_t result = move(moved);
            if (result == 0) throw LineBroken("the other side has hung up");
            if (result < 0 && errno != EAGAIN && errno != EINTR)
                throw LineBroken(std::generic_category().message(errno));
            if (result < 0) break;
            moved += result;
        }
        if (moved < size) vigil();
        return moved == size;
    };
    engine.wait_outside({&socket, 1}, done, "another process to connect");
}

void send_all(engine::Engine& engine, int socket, ByteView bytes) {
    const auto send = [&](std::size_t from) {
        return ::send(socket, &bytes[from], bytes.size() - from, MSG_DONTWAIT | MSG_NOSIGNAL);
    };
    move_all(engine, {socket, POLLOUT, 0}, bytes.size(), send, [] {});
}

void receive_all(engine::Engine& engine, int socket, ByteSpan bytes, Vigil vigil) {
    const auto receive = [&](std::size_t from) {
        return ::recv(socket, &bytes[from], bytes.size() - from, MSG_DONTWAIT);
    };
    move_all(engine, {socket, POLLIN, 0}, bytes.size(), receive, vigil);
}

}  // namespace

Line::Line(engine::Engine& engine, int socket, const Secret& secret, Vigil vigil)
    : engine_(engine), socket_(socket), stream_(secret) {
    // Nothing follows the mark until the other's is here: a side that hung up on unread bytes would reset the line, and
    // the reason would be lost.
    send_all(engine, socket, bytes_of(line_mark()));
    std::uint64_t mark = 0;
    receive_all(engine, socket, std::as_writable_bytes(std::span(&mark, 1)), vigil);
    if (mark != line_mark()) {
        throw LineBroken("the other side is not this release of MiniMPI, or differs from this job in --check");
    }
    send_all(engine, socket, stream_.take_output());
    read(vigil);  // The other side's key.
}

// The size is a record of its own.
void Line::send(ByteView message) {
    stream_.write(bytes_of(std::uint64_t{message.size()}));
    stream_.write(message);
    send_all(engine_, socket_, stream_.take_output());
}

Bytes Line::receive(Vigil vigil) {
    constexpr std::size_t longest_message = 1024 * MiB;
    ByteView head;
    while (head.empty()) head = read(vigil);
    const auto size = head.size() == sizeof(std::uint64_t) ? load<std::uint64_t>(head.data()) : longest_message + 1;
    if (size > longest_message) throw LineBroken("the other side does not keep to the protocol");
    Bytes message;
    while (message.size() < size) std::ranges::copy(read(vigil), std::back_inserter(message));
    return message;
}

ByteView Line::read(Vigil vigil) try {
    const ByteSpan space = stream_.space();
    receive_all(engine_, socket_, space, vigil);
    return stream_.receive(space.size());
} catch (const crypto::Damaged& damage) {
    throw LineBroken(damage.what());
}

}  // namespace minimpi::dynamic
