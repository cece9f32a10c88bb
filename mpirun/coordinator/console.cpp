#include "mpirun/coordinator/console.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <thread>

#include "mpirun/plan/input.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

constexpr int ticks_before_showing = 2;
constexpr int ticks_before_cutting = 10;
/// Bounds the memory for one rank's unfinished line, and for all lines that wait.
constexpr std::size_t most_held_back = MiB;

}  // namespace

void LineMerger::add(Source source, std::string_view bytes) {
    const std::size_t lines = bytes.rfind('\n') + 1;
    if (lines > 0) {
        if (const auto start = unfinished_.extract(source)) pass_on(source, start.mapped().bytes);
        pass_on(source, bytes.substr(0, lines));
        bytes.remove_prefix(lines);
        if (awaited_ == source || held_.size() > most_held_back) release_held();
    }
    if (bytes.empty()) return;
    if (awaited_ == source) return pass_on(source, bytes);
    std::string& unfinished = unfinished_[source].bytes;
    unfinished += bytes;
    if (unfinished.size() > most_held_back) {
        release_held();
        end(source);
        awaited_ = source;
    }
}

void LineMerger::end(Source source) {
    if (const auto rest = unfinished_.extract(source)) pass_on(source, rest.mapped().bytes);
    if (awaited_ == source) release_held();
}

void LineMerger::tick() {
    if (!held_.empty() && ++held_age_ >= ticks_before_cutting) release_held();
    std::optional<Source> due;
    for (auto& [source, line] : unfinished_) {
        ++line.age;
        const bool may_cut = source.first == reading_rank_ && line.age >= ticks_before_cutting;
        if (may_cut || (!due && !awaited_ && line.age >= ticks_before_showing)) due = source;
    }
    if (!due) return;
    release_held();
    end(*due);
    awaited_ = due;
}

bool LineMerger::waiting() const {
    const auto has_unfinished = [&](Stream stream) { return unfinished_.contains({reading_rank_, stream}); };
    return !held_.empty() ||
           (awaited_ ? has_unfinished(Stream::output) || has_unfinished(Stream::error) : !unfinished_.empty());
}

void LineMerger::end_all() {
    release_held();
    while (!unfinished_.empty()) end(unfinished_.begin()->first);
}

void LineMerger::pass_on(Source source, std::string_view bytes) {
    // A rank that has gone on to its other stream is not about to end the line.
    if (awaited_ && awaited_ != source && awaited_->first == source.first) release_held();
    if (awaited_ && awaited_ != source) return append(held_, held_open_, source, bytes);
    append(ready_, open_, source, bytes);
}

void LineMerger::release_held() {
    awaited_.reset();
    held_age_ = 0;
    if (held_.empty()) return;
    if (open_) ready_ += '\n';
    ready_ += std::exchange(held_, {});
    open_ = std::exchange(held_open_, std::nullopt);
}

void LineMerger::append(std::string& to, std::optional<Source>& open, Source source, std::string_view bytes) const {
    if (open && open != source) to += '\n';
    const std::string label = label_(source);
    const bool ends_line = bytes.ends_with('\n');
    for (bool continued = open == source; !bytes.empty(); continued = false) {
        const std::size_t newline = label.empty() ? bytes.npos : bytes.find('\n');
        const std::string_view line = bytes.substr(0, newline == bytes.npos ? newline : newline + 1);
        if (!continued) to += label;
        to += line;
        bytes.remove_prefix(line.size());
    }
    open = ends_line ? std::nullopt : std::optional(source);
}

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

namespace {

constexpr std::size_t input_piece = 64 * KiB;

Bytes read_standard_input() {
    Bytes bytes(input_piece);
    for (;;) {
        const ssize_t size = ::read(STDIN_FILENO, bytes.data(), bytes.size());
        if (size < 0 && errno == EAGAIN) {
            pollfd readable{STDIN_FILENO, POLLIN, 0};
            ::poll(&readable, 1, -1);
        } else if (size < 0 && errno == EIO && ::tcgetpgrp(STDIN_FILENO) >= 0) {
            // We are in the background. The rank may never want input, so the job is not stopped for it.
            std::this_thread::sleep_for(Seconds(0.2));
        } else if (size >= 0 || errno != EINTR) {
            bytes.resize(size < 0 ? 0 : size);
            return bytes;
        }
    }
}

}  // namespace

InputRelay::InputRelay(EventLoop& loop, std::function<void(Input)> send) : loop_(loop), send_(std::move(send)) {
    for (std::size_t piece = 0; piece < stream_window / input_piece; ++piece) read_more();
}

void InputRelay::read_more() {
    reader_.add([this] {
        if (ended_) return;
        Input input{read_standard_input()};
        ended_ = input.bytes.empty();
        loop_.post([this, input = std::move(input)] { send_(input); });
    });
}

}  // namespace minimpi::launcher
