// Communicators: two groups, a context that keeps their messages apart from all others, and what is cached on them.
#pragma once

#include <mpi.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "libmpi/comm/group.hpp"
#include "libmpi/comm/topology.hpp"
#include "libmpi/engine/engine.hpp"
#include "libmpi/objects/attributes.hpp"
#include "libmpi/objects/error_handler.hpp"
#include "libmpi/objects/info.hpp"

namespace minimpi {

/// The standard's hints on a communicator. They are kept for MPI_Comm_get_info; no fast path depends on them.
class CommunicatorHints {
public:
    /// Ignores other keys, and values that a key does not take.
    void update(const Info& info);

    /// Every hint, with its default where it has not been set.
    Ref<Info> report() const;

    /// The kind of hardware that MPI_Comm_split_type divided by, or null.
    const char* hardware_resource = nullptr;

private:
    /// One bit for each assertion.
    unsigned assertions_ = 0;
};

/// What a higher layer keeps for each communicator, for as long as that lives.
class CommunicatorPart {
public:
    enum class Owner { buffered_sends, partitioned, collectives, construction, other_jobs, count };

    virtual ~CommunicatorPart() = default;

    /// Called when the user frees the communicator or finalizes MPI. It may wait. Requests can outlast it.
    virtual void close() {}
};

class Communicator final : public Object<Communicator, MPI_Comm>, public Domain {
public:
    /// `remote` is `local` itself in an intracommunicator. No other communicator with these members has `context`.
    /// For `turn`, see `Process::vci_for`.
    Communicator(Ref<Group> local, Ref<Group> remote, engine::Context context, Ref<ErrorHandler> handler,
                 std::uint64_t turn = 0);
    /// MPI_COMM_WORLD or MPI_COMM_SELF.
    Communicator(MPI_Comm predefined, const Ref<Group>& group, const char* predefined_name);
    /// The last owner may be a request, under the lock of one VCI.
    ~Communicator() { lock::widen(); }

    /// Null for a null, freed or garbage handle, and for a predefined one outside MPI_Init and MPI_Finalize.
    static Communicator* find(MPI_Comm handle) {
        if (handle == MPI_COMM_WORLD) return world;
        return handle == MPI_COMM_SELF ? self : find_user_made(handle);
    }

    /// Every domain is a communicator.
    static Communicator& of(Domain& domain) { return static_cast<Communicator&>(domain); }
    static const Communicator& of(const Domain& domain) { return static_cast<const Communicator&>(domain); }

    static inline constinit Communicator* world = nullptr;
    static inline constinit Communicator* self = nullptr;

    Process& process() const { return local_->process(); }
    engine::Engine& engine() const { return engine_; }
    const Observers& observers() const { return engine_.observers(); }

    /// Of the user's sends, receives and probes. All other messages go through the engine and the groups' peers.
    engine::Vci& vci() const { return vci_; }
    /// A member of the remote group, in that VCI.
    engine::Peer& peer(int rank) const { return peers_[rank] ? *peers_[rank] : meet(rank); }

    int rank() const { return local_->rank(); }
    int size() const { return local_->size(); }
    bool inter() const { return local_ != remote_; }

    Group& local_group() const { return *local_; }
    /// The group that ranks in sends and receives refer to: the local one, unless this is an intercommunicator.
    Group& remote_group() const { return *remote_; }

    /// A new number for each collective constructor, which all ranks call in the same order, so they agree on it
    /// without a message.
    std::uint64_t next_construction();
    /// Likewise, for each of those constructors whose result is the user's.
    std::uint64_t next_turn() { return turn_ + ++turns_given_; }

    /// Null if it has none.
    const Topology* topology() const { return topology_.get(); }
    void set_topology(Ref<const Topology> topology) { topology_ = std::move(topology); }

    /// Null in the world model.
    Session* session() const { return local_->session(); }

    /// Deletes the attributes and closes the parts. Throws if a delete callback fails, and can then be called again.
    void close();

    /// As reports call it.
    std::string printable_name() const;

    ErrorRoute error_route() const { return {error_handler, handle()}; }

    /// Made on first use. `Part` derives from CommunicatorPart and names its `owner`.
    template <class Part>
    Part& part() {
        std::unique_ptr<CommunicatorPart>& slot = parts_[static_cast<std::size_t>(Part::owner)];
        if (!slot) slot = std::make_unique<Part>(*this);
        return static_cast<Part&>(*slot);
    }

    Ref<ErrorHandler> error_handler;
    Attributes attributes;
    CommunicatorHints hints;
    std::string name;
    /// Shows whether this rank has reached one that others wait in.
    std::uint64_t collectives_begun = 0;

private:
    engine::Vci& choose_vci() const;
    engine::Peer& meet(int rank) const;

    Ref<Group> local_;
    Ref<Group> remote_;
    engine::Engine& engine_;
    std::uint64_t turn_ = 0;
    engine::Vci& vci_ = choose_vci();
    /// Empty if the VCI is the engine, for which the group has them.
    std::vector<engine::Peer*> own_peers_ = std::vector<engine::Peer*>(&vci_ == &engine_ ? 0 : remote_->size());
    /// Each is null until first used.
    engine::Peer** peers_ = own_peers_.empty() ? remote_->known_peers() : own_peers_.data();
    std::uint64_t constructions_ = 0;
    std::uint64_t turns_given_ = 0;
    Ref<const Topology> topology_;
    std::array<std::unique_ptr<CommunicatorPart>, static_cast<std::size_t>(CommunicatorPart::Owner::count)> parts_;
};

/// MPI_IDENT, MPI_CONGRUENT, MPI_SIMILAR or MPI_UNEQUAL.
int compare(const Communicator& first, const Communicator& second);

}  // namespace minimpi
