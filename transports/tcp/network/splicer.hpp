#pragma once

#include "support/bytes.hpp"
#include "transports/tcp/network/sockets.hpp"

namespace minimpi::transports::tcp {

/// Writes to sockets without copying: a pipe lends the pages to the kernel, which reads them when it sends.
///
/// The bytes must therefore stay as they are until the peer has received them.
class Splicer {
public:
    /// Below this, lending pages costs more than copying them.
    static constexpr std::size_t worthwhile_size = 100 * KiB;

    /// Like `Socket::write`, which it falls back on where a sandbox or the kind of memory rules it out. Spoils
    /// `vectors`.
    Moved write(const Socket& socket, std::span<iovec> vectors);

private:
    bool open();

    /// The pipe is empty between calls.
    UniqueFd pipe_in_;
    UniqueFd pipe_out_;
    /// /dev/null, for what the socket has not taken.
    UniqueFd sink_;
};

}  // namespace minimpi::transports::tcp
