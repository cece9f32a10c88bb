// Who runs an algorithm: a team of ranks, where they are, and how one of them sends to another.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/execution.hpp"

namespace minimpi::collectives {

/// Which ranks of a communicator share a host. Hosts are numbered from 0, and each is led by its lowest rank.
class Placement {
public:
    /// `hosts[r]` is equal for the ranks of one host, and only for those.
    explicit Placement(std::span<const std::uint64_t> hosts);

    int hosts() const { return static_cast<int>(leaders_.size()); }
    int host_of(int rank) const { return locations_[rank].host; }
    int rank_on_host(int rank) const { return locations_[rank].rank; }

    /// In ascending order.
    std::span<const int> ranks_on(int host) const { return ranks_[host]; }
    /// By host.
    std::span<const int> leaders() const { return leaders_; }

private:
    struct Location {
        int host;
        int rank;
    };

    std::vector<Location> locations_;
    std::vector<std::vector<int>> ranks_;
    std::vector<int> leaders_;
};

class Segment;

/// Stands where a rank could, for all of them or for none.
inline constexpr int everyone = -1;
inline constexpr int nobody = -2;

inline Buffer no_data() { return datatypes::raw_buffer({}); }

/// Whether two arguments of a call are one, as MPI_IN_PLACE makes them.
inline bool same(const Buffer& a, const Buffer& b) { return a.base == b.base && a.layout == b.layout; }

/// What the ranks of one host have agreed on.
struct HostTerms {
    /// Null if they have no memory in common.
    Segment* segment = nullptr;
    /// Whether they outnumber the cores, so that each wait costs a turn of all the others on the processor.
    bool oversubscribed = false;
};

/// The ranks that run an algorithm together, numbered from 0: a communicator's group or part of it. A cheap view.
class Team {
public:
    /// A whole group. `placement` is null if it is all on one host. `host` is about this rank's.
    Team(Execution& execution, int rank, int size, const Placement* placement = nullptr, HostTerms host = {})
        : execution_(&execution), rank_(rank), size_(size), placement_(placement), host_(host) {}

    int rank() const { return rank_; }
    int size() const { return size_; }
    Execution& execution() const { return *execution_; }
    Address address(int rank) const { return members_ ? members_[rank] : first_ + rank; }

    /// The rank `distance` places on round the ring, for a distance of at most `size()` either way.
    int after(int distance) const { return wrap(rank_ + distance); }
    int wrap(int rank) const { return rank < 0 ? rank + size_ : rank >= size_ ? rank - size_ : rank; }

    Segment* segment() const { return placement_ ? nullptr : host_.segment; }
    bool oversubscribed() const { return !placement_ && host_.oversubscribed; }

    /// Whether there are several hosts, of which some have several ranks.
    bool has_leaders() const { return placement_ && placement_->hosts() < size_; }
    const Placement& placement() const { return *placement_; }

    /// The ranks on this rank's host. Their leader is rank 0.
    Team host() const {
        if (!placement_) return *this;
        return part(placement_->ranks_on(placement_->host_of(rank_)), placement_->rank_on_host(rank_), host_);
    }

    /// For a leader.
    Team leaders() const { return part(placement_->leaders(), placement_->host_of(rank_), {}); }

    /// For the other ranks of a whole group.
    Team without_first() const {
        Team rest(*execution_, rank_ - 1, size_ - 1);
        rest.first_ = 1;
        return rest;
    }

    /// The other group of an intercommunicator, in which this process has no rank.
    Team remote_group(int size) const {
        Team remote(*execution_, nobody, size);
        remote.first_ = size_;
        return remote;
    }

    void send(const Buffer& data, int to) const {
        execution_->send(execution_->spreads_fault() ? no_data() : data, address(to));
    }
    void receive(const Buffer& data, int from) const { execution_->receive(data, address(from), nullptr); }
    /// Takes a message of any size, even one that is cut off, and leaves it to the caller to check `size`.
    void receive_unchecked(const Buffer& data, int from, std::size_t& size) const {
        execution_->receive(data, address(from), &size);
    }
    void check_size(int from, std::size_t sent, const Buffer& room) const {
        execution_->check_size(address(from), sent, room.size());
    }

    AllMessages wait() const { return {*execution_}; }

    AllMessages send_and_wait(const Buffer& data, int to) const {
        send(data, to);
        return wait();
    }

    AllMessages receive_and_wait(const Buffer& data, int from) const {
        receive(data, from);
        return wait();
    }

    AllMessages exchange(const Buffer& out, int to, const Buffer& in, int from) const {
        receive(in, from);
        return send_and_wait(out, to);
    }

    /// This rank's message to itself.
    void copy(const Buffer& from, const Buffer& to) const {
        check_size(rank_, from.size(), to);
        if (!same(from, to)) datatypes::copy(from, to);
    }

private:
    Team part(std::span<const Address> members, int rank, HostTerms host) const {
        Team team(*execution_, rank, static_cast<int>(members.size()), nullptr, host);
        team.members_ = members.data();
        return team;
    }

    Execution* execution_;
    int rank_;
    int size_;
    /// Null if the addresses count up from `first_`.
    const Address* members_ = nullptr;
    Address first_ = 0;
    const Placement* placement_;
    HostTerms host_;
};

}  // namespace minimpi::collectives
