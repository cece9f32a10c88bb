// Keeps one lane of a session supplied with a working connection, and moves the lane's bytes over it.
//
// A lane has at most one connection at a time, and nothing is read from the old one once a new one has been proposed.
// lane_driver.cpp moves the bytes, and lane_recovery.cpp gets the connections.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <set>

#include "transports/liveness.hpp"
#include "transports/setup.hpp"
#include "transports/tcp/connect.hpp"
#include "transports/tcp/service_thread.hpp"
#include "transports/tcp/session.hpp"
#include "transports/tcp/splicer.hpp"

namespace minimpi::transports::tcp {

/// What the channels and lanes of one transport share.
struct SharedState {
    ProcessName self;
    Listener& listener;
    Directory& directory;
    Liveness liveness;
    /// No launcher watches the peers, so one that goes without a goodbye is reported lost.
    bool between_jobs;
    /// For connections that leave this host.
    Terms terms;
    /// This process's Contact, encoded.
    Bytes contact;
    /// Holds the socket of every lane. Only the rank waits on it, so messages never wake the service thread.
    UniqueFd epoll;

    /// Guards all that the rank and the service thread share. Recursive, since callbacks run under it and may send.
    std::recursive_mutex mutex;
    ServiceThread service{mutex};
    std::optional<Relay> relay;
    Splicer splicer;
    /// Those of which a process has said goodbye.
    std::set<JobId> exiting_jobs;
};

/// Every call needs the shared mutex.
class LaneDriver final : Dialer::Client {
public:
    /// The other end of the session.
    class Owner : public Channel {
    public:
        /// A lane has got a connection, and may have something to write.
        virtual void on_connected() = 0;
        virtual void on_frame(ByteView frame) = 0;
        /// The session cannot go on. `what` completes "cannot reach rank 2 on h2: ".
        virtual void fail(const std::string& what) = 0;

    protected:
        using Channel::Channel;
        ~Owner() = default;
    };

    LaneDriver(SharedState& shared, Owner& owner, Session& session, LaneId lane, Route route);
    LaneDriver(const LaneDriver&) = delete;

    Owner& owner() const { return owner_; }

    /// Has the service thread get a connection, unless there is one.
    void want_connection();

    bool can_write() const { return connected() && !full_ && has_output(); }
    /// Whether the lane has output that a connected socket has not taken.
    bool backed_up() const { return connected() && has_output(); }

    /// Writes a bounded amount, if `can_write`. Returns whether bytes went.
    bool write();

    /// The socket may have room again.
    void retry_writing();

    /// Only from `Transport::poll`, since it calls back. Returns whether anything happened.
    bool read();

    /// Takes the socket out of the epoll set, for a rank that calls `read` unprompted, or puts it back.
    void set_busy_polled(bool outright);

    /// Whether closing now would cut off something that could still be sent.
    bool draining() const;
    void close_in_order();

    std::string describe() const;
    std::uint64_t reconnects() const { return connections_ > 0 ? connections_ - 1 : 0; }

    // On the service thread.

    /// Judges the connection, starts or stops calling, and gives up when it is time.
    void review();
    /// After a `review`: whether another would do nothing, until the lane is next written, read or called.
    bool at_rest() const;
    void on_proposal(PendingConnection& pending);
    void on_note(const Note& note);

private:
    /// Of the lane's connection.
    ///
    ///     none --- handshake ---> sending <--- write, or all is delivered ---> idle
    ///     sending, idle --- no answer for a second ---> silent --- an answer ---> sending, idle
    ///     sending, idle, silent --- error ---> broken --- read to its end ---> none
    ///     any --- a new connection is proposed, or the time is up ---> none
    enum class State {
        none,
        /// The connection has ended. The socket is kept until it has been read, since a goodbye may wait in it.
        broken,
        /// The peer's kernel has gone quiet. The connection is kept until there is a better one, since it may recover.
        silent,
        /// Something has been written that the peer's kernel may not have yet.
        sending,
        idle,
    };

    /// What last went wrong. It outlasts the connection, until a later one makes progress.
    enum class Fault {
        none,
        /// The peer's kernel has ended a connection, as it does when its process exits.
        reset,
        /// Silence, or a missing route.
        path,
    };

    struct Protection {
        Protection(const crypto::Keys& keys, const Liveness& liveness)
            : cipher(keys.cipher), sealer(keys), opener(keys), starved(liveness) {}

        crypto::Cipher cipher;
        crypto::Sealer sealer;
        crypto::Opener opener;
        /// For how long the rest of a record has been awaited without a byte coming, and whether that is too long.
        Liveness::Timer starved;
        bool cut_short = false;
    };

    /// What one read came to, and whether it has left the socket empty.
    struct Intake {
        Moved moved;
        bool exhausted;
    };

    bool connected() const { return state_ > State::broken; }
    Duration now() const { return shared_.liveness.now(); }
    /// Whether the life of the peer is judged by this lane.
    bool watches_peer() const { return shared_.between_jobs && lane_ == 0; }
    bool has_output() const {
        return session_.has_output(lane_) ||
               (protection_ && !protection_->sealer.unsent().empty() && !session_.closed());
    }
    Moved write_plain();
    Moved write_sealed(crypto::Sealer& sealer);
    bool read_socket();
    Intake read_plain();
    Intake read_sealed(Protection& protection);
    void receive(std::size_t size);
    void set_full(bool full);
    void update_epoll();
    void watch_for(std::uint32_t events);
    void on_broken(int error);
    void detach();
    void on_peer_gone();
    void take_exit_notice();

    Proposal propose() override;
    void on_connected(Socket socket, std::optional<crypto::Keys> keys, Position received_by_peer,
                      bool preferred) override;
    void inspect();
    void check_unfinished_record(Protection& protection);
    void note_damage(const std::string& what);
    void check_deadline();
    void give_up();
    void on_nobody_listening();
    bool failing_back() const;
    void start_dialer(const Route& route);
    void ask_for_call();
    void send_note(Note::Kind kind);

    SharedState& shared_;
    Owner& owner_;
    Session& session_;
    LaneId lane_;
    Route route_;

    // The connection.
    State state_ = State::none;
    Socket socket_;
    /// Begins and ends with the socket, so what is replayed is sealed anew. Nothing if the connection is plain.
    std::optional<Protection> protection_;
    Endpoint remote_;
    /// The bytes that it has taken, how many of them the peer's kernel had acknowledged, and for how long that has not
    /// got further.
    std::uint64_t written_ = 0;
    std::uint64_t delivered_ = 0;
    Liveness::Timer unanswered_{shared_.liveness};

    // Its place in the epoll set.
    std::uint32_t watched_events_ = 0;
    bool busy_polled_ = false;
    /// The socket has no room, and the epoll set will say when it has.
    bool full_ = false;
    /// Readable, and in the epoll set, from the news that the peer is gone until the rank's next `read`.
    UniqueFd exit_notice_;

    // What outlasts connections.
    Epoch epoch_ = 0;
    std::uint64_t connections_ = 0;
    Fault fault_ = Fault::none;
    std::string last_error_;
    /// Only progress ends trouble. A handshake alone does not: some faults let short packets through.
    Liveness::Timer trouble_{shared_.liveness};
    Duration last_check_{};
    /// From the first damaged record, of those since the last intact one.
    Liveness::Timer damaged_{shared_.liveness};

    // Getting the next connection.
    /// This side needs one, and so calls, asks the peer to call, and counts the time.
    bool wanted_ = false;
    std::optional<Dialer> dialer_;
    /// The dialer runs until then even if this side needs nothing.
    Duration dial_until_{};
    /// When to look whether the lane's own network is back; nothing while the lane is on it.
    std::optional<Duration> next_failback_;
    Duration next_request_{};
    std::optional<Duration> last_reply_;
    std::string peers_report_;
};

}  // namespace minimpi::transports::tcp
