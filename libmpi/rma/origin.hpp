// The origin's side of `protocol.hpp`: it cuts operations into commands, and counts what is unfinished at each target.
//
// Commands to one target go out in the order of their calls, and an error waits for the call that completes them.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "libmpi/engine/observer.hpp"
#include "libmpi/rma/operation.hpp"
#include "libmpi/rma/protocol.hpp"

namespace minimpi::rma {

/// What a call that completes operations does to their epoch.
enum class Epoch { stays_open, closes };

/// A call that starts something waits only while too much is under way already.
class Origin {
public:
    Origin(Messenger& messenger, int ranks) : messenger_(messenger), targets_(ranks) {}

    /// `target` is the operation's place, in offsets. `request` hears when its buffers are the user's again.
    void start(const RmaOperation& operation, const Buffer& target, engine::Completion* request);

    void start_lock(int rank, LockType type, engine::Completion& granted);

    /// Makes `finish` wait until everything so far has been carried out at the target too.
    void start_flush(int rank);
    /// The same, after which the target releases the lock.
    void start_unlock(int rank, LockType type);

    /// Waits until the buffers of all operations so far to `rank` are the user's again. Returns whether it had to.
    bool finish(int rank);

    /// Keeps an error for the call that completes the operations on `rank`.
    void defer_error(int rank, const Error& error) { targets_[rank].waiter()->error = &error; }
    /// Throws if the target has refused an access since the last such call. Likewise if it has been found to have
    /// exited, but that error stays until the epoch closes, since other threads' operations have failed too.
    void report_error(int rank, Epoch epoch);
    /// The same for all targets. It names one, and leaves none to fail a later epoch.
    void report_errors(Epoch epoch);

private:
    struct Outstanding {
        /// Other threads may start tasks for as long as one waits, so they are counted in generations: the present
        /// one, and the one before it, which only shrinks.
        std::array<engine::Completion, 2> tasks;
        std::uint64_t generation = 0;
        /// Whether an update without a reply has gone out since the last flush.
        bool unconfirmed = false;
        /// Whether a `write` or `read` may be under way, which later commands can overtake.
        bool streaming = false;

        engine::Completion* waiter() { return &tasks[generation % 2]; }
        const Error* take_error(Epoch epoch);
        bool idle() const { return tasks[0].done() && tasks[1].done(); }
        /// Begins new generations, as far as the old ones are over.
        bool reaches(std::uint64_t wanted);
    };

    void stream(const RmaOperation& operation, const Buffer& target, engine::Completion* request);
    void ask(int rank, RmaCommand command, engine::Completion* waiter);
    void send(int rank, RmaCommand command, std::span<const StridedBlock> blocks, const Buffer* operand = nullptr,
              std::size_t position = 0, std::size_t operand_size = 0);
    void limit_load();
    int next_tag() { return static_cast<int>(tags_++ & 0x7fffffff); }

    Messenger& messenger_;
    std::vector<Outstanding> targets_;
    std::uint32_t tags_ = 0;
};

/// A target answers from inside any wait of its own, so waiting for its answer is never a deadlock.
void explain_service(Needs& needs, int rank);

/// For the error of a task that concerned `rank`.
[[noreturn]] void fail_at_target(int rank, const Error& error);

}  // namespace minimpi::rma
