#pragma once

#include <deque>

#include "transports/tcp/backlog.hpp"
#include "transports/tcp/link.hpp"

namespace minimpi::transports::tcp {

/// The channel to one process: a session, and a link for each of its lanes.
///
/// The calls of Channel take the hub's mutex, and all others need it.
class Peer final : public Link::Owner, public Backlog::Entry {
public:
    Peer(Hub& hub, Backlog& backlog, ProcessName name, const std::vector<Route>& routes);

    std::byte* reserve(std::size_t size) override;
    void commit() override;
    std::optional<Ticket> offer(ByteView buffer, BulkTransfer& transfer) override;
    void withdraw(const Ticket& ticket) override;
    bool fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) override;
    Ticket push(ByteView buffer, BulkTransfer* transfer) override;
    bool ended() const override;
    std::string describe() const override;
    std::uint64_t reconnects() const override;

    /// Null if there is no such lane.
    Link* link(LaneId lane) { return lane < links_.size() ? &links_[lane] : nullptr; }

    /// See `Transport::flush`.
    bool flush();

    /// The periodic upkeep, on the service thread.
    void tick();

    void say_goodbye();
    bool draining() const;
    void close_in_order();

private:
    bool write() override;
    bool can_write() const override;
    bool backed_up() const override;
    void retry_writing() override;

    void on_connected() override { backlog_.send(*this); }
    void fail(const std::string& what) override;

    void send_or_batch();

    Hub& hub_;
    Backlog& backlog_;
    Session session_;
    std::deque<Link> links_;
    /// Goes round, so that transfers of one chunk spread over the lanes too.
    std::size_t next_link_ = 0;

    /// The run of frames that have followed each other closely, without a poll between them.
    struct Burst {
        std::uint64_t poll = 0;
        unsigned length = 0;
        std::chrono::steady_clock::time_point last_frame;
    } burst_;
};

}  // namespace minimpi::transports::tcp
