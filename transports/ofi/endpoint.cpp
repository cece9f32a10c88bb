// The calls to libfabric. Every operation is either idle or the provider's, and the queue has room for all of them.
#include "transports/ofi/endpoint.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "support/log.hpp"

namespace minimpi::transports::ofi {
namespace {

/// Up to this size, ofi_rxm sends a message in one piece.
constexpr std::size_t preferred_packet = 16 * KiB;
constexpr std::size_t shortest_useful_packet = 2 * KiB;

/// Short enough that even a slow network shows progress within the time limit.
constexpr std::size_t preferred_read = MiB;

constexpr std::size_t most_sends = 128;
constexpr std::size_t most_receives = 64;
constexpr std::size_t most_reads = 64;

/// How often a sleeper looks at a queue that cannot wake it.
constexpr itimerspec polling_interval{.it_value = {.tv_nsec = 1'000'000}};

void require(ssize_t result, const char* call) {
    if (result < 0) throw std::runtime_error(text("{} failed: {}", call, error_text(result)));
}

/// `open` is a call of libfabric that makes an object.
template <class Object>
void open_into(Owned<Object>& owner, const char* call, auto open) {
    Object* object = nullptr;
    require(open(&object), call);
    owner.reset(object);
}

}  // namespace

std::uint64_t random_word() {
    std::uint64_t word = 0;
    checked(getentropy(&word, sizeof word), "getentropy");
    return word;
}

Endpoint::Endpoint(Info info, int job_size)
    : info_(std::move(info)),
      longest_packet_(std::min(preferred_packet, info_->ep_attr->max_msg_size)),
      next_key_(random_word()) {
    if (longest_packet_ < shortest_useful_packet) throw std::runtime_error("its messages are too short");
    open_into(fabric_, "fi_fabric", [&](auto made) { return library().fabric(info_->fabric_attr, made, nullptr); });
    open_into(domain_, "fi_domain", [&](auto made) { return fi_domain(fabric_.get(), info_.get(), made, nullptr); });
    fi_av_attr table{.type = info_->domain_attr->av_type, .count = static_cast<std::size_t>(job_size)};
    open_into(addresses_, "fi_av_open", [&](auto made) { return fi_av_open(domain_.get(), &table, made, nullptr); });
    open_queue();
    open_into(endpoint_, "fi_endpoint",
              [&](auto made) { return fi_endpoint(domain_.get(), info_.get(), made, nullptr); });
    require(fi_ep_bind(endpoint_.get(), &addresses_->fid, 0), "fi_ep_bind");
    require(fi_ep_bind(endpoint_.get(), &queue_->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    require(fi_enable(endpoint_.get()), "fi_enable");
    make_operations();
    post_receives();
}

// Memory that is bound to an endpoint keeps it from closing. Other memory must stay registered until it has closed.
Endpoint::~Endpoint() {
    if (demands(FI_MR_ENDPOINT)) packets_region_ = {};
}

void Endpoint::open_queue() {
    // With room for every operation, it cannot overrun.
    fi_cq_attr wanted{
        .size = most_sends + most_receives + most_reads, .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    const auto open = [&](fid_cq** made) { return fi_cq_open(domain_.get(), &wanted, made, nullptr); };
    if (fid_cq* queue = nullptr; can_wake_a_sleeper(*info_) && open(&queue) == 0) {
        queue_.reset(queue);
        if (fi_control(&queue->fid, FI_GETWAIT, &wait_object_) == 0) return;
    }
    wanted.wait_obj = FI_WAIT_NONE;
    open_into(queue_, "fi_cq_open", open);
    timer_.reset(checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create"));
}

void Endpoint::make_operations() {
    // Sends and reads share the transmit queue.
    const std::size_t half_queue = std::max<std::size_t>(info_->tx_attr->size / 2, 1);
    const std::size_t sends = std::min(most_sends, half_queue);
    const std::size_t receives = std::clamp<std::size_t>(info_->rx_attr->size, 1, most_receives);
    packets_.resize((sends + receives) * longest_packet_);
    if (demands(FI_MR_LOCAL)) {
        std::optional<Region> region = register_memory(packets_, FI_SEND | FI_RECV);
        if (!region) throw std::runtime_error(text("cannot register {} KiB; see ulimit -l", packets_.size() / KiB));
        packets_region_ = std::move(*region);
    }
    for (std::size_t i = 0; i < sends + receives; ++i) {
        const auto kind = i < sends ? Operation::Kind::send : Operation::Kind::receive;
        give_back(operations_.emplace_back(Operation{.kind = kind, .packet = &packets_[i * longest_packet_]}));
    }
    for (std::size_t i = 0; i < std::min(most_reads, half_queue); ++i) {
        give_back(operations_.emplace_back(Operation{.kind = Operation::Kind::read}));
    }
}

std::size_t Endpoint::longest_read() const { return std::min(preferred_read, info_->ep_attr->max_msg_size); }

Bytes Endpoint::name() const {
    Bytes name(KiB);
    std::size_t size = name.size();
    require(fi_getname(&endpoint_->fid, name.data(), &size), "fi_getname");
    name.resize(size);
    return name;
}

fi_addr_t Endpoint::resolve(ByteView name) {
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    if (fi_av_insert(addresses_.get(), name.data(), 1, &address, 0, nullptr) == 1) return address;
    throw std::runtime_error(text("libfabric does not take the address {}", describe(name)));
}

std::string Endpoint::describe(ByteView name) const {
    std::array<char, 256> words{};
    std::size_t size = words.size() - 1;
    fi_av_straddr(addresses_.get(), name.data(), words.data(), &size);
    return words.data();
}

std::optional<Region> Endpoint::expose(ByteView memory) { return register_memory(memory, FI_REMOTE_READ); }

std::optional<Region> Endpoint::prepare(ByteSpan memory) {
    return demands(FI_MR_LOCAL) ? register_memory(memory, FI_READ) : Region{};
}

// FI_MR_ALLOCATED asks for nothing more: only buffers that exist are registered.
std::optional<Region> Endpoint::register_memory(ByteView memory, std::uint64_t access) {
    // The highest bit stays clear, since a key of all ones means "none".
    const std::size_t key_bits = 8 * std::clamp<std::size_t>(info_->domain_attr->mr_key_size, 1, 8) - 1;
    const std::uint64_t key = demands(FI_MR_PROV_KEY) ? 0 : next_key_++ % (std::uint64_t{1} << key_bits);
    fid_mr* made = nullptr;
    int error = fi_mr_reg(domain_.get(), memory.data(), memory.size(), access, 0, key, 0, &made, nullptr);
    Region region{Owned<fid_mr>(error == 0 ? made : nullptr),
                  demands(FI_MR_VIRT_ADDR) ? reinterpret_cast<std::uintptr_t>(memory.data()) : 0};
    if (error == 0 && demands(FI_MR_ENDPOINT)) {
        error = fi_mr_bind(made, &endpoint_->fid, 0);
        if (error == 0) error = fi_mr_enable(made);
    }
    if (error == 0) return region;
    log(Topic::transport, "ofi cannot register {} bytes: {}", memory.size(), error_text(error));
    return std::nullopt;
}

Operation* Endpoint::take(Operation::Kind kind) {
    if (idle(kind).empty()) return nullptr;
    Operation* operation = idle(kind).back();
    idle(kind).pop_back();
    return operation;
}

void Endpoint::give_back(Operation& operation) { idle(operation.kind).push_back(&operation); }

ssize_t Endpoint::send(Operation& operation, std::size_t size, fi_addr_t to) {
    return fi_send(endpoint_.get(), operation.packet, size, packets_region_.descriptor(), to, &operation);
}

ssize_t Endpoint::read(Operation& operation, ByteSpan into, const Region& region, fi_addr_t from, std::uint64_t address,
                       std::uint64_t key) {
    return fi_read(endpoint_.get(), into.data(), into.size(), region.descriptor(), from, address, key, &operation);
}

void Endpoint::post_receives() {
    while (Operation* receive = take(Operation::Kind::receive)) {
        const ssize_t result = fi_recv(endpoint_.get(), receive->packet, longest_packet_, packets_region_.descriptor(),
                                       FI_ADDR_UNSPEC, receive);
        if (result == -FI_EAGAIN) return give_back(*receive);
        require(result, "fi_recv");
    }
}

bool Endpoint::progress(Observer& observer) {
    // Not done at once after each packet, since its answer is more urgent.
    post_receives();
    std::array<fi_cq_msg_entry, 16> entries;
    const ssize_t count = fi_cq_read(queue_.get(), entries.data(), entries.size());
    if (count == -FI_EAGAIN) return false;
    if (count == -FI_EAVAIL) {
        report_error(observer);
        return true;
    }
    require(count, "fi_cq_read");
    for (const fi_cq_msg_entry& entry : std::span(entries).first(count)) {
        Operation& operation = *static_cast<Operation*>(entry.op_context);
        if (operation.kind == Operation::Kind::receive) {
            observer.on_packet({operation.packet, entry.len});
        } else {
            observer.on_completed(operation, {});
        }
        give_back(operation);
    }
    return count > 0;
}

// An error that names no peer is only logged. If it has cost a packet, the sender misses its acknowledgement.
void Endpoint::report_error(Observer& observer) {
    fi_cq_err_entry entry{};
    const ssize_t count = fi_cq_readerr(queue_.get(), &entry, 0);
    if (count == -FI_EAGAIN) return;
    require(count, "fi_cq_readerr");
    // Under verbs, nearly every failure is an "Input/output error" until the provider explains it.
    std::string error = error_text(entry.err);
    const char* const detail =
        entry.prov_errno == 0 ? nullptr : fi_cq_strerror(queue_.get(), entry.prov_errno, entry.err_data, nullptr, 0);
    if (detail && detail != error) error += text(" ({})", detail);
    log(Topic::connection, "an operation of libfabric failed: {}", error);
    auto* const operation = static_cast<Operation*>(entry.op_context);
    if (!operation) return;
    if (operation->kind != Operation::Kind::receive) observer.on_completed(*operation, error);
    give_back(*operation);
}

std::optional<int> Endpoint::prepare_to_sleep() {
    post_receives();
    if (timer_) {
        checked(timerfd_settime(timer_.get(), 0, &polling_interval, nullptr), "timerfd_settime");
        return timer_.get();
    }
    fid* queue = &queue_->fid;
    const int result = fi_trywait(fabric_.get(), &queue, 1);
    if (result == -FI_EAGAIN) return std::nullopt;
    require(result, "fi_trywait");
    return wait_object_;
}

}  // namespace minimpi::transports::ofi
