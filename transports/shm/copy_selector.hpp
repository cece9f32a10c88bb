#pragma once

#include <array>
#include <chrono>

#include "support/autotuning.hpp"
#include "transports/transport.hpp"

namespace minimpi::transports::shm {

/// The receiver's choice between frames and single copy, for each power of two in size. Between distant cores frames
/// are twice as fast for data that was just written, and single copy a sixth faster for data that was sent before.
///
/// It is not for an exchange. What one rank saves there, the other would pay, and frames are rarely slower for both.
class CopySelector {
public:
    bool prefers_single_copy(std::size_t size);

    /// Of long frames from the sender.
    void note_read(std::size_t bytes) {
        if (!timed_ || single_copy_) return;
        read_ += bytes;
        // The end of a buffer may be too short for such a frame.
        if (read_ + buffers_ * Payload::long_size >= size_) stop_clock();
    }

    void note_single_copies_done() {
        if (timed_ && single_copy_) stop_clock();
    }

private:
    /// So that a timing ends, also in a steady stream.
    static constexpr unsigned most_timed_together = 8;

    [[gnu::noinline]] void stop_clock();

    /// Of the buffers that are being timed, if any. Other frames may blur their end, which does no harm.
    Autotuner* timed_ = nullptr;
    bool single_copy_ = false;
    unsigned buffers_ = 0;
    std::size_t size_ = 0;
    std::size_t read_ = 0;
    std::chrono::steady_clock::time_point start_;

    /// The first trial comes after a lap of the ring, when its page faults are over.
    std::array<Autotuner, 8> by_size_{{{8, 32}, {4, 32}, {2, 32}, {1, 32}, {0, 32}, {0, 32}, {0, 32}, {0, 32}}};
};

}  // namespace minimpi::transports::shm
