#include "transports/tcp/tcp.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <map>
#include <thread>

#include "support/log.hpp"
#include "support/wire.hpp"
#include "transports/tcp/connect/acceptor.hpp"
#include "transports/tcp/favourite.hpp"
#include "transports/tcp/peer.hpp"

namespace minimpi::transports {
namespace tcp {
namespace {

constexpr Duration tick_interval = std::chrono::milliseconds(125);

/// A longer gap between ticks means that this process was stopped, which is not the network's fault.
constexpr Duration longest_tick = std::chrono::milliseconds(500);

constexpr Duration time_for_goodbyes = std::chrono::seconds(1);

/// A process that no other host can call is spared the loading of a library.
Terms choose_terms(const Settings& settings, const Contact& own) {
    return {.plain = !settings.tcp_encryption, .aes = !own.interfaces.empty() && crypto::has_fast_aes()};
}

class TcpTransport final : public Transport {
public:
    TcpTransport(const Setup& setup, ListeningPort port, bool between_jobs);
    ~TcpTransport() override;

    Bytes contact() const override { return hub_.contact; }
    Channel* open(ProcessName name) override;
    bool poll() override;
    bool arm(std::vector<pollfd>& descriptors) override;
    void disarm() override;
    bool flush() override;

private:
    using Clock = std::chrono::steady_clock;

    /// Makes the peer if it is new. Throws wire::Malformed.
    Peer& peer_at(ProcessName name, ByteView contact);
    bool handle(std::span<const epoll_event> events);
    void on_proposal(Greeting& greeting);
    void on_note(ProcessName author, const Note& note);
    void await_tick();

    Contact contact_;
    Hub hub_;
    Backlog backlog_{hub_.service};
    std::map<ProcessName, Peer> peers_;
    Favourite favourite_;
    Acceptor acceptor_;
    Service::Wait tick_;
};

TcpTransport::TcpTransport(const Setup& setup, ListeningPort port, bool between_jobs)
    : contact_{port.number, std::move(port.interfaces)},
      hub_{setup.self,
           setup.listener,
           setup.directory,
           std::chrono::duration_cast<Duration>(std::chrono::duration<double>(setup.settings.network_timeout)),
           between_jobs,
           choose_terms(setup.settings, contact_),
           wire::encode(contact_),
           UniqueFd(checked(epoll_create1(EPOLL_CLOEXEC), "epoll_create1"))},
      acceptor_(
          hub_.service, std::move(port.sockets), setup.self,
          [this](JobId job) { return hub_.directory.secret_for(job); }, hub_.terms,
          [this](Greeting& greeting) { on_proposal(greeting); }) {
    hub_.relay.emplace(hub_.service, setup.directory.open_relay(),
                       [this](ProcessName author, const Note& note) { on_note(author, note); });
    await_tick();
    hub_.service.start();
}

TcpTransport::~TcpTransport() {
    hub_.service.stop();
    for (auto& entry : peers_) entry.second.say_goodbye();
    const auto deadline = Clock::now() + time_for_goodbyes;
    for (auto& entry : peers_) {
        while (entry.second.draining() && Clock::now() < deadline) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
            backlog_.retry();
        }
        entry.second.close_in_order();
    }
}

Channel* TcpTransport::open(ProcessName name) {
    if (name == hub_.self) return nullptr;
    std::unique_lock lock(hub_.mutex);
    if (const auto known = peers_.find(name); known != peers_.end()) return &known->second;
    lock.unlock();
    const Bytes contact = hub_.directory.contact(name, "tcp");
    if (contact.empty()) return nullptr;
    lock.lock();
    Peer& peer = peer_at(name, contact);
    peer.link(0)->demand();
    return &peer;
}

Peer& TcpTransport::peer_at(ProcessName name, ByteView contact) {
    if (const auto known = peers_.find(name); known != peers_.end()) return known->second;
    const std::vector<Route> routes = plan_routes(contact_, wire::decode<Contact>(contact), hub_.self < name);
    return peers_.try_emplace(name, hub_, backlog_, name, routes).first->second;
}

bool TcpTransport::poll() {
    std::unique_lock lock(hub_.mutex);
    ++backlog_.polls;
    const bool written = backlog_.write();
    if (!backlog_.empty()) favourite_.dismiss();
    if (Link* link = favourite_.choose()) {
        const epoll_event readable{EPOLLIN, {link}};
        return handle({&readable, 1}) || written;
    }
    // This is the service thread's chance while the rank spins.
    lock.unlock();
    std::array<epoll_event, 32> events;
    const int count = epoll_wait(hub_.epoll.get(), events.data(), events.size(), 0);
    if (count <= 0) return written;
    lock.lock();
    return handle(std::span(events).first(count)) || written;
}

bool TcpTransport::handle(std::span<const epoll_event> events) {
    bool happened = false;
    backlog_.gather();
    for (const epoll_event& event : events) {
        // The link may have another socket by now. Then it finds nothing to do.
        Link& link = *static_cast<Link*>(event.data.ptr);
        if ((event.events & EPOLLOUT) != 0) link.retry_writing();
        if (event.events != EPOLLOUT && link.read()) {
            happened = true;
            favourite_.heard_from(link);
            backlog_.send(static_cast<Peer&>(link.owner()));
        }
    }
    return backlog_.write() || happened;
}

bool TcpTransport::arm(std::vector<pollfd>& descriptors) {
    const std::lock_guard lock(hub_.mutex);
    favourite_.add_sleeper();
    descriptors.push_back({hub_.epoll.get(), POLLIN, 0});
    return !backlog_.can_write();
}

void TcpTransport::disarm() {
    const std::lock_guard lock(hub_.mutex);
    favourite_.remove_sleeper();
}

bool TcpTransport::flush() {
    const std::lock_guard lock(hub_.mutex);
    bool flushed = true;
    for (auto& entry : peers_) flushed &= entry.second.flush();
    return flushed;
}

void TcpTransport::on_proposal(Greeting& greeting) {
    const Call& call = greeting.handshake().call();
    try {
        Peer& peer = peer_at(call.caller, greeting.handshake().proposal().contact);
        if (Link* link = peer.link(call.lane)) link->on_proposal(greeting);
    } catch (const wire::Malformed& error) {
        log(Topic::connection, "dropped a call from rank {}: {}", call.caller.rank, error.what());
    }
}

void TcpTransport::on_note(ProcessName author, const Note& note) {
    if (Link* link = peer_at(author, note.contact).link(note.lane)) link->on_note(note);
}

void TcpTransport::await_tick() {
    tick_ = hub_.service.after(tick_interval, [this, start = Clock::now()] {
        hub_.now += std::min(Clock::now() - start, longest_tick);
        await_tick();
        for (auto& entry : peers_) entry.second.tick();
        backlog_.retry();
    });
}

}  // namespace
}  // namespace tcp

std::unique_ptr<Transport> open_tcp(const Setup& setup) {
    using enum network::Callers;
    return std::make_unique<tcp::TcpTransport>(
        setup, network::listen_for(setup.on_one_host() ? of_this_host : of_any_host, setup.settings), false);
}

std::unique_ptr<Transport> open_tcp_between_jobs(ProcessName self, const Settings& settings, Listener& listener,
                                                 Directory& directory) {
    const Setup setup{.self = self, .settings = settings, .listener = listener, .directory = directory};
    return std::make_unique<tcp::TcpTransport>(setup, network::listen_for(network::Callers::of_any_host, settings),
                                               true);
}

}  // namespace minimpi::transports
