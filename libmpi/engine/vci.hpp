// A virtual communication interface, in MPICH's term: queues for matching, and transports to the peers, that share
// nothing with those of another. Threads that use different ones need not take turns.
//
// Number 0 is the engine itself, and most processes have no other. A message goes from one process's VCI to that of the
// same number in another.
#pragma once

#include <cassert>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "libmpi/core/lock.hpp"
#include "libmpi/engine/backoff.hpp"
#include "libmpi/engine/inbound.hpp"
#include "libmpi/engine/outbound.hpp"

namespace minimpi::engine {

class Vci : public transports::Listener {
public:
    Vci(lock::Scope number, ProcessName self, int job_size, const Backoff& backoff);
    Vci(const Vci&) = delete;
    virtual ~Vci() = default;

    /// Also that of the lock that guards it.
    lock::Scope number() const { return number_; }

    /// In order of preference. Other threads may be waiting.
    void add_transport(std::unique_ptr<transports::Transport> transport);

    /// The first use of a peer may wait until it has started. Throws an Error if no transport reaches it.
    Peer& peer(ProcessName name);

    /// Sends a frame that says nothing, so that the transport connects.
    void greet(Peer& peer) { inbound_.return_credit(peer); }

    /// Sends a standard-mode message if that can be done on the spot, as it nearly always can for a small one.
    [[gnu::always_inline]] static bool send_at_once(const Buffer& data, Peer& peer, const Envelope& envelope) {
        return Outbound::send_at_once(data, peer, envelope);
    }

    /// Each counts as pending in `completion` until it is complete, which it may be on return.
    void start(Send& send, Completion& completion) {
        assert(send.peer.vci() == number_);
        outbound_.start(send, completion);
    }
    void start(Receive& receive, Completion& completion) { inbound_.start(receive, completion); }
    void start(Receive& receive, Message& claimed, Completion& completion) {
        inbound_.start(receive, claimed, completion);
    }

    /// Counts as finished something of the caller's own, for which it had raised `completion.pending`.
    void finish(Completion& completion, const Error* error = nullptr) { scheduler_.finish(completion, error); }

    /// In the next round of progress.
    void resume_soon(Continuation& continuation) {
        Completion nothing{.pending = 1, .then = &continuation};
        finish(nothing);
    }

    /// The receive still has to complete, and then says whether it was cancelled.
    void cancel(Receive& receive) { inbound_.cancel(receive); }

    /// Gives a posted receive another pattern, with which it is the newest.
    void repost(Receive& receive, const Envelope& pattern);

    /// The message that a receive of `pattern` would get now, or null. Makes no progress.
    Message* probe(const Envelope& pattern) { return inbound_.probe(pattern); }
    /// Hides a probed message from matching, until a receive is started with it.
    void claim(Message& message) { inbound_.claim(message); }

    /// From now on, matches go to `audience` and to the log.
    void show_matches(const Observers& audience) { inbound_.show_matches(audience); }

    const std::map<ProcessName, Peer>& peers() const { return peers_; }
    const Inbound& inbound() const { return inbound_; }

private:
    /// It makes progress in all VCIs, and waits for them.
    friend class Engine;

    using Clock = Backoff::Clock;

    void on_frame(transports::Channel& from, ByteView frame) final;
    void on_piece(transports::Channel& from, const transports::Piece& piece) final;
    [[gnu::noinline]] void on_first_frame(transports::Channel& from, ByteView frame);
    Peer& peer_on(transports::Channel& channel);

    [[gnu::always_inline]] bool move_frames() {
        bool happened = false;
        for (const auto& transport : transports_) happened |= transport->poll();
        happened |= outbound_.progress();
        return happened;
    }

    /// For a thread that makes progress under this VCI's lock, from time to time.
    void attend() {
        attendant_ = std::this_thread::get_id();
        now_ = Clock::now();
    }

    /// Whether another thread has done so lately.
    bool is_attended(Clock::time_point now) const {
        return attendant_ != std::this_thread::get_id() && now - now_ < std::chrono::milliseconds(1);
    }

    Scheduler scheduler_;
    Outbound outbound_{scheduler_};
    Inbound inbound_;
    /// For whichever thread holds this VCI's lock.
    Backoff backoff_;
    std::uint64_t activity_ = 0;
    const lock::Scope number_;
    const ProcessName self_;
    const int job_size_;
    std::map<ProcessName, Peer> peers_;
    /// The peers in other jobs that have not failed.
    std::vector<Peer*> foreign_peers_;
    std::vector<std::unique_ptr<transports::Transport>> transports_;

    // Only where there are several.

    /// Of progress, under its lock.
    unsigned rounds_ = 0;
    /// In a row, under any lock.
    std::uint64_t fruitless_rounds_ = 0;
    /// Both as of the last `attend`.
    std::thread::id attendant_;
    Clock::time_point now_;
    Clock::time_point next_test_to_show_;
};

}  // namespace minimpi::engine
