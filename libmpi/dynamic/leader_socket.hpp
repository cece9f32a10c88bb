// Whole messages on a stream socket between the leaders of two groups that are about to meet. The engine makes progress
// while they wait. The messages hold the keys of the two jobs, so they are encrypted whatever the settings say.
#pragma once

#include <stdexcept>

#include "libmpi/engine/engine.hpp"
#include "support/bytes.hpp"
#include "support/crypto/protection.hpp"
#include "support/function_ref.hpp"

namespace minimpi::dynamic {

/// The other side has hung up, or is not MiniMPI, or its bytes were damaged, or the descriptor is no connected socket.
struct ConnectionFailed : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Is called at least once a second during a wait, which it may end by throwing.
using TimeoutCheck = FunctionRef<void()>;

/// Reads nothing from the socket beyond what the other side's LeaderSocket has sent. Every call throws
/// ConnectionFailed.
class LeaderSocket {
public:
    /// Waits for the other side to make its own, with the same `secret`.
    LeaderSocket(engine::Engine& engine, int socket, const Secret& secret, TimeoutCheck check_timeout);

    void send(ByteView message);
    Bytes receive(TimeoutCheck check_timeout);

private:
    /// Waits for the next part of the stream, and returns what has proved authentic with it.
    ByteView read(TimeoutCheck check_timeout);

    engine::Engine& engine_;
    int socket_;
    crypto::SecureStream stream_;
};

}  // namespace minimpi::dynamic
