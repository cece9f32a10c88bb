#include "mpirun/agent/output_pipes.hpp"

#include <sys/stat.h>

#include "mpirun/io/spawn.hpp"
#include "mpirun/io/stream.hpp"

namespace minimpi::launcher {

UniqueFd OutputPipes::open(int rank, Stream stream) {
    Pipe pipe = make_pipe();
    pipes_.emplace(Source(rank, stream), Descriptor(loop_, set_aside(std::move(pipe.reading))));
    watch({rank, stream});
    return std::move(pipe.writing);
}

void OutputPipes::acknowledge(const OutputWritten& written) {
    Window& window = window_of(written.stream);
    window.used -= written.size;
    // Those that have waited longest go first, so that no rank's output starves.
    while (window.used < stream_window && !window.waiting.empty()) {
        const Source source = window.waiting.front();
        window.waiting.pop_front();
        if (pipes_.contains(source)) forward(source);
        watch(source);
    }
}

void OutputPipes::catch_up(int rank) {
    drain({rank, Stream::output});
    drain({rank, Stream::error});
}

void OutputPipes::close_all() {
    while (!pipes_.empty()) {
        const Source source = pipes_.begin()->first;
        drain(source);
        if (pipes_.contains(source)) close(source);
    }
}

std::set<PipeId> OutputPipes::open_pipes() const {
    std::set<PipeId> ids;
    for (const auto& entry : pipes_) {
        struct stat pipe {};
        if (::fstat(entry.second.get(), &pipe) == 0) ids.insert(pipe.st_ino);
    }
    return ids;
}

bool OutputPipes::has_been_active() {
    return std::exchange(active_, false) || !windows_[0].waiting.empty() || !windows_[1].waiting.empty();
}

void OutputPipes::watch(Source source) {
    const auto pipe = pipes_.find(source);
    if (pipe == pipes_.end()) return;
    pipe->second.when_readable([this, source] {
        Window& window = window_of(source.second);
        if (window.used >= stream_window) return window.waiting.push_back(source);
        forward(source);
        watch(source);
    });
}

std::size_t OutputPipes::forward(Source source) {
    const std::optional<ByteView> bytes = read_some(pipes_.at(source));
    if (!bytes) close(source);
    if (!bytes || bytes->empty()) return 0;
    active_ = true;
    window_of(source.second).used += bytes->size();
    uplink_(Output{source.first, source.second, {reinterpret_cast<const char*>(bytes->data()), bytes->size()}});
    return bytes->size();
}

void OutputPipes::drain(Source source) {
    // Stops at the most that a pipe holds, because a child of the rank may go on printing for ever.
    for (std::size_t total = 0; total <= MiB && pipes_.contains(source);) {
        const std::size_t size = forward(source);
        if (size == 0) return;
        total += size;
    }
}

void OutputPipes::close(Source source) {
    pipes_.erase(source);
    uplink_(Output{source.first, source.second, {}});
    closed_();
}

}  // namespace minimpi::launcher
