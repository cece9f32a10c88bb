#pragma once

#include <array>
#include <deque>
#include <map>
#include <set>

#include "mpirun/control.hpp"
#include "mpirun/io/event_loop.hpp"
#include "support/processes.hpp"

namespace minimpi::launcher {

/// Sends what the ranks of a host print to the coordinator. While a stream's window is full its pipes are not read,
/// so the ranks that print wait, and nothing else does.
class OutputPipes {
public:
    /// `closed` is called whenever a pipe has reached its end.
    OutputPipes(EventLoop& loop, const Uplink& uplink, Callback closed)
        : loop_(loop), uplink_(uplink), closed_(std::move(closed)) {}

    /// Returns the end for the rank to write to.
    UniqueFd open(int rank, Stream stream);

    void acknowledge(const OutputWritten& written);

    /// Sends what `rank` has printed so far, whatever the window: it must arrive before the news of the rank's end.
    void catch_up(int rank);

    /// Sends what is left and closes all pipes.
    void close_all();

    bool all_closed() const { return pipes_.empty(); }
    std::set<PipeId> open_pipes() const;

    /// Whether output has come since the last call, or is held up now.
    bool has_been_active();

private:
    using Source = std::pair<int, Stream>;

    struct Window {
        std::size_t used = 0;
        std::deque<Source> waiting;
    };

    Window& window_of(Stream stream) { return windows_[stream == Stream::error ? 1 : 0]; }
    void watch(Source source);
    std::size_t forward(Source source);
    void drain(Source source);
    void close(Source source);

    EventLoop& loop_;
    const Uplink& uplink_;
    Callback closed_;
    std::map<Source, Descriptor> pipes_;
    std::array<Window, 2> windows_;
    bool active_ = false;
};

}  // namespace minimpi::launcher
