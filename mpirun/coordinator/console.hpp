// mpirun's own standard streams: the ranks' output, merged by whole lines, and the input of one rank.
#pragma once

#include <ctime>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "mpirun/control.hpp"
#include "mpirun/io/event_loop.hpp"
#include "mpirun/plan/request.hpp"

namespace minimpi::launcher {

/// Merges what many ranks print into one stream of whole lines. It does no I/O and reads no clock.
///
/// Text without a newline is held back. If the rest does not come soon it may be a prompt, and is shown; other ranks'
/// lines then wait for the end of that line, for a while, before they cut it short. A single source's bytes are never
/// changed.
class LineMerger {
public:
    using Source = std::pair<int, Stream>;
    using Label = std::function<std::string(Source)>;

    /// `label` gives what each line starts with. A prompt of `reading_rank` does not wait for ever for another's.
    LineMerger(Label label, int reading_rank) : label_(std::move(label)), reading_rank_(reading_rank) {}

    void add(Source source, std::string_view bytes);
    void end(Source source);

    /// To be called about ten times a second while `waiting()`.
    void tick();
    bool waiting() const;

    /// Gives up waiting for any line.
    void end_all();

    /// The text that is ready to be written.
    std::string take() { return std::exchange(ready_, {}); }

private:
    struct Unfinished {
        std::string bytes;
        int age = 0;
    };

    void append(std::string& to, std::optional<Source>& open, Source source, std::string_view bytes) const;
    void pass_on(Source source, std::string_view bytes);
    void release_held();

    Label label_;
    int reading_rank_;
    std::map<Source, Unfinished> unfinished_;
    std::string ready_;
    /// Whose line the output ends in the middle of.
    std::optional<Source> open_;
    /// The same, if that line was shown before its time and others wait for its end.
    std::optional<Source> awaited_;
    /// What waits for the end of the open line.
    std::string held_;
    std::optional<Source> held_open_;
    int held_age_ = 0;
};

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

/// Reads standard input for a rank on another host, at most a window ahead of that rank.
class InputRelay {
public:
    InputRelay(EventLoop& loop, std::function<void(Input)> send);
    InputRelay(const InputRelay&) = delete;

    /// Sends one more piece; to be called for each InputTaken.
    void read_more();

private:
    EventLoop& loop_;
    std::function<void(Input)> send_;
    Worker reader_;
    /// Belongs to the worker's thread.
    bool ended_ = false;
};

}  // namespace minimpi::launcher
