// The channel to one process, and the two lists by which the transport attends only to the channels that need it.
//
// A channel whose connection has not taken all its output is in the Backlog, so that no frame waits for the rank to
// call. One that is not among the ActiveChannels owes nothing, awaits nothing and costs no time.
#pragma once

#include <deque>
#include <vector>

#include "transports/tcp/batching.hpp"
#include "transports/tcp/lane_driver.hpp"

namespace minimpi::transports::tcp {

/// The peers with output that is held back for a batch, or that their sockets have not taken.
///
/// The rank writes it when it next polls. In case it goes off to compute instead, a timer has the service thread do
/// so. Every call needs the shared mutex.
class Backlog {
public:
    class Entry {
    public:
        /// Writes a bounded amount, and returns whether bytes went.
        virtual bool write() = 0;
        virtual bool can_write() const = 0;
        virtual bool backed_up() const = 0;
        /// Forgets that sockets were full.
        virtual void retry_writing() = 0;

    protected:
        ~Entry() = default;

    private:
        friend Backlog;
        bool listed_ = false;
    };

    explicit Backlog(ServiceThread& service);
    Backlog(const Backlog&) = delete;

    /// Writes the entry's output now, as far as it goes. Between `gather` and `write`, only notes it.
    void send(Entry& entry);
    void hold(Entry& entry);

    /// Starts a stretch that is sure to end in `write`, so that all which it sends to a peer leaves together.
    void gather() { gathering_ = true; }
    bool gathering() const { return gathering_; }

    /// Returns whether bytes went.
    bool write();
    bool can_write() const;
    bool empty() const { return entries_.empty(); }

    /// Like `write`, for a thread that does not learn from the epoll set when a socket has room.
    void retry();

    /// How often the rank has polled. Frames with a poll between them are no burst.
    std::uint64_t polls = 0;

private:
    void list(Entry& entry);
    bool write_entries();
    void set_timer();
    void await_timer();

    ServiceThread& service_;
    std::vector<Entry*> entries_;
    bool gathering_ = false;
    /// A timerfd, since setting one of Asio's timers would wake the service thread at once.
    UniqueFd timer_;
    bool timer_set_ = false;
    ServiceThread::Wait timer_wait_;
};

class TcpChannel;

/// The channels that have been used since the tick before last, or are not at rest. Every call needs the shared mutex.
class ActiveChannels {
public:
    /// See `Transport::flush`.
    bool flush();

    /// The periodic upkeep, on the service thread.
    void tick();

private:
    friend TcpChannel;

    std::vector<TcpChannel*> channels_;
};

/// The channel to one process: a session, and a driver for each of its lanes.
///
/// The calls of Channel take the shared mutex, and all others need it.
class TcpChannel final : public LaneDriver::Owner, public Backlog::Entry {
public:
    TcpChannel(SharedState& shared, Backlog& backlog, ActiveChannels& active, ProcessName name,
               const std::vector<Route>& routes);

    std::byte* reserve(std::size_t size) override;
    void commit() override;
    void note_reply_follows() override;
    std::optional<Ticket> offer(ByteView buffer, BulkTransfer& transfer) override;
    void withdraw(const Ticket& ticket) override;
    bool fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) override;
    Ticket push(ByteView buffer, BulkTransfer* transfer) override;
    bool ended() const override;
    std::string describe() const override;
    std::uint64_t reconnects() const override;

    /// Null if there is no such lane.
    LaneDriver* driver(LaneId lane) { return lane < drivers_.size() ? &drivers_[lane] : nullptr; }

    /// Goes with whatever may end the rest of one of its drivers.
    void mark_active();

    /// See `Batching`.
    bool lets_peer_get_ahead() {
        return batching_.requests_cross() && shared_.self < peer() &&
               batching_.lets_peer_get_ahead(Batching::Clock::now());
    }

    void say_goodbye();
    bool draining() const;
    void close_in_order();

private:
    friend ActiveChannels;

    bool flush();
    void tick();

    bool write() override;
    bool can_write() const override;
    bool backed_up() const override;
    void retry_writing() override;

    void on_connected() override;
    void on_frame(ByteView frame) override;
    void fail(const std::string& what) override;

    void send_or_batch();

    SharedState& shared_;
    Backlog& backlog_;
    ActiveChannels& active_;
    /// Whether it is among those, and whether it has been marked since the last tick.
    bool is_active_ = false;
    bool marked_ = false;
    Session session_;
    std::deque<LaneDriver> drivers_;
    /// Goes round, so that transfers of one chunk spread over the lanes too.
    std::size_t next_driver_ = 0;
    Batching batching_;
};

}  // namespace minimpi::transports::tcp
