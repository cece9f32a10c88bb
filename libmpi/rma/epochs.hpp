// The synchronisation calls of a window, and which operations they allow.
#pragma once

#include <optional>
#include <vector>

#include "libmpi/rma/memory.hpp"
#include "libmpi/rma/notices.hpp"
#include "libmpi/rma/remote.hpp"
#include "support/cpu.hpp"

namespace minimpi::rma {

/// A call out of place throws MPI_ERR_RMA_SYNC and changes nothing. A call that finds that a target has refused an
/// access does all its work first, and then throws MPI_ERR_RMA_RANGE. `unchecked` stands for MPI_MODE_NOCHECK.
class Epochs {
public:
    /// `comm` is the window's own.
    Epochs(Communicator& comm, const Memory& memory, Mail& mail, Remote& remote)
        : comm_(comm), memory_(memory), mail_(mail), remote_(remote), targets_(comm.size()) {}

    /// Comes before each operation on `rank`, and may have to wait for its lock.
    void admit(int rank) {
        if (access_ == Access::after_fence) access_ = Access::fence;
        if (access_ != Access::fence && !targets_[rank].open()) admit_slowly(rank);
    }

    /// Throws unless every epoch is closed.
    void require_none() const;

    // Active target (active.cpp).
    void fence(bool last);
    void post(const Group& origins, bool unchecked);
    void start(const Group& targets, bool unchecked);
    void complete();
    void wait();
    bool test();

    // Passive target (passive.cpp).
    enum class Where { origin, target };

    void lock(int rank, LockType type, bool unchecked);
    void unlock(int rank);
    void lock_all(bool unchecked);
    void unlock_all();
    /// Completes operations at the origin, or also at the target.
    void flush(int rank, Where where) {
        require_locked(rank);
        if (!memory_.segment(rank).direct()) return flush_remote(rank, where);
        complete_direct(where);
        poll();
    }
    void flush_all(Where where);
    void sync();

    /// For calls that need not wait, but that a program may repeat until another process has done something.
    void poll() {
        // A round of progress costs more than a put does. Where nobody needs serving, a polling loop can do with few.
        constexpr unsigned calls_per_round = 64;
        if (!all_direct_ || ++polls_ % calls_per_round == 0) poll_now();
    }

private:
    enum class Access : std::uint8_t {
        none,
        /// The next call decides whether the fence has opened an epoch.
        after_fence,
        fence,
        start,
        lock,
        lock_all,
    };

    enum class Permit : std::uint8_t {
        none,
        /// By MPI_Win_lock_all, which spares a remote target its messages until an operation goes there.
        deferred,
        /// Some thread waits for the lock.
        requested,
        /// Needs no lock.
        given,
        locked,
    };

    struct Target {
        Permit permit = Permit::none;
        LockType lock_type{};

        bool open() const { return permit >= Permit::given; }
    };

    /// Direct operations are loads and stores that the processor may still reorder with what the program does next. At
    /// the origin a get must have read its values; at the target a put must be visible too.
    static void complete_direct(Where where) { where == Where::target ? memory_fence() : load_fence(); }

    void admit_slowly(int rank);
    void require_no_access() const;
    void require_access(Access wanted, const char* opener) const;
    void require_no_exposure() const;
    void require_exposure() const;
    std::vector<int> ranks_of(const Group& group) const;

    void acquire(int rank);
    void start_release(int rank);
    void flush_remote(int rank, Where where);

    void require_locked(int rank) const {
        if (access_ == Access::start || targets_[rank].permit == Permit::none) {
            fail(MPI_ERR_RMA_SYNC, "this process has not locked rank {} with MPI_Win_lock or MPI_Win_lock_all", rank);
        }
    }

    void finish_all(Where where);
    void report_refusals();
    void poll_now();

    Communicator& comm_;
    const Memory& memory_;
    Mail& mail_;
    Remote& remote_;

    const bool all_direct_ = memory_.all_direct();
    Access access_ = Access::none;
    std::vector<Target> targets_;
    /// Under Access::lock, how many targets have a permit.
    int locks_ = 0;
    /// Under Access::start, the targets.
    std::vector<int> started_;
    /// Set during an exposure epoch.
    std::optional<ExpectedNotices> exposure_;
    unsigned polls_ = 0;
};

}  // namespace minimpi::rma
