#pragma once

#include <functional>
#include <optional>

#include "transports/tcp/connect/dialer.hpp"
#include "transports/tcp/hub.hpp"
#include "transports/tcp/protocol/session.hpp"

namespace minimpi::transports::tcp {

/// Keeps one lane of a session supplied with a working connection, and moves the lane's bytes over it.
///
/// link.cpp moves the bytes; link_upkeep.cpp runs on the service thread and gets the connections. Every call needs the
/// hub's mutex.
class Link final : Dialer::Client {
public:
    /// The other end of the session.
    class Owner : public Channel {
    public:
        /// A link has got a connection, and may have something to write.
        virtual void on_connected() = 0;
        /// The session cannot go on. `what` completes "cannot reach rank 2 on h2: ".
        virtual void fail(const std::string& what) = 0;

    protected:
        using Channel::Channel;
        ~Owner() = default;
    };

    /// `striped` says that the session has further lanes.
    Link(Hub& hub, Owner& owner, Session& session, LaneId lane, Route route, bool striped);
    Link(const Link&) = delete;

    Owner& owner() const { return owner_; }

    /// Has the service thread get a connection, unless there is one.
    void demand();

    bool can_write() const { return connected() && !full_ && has_output(); }
    /// Whether the lane has output that a connected socket has not taken.
    bool backed_up() const { return connected() && has_output(); }

    /// Writes a bounded amount, if `can_write`. Returns whether bytes went.
    bool write();

    /// The socket may have room again.
    void retry_writing();

    /// Only from `Transport::poll`, since it calls back. Returns whether anything happened.
    bool read();

    /// Takes the link out of the epoll set, for a rank that calls `read` unprompted, or puts it back.
    void set_read_outright(bool outright);

    /// Whether closing now would cut off something that could still be sent.
    bool draining() const;
    void close_in_order();

    std::string describe() const;
    std::uint64_t reconnects() const { return connections_ > 0 ? connections_ - 1 : 0; }

    // On the service thread.

    /// Judges the connection, starts or stops calling, and gives up when it is time.
    void review();
    void on_proposal(Greeting& greeting);
    void on_note(const Note& note);

private:
    struct Protection {
        explicit Protection(const crypto::Keys& keys) : cipher(keys.cipher), sealer(keys), opener(keys) {}

        crypto::Cipher cipher;
        crypto::Sealer sealer;
        crypto::Opener opener;
        /// Since when the rest of a record has been awaited without a byte coming, and whether that is too long.
        std::optional<Duration> starved_since;
        bool cut_short = false;
    };

    /// What one read came to, and whether it has left the socket empty.
    struct Intake {
        Moved moved;
        bool exhausted;
    };

    bool connected() const { return socket_ && !broken_; }
    /// Whether the life of the peer is judged by this link.
    bool vigilant() const { return hub_.between_jobs && lane_ == 0; }
    bool has_output() const {
        return session_.has_output(lane_) ||
               (protection_ && !protection_->sealer.unsent().empty() && !session_.closed());
    }
    Moved write_plain();
    Moved write_sealed(crypto::Sealer& sealer);
    Intake read_plain();
    Intake read_sealed(Protection& protection);
    void receive(std::size_t size);
    void set_full(bool full);
    void update_epoll();
    void watch_for(std::uint32_t events);
    void on_broken(int error);
    void detach();
    void on_peer_gone();
    void take_farewell();

    Proposal propose() override;
    void on_connected(Socket socket, std::optional<crypto::Keys> keys, Position received_by_peer,
                      bool preferred) override;
    void inspect();
    void mind_unfinished_record(Protection& protection);
    void note_damage(const std::string& what);
    void mind_deadline();
    void give_up();
    void mourn();
    void dial(const Route& route);
    void ask_for_call();
    void send_note(Note::Kind kind);

    Hub& hub_;
    Owner& owner_;
    Session& session_;
    LaneId lane_;
    Route route_;
    bool striped_;

    Socket socket_;
    /// Begins and ends with the socket, so what is replayed is sealed anew. Nothing if the connection is plain.
    std::optional<Protection> protection_;
    /// Readable, and in the epoll set, from the news that the peer is gone until the rank's next `read`.
    UniqueFd farewell_;
    Endpoint remote_;
    Epoch epoch_ = 0;
    std::uint32_t watched_events_ = 0;
    bool read_outright_ = false;
    /// The socket has no room, and the epoll set will say when it has.
    bool full_ = false;
    /// The connection has ended. The socket is kept until it has been read, since a goodbye may wait in it.
    bool broken_ = false;
    /// The peer's kernel has gone quiet. The connection is kept until there is a better one, since it may recover.
    bool stalled_ = false;
    /// This side wants a new connection.
    bool demanded_ = false;
    /// The last trouble was not a reset, but silence or a missing route.
    bool path_failed_ = false;
    std::string last_error_;
    std::uint64_t connections_ = 0;

    /// Something has been written that the peer's kernel may not have yet.
    bool in_flight_ = false;
    /// The bytes that this connection has taken, how many of them the peer's kernel had acknowledged, and since when it
    /// has not got further.
    std::uint64_t written_ = 0;
    std::uint64_t delivered_ = 0;
    std::optional<Duration> unanswered_since_;
    /// Only progress ends trouble. A handshake alone does not: some faults let short packets through.
    std::optional<Duration> trouble_since_;
    Duration last_minded_{};
    /// When the first record was damaged, of those since the last intact one.
    std::optional<Duration> damaged_since_;

    std::optional<Dialer> dialer_;
    /// The dialer is only looking for the lane's own network, which another stands in for.
    bool homing_ = false;
    /// When to look next; nothing while the lane is on its own network.
    std::optional<Duration> next_homing_;
    /// The dialer runs until then even if this side needs nothing.
    Duration dial_until_{};

    Duration next_request_{};
    std::optional<Duration> last_reply_;
    std::string peers_report_;
};

}  // namespace minimpi::transports::tcp
