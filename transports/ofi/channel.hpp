// The channel to one process. It puts packets in order, keeps those that the provider does not take yet, and notices
// when the peer stops answering. Neither side ever holds more than a window of frames for the other.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>

#include "transports/liveness.hpp"
#include "transports/ofi/endpoint.hpp"
#include "transports/ofi/packet.hpp"
#include "transports/ofi/progress_thread.hpp"
#include "transports/ofi/remote_reads.hpp"
#include "transports/setup.hpp"

namespace minimpi::transports::ofi {

using Clock = std::chrono::steady_clock;

/// What the channels of one transport share.
struct SharedState {
    struct HeldFrame {
        OfiChannel* from;
        Bytes bytes;
    };

    ProcessName self;
    Listener& listener;
    Directory& directory;
    Liveness liveness;
    std::unique_ptr<Endpoint> endpoint;
    Contact contact;

    /// Guards everything, libfabric included. Recursive, since callbacks run under it and may send.
    std::recursive_mutex mutex;
    ProgressThread progress_thread;

    /// Channels that have something to send or read, and could not yet.
    std::vector<OfiChannel*> stalled;
    /// Whether the listener may be called, which it may only from `Transport::poll`.
    bool polling = false;
    // What waits for the next poll.
    std::deque<HeldFrame> held;
    std::vector<BulkTransfer*> transferred;
};

/// The calls of Channel take the shared mutex, and the others need it held.
class OfiChannel final : public Channel {
public:
    OfiChannel(SharedState& shared, ProcessName name);

    std::byte* reserve(std::size_t size) override;
    void commit() override;
    std::optional<Ticket> offer(ByteView buffer, BulkTransfer& transfer) override;
    void withdraw(const Ticket& ticket) override;
    bool fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) override;
    std::string describe() const override;

    /// A packet may come before the hello that says where its sender is.
    bool located() const { return address_ != FI_ADDR_NOTAVAIL; }
    /// Learns where the peer is, and tells it where this process is.
    void greet(const Contact& contact);

    void on_packet(const PacketHeader& header, ByteView body);
    void on_completed(const Operation& operation, const std::string& error);

    /// Hands a frame of this peer's to the listener.
    void deliver(ByteView frame);

    /// For a peer that has been taken out of `SharedState::stalled`. Returns whether anything has started.
    bool resume();

    /// Follows each `Liveness::tick`. Returns whether the peer has just been lost.
    bool tick();

    bool flush();
    void say_goodbye();
    /// Whether closing the endpoint would cost this peer nothing.
    bool parted() const;

private:
    enum class State { open, leaving, gone, lost };

    struct Failure {
        Clock::duration time;
        std::string reason;
    };

    // Sending.
    void send_packet(PacketKind kind, ByteView body = {});
    void acknowledge();
    bool start_operations();
    bool start_send();
    bool start_read();
    Operation* take_send();
    bool post(Operation& operation, std::size_t size);
    bool note_start(Operation& operation, ssize_t error);
    bool may_retry() const;

    // Receiving and the time limit.
    void locate(const Contact& contact);
    void accept(PacketKind kind, ByteView body);
    void check_answers();
    void end(State state);
    void lose(const std::string& reason);
    bool closed() const { return state_ >= State::gone; }
    bool awaits_answer() const { return !closed() && (acknowledged_ < numbered_ || reads_.fetching()); }

    SharedState& shared_;
    State state_ = State::open;
    Contact contact_;
    fi_addr_t address_ = FI_ADDR_NOTAVAIL;
    RemoteReads reads_;

    // Outgoing packets, and the cost of their frames.
    std::uint64_t numbered_ = 0;
    std::uint64_t acknowledged_ = 0;
    std::uint64_t queried_ = 0;
    std::uint64_t spent_ = 0;
    std::uint64_t refunded_ = 0;
    bool short_of_room_ = false;

    /// The reserved frame lies in this operation's packet, or if there is none, in `spare_`.
    Operation* reserved_ = nullptr;
    std::size_t reserved_size_ = 0;
    Bytes spare_;
    std::deque<Bytes> backlog_;
    int sends_under_way_ = 0;
    bool stalled_ = false;

    // While the provider refuses to start operations, as it does until it has connected.
    ssize_t refusal_ = 0;
    Clock::time_point refused_since_;
    Clock::time_point next_try_;

    // Incoming packets, and what the peer has been told about them.
    std::uint64_t received_ = 0;
    std::uint64_t consumed_ = 0;
    std::uint64_t received_as_told_ = 0;
    std::uint64_t consumed_as_told_ = 0;
    bool acknowledgement_due_ = false;
    /// Those that have overtaken another, by number.
    std::map<std::uint64_t, std::pair<PacketKind, Bytes>> early_;

    // Times by `Liveness::now`.
    /// Stopped from each sign of progress until the next tick that finds an answer missing.
    Liveness::Timer unanswered_{shared_.liveness};
    Clock::duration next_query_{};
    std::optional<Failure> failure_;
};

}  // namespace minimpi::transports::ofi
