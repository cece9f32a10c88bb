// What a transport is: ordered, reliable frames between two processes, and a way to move a large buffer.
//
// A transport knows nothing of tags, communicators or the launcher. Its user makes one call at a time, never from
// inside a Listener callback unless the call says so. No call waits for another process.
#pragma once

#include <poll.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/bytes.hpp"
#include "support/copy.hpp"
#include "support/function_ref.hpp"
#include "support/process_name.hpp"

namespace minimpi::transports {

/// What a peer needs to fetch an offered buffer. Only the transport that made it can read it.
using Ticket = std::array<std::uint64_t, 4>;

/// One side of the movement of a large buffer. It and the buffer must stay alive until it is done or withdrawn.
class BulkTransfer {
public:
    /// Called from `Transport::poll`, as a Listener callback: the buffer is its owner's again.
    virtual void on_transferred() = 0;

    /// Whether its owner makes progress until it is done, rather than computing meanwhile. Once the buffer has been
    /// offered, this changes only together with a call of `Channel::note_awaited`.
    bool awaited = false;

    /// Whether its owner is likely to be moving other data the other way meanwhile.
    bool in_exchange = false;

protected:
    ~BulkTransfer() = default;
};

/// Data for frames, which need not lie in one run.
struct Payload {
    /// For less, `Channel::send` has no faster way than `reserve` and `commit`.
    static constexpr std::size_t long_size = 2 * KiB;

    std::size_t size;
    /// Null unless it is one run.
    const std::byte* run;
    /// Fills `to` with the bytes from `offset` on.
    FunctionRef<void(std::size_t offset, ByteSpan to)> pack;
};

/// The way to one peer. The transport owns it, and it lives as long as the transport.
class Channel {
public:
    struct Limits {
        /// The longest frame; at least 1 KiB.
        std::size_t frame;
        /// Up to this size, sending a message unasked beats waiting for its receiver.
        std::size_t eager;
        /// The longest buffer for `push`; 0 if there is no such call.
        std::size_t push = 0;
    };

    const ProcessName& peer() const { return peer_; }
    const Limits& limits() const { return limits_; }

    /// How long the frames should be that carry `total` bytes. At most `limits().frame`, and no shorter for more bytes.
    virtual std::size_t best_frame(std::size_t /*total*/) const { return limits_.frame; }

    /// Whether so many bytes, which are past `limits().eager`, are best sent unasked all the same, and have room now.
    virtual bool takes_unasked(std::size_t /*total*/) const { return false; }

    /// Room for the next frame, of 1 to `limits().frame` bytes and any alignment. Null means "try later"; a sleeping
    /// process is then woken when there is room. Only `push` may come before `commit`. Allowed inside callbacks.
    virtual std::byte* reserve(std::size_t size) = 0;

    /// Sends the reserved frame. From here on it arrives even if this process calls the transport no more.
    virtual void commit() = 0;

    /// Sends a frame of a short `header` and the start of `data`, and returns how much of that it took. Nothing means
    /// "try later", as with `reserve`. Allowed inside callbacks.
    ///
    /// What fits in a frame of `part` bytes within the limits is taken, and arrives in one go. More may be taken where
    /// that is no slower, as when the peer can get it in Pieces while it is written.
    virtual std::optional<std::size_t> send(ByteView header, const Payload& data, std::size_t part) {
        const std::size_t size = std::min(data.size, std::min(part, limits_.frame) - header.size());
        std::byte* frame = reserve(header.size() + size);
        if (!frame) return std::nullopt;
        // The header comes last, since the peer may be polling its line.
        data.pack(0, {frame + header.size(), size});
        copy_bytes(frame, header.data(), header.size());
        commit();
        return size;
    }

    /// The next frame replies to a request that would have had to wait had it come a moment later, since this process
    /// serves those only while it polls. So the reply may wait a little for another frame.
    virtual void note_reply_follows() {}

    /// Lets the peer fetch `buffer`; the caller sends it the ticket in a frame. Returns nothing if frames would be
    /// faster or are the only way. Allowed inside callbacks.
    virtual std::optional<Ticket> offer(ByteView buffer, BulkTransfer& transfer) = 0;

    /// The transfer of an offer has become `awaited`.
    virtual void note_awaited() {}

    /// Takes back an offer that the peer is known not to fetch. Allowed inside callbacks.
    virtual void withdraw(const Ticket& ticket) = 0;

    /// Fills `buffer`, which is not empty, from the start of what the peer offered. Both transfers are then done, in
    /// no order with frames. Returns false, having done nothing, if this side cannot or frames would be faster. Allowed
    /// inside callbacks.
    virtual bool fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) = 0;

    /// Sends `buffer` right behind the reserved frame, which carries the ticket. That saves a round trip, but the peer
    /// must fetch all of it in that frame's callback. It is done before the next frame is delivered.
    /// Without a `transfer`, the buffer is its owner's again after `commit`. Allowed inside callbacks.
    virtual Ticket push(ByteView /*buffer*/, BulkTransfer* /*transfer*/) { return {}; }

    /// Wakes the peer, if it sleeps, to look at memory that both share. Only such transports do anything here.
    virtual void nudge() {}

    /// Whether the peer is known to be gone. Once this has returned true, it always does, no more frames come from the
    /// peer, and no BulkTransfer or buffer of this channel is touched again: those that are not done are their owners'
    /// to fail. Further calls are harmless, and their frames are dropped. A sleeper is not woken for it.
    ///
    /// A transport that reaches only its own job need never say so, since the launcher watches those peers.
    virtual bool ended() const { return false; }

    /// The connection's state in a few words, for people. The first is the transport's name.
    virtual std::string describe() const = 0;

    /// How often a connection to the peer has been replaced by another.
    virtual std::uint64_t reconnects() const { return 0; }

    /// For the transport's user to find its own record of the peer.
    void* user = nullptr;

protected:
    Channel(ProcessName peer, Limits limits) : peer_(peer), limits_(limits) {}
    ~Channel() = default;

private:
    ProcessName peer_;
    Limits limits_;
};

/// Some or all of a frame from `Channel::send`. Nothing else comes from the peer between the first and the last.
struct Piece {
    /// The same in each.
    ByteView header;
    ByteView data;
    bool is_first;
    bool is_last;
};

class Listener {
public:
    /// The next frame from a peer, which may be one that this process has not opened a channel to. The bytes have any
    /// alignment and last until the call returns.
    virtual void on_frame(Channel& from, ByteView frame) = 0;

    /// Takes the place of `on_frame` where the transport keeps a frame's header and data apart.
    virtual void on_piece(Channel& from, const Piece& piece) = 0;

protected:
    ~Listener() = default;
};

class Transport {
public:
    /// Closes in order, within a second or so: peers do not take this process's exit for a fault.
    virtual ~Transport() = default;

    /// What peers need to know to reach this process; empty if they need nothing.
    virtual Bytes contact() const { return {}; }

    /// The channel to `peer`, the same one each time; null if this transport does not reach it. May wait for
    /// `Directory::contact`, but connects in the background.
    virtual Channel* open(ProcessName peer) = 0;

    /// Delivers a bounded amount of what has arrived, and moves on what is under way. Returns whether anything
    /// happened.
    virtual bool poll() = 0;

    /// Prepares for sleep by adding descriptors, one of which becomes ready when `poll` has something to do. Returns
    /// false if it has already. The sleeper polls again within a second regardless. Other threads may use the transport
    /// meanwhile; they wake the sleeper themselves.
    virtual bool arm(std::vector<pollfd>& descriptors) = 0;

    /// Follows every `arm`.
    virtual void disarm() = 0;

    /// If not, what this process has just stored in shared memory needs no `Channel::nudge`.
    virtual bool neighbours_may_sleep() { return false; }

    /// Whether every committed frame would arrive even if this process ended now. If not, polling leads there.
    virtual bool flush() = 0;
};

}  // namespace minimpi::transports
