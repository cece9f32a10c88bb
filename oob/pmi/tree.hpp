// With no agents, the ranks join up in a tree. A rank's parent is the first rank of its host, and the parent of that
// one is the first rank of an earlier host. Rank 0 is the root, and rank 1 is always its child.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <variant>

#include "oob/framing.hpp"
#include "oob/pmi/process_manager.hpp"
#include "oob/protocol.hpp"
#include "support/crypto/protection.hpp"

namespace minimpi::oob::pmi {

// A connection between two ranks that are next to each other in the tree, and what they say on it.

/// Random, and known to the job's ranks through the launcher.
using Password = std::array<std::byte, 16>;

/// The first message in each direction. The parent's comes with the shared memory if the child is its neighbour.
struct Hello {
    std::int32_t rank = 0;
    Password password{};
    static auto fields(auto& self) { return std::tie(self.rank, self.password); }
};

/// The job has failed, and a rank has said why.
struct Ending {
    std::int32_t status = 0;
    static auto fields(auto& self) { return std::tie(self.status); }
};

/// EnterBarrier goes up, and speaks for all ranks below its sender. Release goes down.
using TreeMessage = std::variant<Hello, UsingMpi, EnterBarrier, Release, Ending>;

/// No call waits: an edge carries a few bytes in all.
class TreeEdge {
public:
    /// Within a host.
    explicit TreeEdge(UniqueFd socket) : socket_(std::move(socket)) {}
    /// Between hosts: encrypted and authenticated, and without attachments.
    TreeEdge(UniqueFd socket, const Secret& secret) : socket_(std::move(socket)), stream_(std::in_place, secret) {}

    int descriptor() const { return socket_.get(); }

    /// A failure shows when the edge is next read.
    void send(const TreeMessage& message, int attachment = -1);

    /// The next message, if a whole one has come. The edge is closed when it ends, fails or carries anything else.
    std::optional<TreeMessage> receive();

    /// The descriptor that came with a message; empty if none did.
    UniqueFd take_attachment();

    bool closed() const { return !socket_; }
    void close() { socket_.reset(); }

    /// The errno value if the network failed, EBADMSG if it damaged a message, and 0 if the other side closed the edge.
    int error() const { return error_; }

private:
    void send_bytes(ByteView bytes, int attachment = -1);
    void note_failure(int error);

    UniqueFd socket_;
    std::optional<crypto::SecureStream> stream_;
    FrameReader frames_{64};
    std::deque<UniqueFd> attachments_;
    int error_ = 0;
};

struct TreeNode {
    /// By the rank at the other end. The parent's is the only one below this rank's own.
    std::map<int, TreeEdge> edges;
    /// Made by the host's first rank.
    UniqueFd shared_memory;
};

/// Called by all ranks. Waits without limit for children that do not call. Throws std::runtime_error.
TreeNode join_tree(ProcessManager& manager, const Job& job);

}  // namespace minimpi::oob::pmi
