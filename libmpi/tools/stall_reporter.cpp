// Notices that a wait has stalled, and tells the launcher, which looks for a deadlock in all ranks' reports.
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <optional>

#include "libmpi/runtime/call.hpp"
#include "libmpi/runtime/process.hpp"
#include "libmpi/tools/idle_threads.hpp"
#include "libmpi/tools/local_diagnosis.hpp"
#include "libmpi/tools/snapshot.hpp"
#include "libmpi/tools/tools.hpp"
#include "support/immortal.hpp"
#include "support/settings.hpp"

namespace minimpi::diagnosis {
namespace {

using std::chrono::milliseconds;

/// A wait in which nothing happens for this long has stalled.
constexpr milliseconds stall{300};
/// A rank that tests in a loop listens to the launcher this often.
constexpr milliseconds between_looks{100};
/// A rank that leaves more time between two tests is doing something else, unless it sleeps meanwhile.
constexpr milliseconds longest_pause{250};
constexpr milliseconds longest_sleep_between_tests{2500};
constexpr milliseconds between_thread_counts{1000};

std::chrono::nanoseconds time_on(clockid_t clock) {
    timespec now{};
    ::clock_gettime(clock, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

/// Good to a few milliseconds, and cheap enough for every fruitless test.
milliseconds coarse_time() { return std::chrono::duration_cast<milliseconds>(time_on(CLOCK_MONOTONIC_COARSE)); }

pid_t own_thread_id() {
    static constinit thread_local pid_t id = 0;
    if (id == 0) id = static_cast<pid_t>(::syscall(SYS_gettid));
    return id;
}

/// An epoch lasts while the engine does nothing, the same threads wait, and the others stay idle or stay in doubt.
///
/// Where several threads wait, one begins a snapshot and each of the others adds its own wait. Only a thread itself can
/// tell that its wait is not over: another thread may have ended it, or it may be in a user's callback. Since they all
/// do so after the rest were found idle, no call can have ended a wait unnoticed. The counts of frames are from the
/// beginning, so a frame that arrives meanwhile is still under way in the snapshot.
class StallReporter final : public Observer {
public:
    explicit StallReporter(Process& process) : process_(process) { process.observe(*this); }

    void before_sleep(Explanation explain, milliseconds& limit) override {
        const milliseconds now = coarse_time();
        note_activity(now);
        if (std::ranges::find(waiters_, own_thread_id()) == waiters_.end()) {
            waiters_.push_back(own_thread_id());
            idle_.reset();
            begin_epoch(now);
        }
        look(explain, now, false);
        const bool overdue = now - last_progress_ >= std::chrono::duration<double>(settings().hang_warning);
        if (overdue && !warned_ && !process_.client().finds_deadlocks()) warned_ = warn_of_stall(process_, explain);
        limit = std::min(limit, told_ || draft_ ? between_thread_counts : epoch_began_ + stall - now);
    }

    void after_test(Explanation explain) override {
        const milliseconds now = coarse_time();
        const milliseconds pause = now - std::exchange(last_test_, now);
        if (now - last_look_ < between_looks) return;
        const milliseconds since_look = now - std::exchange(last_look_, now);
        const std::chrono::nanoseconds cpu_time = time_on(CLOCK_PROCESS_CPUTIME_ID);
        const bool has_slept = 100 * (cpu_time - std::exchange(cpu_time_, cpu_time)) < since_look;
        if (pause > (has_slept ? longest_sleep_between_tests : longest_pause)) note_progress(now);
        process_.client().poll();
        note_activity(now);
        look(explain, now, true);
    }

private:
    /// A snapshot to which threads have yet to add their waits.
    struct Draft {
        oob::Snapshot snapshot;
        std::vector<pid_t> missing;
        /// The survey that it answers, or 0.
        std::uint64_t survey = 0;
    };

    void begin_epoch(milliseconds now) {
        ++epoch_;
        epoch_began_ = now;
        told_ = false;
        draft_.reset();
    }

    void note_progress(milliseconds now) {
        last_progress_ = now;
        begin_epoch(now);
    }

    void note_activity(milliseconds now) {
        const std::uint64_t activity = process_.engine().activity();
        if (std::exchange(activity_, activity) == activity) return;
        waiters_.clear();
        note_progress(now);
    }

    void look(Explanation explain, milliseconds now, bool polling) {
        // A frame that nobody reads would be under way for good, and stand in the way of every proof.
        process_.open_vcis_of_neighbours();
        if (told_ && count_exits(process_) != exits_) begin_epoch(now);
        // Nothing announces that the last other thread has ended or become idle, which may make a deadlock certain.
        if (told_ && has_threads_ && now - threads_counted_ >= between_thread_counts) count_threads(now, polling);

        if (draft_ && std::erase(draft_->missing, own_thread_id()) > 0) {
            draft_->snapshot.waits.push_back(describe_wait(process_, explain, draft_->snapshot.survey));
            send_if_complete();
        }
        if (!draft_ && !told_ && now - epoch_began_ >= stall) report(explain, now, polling, 0);
        const std::uint64_t survey = process_.client().last_survey();
        if (!draft_ && answered_ != survey) report(explain, now, polling, survey);
    }

    bool judges_itself() const { return process_.job().size == 1 && !process_.client().finds_deadlocks(); }

    void report(Explanation explain, milliseconds now, bool polling, std::uint64_t survey) {
        count_threads(now, polling);
        Call::flush_observers();
        exits_ = count_exits(process_);
        if (exits_ > 0 && !polling && !further_threads_ && waiters_.size() == 1)
            refuse_hopeless_wait(process_, explain);

        // A process that judges itself needs all that a survey would ask for.
        oob::Snapshot snapshot = take_snapshot(process_, explain, judges_itself() ? 1 : survey);
        snapshot.epoch = epoch_;
        snapshot.stalled = now - last_progress_ >= stall;
        snapshot.waits[0].polling = polling;
        snapshot.further_threads = further_threads_;
        snapshot.has_threads = has_threads_;
        snapshot.threads_communicate = process_.threads_communicate();
        draft_ = Draft{std::move(snapshot), waiters_, survey};
        std::erase(draft_->missing, own_thread_id());
        if (!draft_->missing.empty()) lock::wake_sleepers();
        send_if_complete();
    }

    void send_if_complete() {
        if (!draft_->missing.empty()) return;
        judges_itself() ? refuse_own_deadlock(draft_->snapshot) : process_.client().report(draft_->snapshot);
        if (draft_->survey == 0) {
            told_ = true;
        } else {
            answered_ = draft_->survey;
        }
        draft_.reset();
    }

    // At the lower thread levels the other threads seldom matter to a proof, and OpenMP may have hundreds.
    void count_threads(milliseconds now, bool polling) {
        threads_counted_ = now;
        const bool any = has_threads();
        std::optional<IdleThreads> idle;
        if (any && !polling && process_.threads_communicate()) idle = idle_threads(waiters_, idle_);
        const bool threads = any && !idle;
        const bool further = threads && process_.threads_communicate();
        if (threads != has_threads_ || further != further_threads_ || idle != idle_) begin_epoch(now);
        has_threads_ = threads;
        further_threads_ = further;
        idle_ = std::move(idle);
    }

    Process& process_;
    std::uint64_t activity_ = 0;
    std::uint64_t epoch_ = 0;
    std::uint64_t answered_ = 0;
    std::size_t exits_ = 0;
    /// The threads that have gone to sleep in a wait since the last activity, and the rest if they are all idle.
    std::vector<pid_t> waiters_;
    std::optional<IdleThreads> idle_;
    std::optional<Draft> draft_;
    /// Whether the launcher has been told that this epoch is a stall.
    bool told_ = false;
    bool warned_ = false;
    bool has_threads_ = false;
    bool further_threads_ = false;
    milliseconds last_progress_{};
    milliseconds epoch_began_{};
    milliseconds threads_counted_{};
    milliseconds last_test_{};
    milliseconds last_look_{};
    /// Of the process, at the last look of a thread that polls.
    std::chrono::nanoseconds cpu_time_{};
};

}  // namespace
}  // namespace minimpi::diagnosis

void minimpi::tools::start_stall_reporter(Process& process) {
    static Immortal<diagnosis::StallReporter> reporter(process);
}
