#pragma once

#include "libmpi/objects/info.hpp"

namespace minimpi::rma {

/// The standard's hints on a window. They are kept for MPI_Win_get_info; no fast path depends on them.
class WindowHints {
public:
    /// Ignores other keys, and values that a key does not take.
    void update(const Info& info);

    /// Every hint, with its default where it has not been set.
    Ref<Info> report() const;

private:
    Info given_;
};

}  // namespace minimpi::rma
