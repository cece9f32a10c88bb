// What the file system under a file keeps from its other clients.
#pragma once

#include <cstdint>
#include <string>

namespace minimpi::io {

/// What a client holds that others do not see, in order of the harm that it can do.
enum class Caching {
    /// There are no other clients.
    local,
    /// The clients keep each other's caches right, as in Lustre.
    coherent,
    /// It reads stale bytes, but writes back only those that were written.
    bytes,
    /// It writes back whole pages, with stale bytes where other clients have written. O_DIRECT takes any bytes.
    pages,
    /// As in FUSE and 9p, where a daemon decides. It may write back pages, and O_DIRECT may take only whole blocks.
    unknown,
    /// It writes back its copy of the whole file, and O_DIRECT does not change that.
    files,
};

struct Mount {
    /// Of the file system that holds an open file.
    static Mount of(int descriptor);

    Caching caching = Caching::local;
    /// For messages.
    std::string type;
    /// Processes of one host share a cache if and only if they see the same number. Two mounts of one export may not.
    std::uint64_t device = 0;
};

}  // namespace minimpi::io
