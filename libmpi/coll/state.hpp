#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "libmpi/coll/plan.hpp"
#include "libmpi/coll/shared_board.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/hash.hpp"
#include "support/list.hpp"

namespace minimpi::coll {

/// Puts the states of all ranks' calls on a communicator in one order, for diagnosis. A blocking call outweighs the
/// others, so a rank that has begun it is past its position, whatever it has left out of those.
constexpr std::uint64_t position_after(std::uint64_t blocking_calls, std::uint64_t other_calls) {
    return (blocking_calls << 22) + other_calls;
}

/// Which call on its communicator a collective is, and what all ranks must agree on about it.
struct Identity {
    /// Counts the calls of its series from 1. A persistent collective keeps that of its init call.
    std::uint64_t sequence = 0;
    /// How many calls of the other series this rank had entered by then.
    std::uint64_t others = 0;
    Kind kind = Kind::barrier;
    /// Null unless the kind is `custom`.
    const char* custom_name = nullptr;
    Form form = Form::blocking;
    Reach reach = Reach::across;
    std::optional<datatypes::Operation> operation;
    /// A rank of the root's own group; 0 if there is no root.
    int root = 0;

    /// As users count the calls on the communicator.
    std::uint64_t number() const { return sequence + others; }

    /// Of all that but the numbers.
    std::uint64_t signature() const {
        const auto operation_code = operation ? static_cast<std::uint64_t>(*operation) + 1 : 0;
        constexpr std::uint64_t of_a_collective = std::uint64_t{1} << 63;
        if (custom_name) return of_a_collective | mix(static_cast<std::uint64_t>(form), std::string_view(custom_name));
        return of_a_collective | static_cast<std::uint64_t>(root) << 32 | operation_code << 24 |
               static_cast<std::uint64_t>(reach) << 16 | static_cast<std::uint64_t>(form) << 8 |
               static_cast<std::uint64_t>(kind);
    }
};

class Series;

/// A collective's place in the line for its series' segment, which follows the order of the calls.
class Turn {
public:
    /// Counts as pending in `waiting` while others are ahead. Joins no line unless `wanted`, or if there is no segment.
    Turn(engine::Engine& engine, Series& series, engine::Completion& waiting, bool wanted);
    Turn(const Turn&) = delete;
    ~Turn();

private:
    friend class Series;

    engine::Engine& engine_;
    /// Null unless it is in line.
    Series* series_;
    engine::Completion& waiting_;
    ListNode<Turn> link_;
};

/// The collectives of a communicator that all ranks must begin in one order, and the segment on which they take turns.
class Series {
public:
    /// The call that this rank entered last, apart from those within one group of an intercommunicator.
    const Identity& latest() const { return latest_; }

    /// What the ranks on this host have agreed on, once they have.
    const std::optional<collectives::Host>& host() const { return host_; }

    /// Collective over `local_ranks`, the ranks of `comm` on this host. Their leader decides for all.
    collectives::Task agree_on_host(const Communicator& comm, collectives::Team local_ranks);

private:
    friend class State;
    friend class Turn;

    Identity latest_;
    /// The other group does not see these calls, so they are counted apart.
    Identity latest_within_group_;
    std::optional<collectives::Host> host_;
    std::unique_ptr<MappedSegment> segment_;
    List<Turn, &Turn::link_> line_;
};

/// What a communicator keeps for its collectives, from the first one on.
///
/// The standard wants all of them begun in one order. But Open MPI and MPICH keep the blocking ones apart from the
/// rest, and programs rely on that, so here too they make two series.
class State final : public CommunicatorPart {
public:
    static constexpr Owner owner = Owner::collectives;

    explicit State(Communicator& comm);

    /// Counts a call.
    const Identity& enter(const Plan& plan, Form form);

    Series& series(Form form) { return is_blocking(form) ? blocking_ : nonblocking_; }

    /// Of the local group; null if that is on one host.
    const collectives::Placement* placement() const { return placement_.get(); }

private:
    Communicator& comm_;
    std::unique_ptr<collectives::Placement> placement_;
    Series blocking_;
    Series nonblocking_;
};

inline Turn::Turn(engine::Engine& engine, Series& series, engine::Completion& waiting, bool wanted)
    : engine_(engine),
      series_(wanted && (!series.host_ || series.host_->segment) ? &series : nullptr),
      waiting_(waiting) {
    if (!series_) return;
    if (!series.line_.empty()) ++waiting.pending;
    series.line_.push_back(*this);
}

inline Turn::~Turn() {
    if (!series_) return;
    series_->line_.remove(*this);
    if (const Turn* next = series_->line_.front()) engine_.finish(next->waiting_);
}

}  // namespace minimpi::coll
