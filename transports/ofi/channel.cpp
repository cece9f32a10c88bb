// Sending, then receiving. Packets start in the order of their numbers, at once or when the provider will have them.
#include "transports/ofi/channel.hpp"

#include <algorithm>
#include <utility>

#include "support/log.hpp"
#include "support/wire.hpp"

namespace minimpi::transports::ofi {
namespace {

/// Leaves operations for others while one peer does not answer.
constexpr int most_sends_per_peer = 32;

// Each try may dial anew, so a refusal that lasts is tried less often.
constexpr Clock::duration brief_refusal = std::chrono::milliseconds(100);
constexpr Clock::duration retry_interval = std::chrono::milliseconds(20);

constexpr std::size_t eager_limit = 64 * KiB;

/// An operation also fails when its peer has exited. Its goodbye, or the launcher's word of a crash, gets this long to
/// arrive.
constexpr Clock::duration time_for_explanations = std::chrono::seconds(1);

/// While the window is full, so that a peer that is lost is told from one that does not poll.
constexpr Clock::duration query_interval = std::chrono::seconds(1);

}  // namespace

OfiChannel::OfiChannel(SharedState& shared, ProcessName name)
    : Channel(name, {shared.endpoint->longest_packet() - sizeof(PacketHeader), eager_limit}),
      shared_(shared),
      reads_(*shared.endpoint) {}

std::byte* OfiChannel::reserve(std::size_t size) {
    const std::lock_guard lock(shared_.mutex);
    short_of_room_ = !closed() && spent_ + frame_cost(size) > refunded_ + window;
    if (short_of_room_) return nullptr;
    reserved_size_ = sizeof(PacketHeader) + size;
    reserved_ = backlog_.empty() && !closed() ? take_send() : nullptr;
    if (!reserved_) spare_.resize(reserved_size_);
    return (reserved_ ? reserved_->packet : spare_.data()) + sizeof(PacketHeader);
}

void OfiChannel::commit() {
    const std::lock_guard lock(shared_.mutex);
    shared_.progress_thread.note_work();
    spent_ += frame_cost(reserved_size_ - sizeof(PacketHeader));
    std::byte* const packet = reserved_ ? reserved_->packet : spare_.data();
    store(packet, PacketHeader{PacketKind::frame, numbered_++});
    if (reserved_ && post(*reserved_, reserved_size_)) return;
    if (closed()) return;
    // The operation that was refused is idle again, but nobody can have taken it.
    backlog_.push_back(reserved_ ? Bytes(packet, packet + reserved_size_) : std::exchange(spare_, {}));
    start_operations();
}

std::optional<Ticket> OfiChannel::offer(ByteView buffer, BulkTransfer& transfer) {
    const std::lock_guard lock(shared_.mutex);
    return reads_.offer(buffer, transfer);
}

void OfiChannel::withdraw(const Ticket& ticket) {
    const std::lock_guard lock(shared_.mutex);
    reads_.withdraw(ticket);
}

bool OfiChannel::fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) {
    const std::lock_guard lock(shared_.mutex);
    if (!reads_.fetch(ticket, buffer, transfer)) return false;
    shared_.progress_thread.note_work();
    start_operations();
    return true;
}

void OfiChannel::send_packet(PacketKind kind, ByteView body) {
    if (closed()) return;
    Bytes& packet = backlog_.emplace_back(sizeof(PacketHeader) + body.size());
    std::ranges::copy(body, store(packet.data(), PacketHeader{kind, numbered_++}));
    start_operations();
}

void OfiChannel::acknowledge() {
    acknowledgement_due_ = true;
    start_operations();
}

bool OfiChannel::resume() {
    stalled_ = false;
    return start_operations();
}

bool OfiChannel::start_operations() {
    const auto has_send = [&] { return !backlog_.empty() || acknowledgement_due_; };
    const auto has_read = [&] { return !closed() && reads_.has_read_to_start(); };
    bool started = false;
    if (may_retry()) {
        while (has_send() && start_send()) started = true;
        while (has_read() && start_read()) started = true;
    }
    if ((has_send() || has_read()) && !std::exchange(stalled_, true)) shared_.stalled.push_back(this);
    return started;
}

bool OfiChannel::start_send() {
    Operation* const operation = take_send();
    if (!operation) return false;
    if (backlog_.empty()) {
        store(operation->packet, PacketHeader{PacketKind::acknowledgement});
        if (post(*operation, sizeof(PacketHeader))) return true;
        // By now the peer has stopped waiting for it.
        if (closed() || Clock::now() - refused_since_ > shared_.liveness.timeout()) {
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

bool OfiChannel::start_read() {
    Operation* const operation = shared_.endpoint->take(Operation::Kind::read);
    return operation && note_start(*operation, reads_.start_read(*operation, address_));
}

Operation* OfiChannel::take_send() {
    return sends_under_way_ < most_sends_per_peer ? shared_.endpoint->take(Operation::Kind::send) : nullptr;
}

// The packet has its kind and number. The rest of its header is filled in here, so that it is fresh.
bool OfiChannel::post(Operation& operation, std::size_t size) {
    const auto header = load<PacketHeader>(operation.packet);
    store(operation.packet,
          PacketHeader{header.kind, header.number, shared_.self, contact_.password, received_, consumed_});
    if (!note_start(operation, shared_.endpoint->send(operation, size, address_))) return false;
    ++sends_under_way_;
    received_as_told_ = received_;
    consumed_as_told_ = consumed_;
    acknowledgement_due_ = false;
    return true;
}

// Whatever the error, nothing has been sent, so it is safe to try again until the time limit.
bool OfiChannel::note_start(Operation& operation, ssize_t error) {
    const bool was_refused = std::exchange(refusal_, error) != 0;
    if (error == 0) {
        operation.peer = this;
        return true;
    }
    shared_.endpoint->give_back(operation);
    const Clock::time_point now = Clock::now();
    if (!was_refused) refused_since_ = now;
    next_try_ = now - refused_since_ < brief_refusal ? now : now + retry_interval;
    return false;
}

bool OfiChannel::may_retry() const { return refusal_ == 0 || Clock::now() >= next_try_; }

// Receiving, and the time limit.

std::string OfiChannel::describe() const {
    const std::lock_guard lock(shared_.mutex);
    const char* const condition = closed() ? ", closed" : refusal_ != 0 ? ", waiting to send" : "";
    const fi_info& info = shared_.endpoint->info();
    return text("ofi, {} on {}{}", info.fabric_attr->prov_name, info.domain_attr->name, condition);
}

void OfiChannel::greet(const Contact& contact) {
    locate(contact);
    send_packet(PacketKind::hello, wire::encode(shared_.contact));
}

void OfiChannel::locate(const Contact& contact) {
    if (located()) return;
    address_ = shared_.endpoint->resolve(contact.name);
    contact_ = contact;
}

void OfiChannel::on_packet(const PacketHeader& header, ByteView body) {
    if (header.received > acknowledged_) {
        acknowledged_ = header.received;
        unanswered_.stop();
    }
    if (header.consumed > refunded_) {
        refunded_ = header.consumed;
        short_of_room_ = false;
    }
    if (header.kind == PacketKind::acknowledgement || header.number < received_) return;
    if (header.number > received_) {
        early_.try_emplace(header.number, header.kind, Bytes(body.begin(), body.end()));
        return;
    }
    accept(header.kind, body);
    while (const auto next = early_.extract(received_)) accept(next.mapped().first, next.mapped().second);
}

void OfiChannel::accept(PacketKind kind, ByteView body) {
    ++received_;
    switch (kind) {
        case PacketKind::hello: return locate(wire::decode<Contact>(body));
        case PacketKind::frame:
            if (shared_.polling && shared_.held.empty()) return deliver(body);
            return shared_.held.push_back({this, Bytes(body.begin(), body.end())});
        case PacketKind::fetched:
            if (BulkTransfer* transfer = reads_.on_fetched(wire::decode<RemoteReads::OfferId>(body))) {
                shared_.transferred.push_back(transfer);
            }
            return;
        case PacketKind::goodbye: end(State::gone); return acknowledge();
        case PacketKind::query: return acknowledge();
        case PacketKind::acknowledgement: return;
    }
}

void OfiChannel::deliver(ByteView frame) {
    consumed_ += frame_cost(frame.size());
    shared_.listener.on_frame(*this, frame);
    if (consumed_ - consumed_as_told_ >= window / 4 && !closed()) acknowledge();
}

void OfiChannel::on_completed(const Operation& operation, const std::string& error) {
    const bool is_send = operation.kind == Operation::Kind::send;
    if (is_send) --sends_under_way_;
    if (!error.empty()) {
        if (!failure_)
            failure_ =
                Failure{shared_.liveness.now(), text("a {} failed: {}", is_send ? "send" : "remote read", error)};
        return;
    }
    if (is_send) return;
    unanswered_.stop();
    if (BulkTransfer* transfer = reads_.on_read(operation)) {
        shared_.transferred.push_back(transfer);
        send_packet(PacketKind::fetched, wire::encode(operation.offer));
    }
    start_operations();
}

bool OfiChannel::tick() {
    if (closed()) return false;
    if (received_ != received_as_told_) acknowledge();
    if (awaits_answer()) {
        check_answers();
        return closed();
    }
    unanswered_.stop();
    failure_.reset();
    if (short_of_room_ && shared_.liveness.now() >= next_query_) {
        next_query_ = shared_.liveness.now() + query_interval;
        send_packet(PacketKind::query);
    }
    return false;
}

void OfiChannel::check_answers() {
    if (failure_ && shared_.liveness.now() - failure_->time >= time_for_explanations) return lose(failure_->reason);
    unanswered_.start();
    if (unanswered_.expired()) lose(shared_.liveness.timed_out());
}

void OfiChannel::lose(const std::string& reason) {
    std::string outcome = "no answer";
    if (refusal_ != 0) outcome = refusal_ == -FI_EAGAIN ? "no connection" : error_text(refusal_);
    if (failure_) outcome = "failed";
    const fi_info& info = shared_.endpoint->info();
    end(State::lost);
    shared_.directory.lose(
        peer(), text("cannot reach rank {} on {} over libfabric: {}\n"
                     "  tried {} by {} on {} ({})\n"
                     "  Check the network, and that the rank is not stopped. --mca btl ^ofi uses TCP instead.",
                     peer().rank, shared_.directory.host_of(peer()), reason, shared_.endpoint->describe(contact_.name),
                     info.fabric_attr->prov_name, info.domain_attr->name, outcome));
}

void OfiChannel::end(State state) {
    log(Topic::connection, "rank {} {}", peer().rank, state == State::gone ? "has said goodbye" : "is lost");
    state_ = state;
    backlog_.clear();
    acknowledgement_due_ = false;
}

bool OfiChannel::flush() {
    if (closed() || acknowledged_ == numbered_) return true;
    if (queried_ != numbered_) {
        send_packet(PacketKind::query);
        queried_ = numbered_;
    }
    return false;
}

void OfiChannel::say_goodbye() {
    if (closed() || !located()) return;
    send_packet(PacketKind::goodbye);
    state_ = State::leaving;
}

bool OfiChannel::parted() const {
    return failure_ || state_ == State::lost || (!awaits_answer() && !acknowledgement_due_ && sends_under_way_ == 0);
}

}  // namespace minimpi::transports::ofi
