#pragma once

#include <array>
#include <span>
#include <vector>

#include "libmpi/engine/observer.hpp"
#include "libmpi/rma/commands.hpp"
#include "libmpi/rma/mail.hpp"
#include "libmpi/rma/transfer.hpp"

namespace minimpi::rma {

/// The origin's side of commands.hpp. A call that starts something waits only while too much is under way already.
class Remote {
public:
    Remote(Mail& mail, int ranks) : mail_(mail), targets_(ranks) {}

    /// `target` is the transfer's place, in offsets. `request` hears when the transfer's buffers are the user's again.
    void start(const Transfer& transfer, const Buffer& target, Witness request);

    void start_lock(int rank, LockType type, engine::Completion& granted);

    /// Makes `finish` wait until everything so far has been carried out at the target too.
    void start_flush(int rank);
    /// The same, after which the target releases the lock.
    void start_unlock(int rank, LockType type);

    /// Waits until the buffers of all transfers so far to `rank` are the user's again. Returns whether it had to.
    bool finish(int rank);

    /// Throws MPI_ERR_RMA_RANGE if the target has refused an access since the last such call.
    void report_refusal(int rank);
    /// The same for all targets. It names one, and leaves none to fail a later epoch.
    void report_refusals();

private:
    struct Target {
        /// Other threads may start errands for as long as one waits, so they are counted in generations: the present
        /// one, and the one before it, which only shrinks.
        std::array<engine::Completion, 2> errands;
        std::uint64_t generation = 0;
        /// Whether an update without a reply has gone out since the last flush.
        bool unconfirmed = false;
        /// Whether a `write` or `read` may be under way, which later commands can overtake.
        bool streaming = false;
        bool refused = false;

        Witness witness() { return {&errands[generation % 2], &refused}; }
        bool idle() const { return errands[0].done() && errands[1].done(); }
        /// Begins new generations, as far as the old ones are over.
        bool reaches(std::uint64_t wanted);
    };

    void stream(const Transfer& transfer, const Buffer& target, Witness request);
    void ask(int rank, Command command, Witness witness);
    void send(int rank, Command command, std::span<const Stripe> stripes, const Buffer* operand = nullptr,
              std::size_t position = 0, std::size_t operand_size = 0);
    void limit_load();
    int next_tag() { return static_cast<int>(tags_++ & 0x7fffffff); }

    Mail& mail_;
    std::vector<Target> targets_;
    std::uint32_t tags_ = 0;
};

/// A target answers from inside any wait of its own, so waiting for its answer is never a deadlock.
void explain_service(Needs& needs, int rank);

[[noreturn]] void throw_refusal(int rank);

}  // namespace minimpi::rma
