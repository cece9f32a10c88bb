#include "libmpi/io/consistency.hpp"

#include <array>
#include <optional>

#include "libmpi/coll/internal.hpp"
#include "libmpi/io/agreement.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/hash.hpp"

namespace minimpi::io {

Consistency::Consistency(Communicator& comm, PosixFile& file, int mode)
    : comm_(comm), file_(file), writable_(!(mode & MPI_MODE_RDONLY)) {
    const Process& process = comm.process();
    const auto client = static_cast<std::int64_t>(mix(process.host_of(process.job().self), file.mount().device) >> 1);
    std::array<std::int64_t, 4> most{static_cast<std::int64_t>(file.mount().caching), client, -client,
                                     comm.rank() == 0 ? client : 0};
    find_greatest(comm, most);
    const auto [worst, greatest_client, least_client_negated, first_client] = most;
    caching_ = static_cast<Caching>(worst);
    several_clients_ = greatest_client != -least_client_negated;
    if (caching_ <= Caching::coherent) return;
    // Other hosts may write through handles of their own, unless the program promises otherwise.
    const bool shared = several_clients_ || !(mode & MPI_MODE_UNIQUE_OPEN);
    if (writable_ && shared && caching_ > Caching::bytes) protect_writes(client == first_client);
    catch_up();
}

// All ranks choose alike, since one client that writes back pages undoes the writes of those that do not.
void Consistency::protect_writes(bool with_first_rank) {
    const Caching own = file_.mount().caching;
    std::int64_t some_cache = 0;
    together(comm_, [&] { some_cache = own == Caching::files || (own > Caching::bytes && !file_.bypass_cache()); });
    find_greatest(comm_, {&some_cache, 1});
    if (!some_cache && caching_ == Caching::pages) return;

    CallOutcome locks;
    if (several_clients_ && caching_ != Caching::files)
        locks.attempt([&] { require_common_locks(comm_, file_, "writing"); });
    if (caching_ != Caching::files && !locks.failed()) {
        return file_.lock_pages(some_cache ? PosixFile::PageLocking::always : PosixFile::PageLocking::provisionally);
    }
    single_writer_ = some_cache && several_clients_;
    if (single_writer_ && !with_first_rank) file_.allow(PosixFile::Permitted::reading);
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
    if (changed && file_.permitted() == PosixFile::Permitted::reading) file_.allow(PosixFile::Permitted::none);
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

void Consistency::begin_atomic_mode() {
    if (!writable_ || !several_clients_ || caching_ == Caching::local) return;
    if (single_writer_) {
        fail(MPI_ERR_UNSUPPORTED_OPERATION,
             "atomic mode needs hosts to see each other's writes, but on {} each works on a copy of its own",
             file_.mount().type);
    }
    require_common_locks(comm_, file_, "atomic mode");
    // An earlier write that is still in a cache would come after later ones.
    if (caching_ > Caching::coherent) synchronize();
}

void require_common_locks(Communicator& comm, const PosixFile& file, const char* purpose) try {
    std::optional<PosixFile::Lock> lock;
    on_first_rank(comm, [&] { lock.emplace(file, AccessDirection::write, ByteRange{0, 1}); });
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
