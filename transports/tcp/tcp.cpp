// The TCP transport. Every frame arrives once and in order, whatever happens to connections, or the peer is reported
// lost within MINIMPI_NETWORK_TIMEOUT.
//
//     record, session   what is sent, and its replay: a state machine without I/O
//     handshake         who is calling, and the keys: another
//     routes            the addresses at which to call a peer
//     connect           calls, accepts and shakes hands, on the service_thread
//     lane_driver       moves one lane's bytes over a connection, which lane_recovery replaces when it fails
//     batching          which frames wait for others
//     channel           a session with a driver for each of its lanes
//     port              a first connection between jobs that do not know each other
//
// Between hosts, the bytes of a lane travel in the records of support/crypto/protection.hpp.
#include <sys/epoll.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <thread>
#include <utility>

#include "support/log.hpp"
#include "support/wire.hpp"
#include "transports/registry.hpp"
#include "transports/tcp/channel.hpp"
#include "transports/tcp/connect.hpp"
#include "transports/tcp/lane_driver.hpp"

namespace minimpi::transports {
namespace tcp {
namespace {

/// A process that no other host can call is spared the loading of a library.
Terms choose_terms(const Settings& settings, const Contact& own) {
    return {.plain = !settings.tcp_encryption, .aes = !own.interfaces.empty() && crypto::has_fast_aes()};
}

/// While the rank spins and one lane has all the traffic, its socket leaves the epoll set and is read directly. That
/// saves a system call at the receiver, and epoll's wake-up at the sender. Without it, an 8-byte ping-pong over
/// loopback takes over a fifth longer.
class BusyPoller {
public:
    /// The lane to read in this poll; null if it is the turn of the epoll set.
    LaneDriver* choose() {
        if (streak_ < long_streak || sleepers_ != 0) return nullptr;
        const Clock::time_point now = Clock::now();
        const bool spinning = now - std::exchange(last_poll_, now) < longest_pause;
        if (!spinning && chosen_) {
            dismiss();
            return nullptr;
        }
        if (now >= others_due_) {
            others_turn_ = now;
            others_due_ = now + longest_pause;
            return nullptr;
        }
        if (!std::exchange(chosen_, true)) driver_->set_busy_polled(true);
        return driver_;
    }

    void heard_from(LaneDriver& driver) {
        if (&driver != driver_) dismiss();
        driver_ = &driver;
        ++streak_;
        // A turn of the others would delay the answer, so it waits for a pause.
        others_due_ = std::min(last_poll_ + longest_pause, others_turn_ + longest_neglect);
    }

    /// From here on, the epoll set has every lane.
    void dismiss() {
        if (std::exchange(chosen_, false)) driver_->set_busy_polled(false);
        streak_ = 0;
    }

    /// A sleeper relies on the epoll set, whatever other threads do meanwhile.
    void add_sleeper() {
        dismiss();
        ++sleepers_;
    }
    void remove_sleeper() { --sleepers_; }

private:
    using Clock = std::chrono::steady_clock;

    static constexpr std::uint64_t long_streak = 16;
    /// Between the polls of a rank that spins, and between the news of a lane that is busy.
    static constexpr std::chrono::microseconds longest_pause{30};
    /// Of the other lanes.
    static constexpr std::chrono::microseconds longest_neglect{240};

    LaneDriver* driver_ = nullptr;
    bool chosen_ = false;
    std::uint64_t streak_ = 0;
    int sleepers_ = 0;
    Clock::time_point last_poll_;
    Clock::time_point others_turn_;
    Clock::time_point others_due_;
};

class TcpTransport final : public Transport {
public:
    TcpTransport(const Setup& setup, ListeningPort port, bool between_jobs);
    ~TcpTransport() override;

    Bytes contact() const override { return shared_.contact; }
    Channel* open(ProcessName name) override;
    bool poll() override;
    bool arm(std::vector<pollfd>& descriptors) override;
    void disarm() override;
    bool flush() override;

private:
    using Clock = std::chrono::steady_clock;

    /// Makes the peer if it is new, and marks it active. Throws wire::Malformed.
    TcpChannel& channel_to(ProcessName name, ByteView contact);
    bool handle(std::span<const epoll_event> events);
    void on_proposal(PendingConnection& pending);
    void on_note(ProcessName author, const Note& note);
    void await_tick();

    Contact contact_;
    SharedState shared_;
    Backlog backlog_{shared_.service};
    ActiveChannels active_;
    std::map<ProcessName, TcpChannel> channels_;
    BusyPoller busy_poller_;
    Acceptor acceptor_;
    ServiceThread::Wait tick_;
};

TcpTransport::TcpTransport(const Setup& setup, ListeningPort port, bool between_jobs)
    : contact_{port.number, std::move(port.interfaces)},
      shared_{setup.self,
              setup.listener,
              setup.directory,
              Liveness(setup.settings),
              between_jobs,
              choose_terms(setup.settings, contact_),
              wire::encode(contact_),
              UniqueFd(checked(epoll_create1(EPOLL_CLOEXEC), "epoll_create1"))},
      acceptor_(
          shared_.service, std::move(port.sockets), setup.self,
          [this](JobId job) { return shared_.directory.secret_for(job); }, shared_.terms,
          [this](PendingConnection& pending) { on_proposal(pending); }) {
    shared_.relay.emplace(shared_.service, setup.directory.open_relay(),
                          [this](ProcessName author, const Note& note) { on_note(author, note); });
    await_tick();
    shared_.service.start();
}

TcpTransport::~TcpTransport() {
    shared_.service.stop();
    for (auto& entry : channels_) entry.second.say_goodbye();
    const auto deadline = Clock::now() + Liveness::time_for_goodbyes;
    for (auto& entry : channels_) {
        while (entry.second.draining() && Clock::now() < deadline) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
            backlog_.retry();
        }
        entry.second.close_in_order();
    }
}

Channel* TcpTransport::open(ProcessName name) {
    if (name == shared_.self) return nullptr;
    std::unique_lock lock(shared_.mutex);
    if (const auto known = channels_.find(name); known != channels_.end()) return &known->second;
    lock.unlock();
    const Bytes contact = shared_.directory.contact(name, "tcp");
    if (contact.empty()) return nullptr;
    lock.lock();
    TcpChannel& peer = channel_to(name, contact);
    peer.driver(0)->want_connection();
    return &peer;
}

TcpChannel& TcpTransport::channel_to(ProcessName name, ByteView contact) {
    auto entry = channels_.find(name);
    if (entry == channels_.end()) {
        const std::vector<Route> routes = plan_routes(contact_, wire::decode<Contact>(contact), shared_.self < name);
        entry = channels_.try_emplace(name, shared_, backlog_, active_, name, routes).first;
    }
    entry->second.mark_active();
    return entry->second;
}

bool TcpTransport::poll() {
    std::unique_lock lock(shared_.mutex);
    ++backlog_.polls;
    const bool written = backlog_.write();
    if (!backlog_.empty()) busy_poller_.dismiss();
    if (LaneDriver* driver = busy_poller_.choose()) {
        if (static_cast<TcpChannel&>(driver->owner()).lets_peer_get_ahead()) return written;
        const epoll_event readable{EPOLLIN, {driver}};
        return handle({&readable, 1}) || written;
    }
    // This is the service thread's chance while the rank spins.
    lock.unlock();
    std::array<epoll_event, 32> events;
    const int count = epoll_wait(shared_.epoll.get(), events.data(), events.size(), 0);
    if (count <= 0) return written;
    lock.lock();
    return handle(std::span(events).first(count)) || written;
}

bool TcpTransport::handle(std::span<const epoll_event> events) {
    bool happened = false;
    backlog_.gather();
    for (const epoll_event& event : events) {
        // The lane may have another socket by now. Then it finds nothing to do.
        LaneDriver& driver = *static_cast<LaneDriver*>(event.data.ptr);
        if ((event.events & EPOLLOUT) != 0) driver.retry_writing();
        if (event.events != EPOLLOUT && driver.read()) {
            happened = true;
            busy_poller_.heard_from(driver);
            auto& channel = static_cast<TcpChannel&>(driver.owner());
            channel.mark_active();
            backlog_.send(channel);
        }
    }
    return backlog_.write() || happened;
}

bool TcpTransport::arm(std::vector<pollfd>& descriptors) {
    const std::lock_guard lock(shared_.mutex);
    busy_poller_.add_sleeper();
    descriptors.push_back({shared_.epoll.get(), POLLIN, 0});
    return !backlog_.can_write();
}

void TcpTransport::disarm() {
    const std::lock_guard lock(shared_.mutex);
    busy_poller_.remove_sleeper();
}

bool TcpTransport::flush() {
    const std::lock_guard lock(shared_.mutex);
    return active_.flush();
}

void TcpTransport::on_proposal(PendingConnection& pending) {
    const Call& call = pending.handshake().call();
    try {
        TcpChannel& peer = channel_to(call.caller, pending.handshake().proposal().contact);
        if (LaneDriver* driver = peer.driver(call.lane)) driver->on_proposal(pending);
    } catch (const wire::Malformed& error) {
        log(Topic::connection, "dropped a call from rank {}: {}", call.caller.rank, error.what());
    }
}

void TcpTransport::on_note(ProcessName author, const Note& note) {
    if (LaneDriver* driver = channel_to(author, note.contact).driver(note.lane)) driver->on_note(note);
}

void TcpTransport::await_tick() {
    tick_ = shared_.service.after(Liveness::tick_interval, [this] {
        shared_.liveness.tick();
        await_tick();
        active_.tick();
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
