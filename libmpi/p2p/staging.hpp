#pragma once

namespace minimpi {

/// Contiguous copies of a program's buffers, which a binding has made for a request and which live as long as that.
/// The functions run with the library's lock held, and do not call MPI.
class Staging {
public:
    /// Stores what has not been, since a request may be freed before it is complete.
    virtual ~Staging() = default;

    /// Refreshes the copies, before a persistent request starts.
    virtual void load() = 0;

    /// Hands the results to the program. A second time after one start does nothing.
    virtual void store() = 0;
};

}  // namespace minimpi
