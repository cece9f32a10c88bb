// What engines say to each other. A frame is one of these structures, followed by data where noted.
//
//   small message    Whole ->
//   eager message    Begin ->  Data -> Data ...
//   pushed message   Push ->  and the data follows through the transport
//   synchronous      Begin ->  <- Clear
//   rendezvous       Announce ->  then the receiver fetches through the transport, or  <- Clear,  Data -> Data ...
//
// No frame ends a push or a fetch: the transport tells each side through `BulkTransfer::on_transferred`.
#pragma once

#include <cstdint>

#include "libmpi/engine/operations.hpp"

namespace minimpi::engine::frames {

enum class Kind : std::uint32_t { whole, begin, announce, data, clear, credit, recall, recalled, push };

/// No frame has padding, which would go out uninitialised.
struct Head {
    Kind kind;
    /// In the first frame of a message, and in its recall.
    MessageNumber message = 0;
};

/// Followed by all of the data.
struct Whole {
    Head head{Kind::whole};
    Envelope envelope;
};

/// Stores a Whole field by field. A copy of one that was just built would have to wait for all earlier stores, and
/// among them are those of the last message, to a line that another core holds.
inline void store_whole(std::byte* to, MessageNumber message, const Envelope& envelope) {
    to = store(store(to, Kind::whole), message);
    store(store(store(to, Context{envelope.context}), std::int32_t{envelope.source}), std::int32_t{envelope.tag});
}

/// Followed by the first part of the data. The sender begins no other message until the rest is out.
struct Begin {
    Head head{Kind::begin};
    Envelope envelope;
    std::uint64_t size;
    /// Unless 0, the send waits to be cleared.
    Token send;
};

/// The data follows unasked, outside frames. It is paid for like eager data.
struct Push {
    Head head{Kind::push};
    Envelope envelope;
    std::uint64_t size;
    /// Unless 0, the send is complete only when the data has arrived.
    std::uint64_t sender_waits;
    transports::Ticket ticket;
};

/// The data stays with the sender until a receive matches.
struct Announce {
    Head head{Kind::announce};
    Envelope envelope;
    std::uint64_t size;
    Token send;
    std::uint64_t label;
    std::uint64_t has_ticket;
    transports::Ticket ticket;
};

/// Followed by the next part of the data.
struct Data {
    Head head{Kind::data};
    /// 0 for the message that was begun last.
    Token receive;
};

/// A receive has matched, and wants `size` bytes in Data frames.
struct Clear {
    Head head{Kind::clear};
    Token send;
    Token receive;
    std::uint64_t size;
};

/// See peer.hpp.
struct Credit {
    Head head{Kind::credit};
    std::uint64_t returned;
    std::uint32_t pool_is_dry;
    std::uint32_t pool_is_low;
};

/// Asks for a message back.
struct Recall {
    Head head{Kind::recall};
    Token recall;
};

struct Recalled {
    Head head{Kind::recalled};
    Token recall;
    std::uint64_t succeeded;
    /// The send that was waiting for the recalled message to match; 0 if none was.
    Token send;
};

}  // namespace minimpi::engine::frames
