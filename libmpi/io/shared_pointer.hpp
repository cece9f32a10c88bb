// The shared file pointer, which lies in shared memory, at mpirun or in a file of its own.
//
// Wherever it lies, a rank changes it atomically, and no other rank has to be inside MPI for that.
#pragma once

#include <memory>

#include "libmpi/comm/communicator.hpp"
#include "libmpi/io/posix_file.hpp"

namespace minimpi::io {

/// A counter that starts at 0. Calls throw an Error if they fail.
class SharedPointer {
public:
    /// Collective. Ranks without memory in common have mpirun keep the counter. If they have no mpirun in common, or
    /// give a `directory`, it is in a nameless file there or beside `file`. Few programs use the pointer, so a failure
    /// to make that file is thrown by `advance`.
    static std::unique_ptr<SharedPointer> open(Communicator& comm, const PosixFile& file, const std::string& directory);

    /// Rank 0 must be the last to destroy its own.
    virtual ~SharedPointer() = default;

    /// Adds to it atomically, and returns what it was.
    virtual Count advance(Count distance) = 0;

    /// While no other rank uses it.
    virtual void rewind() {
        if (const Count value = advance(0); value != 0) advance(-value);
    }

    /// On one rank, after the last use on all.
    virtual void retire() {}
};

}  // namespace minimpi::io
