#include "libmpi/rma/memory.hpp"

#include <sys/sysinfo.h>

#include <algorithm>
#include <limits>

#include "datatypes/runs.hpp"
#include "libmpi/coll/internal.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/cgroup.hpp"

namespace minimpi::rma {
namespace {

template <class T>
std::vector<T> gather_from_all(Communicator& comm, const T& own) {
    std::vector<T> all(comm.size());
    coll::allgather(comm, bytes_of(own), std::as_writable_bytes(std::span(all)));
    return all;
}

/// Runs a step of allocation on every rank, and returns the number that each came up with. If one fails, all throw.
std::vector<std::uint64_t> allocate_together(Communicator& comm, FunctionRef<std::uint64_t()> step) {
    constexpr std::uint64_t failed = ~std::uint64_t{0};
    std::uint64_t own = failed;
    std::string reason;
    try {
        own = step();
    } catch (const std::exception& error) {
        reason = error.what();
    }
    std::vector<std::uint64_t> all = gather_from_all(comm, own);
    if (own == failed) fail(MPI_ERR_NO_MEM, "cannot allocate the window's memory: {}", reason);
    if (const auto first = std::ranges::find(all, failed); first != all.end()) {
        fail(MPI_ERR_NO_MEM, "rank {} cannot allocate the window's memory", first - all.begin());
    }
    return all;
}

std::size_t usable_memory() {
    struct sysinfo host {};
    checked(::sysinfo(&host), "sysinfo");
    return cgroup::usable_memory(host.totalram * host.mem_unit, host.totalswap * host.mem_unit);
}

/// Pages of the arena are taken only when touched, which is too late for an error code.
void check_host_can_hold(std::size_t size) {
    // Reading the limit takes longer than making a window, so only a size that seems too large has it read again.
    static constinit std::size_t capacity = MiB;
    if (size > capacity) capacity = usable_memory();
    if (size <= capacity) return;
    fail(MPI_ERR_NO_MEM, "its ranks on this host ask for more than the {} bytes that the host and their cgroup allow",
         capacity);
}

}  // namespace

struct Memory::Share {
    MPI_Aint size;
    MPI_Aint unit;
    std::uint64_t alignment;
    std::uint64_t apart;
    Flavor flavor;
    /// The class of its refusal, if any.
    int error;
};

Memory::Lease::~Lease() {
    if (arena) arena->release(region, size);
}

Memory::Memory(Communicator& comm, const Contribution& own)
    : group_(&comm.local_group()), flavor_(own.flavor), segments_(comm.size()) {
    const std::vector<Share> shares = agree(comm, own);
    find_neighbours();
    if (neighbours_.size() == 1) {
        private_locks_ = std::make_unique<Locks>();
        segments_[comm.rank()] = {own.base, private_locks_.get()};
    }
    for (int rank = 0; rank < comm.size(); ++rank) {
        segments_[rank].size = flavor_ == Flavor::dynamic ? std::numeric_limits<MPI_Aint>::max() : shares[rank].size;
        segments_[rank].unit = shares[rank].unit;
    }
    if (flavor_ == Flavor::allocate || flavor_ == Flavor::shared) allocate(comm, shares);
}

std::vector<Memory::Share> Memory::agree(Communicator& comm, const Contribution& own) {
    const int error = own.refusal ? own.refusal->code() : MPI_SUCCESS;
    std::vector<Share> shares =
        gather_from_all(comm, Share{own.size, own.unit, own.alignment, own.apart, own.flavor, error});
    if (own.refusal) throw Error(*own.refusal);
    for (int rank = 0; rank < comm.size(); ++rank) {
        if (shares[rank].error != MPI_SUCCESS) fail(shares[rank].error, "rank {} of comm gave a bad argument", rank);
    }
    for (int rank = 0; rank < comm.size(); ++rank) {
        if (shares[rank].flavor == own.flavor) continue;
        fail(MPI_ERR_RMA_FLAVOR, "rank {} of comm called another constructor of windows", rank);
    }
    return shares;
}

void Memory::find_neighbours() {
    const Process& process = group_->process();
    for (int rank = 0; rank < group_->size(); ++rank) {
        const ProcessName member = group_->members()[rank];
        if (rank == group_->rank() || (flavor_ == Flavor::allocate && process.shares_memory_with(member)) ||
            (flavor_ == Flavor::shared && process.is_neighbour(member))) {
            neighbours_.push_back(rank);
        } else if (flavor_ == Flavor::shared) {
            fail(MPI_ERR_RMA_SHARED,
                 "rank {} of comm cannot share memory with this one; MPI_Comm_split_type with MPI_COMM_TYPE_SHARED "
                 "finds the ranks that can",
                 rank);
        }
    }
}

void Memory::allocate(Communicator& comm, const std::vector<Share>& shares) {
    const Share& own = shares[comm.rank()];
    const bool alone = neighbours_.size() == 1;
    apart_ = std::ranges::any_of(shares, [](const Share& share) { return share.apart != 0; });

    // Where each neighbour's segment may start. Only its owner can align it beyond a page, so it gets room to do so.
    std::vector<std::size_t> starts(shares.size());
    std::size_t size = round_up(neighbours_.size() * sizeof(Locks), page_size());
    const auto plan = [&] {
        for (const int rank : neighbours_) {
            const Share& share = shares[rank];
            check_host_can_hold(std::max<std::size_t>(share.size, share.alignment));
            starts[rank] = size;
            size += apart_ ? round_up(share.size + share.alignment - 1, page_size()) : share.size;
        }
        check_host_can_hold(size);
    };

    const std::vector<std::uint64_t> regions = allocate_together(comm, [&]() -> std::uint64_t {
        plan();
        if (alone || comm.rank() != neighbours_.front()) return 0;
        lease_.region = group_->process().host_arena().allocate(size);
        lease_.size = size;
        lease_.arena = &group_->process().host_arena();
        return lease_.region;
    });

    const std::vector<std::uint64_t> offsets = allocate_together(comm, [&]() -> std::uint64_t {
        if (alone) {
            const std::size_t alignment = std::max(own.alignment, cache_line);
            private_block_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, round_up(own.size, alignment))));
            if (!private_block_) throw std::bad_alloc();
            segments_[comm.rank()].base = private_block_.get();
            return 0;
        }
        mapping_ = group_->process().host_arena().map(regions[neighbours_.front()], size);
        const auto origin = reinterpret_cast<std::uintptr_t>(mapping_.data());
        return round_up(origin + starts[comm.rank()], apart_ ? own.alignment : 1) - origin;
    });
    if (alone) return;

    auto* locks = reinterpret_cast<Locks*>(mapping_.data());
    for (const int rank : neighbours_) {
        // An empty segment has an address only where its place among the others is fixed.
        if (!apart_ || shares[rank].size > 0) segments_[rank].base = mapping_.data() + offsets[rank];
        segments_[rank].locks = locks++;
    }
}

int Memory::first_with_memory() const {
    const auto first = std::ranges::find_if(segments_, [](const Segment& it) { return it.size > 0; });
    return first == segments_.end() ? 0 : static_cast<int>(first - segments_.begin());
}

bool Memory::exposes(Count offset, std::size_t size) const {
    if (flavor_ == Flavor::dynamic) return attachments.cover(static_cast<std::uintptr_t>(offset), size);
    return offset >= 0 && offset <= own().size && size <= static_cast<std::size_t>(own().size - offset);
}

void Memory::check_attached(Buffer own) const {
    datatypes::for_each_run(*own.layout, 0, own.size(), [&](datatypes::Run run) {
        const auto address = reinterpret_cast<std::uintptr_t>(datatypes::displace(own.base, run.offset));
        if (attachments.cover(address, run.size)) return;
        fail(MPI_ERR_RMA_RANGE, "the target's {} bytes at {:#x} are not attached to the window", run.size, address);
    });
}

void Memory::refuse_range(Place place) const {
    if (flavor_ == Flavor::dynamic) {
        fail(MPI_ERR_RMA_RANGE, "target_disp is {}, but in a dynamic window it must be an address from MPI_Get_address",
             place.displacement);
    }
    const Segment& target = segment(place.rank);
    fail(MPI_ERR_RMA_RANGE,
         "{} bytes at target_disp {}, in units of {} bytes, do not lie within rank {}'s {} bytes of the window",
         place.size(), place.displacement, target.unit, place.rank, target.size);
}

bool Memory::unlock(int rank, LockType type) const {
    const RankSet waiters = segment(rank).locks->epoch.release(type);
    if (waiters.empty()) return false;
    for (const int waiter : neighbours_) {
        if (!waiters.contains(waiter) || waiter == group_->rank()) continue;
        engine::Peer& peer = group_->peer(waiter);
        // Without the shm transport only a frame wakes a process.
        group_->process().shares_memory_with(peer.name()) ? peer.nudge() : group_->process().engine().greet(peer);
    }
    return true;
}

}  // namespace minimpi::rma
