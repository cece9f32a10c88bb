// The point-to-point engine: what the rest of the library sends, receives and waits with.
#pragma once

#include <array>
#include <list>
#include <span>
#include <vector>

#include "libmpi/engine/arbiter.hpp"
#include "libmpi/engine/observer.hpp"
#include "libmpi/engine/vci.hpp"
#include "support/function_ref.hpp"

namespace minimpi::engine {

/// What the engine needs from the process around it.
class Surroundings {
public:
    /// A descriptor that ends a sleep, after which `attend` is called; -1 if there is none.
    virtual int descriptor() const = 0;
    virtual void attend() = 0;

    /// Names a process of another job for the user.
    virtual std::string describe(ProcessName process) = 0;

    /// Ends the job, for an error that leaves operations half done and so cannot be returned from a call.
    [[noreturn]] virtual void give_up(const std::exception& error) = 0;

protected:
    ~Surroundings() = default;
};

/// Moves messages between this process and its peers. It has no thread of its own: operations advance while some MPI
/// call makes progress.
///
/// An operation fails if it needs a process of another job that has exited. Within a job that takes a fault of the
/// program, which the launcher sees from both sides and reports.
///
/// Progress, tests and waits are for any holder of a lock, and cover all VCIs. The rest needs the whole lock.
class Engine final : public Vci {
public:
    Engine(ProcessName self, int job_size, const Backoff& backoff, Surroundings& surroundings);

    /// From 1 on. Null until it has been added.
    Vci* vci(lock::Scope number) const { return numbered_[number]; }
    Vci& add_vci(lock::Scope number);
    /// This one, and those that have been added.
    std::span<Vci* const> vcis() const { return vcis_; }

    /// Null unless the process is known to have exited, and all that it sent has been read. If only others of its job
    /// are known to have, this sets about finding out.
    const Error* failure_of(ProcessName name);

    /// If not, `Send::await` has nothing to do for the requests that this thread's lock covers.
    bool may_have_queued_sends() const {
        const Vci& held = held_vci();
        return held.outbound_.has_queued_sends() || (&held == this && has_vcis());
    }

    using Vci::start;
    void start(Recall& recall, Completion& completion);
    void start(Watch& watch, Completion& completion) { scheduler_.start(watch, completion); }

    /// One round of everything that can be done without waiting. Returns whether anything happened.
    bool progress() { return advance(Round::thorough) != News::none; }

    /// Makes progress once, unless `done` holds already, and returns whether it holds. Since programs call this in a
    /// loop, a fruitless round gives way to other processes.
    bool test(FunctionRef<bool()> done, Explanation explain = Unexplained());

    /// See `Backoff::note_other_work`.
    void note_request_ended_by_test() { held_vci().backoff_.note_other_work(); }

    /// The same as `test`, for a result that the program gets to see.
    bool test_for_program(FunctionRef<bool()> done, Explanation explain) {
        return arbiter_ ? arbiter_->test(done, explain) : test(done, explain);
    }

    /// Makes progress until `done` holds. Every blocking call ends up here. It spins while this process has a core to
    /// itself, yields while it shares one, and then sleeps. Other threads run meanwhile.
    void wait(FunctionRef<bool()> done, Explanation explain = Unexplained(), Outlook outlook = Outlook::soon);

    /// Once all of its operations are over, throws the error of the first that failed, if one did.
    void wait(Completion& completion, Explanation explain = Unexplained()) {
        if (!completion.done()) wait([&] { return completion.done(); }, explain);
        completion.throw_if_failed();
    }

    /// For what no frame announces, and `reason` names: `done` is also looked at when one of `descriptors` is ready.
    void wait_outside(std::span<const pollfd> descriptors, FunctionRef<bool()> done, std::string_view reason);

    /// From now on no sleep lasts while one of `descriptors` is ready, for a `Watch` that no peer nudges. They stay.
    void wake_on(std::span<const pollfd> descriptors) { outside_.push_back(descriptors); }

    /// Waits until every send has completed, also those whose requests were freed.
    void finish_sends();

    /// Waits until every frame so far would reach its peer even if this process ended.
    void flush();

    /// The engine's last call.
    void close_transports();

    /// `transport` is the one that nudges.
    void set_host_transport(transports::Transport& transport) { host_transport_ = &transport; }

    /// If not, what this process has just stored in shared memory needs no `Peer::nudge`.
    bool neighbours_may_sleep() const { return host_transport_ && host_transport_->neighbours_may_sleep(); }

    Observers& observers() { return observers_; }

    /// Null unless a tool makes or records choices. It is set before the first receive, and outlives the engine.
    Arbiter* arbiter() const { return arbiter_; }
    void set_arbiter(Arbiter& arbiter) {
        arbiter_ = &arbiter;
        observers_.ask_for_receives();
        outbound_.keep_to_eager_limit();
    }

    /// It rises when a wait begins or ends, and with each round of progress in which something has happened. So a
    /// thread that has called `Observer::before_sleep` is in that same wait for as long as the number stays.
    std::uint64_t activity() const;

private:
    /// A quick round, of which a wait makes many, mostly leaves out the VCIs in which nothing is likely to happen.
    enum class Round { quick, thorough };
    /// What happens in a VCI that other threads attend to keeps this one awake only while there is more of it.
    enum class News { none, for_others, some };

    bool has_vcis() const { return vcis_.size() > 1; }
    Vci& held_vci() const { return *numbered_[lock::scope()]; }

    News advance(Round round) {
        if (has_vcis()) [[unlikely]] {
            return advance_with_vcis(round);
        }
        return advance_own() ? News::some : News::none;
    }

    bool advance_own();
    News advance_with_vcis(Round round);
    bool advance_vci(Vci& vci);
    News advance_all(Round round, const Vci* left_out);
    News widen_for_round(Vci& held);

    /// Returns whether any operation failed, or any peer.
    bool fail_ended_peers();
    /// For a wait that has come to sleep, and may do so behind another thread.
    void rest(FunctionRef<bool()> done, Explanation explain, bool& told_poller);
    /// `time_limit` is asked only if it does come to sleep.
    void sleep(FunctionRef<bool()> done, FunctionRef<std::chrono::milliseconds()> time_limit);

    Surroundings& surroundings_;
    Observers observers_;
    Arbiter* arbiter_ = nullptr;
    transports::Transport* host_transport_ = nullptr;
    bool any_peer_failed_ = false;
    /// It wraps round.
    std::uint8_t busy_rounds_ = 0;
    std::list<Vci> added_;
    std::vector<Vci*> vcis_{this};
    std::array<Vci*, lock::most_vcis + 1> numbered_{this};
    /// When a thread that holds one VCI should next make progress in all, and how long that was after the last time.
    Clock::time_point next_wide_round_;
    Clock::duration between_wide_rounds_{};
    /// Of the threads in `wait_outside`, and from `wake_on`.
    std::list<std::span<const pollfd>> outside_;
};

}  // namespace minimpi::engine
