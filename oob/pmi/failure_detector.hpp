// Does along the tree what agents do under mpirun: notices a lost rank, spreads the end of a failed job, and runs the
// final barrier. srun lets the other tasks run on when one dies, and a rank may compute for an hour, so this has a
// thread, which sleeps until an edge has news.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "oob/pmi/tree.hpp"

namespace minimpi::oob::pmi {

/// At most one in a process, never destroyed. Safe from any thread.
class FailureDetector {
public:
    /// Runs on the detector's thread, and ends the process. `reason` is empty if another rank has given it.
    using EndJob = std::function<void(int status, const std::string& reason)>;

    /// `job` outlives this. Throws std::system_error.
    FailureDetector(const Job& job, std::map<int, TreeEdge> edges, EndJob end_job);
    FailureDetector(const FailureDetector&) = delete;

    void set_using_mpi(bool using_mpi);

    void enter_barrier();
    /// Readable from the end of the barrier until `take_release` has returned true.
    int descriptor() const { return released_.get(); }
    bool take_release();

    /// Tells all ranks that the job ends, so that none takes the exit of another for the cause. Returns false if they
    /// have been told before.
    bool announce_end(int status);

    /// Waits until the ranks below this one have exited. Its own exit would cut them off from the others.
    void outlast_children();

    /// Whether this process descends from one that has a detector, and so is no rank itself.
    static bool runs_in_an_ancestor();

private:
    struct TreeNeighbour {
        int rank;
        TreeEdge edge;
        bool using_mpi = true;
        bool in_barrier = false;
    };

    struct Failure {
        int status;
        std::string reason;
        /// Whether to leave it to another rank for a while.
        bool deferred;
    };

    void run();
    void await_news();
    std::optional<Failure> hear(TreeNeighbour& neighbour);
    Failure loss_of(const TreeNeighbour& neighbour) const;
    void advance_barrier();
    void release();
    void tell_all(const TreeMessage& message);
    bool is_child(const TreeNeighbour& neighbour) const { return neighbour.rank > job_.self.rank; }

    const Job& job_;
    const EndJob end_job_;
    const UniqueFd released_;

    std::mutex mutex_;
    std::condition_variable news_;
    /// The parent, if any, comes first. Only the detector's thread closes their edges.
    std::vector<TreeNeighbour> neighbours_;
    bool using_mpi_ = true;
    bool in_barrier_ = false;
    bool past_barrier_ = false;
    bool ending_ = false;
};

}  // namespace minimpi::oob::pmi
