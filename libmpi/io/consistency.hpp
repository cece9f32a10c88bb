// MPI's consistency on file systems whose clients cache (MPI 5.0, "File Consistency").
//
// Writes to different bytes must all arrive, whichever hosts and handles make them. A client that writes back whole
// pages breaks that, so a writable file goes past its cache, with O_DIRECT. That takes no locks, and one request to the
// server where locking takes three. Where O_DIRECT is turned down, a write locks its pages, forgets them, and flushes
// them before it unlocks. Where that would not do either, one host alone may write.
//
// After MPI_File_sync or MPI_File_open, a rank must read what others have written and synchronised. So a rank that does
// cache forgets the file there. The ranks also tell each other its size, which exposes a client that will not forget.
#pragma once

#include "libmpi/comm/communicator.hpp"
#include "libmpi/io/posix_file.hpp"

namespace minimpi::io {

/// Its calls are collective, and throw on all ranks or on none.
class Consistency {
public:
    /// Sets up `file`, which has just been opened with `mode`. Both `comm` and `file` must outlive this.
    Consistency(Communicator& comm, PosixFile& file, int mode);

    void synchronize();
    void resize(Count size);
    void preallocate(Count size);

    /// Throws unless the file's locks keep all ranks apart, and each can read what another has just written.
    void begin_atomic_mode();

private:
    void protect_writes(bool with_first_rank);
    void catch_up();
    void flush();

    Communicator& comm_;
    PosixFile& file_;
    bool writable_;
    /// The worst among the ranks: one may run on the server.
    Caching caching_;
    /// Whether the ranks are on several hosts, or several mounts.
    bool several_clients_;
    /// Whether only the client of rank 0 may write, although there are several.
    bool single_writer_ = false;
};

/// Collective. Throws on all ranks unless each sees a lock of rank 0 on `file`, which is writable. Many mounts grant
/// every lock and tell no other host, so nothing but a trial shows that.
void require_common_locks(Communicator& comm, const PosixFile& file, const char* purpose);

}  // namespace minimpi::io
