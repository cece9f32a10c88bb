// The agent's end of the ranks' out-of-band connections, and the services behind it: contacts, names and relays.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "mpirun/control.hpp"
#include "mpirun/io/channel.hpp"
#include "oob/protocol.hpp"

namespace minimpi::launcher {

/// A process of the agent's user that has connected to it.
struct OobConnection {
    pid_t pid = 0;
    /// Set once it has joined the job.
    std::optional<int> rank;
    std::optional<Channel> channel;

    void send(const oob::ToRank& message, std::vector<UniqueFd> descriptors = {});
};

/// The socket at which processes find their agent.
class OobServer {
public:
    struct Handlers {
        /// May throw wire::Malformed, which ends the visit.
        std::function<void(const std::shared_ptr<OobConnection>&, oob::FromRank)> received;
        std::function<void(const OobConnection&)> left;
    };

    OobServer(EventLoop& loop, Handlers handlers);
    OobServer(const OobServer&) = delete;

    const std::string& address() const { return address_; }

private:
    void accept_all();
    void admit(UniqueFd socket, pid_t pid);

    EventLoop& loop_;
    Handlers handlers_;
    std::string address_;
    Descriptor listener_;
    std::unordered_map<const OobConnection*, std::shared_ptr<OobConnection>> clients_;
};

/// Passes clients' requests about names to the coordinator, which answers them in order, and withdraws the names of a
/// client that leaves. A client is a rank, or the mpirun of a job that a rank has spawned.
class NameProxy {
public:
    /// `uplink` outlives this.
    explicit NameProxy(const Uplink& uplink) : uplink_(uplink) {}

    void ask(const std::shared_ptr<OobConnection>& client, oob::NameRequest request);
    void answer(const oob::NameReply& reply);
    void client_left(const OobConnection& client);

private:
    struct Question {
        /// Null if it has left.
        std::shared_ptr<OobConnection> client;
        oob::NameRequest request;
    };

    void withdraw(oob::NameRequest publication);

    const Uplink& uplink_;
    std::deque<Question> unanswered_;
    /// By service name.
    std::map<std::string, Question> published_;
};

/// The agent's end of one rank's relay, which carries notes between processes that cannot reach each other.
class Relay {
public:
    Relay(EventLoop& loop, const Uplink& uplink, ProcessName owner);
    Relay(const Relay&) = delete;

    UniqueFd take_ranks_end() { return std::move(ranks_end_); }

    void deliver(const Note& note);

private:
    void watch();

    const Uplink& uplink_;
    ProcessName owner_;
    UniqueFd ranks_end_;
    Descriptor socket_;
    WriteQueue queue_{socket_};
};

/// The contacts that a host knows. It asks the coordinator for one only when a rank needs it, and only once.
class ContactCache {
public:
    using Answer = std::function<void(oob::Contacts)>;

    explicit ContactCache(const Uplink& uplink) : uplink_(uplink) {}

    void add(oob::Contacts&& contacts);

    /// Calls `answer` as soon as the contact of `peer` is known.
    void look_up(ProcessName peer, Answer answer);

private:
    oob::Contacts block_around(ProcessName peer) const;

    const Uplink& uplink_;
    std::map<ProcessName, Bytes> known_;
    std::map<ProcessName, std::vector<Answer>> awaited_;
};

}  // namespace minimpi::launcher
