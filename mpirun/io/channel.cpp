#include "mpirun/io/channel.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "oob/local_socket.hpp"

namespace minimpi::launcher {

Pipe make_pipe() {
    std::array<int, 2> ends{};
    checked(::pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
    return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

std::optional<ByteView> read_some(const Descriptor& from) {
    // As large as a pipe, so that one read ends where a write did.
    static std::array<std::byte, 64 * KiB> buffer;
    const ssize_t received = ::read(from.get(), buffer.data(), buffer.size());
    if (received > 0) return ByteView(buffer).first(received);
    if (received < 0 && errno == EAGAIN) return ByteView();
    return std::nullopt;
}

void WriteQueue::push(Piece piece) {
    pieces_.push_back(std::move(piece));
    if (!std::exchange(flushing_, true)) flush();
}

void WriteQueue::flush() {
    while (!pieces_.empty()) {
        Piece& piece = pieces_.front();
        if (to_ && written_ < piece.bytes.size()) {
            const ssize_t written = write_some(piece);
            // Linux limits the descriptors in flight for each user, and other jobs may have taken them for a moment.
            if (written < 0 && (errno == EAGAIN || errno == ETOOMANYREFS))
                return to_.when_writable([this] { flush(); });
            if (written < 0 && errno != EPIPE && errno != ECONNRESET) throw_errno("cannot write to another process");
            written_ = written < 0 ? piece.bytes.size() : written_ + written;
            continue;
        }
        const Callback done = std::move(piece.done);
        pieces_.pop_front();
        written_ = 0;
        if (done) done();
    }
    flushing_ = false;
}

ssize_t WriteQueue::write_some(Piece& piece) {
    const ByteView rest = ByteView(piece.bytes).subspan(written_);
    if (written_ > 0 || piece.descriptors.empty()) return ::write(to_.get(), rest.data(), rest.size());
    std::vector<int> descriptors;
    descriptors.reserve(piece.descriptors.size());
    for (const UniqueFd& descriptor : piece.descriptors) descriptors.push_back(descriptor.get());
    return oob::send_with_descriptors(to_.get(), rest, descriptors);
}

Channel::Channel(Descriptor input, Descriptor output, oob::FrameReader frames, Handlers handlers)
    : input_(std::move(input)),
      output_(std::move(output)),
      queue_(output_ ? output_ : input_),
      frames_(std::move(frames)),
      handlers_(std::move(handlers)) {
    watch();
}

void Channel::send(Bytes frame, std::vector<UniqueFd> descriptors) {
    bytes_moved_ += frame.size();
    queue_.push({std::move(frame), std::move(descriptors)});
}

void Channel::catch_up() {
    while (input_ && !receiving_ && receive_once()) {
    }
}

void Channel::close() {
    input_.close();
    output_.close();
}

void Channel::watch() {
    input_.when_readable([this] {
        receive_once();
        if (input_) watch();
    });
}

bool Channel::receive_once() {
    const std::optional<ByteView> bytes = read_some(input_);
    if (!bytes) end("");
    if (!bytes || bytes->empty()) return false;
    bytes_moved_ += bytes->size();
    if (handlers_.heard) handlers_.heard();
    frames_.feed(*bytes);
    receiving_ = true;
    try {
        for (std::optional<ByteView> frame; input_ && (frame = frames_.next());) handlers_.received(*frame);
    } catch (const wire::Malformed& error) {
        end(error.what());
    }
    receiving_ = false;
    return true;
}

void Channel::end(const std::string& garbage) {
    close();
    handlers_.ended(garbage);
}

}  // namespace minimpi::launcher
