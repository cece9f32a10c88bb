#include "oob/pmi/line.hpp"

#include <cerrno>

#include "oob/local_socket.hpp"

namespace minimpi::oob::pmi {

void Line::send(const LineMessage& message, int attachment) {
    if (closed()) return;
    const Bytes frame = encode_frame(message);
    if (!stream_) return send_bytes(frame, attachment);
    stream_->write(frame);
    send_bytes(stream_->take_output());
}

void Line::send_bytes(ByteView bytes, int attachment) {
    if (bytes.empty()) return;
    const ssize_t sent = attachment >= 0 ? send_with_descriptors(descriptor(), bytes, {&attachment, 1})
                                         : ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) note_failure(errno);
}

std::optional<LineMessage> Line::receive() {
    std::array<std::byte, 256> bytes;
    try {
        while (!closed()) {
            if (const std::optional<ByteView> frame = frames_.next()) return wire::decode<LineMessage>(*frame);
            const ByteSpan space = stream_ ? stream_->space() : bytes;
            const ssize_t size = receive_with_descriptors(descriptor(), space, MSG_DONTWAIT, attachments_);
            if (size < 0 && errno == EAGAIN) break;
            if (size < 0) note_failure(errno);
            if (size <= 0) {
                close();
                break;
            }
            frames_.feed(stream_ ? stream_->receive(size) : space.first(size));
            if (stream_) send_bytes(stream_->take_output());
        }
    } catch (const crypto::Damaged&) {
        note_failure(EBADMSG);
        close();
    } catch (const wire::Malformed&) {
        note_failure(EPROTO);
        close();
    }
    return std::nullopt;
}

UniqueFd Line::take_attachment() { return attachments_.empty() ? UniqueFd() : std::move(attachments_.front()); }

// A process that exits with bytes unread resets its connections.
void Line::note_failure(int error) {
    if (error != ECONNRESET && error != EPIPE) error_ = error;
}

}  // namespace minimpi::oob::pmi
