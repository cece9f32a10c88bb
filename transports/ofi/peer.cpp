// What a peer does with packets that come, and when none do.
#include "transports/ofi/peer.hpp"

#include <algorithm>

#include "support/log.hpp"
#include "support/wire.hpp"

namespace minimpi::transports::ofi {
namespace {

constexpr std::size_t eager_limit = 64 * KiB;

/// An operation also fails when its peer has exited. Its goodbye, or the launcher's word of a crash, gets this long to
/// arrive.
constexpr Clock::duration time_for_explanations = std::chrono::seconds(1);

/// While the window is full, so that a peer that is lost is told from one that does not poll.
constexpr Clock::duration query_interval = std::chrono::seconds(1);

}  // namespace

Peer::Peer(Hub& hub, ProcessName name)
    : Channel(name, {hub.endpoint->longest_packet() - sizeof(PacketHeader), eager_limit}),
      hub_(hub),
      transfers_(*hub.endpoint) {}

std::string Peer::describe() const {
    const std::lock_guard lock(hub_.mutex);
    const char* const condition = closed() ? ", closed" : refusal_ != 0 ? ", waiting to send" : "";
    const fi_info& info = hub_.endpoint->info();
    return text("ofi, {} on {}{}", info.fabric_attr->prov_name, info.domain_attr->name, condition);
}

void Peer::greet(const Contact& contact) {
    locate(contact);
    send(PacketKind::hello, wire::encode(hub_.contact));
}

void Peer::locate(const Contact& contact) {
    if (located()) return;
    address_ = hub_.endpoint->resolve(contact.name);
    contact_ = contact;
}

void Peer::on_packet(const PacketHeader& header, ByteView body) {
    if (header.received > acknowledged_) {
        acknowledged_ = header.received;
        unanswered_since_.reset();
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

void Peer::accept(PacketKind kind, ByteView body) {
    ++received_;
    switch (kind) {
        case PacketKind::hello: return locate(wire::decode<Contact>(body));
        case PacketKind::frame:
            if (hub_.polling && hub_.held.empty()) return deliver(body);
            return hub_.held.push_back({this, Bytes(body.begin(), body.end())});
        case PacketKind::fetched:
            if (BulkTransfer* transfer = transfers_.on_fetched(wire::decode<Transfers::OfferId>(body))) {
                hub_.transferred.push_back(transfer);
            }
            return;
        case PacketKind::goodbye: end(State::gone); return acknowledge();
        case PacketKind::query: return acknowledge();
        case PacketKind::acknowledgement: return;
    }
}

void Peer::deliver(ByteView frame) {
    consumed_ += frame_cost(frame.size());
    hub_.listener.on_frame(*this, frame);
    if (consumed_ - consumed_as_told_ >= window / 4 && !closed()) acknowledge();
}

void Peer::on_completed(const Operation& operation, const std::string& error) {
    const bool is_send = operation.kind == Operation::Kind::send;
    if (is_send) --sends_under_way_;
    if (!error.empty()) {
        if (!failure_) failure_ = Failure{hub_.now, text("a {} failed: {}", is_send ? "send" : "remote read", error)};
        return;
    }
    if (is_send) return;
    unanswered_since_.reset();
    if (BulkTransfer* transfer = transfers_.on_read(operation)) {
        hub_.transferred.push_back(transfer);
        send(PacketKind::fetched, wire::encode(operation.offer));
    }
    start_operations();
}

bool Peer::tick() {
    if (closed()) return false;
    if (received_ != received_as_told_) acknowledge();
    if (awaits_answer()) {
        check_answers();
        return closed();
    }
    unanswered_since_.reset();
    failure_.reset();
    if (short_of_room_ && hub_.now >= next_query_) {
        next_query_ = hub_.now + query_interval;
        send(PacketKind::query);
    }
    return false;
}

void Peer::check_answers() {
    if (failure_ && hub_.now - failure_->time >= time_for_explanations) return lose(failure_->reason);
    if (!unanswered_since_) unanswered_since_ = hub_.now;
    if (hub_.now - *unanswered_since_ < hub_.network_timeout) return;
    lose(text("nothing has got through for {:g} s (MINIMPI_NETWORK_TIMEOUT)",
              std::chrono::duration<double>(hub_.network_timeout).count()));
}

void Peer::lose(const std::string& reason) {
    std::string outcome = "no answer";
    if (refusal_ != 0) outcome = refusal_ == -FI_EAGAIN ? "no connection" : error_text(refusal_);
    if (failure_) outcome = "failed";
    const fi_info& info = hub_.endpoint->info();
    end(State::lost);
    hub_.directory.lose(
        peer(), text("cannot reach rank {} on {} over libfabric: {}\n"
                     "  tried {} by {} on {} ({})\n"
                     "  Check the network, and that the rank is not stopped. --mca btl ^ofi uses TCP instead.",
                     peer().rank, hub_.directory.host_of(peer()), reason, hub_.endpoint->describe(contact_.name),
                     info.fabric_attr->prov_name, info.domain_attr->name, outcome));
}

void Peer::end(State state) {
    log(Topic::connection, "rank {} {}", peer().rank, state == State::gone ? "has said goodbye" : "is lost");
    state_ = state;
    backlog_.clear();
    acknowledgement_due_ = false;
}

bool Peer::flush() {
    if (closed() || acknowledged_ == numbered_) return true;
    if (queried_ != numbered_) {
        send(PacketKind::query);
        queried_ = numbered_;
    }
    return false;
}

void Peer::say_goodbye() {
    if (closed() || !located()) return;
    send(PacketKind::goodbye);
    state_ = State::leaving;
}

bool Peer::parted() const {
    return failure_ || state_ == State::lost || (!awaits_answer() && !acknowledgement_due_ && sends_under_way_ == 0);
}

}  // namespace minimpi::transports::ofi
