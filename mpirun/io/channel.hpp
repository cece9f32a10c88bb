// Messages between the coordinator and an agent, over pipes that never block the event loop.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "mpirun/io/event_loop.hpp"
#include "oob/framing.hpp"
#include "support/bytes.hpp"

namespace minimpi::launcher {

// Reading and writing pipes and sockets without ever blocking the event loop.

struct Pipe {
    UniqueFd reading;
    UniqueFd writing;
};

/// Both ends close on exec. Throws std::system_error.
Pipe make_pipe();

/// Reads once. The result is valid until the next call, empty if nothing has arrived, and absent at the end.
std::optional<ByteView> read_some(const Descriptor& from);

/// Writes pieces in order, as fast as the other side takes them. Drops them once that side has closed.
class WriteQueue {
public:
    struct Piece {
        Bytes bytes;
        /// Passed with the first byte; for sockets only.
        std::vector<UniqueFd> descriptors;
        /// Called when the piece has been written or dropped.
        Callback done;
    };

    /// `to` outlives the queue.
    explicit WriteQueue(Descriptor& to) : to_(to) {}

    void push(Piece piece);
    std::size_t length() const { return pieces_.size(); }

private:
    void flush();
    ssize_t write_some(Piece& piece);

    Descriptor& to_;
    std::deque<Piece> pieces_;
    std::size_t written_ = 0;
    bool flushing_ = false;
};

/// Frames in both directions, over one socket or two pipes. Handlers may close the channel, but not destroy it.
class Channel {
public:
    struct Handlers {
        /// May throw wire::Malformed, which ends the channel.
        std::function<void(ByteView frame)> received;
        /// The other side has closed, or has sent what `garbage` describes.
        std::function<void(const std::string& garbage)> ended;
        /// Bytes have arrived. May be empty.
        Callback heard;
    };

    /// `output` is empty if `input` is a socket.
    Channel(Descriptor input, Descriptor output, oob::FrameReader frames, Handlers handlers);
    Channel(const Channel&) = delete;

    void send(Bytes frame, std::vector<UniqueFd> descriptors = {});

    /// Handles at once all that has arrived.
    void catch_up();

    void close();

    std::size_t bytes_moved() const { return bytes_moved_; }

private:
    void watch();
    bool receive_once();
    void end(const std::string& garbage);

    Descriptor input_;
    Descriptor output_;
    WriteQueue queue_;
    oob::FrameReader frames_;
    Handlers handlers_;
    std::size_t bytes_moved_ = 0;
    bool receiving_ = false;
};

/// Sends heartbeats over a connection, and notices when the other side has fallen silent. It counts its own beats and
/// not the time, so a process that was stopped or starved does not blame the other side.
class HeartbeatMonitor {
public:
    HeartbeatMonitor(EventLoop& loop, Callback beat, Callback silent)
        : timer_(loop), beat_(std::move(beat)), silent_(std::move(silent)) {}

    void start(Seconds limit) {
        limit_ = limit;
        heard();
        wait();
    }

    void stop() { timer_.cancel(); }
    void heard() { silence_ = {}; }

private:
    void wait() {
        const Seconds interval = std::min(Seconds(1), limit_ / 10);
        timer_.start(interval, [this, interval] {
            silence_ += interval;
            if (silence_ > limit_) return silent_();
            beat_();
            wait();
        });
    }

    Timer timer_;
    Callback beat_;
    Callback silent_;
    Seconds limit_{};
    Seconds silence_{};
};

}  // namespace minimpi::launcher
