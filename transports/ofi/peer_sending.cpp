// How a peer's packets and reads get started, at once or when the provider will have them.
#include <algorithm>
#include <utility>

#include "transports/ofi/peer.hpp"

namespace minimpi::transports::ofi {
namespace {

/// Leaves operations for others while one peer does not answer.
constexpr int most_sends_per_peer = 32;

// Each try may dial anew, so a refusal that lasts is tried less often.
constexpr Clock::duration brief_refusal = std::chrono::milliseconds(100);
constexpr Clock::duration retry_interval = std::chrono::milliseconds(20);

}  // namespace

std::byte* Peer::reserve(std::size_t size) {
    const std::lock_guard lock(hub_.mutex);
    short_of_room_ = !closed() && spent_ + frame_cost(size) > refunded_ + window;
    if (short_of_room_) return nullptr;
    reserved_size_ = sizeof(PacketHeader) + size;
    reserved_ = backlog_.empty() && !closed() ? take_send() : nullptr;
    if (!reserved_) spare_.resize(reserved_size_);
    return (reserved_ ? reserved_->packet : spare_.data()) + sizeof(PacketHeader);
}

void Peer::commit() {
    const std::lock_guard lock(hub_.mutex);
    hub_.deputy.note_work();
    spent_ += frame_cost(reserved_size_ - sizeof(PacketHeader));
    std::byte* const packet = reserved_ ? reserved_->packet : spare_.data();
    store(packet, PacketHeader{PacketKind::frame, numbered_++});
    if (reserved_ && post(*reserved_, reserved_size_)) return;
    if (closed()) return;
    // The operation that was refused is idle again, but nobody can have taken it.
    backlog_.push_back(reserved_ ? Bytes(packet, packet + reserved_size_) : std::exchange(spare_, {}));
    start_operations();
}

std::optional<Ticket> Peer::offer(ByteView buffer, BulkTransfer& transfer) {
    const std::lock_guard lock(hub_.mutex);
    return transfers_.offer(buffer, transfer);
}

void Peer::withdraw(const Ticket& ticket) {
    const std::lock_guard lock(hub_.mutex);
    transfers_.withdraw(ticket);
}

bool Peer::fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) {
    const std::lock_guard lock(hub_.mutex);
    if (!transfers_.fetch(ticket, buffer, transfer)) return false;
    hub_.deputy.note_work();
    start_operations();
    return true;
}

void Peer::send(PacketKind kind, ByteView body) {
    if (closed()) return;
    Bytes& packet = backlog_.emplace_back(sizeof(PacketHeader) + body.size());
    std::ranges::copy(body, store(packet.data(), PacketHeader{kind, numbered_++}));
    start_operations();
}

void Peer::acknowledge() {
    acknowledgement_due_ = true;
    start_operations();
}

bool Peer::resume() {
    stalled_ = false;
    return start_operations();
}

bool Peer::start_operations() {
    const auto has_send = [&] { return !backlog_.empty() || acknowledgement_due_; };
    const auto has_read = [&] { return !closed() && transfers_.has_read_to_start(); };
    bool started = false;
    if (may_retry()) {
        while (has_send() && start_send()) started = true;
        while (has_read() && start_read()) started = true;
    }
    if ((has_send() || has_read()) && !std::exchange(stalled_, true)) hub_.stalled.push_back(this);
    return started;
}

bool Peer::start_send() {
    Operation* const operation = take_send();
    if (!operation) return false;
    if (backlog_.empty()) {
        store(operation->packet, PacketHeader{PacketKind::acknowledgement});
        if (post(*operation, sizeof(PacketHeader))) return true;
        // By now the peer has stopped waiting for it.
        if (closed() || Clock::now() - refused_since_ > hub_.network_timeout) {
            acknowledgement_due_ = false;
            received_as_told_ = received_;
        }
        return false;
    }
    std::ranges::copy(backlog_.front(), operation->packet);
    if (!post(*operation, backlog_.front().size())) return false;
    backlog_.pop_front();
    return true;
}

bool Peer::start_read() {
    Operation* const operation = hub_.endpoint->take(Operation::Kind::read);
    return operation && note_start(*operation, transfers_.start_read(*operation, address_));
}

Operation* Peer::take_send() {
    return sends_under_way_ < most_sends_per_peer ? hub_.endpoint->take(Operation::Kind::send) : nullptr;
}

// The packet has its kind and number. The rest of its header is filled in here, so that it is fresh.
bool Peer::post(Operation& operation, std::size_t size) {
    const auto header = load<PacketHeader>(operation.packet);
    store(operation.packet,
          PacketHeader{header.kind, header.number, hub_.self, contact_.password, received_, consumed_});
    if (!note_start(operation, hub_.endpoint->send(operation, size, address_))) return false;
    ++sends_under_way_;
    received_as_told_ = received_;
    consumed_as_told_ = consumed_;
    acknowledgement_due_ = false;
    return true;
}

// Whatever the error, nothing has been sent, so it is safe to try again until the time limit.
bool Peer::note_start(Operation& operation, ssize_t error) {
    const bool was_refused = std::exchange(refusal_, error) != 0;
    if (error == 0) {
        operation.peer = this;
        return true;
    }
    hub_.endpoint->give_back(operation);
    const Clock::time_point now = Clock::now();
    if (!was_refused) refused_since_ = now;
    next_try_ = now - refused_since_ < brief_refusal ? now : now + retry_interval;
    return false;
}

bool Peer::may_retry() const { return refusal_ == 0 || Clock::now() >= next_try_; }

}  // namespace minimpi::transports::ofi
