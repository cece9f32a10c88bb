#pragma once

#include <sys/types.h>

#include <string>

#include "libmpi/comm/communicator.hpp"
#include "libmpi/objects/info.hpp"

namespace minimpi::io {

/// The hints that a file understands. As the standard asks, other keys and senseless values are ignored.
struct FileHints {
    /// The defaults for a file that `comm` opens.
    explicit FileHints(const Communicator& comm);

    void update(const Info& info, const Communicator& comm);
    Ref<Info> describe() const;

    /// collective_buffering: whether collective calls may aggregate.
    bool aggregate = true;
    /// cb_nodes: how many ranks access the file for all.
    int aggregators;
    /// cb_buffer_size: how much of the file each of them holds at a time.
    std::size_t window;

    // These matter only while the file is opened.
    /// file_perm, in octal.
    mode_t permissions = 0666;
    /// minimpi_pointer_directory. Empty if there is none.
    std::string pointer_directory;
};

}  // namespace minimpi::io
