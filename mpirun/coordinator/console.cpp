#include "mpirun/coordinator/console.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "mpirun/plan/output_pattern.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

constexpr LineMerger::Source mpirun_itself{-1, Stream::error};

bool same_file(int one, int other) {
    struct stat first {};
    struct stat second {};
    return ::fstat(one, &first) == 0 && ::fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/// Opens the file each time, because a job may have more ranks than this process may have files. Returns 0 or an errno
/// value.
int add_to_file(const std::filesystem::path& path, bool first, std::string_view bytes) {
    std::error_code no_folder;
    if (first && path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), no_folder);
    const UniqueFd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (first ? O_TRUNC : O_APPEND), 0666));
    return file ? write_fully(file.get(), bytes) : no_folder ? no_folder.value() : errno;
}

}  // namespace

Console::Console(EventLoop& loop, const Request& request, FailureHandler failed)
    : loop_(loop), style_(request.output), input_rank_(request.input_rank), failed_(std::move(failed)) {
    sinks_.emplace_back(loop, STDOUT_FILENO, new_merger());
    if (!same_file(STDOUT_FILENO, STDERR_FILENO)) sinks_.emplace_back(loop, STDERR_FILENO, new_merger());
}

void Console::begin(const oob::Job& job) {
    hosts_ = job.hosts;
    host_of_rank_ = job.host_of_rank;
}

void Console::show(const Output& output, Callback written) {
    const LineMerger::Source source{output.rank, output.stream};
    const auto stream = static_cast<std::size_t>(output.stream);
    Sink& sink = sink_of(output.stream);
    if (!style_.copies[stream].empty()) append_to_file(path_of(style_.copies[stream], source), output.bytes);
    if (!style_.to_copies_only && style_.only_rank.value_or(output.rank) == output.rank) {
        const bool redirected = !style_.redirections[stream].empty();
        const std::string path = redirected ? path_of(style_.redirections[stream], source) : "";
        LineMerger& merger = redirected ? redirected_.try_emplace(path, new_merger()).first->second : sink.merger;
        if (output.bytes.empty()) {
            merger.end(source);
        } else {
            merger.add(source, output.bytes);
        }
        if (redirected) append_to_file(path, merger.take());
    }
    sink.when_written.push_back(after_files(std::move(written)));
    write(sink);
}

void Console::say(const std::string& message) {
    Sink& sink = sink_of(Stream::error);
    sink.merger.add(mpirun_itself, text("mpirun: {}\n", message));
    write(sink);
}

void Console::end_lines() {
    for (Sink& sink : sinks_) sink.merger.end_all();
    for (auto& [path, merger] : redirected_) {
        merger.end_all();
        append_to_file(path, merger.take());
    }
}

void Console::flush(Callback done) {
    sinks_.back().when_written.emplace_back([this, done = after_files(std::move(done))] {
        sinks_.front().when_written.push_back(done);
        write(sinks_.front());
    });
    for (Sink& sink : sinks_) write(sink);
}

LineMerger Console::new_merger() const {
    const auto label = [this](LineMerger::Source source) {
        return source == mpirun_itself || style_.label.empty() ? "" : expand(style_.label, source);
    };
    return {label, input_rank_};
}

std::string Console::expand(std::string_view pattern, LineMerger::Source source) const {
    const std::uint32_t host = host_of_rank_.at(source.first);
    return expand_output_pattern(pattern, {source.first, source.second, hosts_.at(host), host, started_});
}

/// A name with the time in it is that of the stream's first bytes.
const std::string& Console::path_of(const std::string& pattern, LineMerger::Source source) {
    std::string& path = paths_[{&pattern, source.first}];
    if (path.empty()) path = expand(pattern, source);
    return path;
}

void Console::write(Sink& sink) {
    if (sink.writing) return;
    std::string ready = sink.merger.take();
    std::vector<Callback> callbacks = std::exchange(sink.when_written, {});
    if (ready.empty() || sink.broken) {
        for (Callback& callback : callbacks) loop_.post(std::move(callback));
        if (!sink.merger.waiting() || sink.ticker.running()) return;
        // No line ages while we write: its end may be waiting for room in the window.
        return sink.ticker.start(Seconds(0.1), [this, &sink] {
            if (!sink.writing) sink.merger.tick();
            write(sink);
        });
    }
    sink.writing = true;
    sink.writer.add([this, &sink, ready = std::move(ready), callbacks = std::move(callbacks)] {
        const int error = write_fully(sink.fd, ready);
        loop_.post([this, &sink, error, callbacks] { write_ended(sink, error, callbacks); });
    });
}

void Console::write_ended(Sink& sink, int error, const std::vector<Callback>& callbacks) {
    sink.writing = false;
    sink.broken = error != 0;
    if (sink.broken) failed_(error, sink.fd == STDOUT_FILENO ? "standard output" : "standard error");
    for (const Callback& callback : callbacks) callback();
    write(sink);
}

void Console::append_to_file(const std::string& path, std::string bytes) {
    const bool first = files_begun_.insert(path).second;
    file_writer_.add([this, path, first, bytes = std::move(bytes)] {
        const int error = add_to_file(path, first, bytes);
        if (error != 0) loop_.post([this, error, path] { failed_(error, quote(path)); });
    });
}

Callback Console::after_files(Callback callback) {
    if (files_begun_.empty()) return callback;
    return [this, callback = std::move(callback)] { file_writer_.add([this, callback] { loop_.post(callback); }); };
}

}  // namespace minimpi::launcher
