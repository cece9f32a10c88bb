// What a communicator keeps for its collectives: how many it has had, and the shared segment of this host's ranks.
//
// Ranks match their calls by counting them, with no message. Calls that use the segment do so one at a time, in that
// order.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "collectives/domains.hpp"
#include "libmpi/coll/plan.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/hash.hpp"
#include "support/list.hpp"
#include "support/shared_arena.hpp"

namespace minimpi::coll {

/// A segment in the host's arena. One rank allocates it, each maps it once, and the last to let go frees its memory.
class MappedSegment {
public:
    struct Shape {
        int ranks;
        std::size_t capacity;
        /// Whether the segments of domains follow it.
        bool divisible;
    };

    /// 0 if the host has 32 segments and two more for each of its ranks, or no room. The communicator then uses
    /// messages.
    static SharedArena::Offset allocate(SharedArena& arena, Shape shape, int ranks_on_host);

    /// Throws std::system_error.
    MappedSegment(SharedArena& arena, SharedArena::Offset region, Shape shape);
    MappedSegment(const MappedSegment&) = delete;
    ~MappedSegment();

    collectives::Segment& segment() { return segment_; }
    std::byte* memory_of_domains() const;

private:
    SharedArena& arena_;
    SharedArena::Offset region_;
    Shape shape_;
    Mapping memory_;
    collectives::Segment segment_;
};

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
        if (custom_name) [[unlikely]]
            return custom_signature();
        const auto operation_code = operation ? static_cast<std::uint64_t>(*operation) + 1 : 0;
        return of_a_collective | static_cast<std::uint64_t>(root) << 32 | operation_code << 24 |
               static_cast<std::uint64_t>(reach) << 16 | static_cast<std::uint64_t>(form) << 8 |
               static_cast<std::uint64_t>(kind);
    }

    /// The same, where there is a `custom_name`.
    std::uint64_t custom_signature() const;

    static constexpr std::uint64_t of_a_collective = std::uint64_t{1} << 63;
};

class Series;

/// A collective's lock on its series' segment. It is granted in the order of the calls.
class SegmentLock {
public:
    /// Counts as pending in `waiting` while others are ahead. Locks nothing unless `wanted`, or if there is no segment.
    SegmentLock(engine::Engine& engine, Series& series, engine::Completion& waiting, bool wanted);
    SegmentLock(const SegmentLock&) = delete;
    ~SegmentLock();

private:
    friend class Series;

    engine::Engine& engine_;
    /// Null unless it is in the queue.
    Series* series_;
    engine::Completion& waiting_;
    ListNode<SegmentLock> link_;
};

/// The collectives of a communicator that all ranks must begin in one order, and the segment that they use.
class Series {
public:
    /// The call that this rank entered last, apart from those within one group of an intercommunicator.
    const Identity& latest() const { return latest_; }

    /// What the ranks on this host have agreed on, once they have.
    const std::optional<collectives::HostTerms>& host() const { return host_; }

    /// Collective over `local_ranks`, the ranks of `comm` on this host. Their leader decides for all.
    collectives::Task agree_on_host(const Communicator& comm, collectives::Team local_ranks);

private:
    friend class State;
    friend class SegmentLock;

    collectives::Task divide(collectives::Team local_ranks, bool by_numa_node);

    Identity latest_;
    /// The other group does not see these calls, so they are counted apart.
    Identity latest_within_group_;
    std::optional<collectives::HostTerms> host_;
    std::unique_ptr<MappedSegment> segment_;
    std::unique_ptr<collectives::Domains> domains_;
    List<SegmentLock, &SegmentLock::link_> queue_;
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
    Identity enter(const Plan& plan, Form form);

    Series& series(Form form) { return is_blocking(form) ? blocking_ : nonblocking_; }

    /// Of the local group; null if that is on one host.
    const collectives::Placement* placement() const { return placement_.get(); }
    /// Whether the local group has members of several jobs.
    bool spans_jobs() const { return spans_jobs_; }

private:
    Communicator& comm_;
    std::unique_ptr<collectives::Placement> placement_;
    bool spans_jobs_;
    Series blocking_;
    Series nonblocking_;
};

[[gnu::always_inline]] inline Identity State::enter(const Plan& plan, Form form) {
    const Reach reach = comm_.inter() ? plan.reach : Reach::local_group;
    const auto counted =
        comm_.inter() && reach == Reach::local_group ? &Series::latest_within_group_ : &Series::latest_;
    Identity& latest = series(form).*counted;
    // Read back from `latest`, it would come in wider loads than it was stored with, which stalls.
    const Identity call{.sequence = latest.sequence + 1,
                        .others = ((is_blocking(form) ? nonblocking_ : blocking_).*counted).sequence,
                        .kind = plan.kind,
                        .custom_name = plan.custom ? plan.custom->name() : nullptr,
                        .form = form,
                        .reach = reach,
                        .operation = plan.operation,
                        .root = plan.root == collectives::nobody ? comm_.rank() : plan.root};
    latest = call;
    comm_.collectives_begun = position_after(blocking_.latest_.sequence, nonblocking_.latest_.sequence);
    return call;
}

inline SegmentLock::SegmentLock(engine::Engine& engine, Series& series, engine::Completion& waiting, bool wanted)
    : engine_(engine),
      series_(wanted && (!series.host_ || series.host_->segment) ? &series : nullptr),
      waiting_(waiting) {
    if (!series_) return;
    if (!series.queue_.empty()) ++waiting.pending;
    series.queue_.push_back(*this);
}

inline SegmentLock::~SegmentLock() {
    if (!series_) return;
    series_->queue_.remove(*this);
    if (const SegmentLock* next = series_->queue_.front()) engine_.finish(next->waiting_);
}

/// Differs between calls that do not match.
std::string name_of(const Identity& call);

/// What observers are told of a collective.
CollectiveCall call_of(Communicator& comm, const Plan& plan, const Identity& identity);

}  // namespace minimpi::coll
