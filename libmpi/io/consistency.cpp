#include "libmpi/io/consistency.hpp"

#include <array>
#include <optional>

#include "libmpi/coll/internal.hpp"
#include "libmpi/io/outcome.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/hash.hpp"

namespace minimpi::io {

Consistency::Consistency(Communicator& comm, PosixFile& file, int mode)
    : comm_(comm), file_(file), writable_(!(mode & MPI_MODE_RDONLY)) {
    const Process& process = Process::current();
    const auto client = static_cast<std::int64_t>(mix(process.host_of(process.job().self), file.mount().device) >> 1);
    std::array<std::int64_t, 4> most{static_cast<std::int64_t>(file.mount().caching), client, -client,
                                     comm.rank() == 0 ? client : 0};
    find_greatest(comm, most);
    const auto [worst, greatest_client, least_client_negated, first_client] = most;
    caching_ = static_cast<Caching>(worst);
    several_clients_ = greatest_client != -least_client_negated;
    if (caching_ <= Caching::coherent) return;
    const bool with_first_rank = client == first_client;
    together(comm, [&] { set_up_cache(mode, with_first_rank); });
    catch_up();
}

void Consistency::set_up_cache(int mode, bool with_first_rank) {
    const Caching own = file_.mount().caching;
    if (!writable_ || own <= Caching::bytes) return;
    // Other hosts may write through handles of their own, unless the program promises otherwise.
    const bool shared = several_clients_ || (own == Caching::pages && !(mode & MPI_MODE_UNIQUE_OPEN));
    if (!shared || (own != Caching::files && file_.bypass_cache())) return;
    if (!with_first_rank) file_.allow(PosixFile::Use::reading);
}

void Consistency::flush() {
    together(comm_, [&] {
        if (writable_) file_.synchronize();
    });
}

void Consistency::catch_up() {
    if (caching_ <= Caching::coherent) return;
    std::array<std::int64_t, 2> most{0, file_.changed()};
    together(comm_, [&] {
        file_.expect_size(0);
        file_.forget_cached();
        if (several_clients_) most[0] = file_.size();
    });
    if (!several_clients_) return;
    find_greatest(comm_, most);
    const auto [size, changed] = most;
    file_.expect_size(size);
    if (changed && file_.use() == PosixFile::Use::reading) file_.allow(PosixFile::Use::none);
}

void Consistency::synchronize() {
    flush();
    catch_up();
}

void Consistency::resize(Count size) {
    if (caching_ <= Caching::coherent) return on_first_rank(comm_, [&] { file_.resize(size); });
    // A write that is still in a cache would come after the cut.
    flush();
    Count before = 0;
    together(comm_, [&] { before = file_.size(); });
    on_first_rank(comm_, [&] { file_.resize(size); });
    catch_up();
    together(comm_, [&] {
        if (before != size && file_.size() == before) file_.fail_as_stale(before, size);
    });
}

void Consistency::preallocate(Count size) {
    // Where zeros are written to make room, they must start at the true end.
    if (caching_ > Caching::coherent) flush();
    on_first_rank(comm_, [&] {
        file_.preallocate(size);
        if (caching_ > Caching::coherent) file_.synchronize();
    });
    catch_up();
}

void Consistency::require_locks() {
    if (writable_ && several_clients_ && caching_ != Caching::local) require_common_locks(comm_, file_, "atomic mode");
}

void require_common_locks(Communicator& comm, const PosixFile& file, const char* purpose) try {
    std::optional<PosixFile::Lock> lock;
    on_first_rank(comm, [&] { lock.emplace(file, Direction::write, 0, 1); });
    together(comm, [&] {
        if (lock || file.locked_by_another(0)) return;
        fail(MPI_ERR_UNSUPPORTED_OPERATION, "a lock on {} does not reach from rank 0 to rank {}", quote(file.path()),
             comm.rank());
    });
} catch (const Error& error) {
    fail(MPI_ERR_UNSUPPORTED_OPERATION,
         "{} needs locks that all hosts see, which this mount of {} lacks ({}); mount NFS without nolock and "
         "local_lock, Lustre with flock, SMB without nobrl, and BeeGFS with tuneUseGlobalFileLocks",
         purpose, file.mount().type, error.what());
}

}  // namespace minimpi::io
