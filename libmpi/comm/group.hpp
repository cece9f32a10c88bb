// Groups, and the sessions and process sets that they derive from.
#pragma once

#include <mpi.h>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "libmpi/core/handles.hpp"
#include "libmpi/engine/peer.hpp"
#include "libmpi/objects/error_handler.hpp"
#include "support/process_name.hpp"

namespace minimpi {

/// What a higher layer keeps for a session: the buffer for buffered sends.
class SessionPart {
public:
    virtual ~SessionPart() = default;

    /// Called by MPI_Session_finalize. It may wait.
    virtual void close() = 0;
};

/// Groups keep the session that they derive from alive, also after it has been finalized.
class Session final : public Object<Session, MPI_Session> {
public:
    explicit Session(Ref<ErrorHandler> handler) : error_handler(std::move(handler)) {}

    /// Null for a null, finalized or garbage handle.
    static Session* find(MPI_Session handle) { return find_user_made(handle); }

    ErrorRoute error_route() const { return {error_handler, handle()}; }

    Ref<ErrorHandler> error_handler;
    /// Null until it is needed.
    std::unique_ptr<SessionPart> part;
};

class Process;

/// An ordered set of processes, as one process sees it. It never changes, so communicators share it.
class Group final : public Object<Group, MPI_Group> {
public:
    /// `members` are distinct, and at least one.
    Group(Process& process, std::vector<ProcessName> members, Ref<Session> session = {});

    /// Null for a null, freed or garbage handle.
    static Group* find(MPI_Group handle) { return handle == MPI_GROUP_EMPTY ? &empty() : find_user_made(handle); }

    static Group& empty();

    /// The one that sees it, which need not be a member. The empty group has none.
    Process& process() const { return *process_; }

    int size() const { return size_; }
    /// Of this process; MPI_UNDEFINED if it is no member.
    int rank() const { return rank_; }
    const std::vector<ProcessName>& members() const { return members_; }

    /// MPI_UNDEFINED for no member. Takes logarithmic time, once the first call has sorted the members.
    int rank_of(ProcessName process) const;
    bool contains(ProcessName process) const { return rank_of(process) != MPI_UNDEFINED; }

    /// A hash of the members in their order, the same in every process.
    std::uint64_t fingerprint() const { return fingerprint_; }

    /// Null in the world model.
    Session* session() const { return session_.get(); }

    /// A group of the same session: this one, the empty one or a new one.
    Ref<Group> derive(std::vector<ProcessName> members);

    engine::Peer& peer(int rank) const { return peers_[rank] ? *peers_[rank] : meet(rank); }
    /// By rank, for whoever fills in the same.
    engine::Peer** known_peers() const { return peers_.data(); }

private:
    Group();

    engine::Peer& meet(int rank) const;

    Process* process_ = nullptr;
    std::vector<ProcessName> members_;
    int size_ = static_cast<int>(members_.size());
    int rank_ = MPI_UNDEFINED;
    std::uint64_t fingerprint_ = 0;
    Ref<Session> session_;
    /// Null until first used.
    mutable std::vector<engine::Peer*> peers_;
    /// Empty until first used.
    mutable std::vector<int> ranks_by_name_;
};

/// MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL.
int compare(const Group& first, const Group& second);

// The results are in the order of `first`, followed in a union by the rest of `second`.
Ref<Group> union_of(Group& first, Group& second);
Ref<Group> intersection_of(Group& first, const Group& second);
Ref<Group> difference_of(Group& first, const Group& second);

// `ranks` are distinct ranks of `group`.
Ref<Group> include(Group& group, std::span<const int> ranks);
Ref<Group> exclude(Group& group, std::span<const int> ranks);

// The named sets of processes from which all groups derive.

enum class ProcessSet { world, self };
inline constexpr std::array<std::string_view, 2> process_set_names{"mpi://WORLD", "mpi://SELF"};

/// Ignores case, as programs written for other libraries expect.
std::optional<ProcessSet> find_process_set(std::string_view name);

/// `session` is null in the world model.
Ref<Group> group_of(Process& process, ProcessSet set, Session* session = nullptr);

}  // namespace minimpi
