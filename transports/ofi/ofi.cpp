#include "transports/ofi/ofi.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <map>

#include "support/log.hpp"
#include "support/service_thread.hpp"
#include "support/wire.hpp"
#include "transports/ofi/choice.hpp"
#include "transports/ofi/peer.hpp"

namespace minimpi::transports {
namespace ofi {
namespace {

constexpr std::chrono::milliseconds tick_interval(125);

/// A longer gap between ticks means that this process was stopped, which is not the network's fault.
constexpr Clock::duration longest_tick = std::chrono::milliseconds(500);

constexpr Clock::duration time_for_goodbyes = std::chrono::seconds(1);
constexpr int held_frames_per_poll = 64;

/// Volatile, so that a leak checker finds it.
[[maybe_unused]] const Endpoint* volatile left_open = nullptr;

Contact contact_of(const Endpoint& endpoint) {
    const fi_info& info = endpoint.info();
    return {
        text("{} {}.{} {} {} {}", info.fabric_attr->prov_name, info.ep_attr->protocol, info.ep_attr->protocol_version,
             info.addr_format, info.domain_attr->mr_mode, endpoint.longest_packet()),
        endpoint.name(), random_word()};
}

class OfiTransport final : public Transport, private Endpoint::Observer {
public:
    OfiTransport(const Setup& setup, std::unique_ptr<Endpoint> endpoint);
    ~OfiTransport() override;

    Bytes contact() const override { return wire::encode(hub_.contact); }
    Channel* open(ProcessName name) override;
    bool poll() override;
    bool arm(std::vector<pollfd>& descriptors) override;
    void disarm() override;
    bool flush() override;

private:
    void on_packet(ByteView packet) override;
    void on_completed(const Operation& operation, const std::string& error) override;

    Peer& peer_named(ProcessName name) { return peers_.try_emplace(name, hub_, name).first->second; }
    /// All that needs no listener. Returns whether anything happened.
    bool advance();
    bool resume_stalled();
    bool deliver_held();
    Deputy::Rest stand_in();
    void wake_rank();
    void part();

    Hub hub_;
    std::map<ProcessName, Peer> peers_;
    Clock::time_point last_tick_ = Clock::now();

    /// The deputy has done something that the rank has not polled for yet.
    bool news_ = false;
    std::exception_ptr deputys_error_;
    int sleepers_ = 0;
    /// Readable while there is news for a sleeper.
    UniqueFd alarm_{checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")};
    bool alarm_rings_ = false;
};

OfiTransport::OfiTransport(const Setup& setup, std::unique_ptr<Endpoint> endpoint)
    : hub_{setup.self, setup.listener, setup.directory,
           std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(setup.settings.network_timeout)),
           std::move(endpoint)} {
    hub_.contact = contact_of(*hub_.endpoint);
    hub_.deputy.start([this] { return stand_in(); });
}

OfiTransport::~OfiTransport() {
    hub_.deputy.stop();
    try {
        part();
    } catch (const std::exception& error) {
        log(Topic::connection, "ofi closes without goodbyes: {}", error.what());
    }
    // The process is exiting, so the kernel will close it. Until then the network may still write to its buffers.
    if (!closes_safely(hub_.endpoint->info())) left_open = hub_.endpoint.release();
}

void OfiTransport::part() {
    for (auto& entry : peers_) entry.second.say_goodbye();
    const auto deadline = Clock::now() + time_for_goodbyes;
    const auto parted = [](const auto& entry) { return entry.second.parted(); };
    while (!std::ranges::all_of(peers_, parted) && Clock::now() < deadline) {
        if (!advance()) std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
}

Channel* OfiTransport::open(ProcessName name) {
    if (name == hub_.self || name.job != hub_.self.job) return nullptr;
    std::unique_lock lock(hub_.mutex);
    if (const auto known = peers_.find(name); known != peers_.end() && known->second.located()) return &known->second;
    lock.unlock();
    const Bytes published = hub_.directory.contact(name, "ofi");
    if (published.empty()) return nullptr;
    const auto contact = wire::decode<Contact>(published);
    if (contact.dialect != hub_.contact.dialect) {
        log(Topic::transport, "ofi does not reach rank {}, which has {} and not {}", name.rank, contact.dialect,
            hub_.contact.dialect);
        return nullptr;
    }
    lock.lock();
    Peer& peer = peer_named(name);
    peer.greet(contact);
    hub_.deputy.note_work();
    return &peer;
}

bool OfiTransport::poll() {
    const std::lock_guard lock(hub_.mutex);
    if (deputys_error_) std::rethrow_exception(deputys_error_);
    hub_.deputy.note_poll();
    bool happened = std::exchange(news_, false);
    hub_.polling = true;
    happened |= advance();
    hub_.polling = false;
    happened |= deliver_held();
    return happened;
}

bool OfiTransport::advance() {
    bool happened = hub_.endpoint->progress(*this);
    happened |= resume_stalled();
    if (const Clock::time_point now = Clock::now(); now - last_tick_ >= tick_interval) {
        hub_.now += std::min(now - std::exchange(last_tick_, now), longest_tick);
        for (auto& entry : peers_) happened |= entry.second.tick();
    }
    return happened;
}

bool OfiTransport::resume_stalled() {
    std::vector<Peer*>& stalled = hub_.stalled;
    bool started = false;
    for (Peer* peer : std::exchange(stalled, {})) started |= peer->resume();
    // The first ones get all idle operations, so they take turns. A starved peer would pass for a lost one.
    if (started && !stalled.empty()) std::rotate(stalled.begin(), stalled.begin() + 1, stalled.end());
    return started;
}

bool OfiTransport::deliver_held() {
    if (hub_.held.empty() && hub_.transferred.empty()) return false;
    for (int count = 0; count < held_frames_per_poll && !hub_.held.empty(); ++count) {
        hub_.held.front().from->deliver(hub_.held.front().bytes);
        hub_.held.pop_front();
    }
    for (BulkTransfer* transfer : std::exchange(hub_.transferred, {})) transfer->on_transferred();
    return true;
}

void OfiTransport::on_packet(ByteView packet) {
    if (packet.size() >= sizeof(PacketHeader)) {
        const auto header = load<PacketHeader>(packet.data());
        if (header.password == hub_.contact.password) {
            return peer_named(header.sender).on_packet(header, packet.subspan(sizeof header));
        }
    }
    log(Topic::connection, "ofi dropped a packet that is not of this job");
}

void OfiTransport::on_completed(const Operation& operation, const std::string& error) {
    operation.peer->on_completed(operation, error);
}

Deputy::Rest OfiTransport::stand_in() {
    const std::lock_guard lock(hub_.mutex);
    Deputy::Rest rest{tick_interval};
    if (deputys_error_) return rest;
    try {
        const bool happened = advance();
        if (!hub_.stalled.empty()) rest.time = Deputy::patience;
        if (happened) {
            wake_rank();
            rest.time = {};
        } else if (const std::optional<int> descriptor = hub_.endpoint->prepare_to_sleep(); !descriptor) {
            rest.time = std::chrono::milliseconds(1);
        } else if (sleepers_ == 0) {
            // A sleeping rank watches it itself, and needed it only to be armed again.
            rest.descriptor = *descriptor;
        }
    } catch (const std::exception&) {
        deputys_error_ = std::current_exception();
        wake_rank();
    }
    return rest;
}

void OfiTransport::wake_rank() {
    news_ = true;
    if (sleepers_ > 0 && !std::exchange(alarm_rings_, true)) eventfd_write(alarm_.get(), 1);
}

bool OfiTransport::arm(std::vector<pollfd>& descriptors) {
    const std::lock_guard lock(hub_.mutex);
    ++sleepers_;
    if (news_ || !hub_.held.empty() || !hub_.transferred.empty()) return false;
    const std::optional<int> endpoint = hub_.endpoint->prepare_to_sleep();
    if (!endpoint) return false;
    descriptors.insert(descriptors.end(), {{*endpoint, POLLIN, 0}, {alarm_.get(), POLLIN, 0}});
    return true;
}

void OfiTransport::disarm() {
    const std::lock_guard lock(hub_.mutex);
    --sleepers_;
    hub_.deputy.note_work();
    eventfd_t rings = 0;
    if (std::exchange(alarm_rings_, false)) eventfd_read(alarm_.get(), &rings);
}

bool OfiTransport::flush() {
    const std::lock_guard lock(hub_.mutex);
    bool flushed = true;
    for (auto& entry : peers_) flushed &= entry.second.flush();
    return flushed;
}

/// Throws std::runtime_error with the reason of the first provider that failed, or else of the first.
std::unique_ptr<Endpoint> open_best_endpoint(const Setup& setup, const Choice& choice) {
    const JobKey key(setup.self.job);
    std::vector<Info> providers = find_providers();
    choice.sort(providers);
    std::string failure;
    std::string objection;
    for (Info& info : providers) {
        const std::string name = text("{} on {}", info->fabric_attr->prov_name, info->domain_attr->name);
        if (const std::string reason = choice.objection(*info); !reason.empty()) {
            if (objection.empty()) objection = text("{}: {}", name, reason);
            continue;
        }
        try {
            return std::make_unique<Endpoint>(std::move(info), setup.job_size);
        } catch (const std::runtime_error& error) {
            if (failure.empty()) failure = text("{}: {}", name, error.what());
        }
    }
    throw std::runtime_error(!failure.empty() ? failure : !objection.empty() ? objection : "no provider suits");
}

}  // namespace
}  // namespace ofi

std::unique_ptr<Transport> open_ofi(const Setup& setup) {
    const ofi::Choice choice(setup);
    if (!choice.worth_loading_libfabric()) return nullptr;
    std::unique_ptr<ofi::Endpoint> endpoint;
    std::string reason;
    // On a service thread, so that the threads which a provider starts are such too.
    start_service_thread("ofi", [&] {
        try {
            endpoint = ofi::open_best_endpoint(setup, choice);
        } catch (const std::exception& error) {
            reason = error.what();
        }
    }).join();
    if (endpoint) return std::make_unique<ofi::OfiTransport>(setup, std::move(endpoint));
    if (choice.required()) {
        throw std::runtime_error(
            text("the transport ofi cannot start: {}. Check libfabric with fi_info, and FI_PROVIDER", reason));
    }
    log(Topic::transport, "ofi is not used: {}", reason);
    return nullptr;
}

}  // namespace minimpi::transports
