#include "libmpi/tools/tracer.hpp"

#include <unistd.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "libmpi/comm/communicator.hpp"
#include "libmpi/runtime/call.hpp"
#include "libmpi/runtime/process.hpp"
#include "oob/protocol.hpp"

namespace minimpi::trace {
namespace {

using oob::trace_clock;
using oob::TraceEvent;

// A batch with all of these still fits a frame.
constexpr std::size_t events_per_batch = 2048;
constexpr std::size_t most_names = 4096;

// In nanoseconds.
constexpr std::int64_t longest_gap_in_run = 100'000;
/// Limits what is lost of a rank that is killed.
constexpr std::int64_t between_batches = 500'000'000;

/// What has to be added to this host's clock to get mpirun's. It is 0 unless the clocks provably differ, since an
/// estimate would put the ranks of one host out of step.
std::int64_t clock_offset(oob::Client& client) {
    constexpr int attempts = 5;
    std::int64_t shortest = std::numeric_limits<std::int64_t>::max();
    std::int64_t offset = 0;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        const std::int64_t asked = trace_clock();
        client.send_trace({});
        const std::int64_t theirs = client.await_trace_written();
        const std::int64_t answered = trace_clock();
        if (answered - asked >= shortest) continue;
        shortest = answered - asked;
        offset = asked <= theirs && theirs <= answered ? 0 : theirs - (asked + shortest / 2);
    }
    return offset;
}

class Tracer final : public CallObserver {
public:
    explicit Tracer(oob::Client& client) : client_(client), offset_(clock_offset(client)) {}

    void enter(CallRecord& record) override { record.begin = now(); }

    void leave(const CallSite& site, const CallRecord& record) override {
        const std::int64_t end = now();
        add(event_of(site, record, end));
        if (finishing_ || batch_.events.size() >= events_per_batch || end - last_batch_ > between_batches) flush();
    }

    void flush() override {
        last_batch_ = now();
        try {
            // A forked child must leave its parent's connection alone.
            if (!batch_.events.empty() && ::getpid() == pid_) client_.send_trace(std::move(batch_));
            if (std::exchange(finishing_, false)) client_.await_trace_written();
        } catch (const std::runtime_error&) {
            // mpirun is gone, and the job with it.
            Call::observe(nullptr);
        }
        batch_ = {};
    }

    void finish() { finishing_ = true; }

    void note(const Communicator& comm, int peer, int tag, std::size_t bytes) {
        CallRecord& record = Call::current().record;
        const std::int32_t name = number_of(comm);
        const bool first = record.transfers++ == 0;
        record.bytes += bytes;
        record.communicator = first || record.communicator == name ? name : TraceEvent::none;
        record.peer = first || record.peer == peer ? peer : TraceEvent::none;
        record.tag = first || record.tag == tag ? tag : TraceEvent::none;
    }

private:
    std::int64_t now() const { return trace_clock() + offset_; }

    TraceEvent event_of(const CallSite& site, const CallRecord& record, std::int64_t end) {
        static constinit thread_local std::int32_t thread = TraceEvent::none;
        if (thread == TraceEvent::none) thread = threads_++;
        const auto [function, is_new] = functions_.try_emplace(site.function);
        if (is_new) function->second = add_name(site.function);

        // The call that started the tracer has no time of entry.
        const std::int64_t begin = std::min(std::max(record.begin, started_), end);
        TraceEvent event{
            .begin = begin, .end = end, .busy = end - begin, .function = function->second, .thread = thread};
        if (record.transfers == 0) return event;
        event.bytes = record.bytes;
        event.communicator = record.communicator;
        event.peer = record.peer;
        event.tag = record.tag;
        return event;
    }

    void add(const TraceEvent& event) {
        if (batch_.events.empty() || !continues(batch_.events.back(), event)) return batch_.events.push_back(event);
        TraceEvent& run = batch_.events.back();
        run.end = event.end;
        run.busy += event.busy;
        ++run.calls;
    }

    static bool continues(const TraceEvent& run, const TraceEvent& event) {
        const auto idle = [](const TraceEvent& call) {
            return call.communicator == TraceEvent::none && call.bytes == 0;
        };
        return run.function == event.function && run.thread == event.thread && idle(run) && idle(event) &&
               event.begin >= run.end && event.begin - run.end < longest_gap_in_run;
    }

    std::int32_t number_of(const Communicator& comm) {
        const std::string name = comm.name.empty() ? text("unnamed, of {} ranks", comm.size()) : comm.name;
        if (const auto known = communicators_.find(name); known != communicators_.end()) return known->second;
        if (communicators_.size() == most_names) return TraceEvent::none;
        return communicators_[name] = add_name(name);
    }

    std::int32_t add_name(std::string name) {
        batch_.names.push_back(std::move(name));
        return names_++;
    }

    oob::Client& client_;
    const pid_t pid_ = ::getpid();
    const std::int64_t offset_;
    const std::int64_t started_ = now();
    std::int64_t last_batch_ = started_;
    oob::TraceBatch batch_;
    std::unordered_map<const char*, std::int32_t> functions_;
    std::unordered_map<std::string, std::int32_t> communicators_;
    std::int32_t names_ = 0;
    std::int32_t threads_ = 0;
    bool finishing_ = false;
};

constinit Tracer* tracer = nullptr;

}  // namespace

void start(Process& process) {
    if (!process.job().traced || tracer) return;
    tracer = new Tracer(process.client());
    Call::observe(tracer);
    transfers_watched = true;
}

void finish() {
    if (tracer) tracer->finish();
}

void note_message(const Communicator& comm, int peer, int tag, std::size_t bytes) {
    if (tracer) tracer->note(comm, peer, tag, bytes);
}

void note_collective(const Communicator& comm, std::size_t bytes) {
    note_message(comm, TraceEvent::none, TraceEvent::none, bytes);
}

}  // namespace minimpi::trace
