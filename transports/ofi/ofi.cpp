// The libfabric transport, for RDMA networks. Frames travel as messages between reliable-datagram endpoints, and large
// buffers are read remotely. Every frame arrives once and in order, or the peer is reported lost within
// MINIMPI_NETWORK_TIMEOUT.
//
//     providers         loads libfabric, knows the ways of each provider, and which of them a job may use
//     endpoint          one provider's objects, and its demands on their use
//     packet            what is sent
//     channel           order, flow control and the time limit
//     remote_reads      a channel's large buffers
//     progress_thread   keeps things moving while the rank is outside MPI
#include <sys/eventfd.h>

#include <algorithm>
#include <map>

#include "support/log.hpp"
#include "support/service_thread.hpp"
#include "support/wire.hpp"
#include "transports/ofi/channel.hpp"
#include "transports/ofi/providers.hpp"
#include "transports/registry.hpp"

namespace minimpi::transports {
namespace ofi {
namespace {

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

    Bytes contact() const override { return wire::encode(shared_.contact); }
    Channel* open(ProcessName name) override;
    bool poll() override;
    bool arm(std::vector<pollfd>& descriptors) override;
    void disarm() override;
    bool flush() override;

private:
    void on_packet(ByteView packet) override;
    void on_completed(const Operation& operation, const std::string& error) override;

    OfiChannel& channel_to(ProcessName name) { return channels_.try_emplace(name, shared_, name).first->second; }
    /// All that needs no listener. Returns whether anything happened.
    bool advance();
    bool resume_stalled();
    bool deliver_held();
    ProgressThread::Pause make_progress();
    void wake_rank();
    void part();

    SharedState shared_;
    std::map<ProcessName, OfiChannel> channels_;

    /// The progress thread has done something that the rank has not polled for yet.
    bool news_ = false;
    std::exception_ptr thread_error_;
    int sleepers_ = 0;
    /// Readable while there is news for a sleeper.
    UniqueFd wake_up_{checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")};
    bool wake_up_sent_ = false;
};

OfiTransport::OfiTransport(const Setup& setup, std::unique_ptr<Endpoint> endpoint)
    : shared_{setup.self, setup.listener, setup.directory, Liveness(setup.settings), std::move(endpoint)} {
    shared_.contact = contact_of(*shared_.endpoint);
    shared_.progress_thread.start([this] { return make_progress(); });
}

OfiTransport::~OfiTransport() {
    shared_.progress_thread.stop();
    try {
        part();
    } catch (const std::exception& error) {
        log(Topic::connection, "ofi closes without goodbyes: {}", error.what());
    }
    // The process is exiting, so the kernel will close it. Until then the network may still write to its buffers.
    if (!closes_safely(shared_.endpoint->info())) left_open = shared_.endpoint.release();
}

void OfiTransport::part() {
    for (auto& entry : channels_) entry.second.say_goodbye();
    const auto deadline = Clock::now() + Liveness::time_for_goodbyes;
    const auto parted = [](const auto& entry) { return entry.second.parted(); };
    while (!std::ranges::all_of(channels_, parted) && Clock::now() < deadline) {
        if (!advance()) std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
}

Channel* OfiTransport::open(ProcessName name) {
    if (name == shared_.self || name.job != shared_.self.job) return nullptr;
    std::unique_lock lock(shared_.mutex);
    if (const auto known = channels_.find(name); known != channels_.end() && known->second.located())
        return &known->second;
    lock.unlock();
    const Bytes published = shared_.directory.contact(name, "ofi");
    if (published.empty()) return nullptr;
    const auto contact = wire::decode<Contact>(published);
    if (contact.dialect != shared_.contact.dialect) {
        log(Topic::transport, "ofi does not reach rank {}, which has {} and not {}", name.rank, contact.dialect,
            shared_.contact.dialect);
        return nullptr;
    }
    lock.lock();
    OfiChannel& peer = channel_to(name);
    peer.greet(contact);
    shared_.progress_thread.note_work();
    return &peer;
}

bool OfiTransport::poll() {
    const std::lock_guard lock(shared_.mutex);
    if (thread_error_) std::rethrow_exception(thread_error_);
    shared_.progress_thread.note_poll();
    bool happened = std::exchange(news_, false);
    shared_.polling = true;
    happened |= advance();
    shared_.polling = false;
    happened |= deliver_held();
    return happened;
}

bool OfiTransport::advance() {
    bool happened = shared_.endpoint->progress(*this);
    happened |= resume_stalled();
    if (shared_.liveness.tick()) {
        for (auto& entry : channels_) happened |= entry.second.tick();
    }
    return happened;
}

bool OfiTransport::resume_stalled() {
    std::vector<OfiChannel*>& stalled = shared_.stalled;
    bool started = false;
    for (OfiChannel* peer : std::exchange(stalled, {})) started |= peer->resume();
    // The first ones get all idle operations, so they take turns. A starved peer would pass for a lost one.
    if (started && !stalled.empty()) std::rotate(stalled.begin(), stalled.begin() + 1, stalled.end());
    return started;
}

bool OfiTransport::deliver_held() {
    if (shared_.held.empty() && shared_.transferred.empty()) return false;
    for (int count = 0; count < held_frames_per_poll && !shared_.held.empty(); ++count) {
        shared_.held.front().from->deliver(shared_.held.front().bytes);
        shared_.held.pop_front();
    }
    for (BulkTransfer* transfer : std::exchange(shared_.transferred, {})) transfer->on_transferred();
    return true;
}

void OfiTransport::on_packet(ByteView packet) {
    if (packet.size() >= sizeof(PacketHeader)) {
        const auto header = load<PacketHeader>(packet.data());
        if (header.password == shared_.contact.password) {
            return channel_to(header.sender).on_packet(header, packet.subspan(sizeof header));
        }
    }
    log(Topic::connection, "ofi dropped a packet that is not of this job");
}

void OfiTransport::on_completed(const Operation& operation, const std::string& error) {
    operation.peer->on_completed(operation, error);
}

ProgressThread::Pause OfiTransport::make_progress() {
    const std::lock_guard lock(shared_.mutex);
    ProgressThread::Pause pause{Liveness::tick_interval};
    if (thread_error_) return pause;
    try {
        const bool happened = advance();
        if (!shared_.stalled.empty()) pause.time = ProgressThread::patience;
        if (happened) {
            wake_rank();
            pause.time = {};
        } else if (const std::optional<int> descriptor = shared_.endpoint->prepare_to_sleep(); !descriptor) {
            pause.time = std::chrono::milliseconds(1);
        } else if (sleepers_ == 0) {
            // A sleeping rank watches it itself, and needed it only to be armed again.
            pause.descriptor = *descriptor;
        }
    } catch (const std::exception&) {
        thread_error_ = std::current_exception();
        wake_rank();
    }
    return pause;
}

void OfiTransport::wake_rank() {
    news_ = true;
    if (sleepers_ > 0 && !std::exchange(wake_up_sent_, true)) eventfd_write(wake_up_.get(), 1);
}

bool OfiTransport::arm(std::vector<pollfd>& descriptors) {
    const std::lock_guard lock(shared_.mutex);
    ++sleepers_;
    if (news_ || !shared_.held.empty() || !shared_.transferred.empty()) return false;
    const std::optional<int> endpoint = shared_.endpoint->prepare_to_sleep();
    if (!endpoint) return false;
    descriptors.insert(descriptors.end(), {{*endpoint, POLLIN, 0}, {wake_up_.get(), POLLIN, 0}});
    return true;
}

void OfiTransport::disarm() {
    const std::lock_guard lock(shared_.mutex);
    --sleepers_;
    shared_.progress_thread.note_work();
    eventfd_t rings = 0;
    if (std::exchange(wake_up_sent_, false)) eventfd_read(wake_up_.get(), &rings);
}

bool OfiTransport::flush() {
    const std::lock_guard lock(shared_.mutex);
    bool flushed = true;
    for (auto& entry : channels_) flushed &= entry.second.flush();
    return flushed;
}

/// Throws std::runtime_error with the reason of the first provider that failed, or else of the first.
std::unique_ptr<Endpoint> open_best_endpoint(const Setup& setup, const ProviderFilter& filter) {
    const JobKey key(setup.self.job);
    std::vector<Info> providers = find_providers();
    filter.sort(providers);
    std::string failure;
    std::string objection;
    for (Info& info : providers) {
        const std::string name = text("{} on {}", info->fabric_attr->prov_name, info->domain_attr->name);
        if (const std::string reason = filter.objection(*info); !reason.empty()) {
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
    const ofi::ProviderFilter filter(setup);
    if (!filter.worth_loading_libfabric()) return nullptr;
    std::unique_ptr<ofi::Endpoint> endpoint;
    std::string reason;
    // On a service thread, so that the threads which a provider starts are such too.
    start_service_thread("ofi", [&] {
        try {
            endpoint = ofi::open_best_endpoint(setup, filter);
        } catch (const std::exception& error) {
            reason = error.what();
        }
    }).join();
    if (endpoint) return std::make_unique<ofi::OfiTransport>(setup, std::move(endpoint));
    if (filter.required()) {
        throw std::runtime_error(
            text("the transport ofi cannot start: {}. Check libfabric with fi_info, and FI_PROVIDER", reason));
    }
    log(Topic::transport, "ofi is not used: {}", reason);
    return nullptr;
}

}  // namespace minimpi::transports
