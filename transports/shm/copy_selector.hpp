#pragma once

#include <array>
#include <chrono>
#include <cstdint>

#include "support/autotuning.hpp"

namespace minimpi::transports::shm {

/// The receiver's choice between the ring and single copy, for each power of two in size. Between distant cores the
/// ring is twice as fast for data that was just written, and single copy for data that was sent before. A ping-pong
/// of 16 MiB takes 1.14 times as long there without this choice.
class CopySelector {
public:
    /// `bytes_read` is how far the ring from the sender has been read.
    bool prefers_single_copy(std::size_t size, std::uint64_t bytes_read);

    void note_read(std::uint64_t bytes_read) {
        if (bytes_read >= through_ring_at_) stop_clock();
    }

    void note_single_copies_done() {
        if (timed_ && through_ring_at_ == never) stop_clock();
    }

private:
    static constexpr std::uint64_t never = UINT64_MAX;
    /// So that a timing ends, also in a steady stream.
    static constexpr unsigned most_timed_together = 8;

    [[gnu::noinline]] void stop_clock();

    /// Of the buffers that are being timed, if any. Other frames may blur their end, which does no harm.
    std::uint64_t through_ring_at_ = never;
    Autotuner* timed_ = nullptr;
    unsigned buffers_ = 0;
    std::size_t size_ = 0;
    std::chrono::steady_clock::time_point start_;

    /// The first trial comes after a lap of the ring, when its page faults are over.
    std::array<Autotuner, 8> by_size_{{{8, 32}, {4, 32}, {2, 32}, {1, 32}, {0, 32}, {0, 32}, {0, 32}, {0, 32}}};
};

}  // namespace minimpi::transports::shm
