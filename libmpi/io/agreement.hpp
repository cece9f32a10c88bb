// How the ranks of a collective file call fail together.
//
// A rank holds back its first error until all have agreed on one, so a call throws on every rank or on none, and no
// rank leaves while another waits for it.
#pragma once

#include <optional>
#include <span>

#include "collectives/task.hpp"
#include "collectives/team.hpp"
#include "datatypes/reduction.hpp"
#include "libmpi/comm/communicator.hpp"
#include "support/function_ref.hpp"

namespace minimpi::io {

/// An allreduce in place.
collectives::Task combine(const collectives::Team& team, std::span<std::int64_t> values,
                          datatypes::Operation operation);

/// Holds back a rank's first error, so that the rank can go on with a call in which others wait for it.
class CallOutcome {
public:
    /// Runs `step` unless an earlier one has failed.
    void attempt(FunctionRef<void()> step);

    bool failed() const { return error_.has_value(); }
    void throw_if_failed() const;

    /// Whether a message of the call has failed, as when a rank has exited. What has been received since means nothing,
    /// so this rank fails too. The collective itself throws the cause.
    bool lost_message(const collectives::Team& team);

    /// If any rank has failed, those that have not take on the error of the lowest. It is a barrier too.
    collectives::Task agree(collectives::Team team);

private:
    std::optional<Error> error_;
};

/// Runs `step` on every rank of `comm`, and throws on all if it throws on any. It ends with a barrier.
void together(Communicator& comm, FunctionRef<void()> step);

/// Likewise, but only rank 0 runs `step`.
void on_first_rank(Communicator& comm, FunctionRef<void()> step);

/// An allreduce in place.
void find_greatest(Communicator& comm, std::span<std::int64_t> values);

/// Runs a collective call. An Error passes, since the ranks have agreed on it. Anything else has struck this rank
/// alone, as when there is no memory even for the agreement, and ends the job: the others would wait for ever.
void abort_on_local_failure(Communicator& comm, FunctionRef<void()> call);

/// Throws MPI_ERR_NOT_SAME on every rank unless all give the same value. It is a barrier too.
void require_same(Communicator& comm, std::int64_t value, const char* name);

}  // namespace minimpi::io
