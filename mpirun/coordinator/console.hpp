#pragma once

#include <ctime>
#include <deque>
#include <set>

#include "mpirun/coordinator/line_merger.hpp"
#include "mpirun/io/worker.hpp"
#include "mpirun/plan/request.hpp"

namespace minimpi::launcher {

/// mpirun's standard output and error, and the files that the ranks' output goes to.
class Console {
public:
    /// Output has been lost; `error` is an errno value.
    using FailureHandler = std::function<void(int error, const std::string& destination)>;

    /// `request` outlives this.
    Console(EventLoop& loop, const Request& request, FailureHandler failed);
    Console(const Console&) = delete;

    /// Comes before any rank's output.
    void begin(const oob::Job& job);

    /// Calls `written` when the output takes no more room here than an unfinished line does.
    void show(const Output& output, Callback written);

    /// Prints a line of mpirun's own.
    void say(const std::string& message);

    /// Stops waiting for the ends of lines.
    void end_lines();

    /// Calls `done` when everything has been written.
    void flush(Callback done);

private:
    /// One file that we write to. If standard output and error are the same file they share one, or their lines
    /// would mix.
    struct Sink {
        Sink(EventLoop& loop, int file, LineMerger lines) : fd(file), merger(std::move(lines)), ticker(loop) {}

        int fd;
        LineMerger merger;
        Timer ticker;
        Worker writer;
        bool writing = false;
        bool broken = false;
        /// For the text that is ready in `merger`.
        std::vector<Callback> when_written;
    };

    Sink& sink_of(Stream stream) { return stream == Stream::error ? sinks_.back() : sinks_.front(); }
    LineMerger new_merger() const;
    std::string expand(std::string_view pattern, LineMerger::Source source) const;
    const std::string& path_of(const std::string& pattern, LineMerger::Source source);
    void write(Sink& sink);
    void write_ended(Sink& sink, int error, const std::vector<Callback>& callbacks);
    void append_to_file(const std::string& path, std::string bytes);
    /// Wraps `callback` so that it also waits for the writes to files that have been asked for by then.
    Callback after_files(Callback callback);

    EventLoop& loop_;
    const OutputStyle& style_;
    int input_rank_;
    FailureHandler failed_;
    std::time_t started_ = std::time(nullptr);
    std::vector<std::string> hosts_;
    std::vector<std::uint32_t> host_of_rank_;
    std::deque<Sink> sinks_;
    /// By pattern, of which each stream has its own, and rank.
    std::map<std::pair<const std::string*, int>, std::string> paths_;
    /// Ranks may share a file, so each has its lines merged.
    std::map<std::string, LineMerger> redirected_;
    std::set<std::string> files_begun_;
    Worker file_writer_;
};

}  // namespace minimpi::launcher
