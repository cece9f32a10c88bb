#include "libmpi/engine/outbound.hpp"

#include <algorithm>

namespace minimpi::engine {

void Send::on_transferred() {
    if (peer.long_push_ == this) peer.long_push_ = nullptr;
    ++peer.frames_received_;  // None has moved, but see `Peer::frames_sent`.
    peer.bytes_sent_ += wanted_;
    complete();
}

void Send::await() {
    if (stage_ != Stage::idle && !std::exchange(awaited, true) && ticket_) peer.channel_.note_awaited();
}

void Send::complete(const Error* error) {
    if (token_ != 0) peer.send_tokens_.remove(std::exchange(token_, 0));
    awaited = false;
    if (std::exchange(stage_, Stage::idle) != Stage::idle) --outbound_->queued_sends_;
    --peer.unfinished_sends_;
    end(error);
}

void Outbound::start(Send& send, Completion& completion) {
    send.begin(scheduler_, completion);
    ++send.peer.unfinished_sends_;
    if (!send.synchronous && send_at_once(send.data, send.peer, send.envelope)) return send.complete();
    if (send.peer.failure()) return send.complete(send.peer.failure());
    send.stage_ = Send::Stage::queued;
    send.number_ = ++send.peer.latest_message_;
    send.written_ = 0;
    send.wanted_ = send.data.size();
    send.receive_ = 0;
    send.ticket_.reset();
    send.outbound_ = this;
    ++queued_sends_;
    send.peer.sends_.push_back(send);
    note_backlog(send.peer);
    write_backlog(send.peer);
}

void Outbound::start(Recall& recall, Completion& completion) {
    recall.begin(scheduler_, completion);
    Peer& peer = recall.peer;
    if (peer.failure()) return answer(recall, false, nullptr);
    for (Send* send = peer.sends_.front(); send; send = send->queue_link.next) {
        if (send->number_ != recall.message || send->stage_ != Send::Stage::queued) continue;
        peer.sends_.remove(*send);
        return answer(recall, true, send);
    }
    const frames::Recall frame{{frames::Kind::recall, recall.message}, peer.recall_tokens_.add(recall)};
    send_control(peer, bytes_of(frame));
}

void Outbound::send_control(Peer& peer, ByteView frame) {
    if (peer.failure() || (peer.controls_.empty() && write_frame(peer, frame))) return;
    peer.controls_.emplace_back(frame.begin(), frame.end());
    note_backlog(peer);
}

void Outbound::on_clear(Peer& peer, const frames::Clear& frame) {
    Send& send = peer.send_tokens_.at(frame.send);
    withdraw_offer(send);
    if (frame.size == 0) return send.complete();
    send.stage_ = Send::Stage::writing;
    send.wanted_ = std::min(frame.size, send.wanted_);
    send.receive_ = frame.receive;
    send.peer.cleared_sends_.push_back(send);
    note_backlog(send.peer);
}

void Outbound::on_credit(Peer& peer, const frames::Credit& frame) {
    peer.credit_ += frame.returned;
    peer.pool_is_dry_ = frame.pool_is_dry != 0;
    peer.pool_is_low_ = frame.pool_is_low != 0;
}

void Outbound::on_recalled(Peer& peer, const frames::Recalled& frame) {
    Send* send = frame.send == 0 ? nullptr : &peer.send_tokens_.at(frame.send);
    answer(peer.recall_tokens_.remove(frame.recall), frame.succeeded != 0, send);
}

void Outbound::answer(Recall& recall, bool succeeded, Send* recalled) {
    if (recalled) {
        withdraw_offer(*recalled);
        recalled->cancelled_ = true;
        recalled->complete();
    }
    recall.answered_ = true;
    recall.cancelled_ = succeeded;
    recall.end();
}

// The transport has let go of every offer and push by now. A send that has a token may be in a queue as well.
void Outbound::fail_all(Peer& peer) {
    while (Send* send = peer.sends_.pop_front()) send->complete(peer.failure());
    while (Send* send = peer.cleared_sends_.pop_front()) send->complete(peer.failure());
    if (Send* send = std::exchange(peer.long_push_, nullptr)) send->complete(peer.failure());
    for (const Token token : peer.send_tokens_.tokens()) peer.send_tokens_.at(token).complete(peer.failure());
    for (const Token token : peer.recall_tokens_.tokens()) answer(peer.recall_tokens_.remove(token), false, nullptr);
    peer.controls_.clear();
    if (std::exchange(peer.has_backlog_, false)) backlogged_.remove(peer);
}

Token Outbound::token_of(Send& send) {
    if (send.token_ == 0) send.token_ = send.peer.send_tokens_.add(send);
    return send.token_;
}

void Outbound::note_backlog(Peer& peer) {
    if (!std::exchange(peer.has_backlog_, true)) backlogged_.push_back(peer);
}

void Outbound::withdraw_offer(Send& send) {
    if (send.ticket_) send.peer.channel_.withdraw(*send.ticket_);
    send.ticket_.reset();
}

std::optional<std::size_t> Outbound::send_frame(Peer& peer, ByteView header, const Buffer& data, std::size_t start,
                                                std::size_t end, std::size_t part) {
    const auto pack = [&](std::size_t offset, ByteSpan to) { datatypes::pack(data, start + offset, to); };
    const std::optional<std::size_t> size =
        peer.channel_.send(header, {end - start, data.contiguous() ? data.data() + start : nullptr, pack}, part);
    if (size) peer.count_frame(header.size() + *size);
    return size;
}

bool Outbound::write_long_whole(const Buffer& data, Peer& peer, const Envelope& envelope) {
    std::array<std::byte, sizeof(frames::Whole)> header;
    frames::store_whole(header.data(), peer.latest_message_ + 1, envelope);
    if (!send_frame(peer, header, data, 0, data.size(), peer.frame_limit_)) return false;
    ++peer.latest_message_;
    peer.credit_ -= credit::cost(data.size());
    return true;
}

bool Outbound::write_backlogs() {
    bool wrote = false;
    for (Peer* next = backlogged_.front(); next;) {
        wrote |= write_backlog(*std::exchange(next, decltype(backlogged_)::after(*next)));
    }
    return wrote;
}

bool Outbound::write_backlog(Peer& peer) {
    bool wrote = false;
    while (write_next_frame(peer)) wrote = true;
    if (peer.controls_.empty() && peer.sends_.empty() && peer.cleared_sends_.empty()) {
        peer.has_backlog_ = false;
        backlogged_.remove(peer);
    }
    return wrote;
}

bool Outbound::write_next_frame(Peer& peer) {
    if (!peer.controls_.empty()) return write_controls(peer);
    if (Send* send = peer.sends_.front()) {
        if (send->stage_ == Send::Stage::queued ? write_first_frame(*send) : write_data(*send)) return true;
    }
    return !peer.cleared_sends_.empty() && write_data(*peer.cleared_sends_.front());
}

bool Outbound::write_frame(Peer& peer, ByteView frame) {
    std::byte* room = peer.channel_.reserve(frame.size());
    if (!room) return false;
    copy_bytes(room, frame.data(), frame.size());
    peer.commit_frame(frame.size());
    return true;
}

bool Outbound::write_controls(Peer& peer) {
    std::vector<Bytes>& controls = peer.controls_;
    auto unwritten = controls.begin();
    while (unwritten != controls.end() && write_frame(peer, *unwritten)) ++unwritten;
    const bool wrote = unwritten != controls.begin();
    controls.erase(controls.begin(), unwritten);
    return wrote;
}

// Chooses the protocol. The first line that fits is taken:
//
//     push          several frames' worth, with credit, where `may_push`
//     rendezvous    too long to go eagerly; or without credit, once the receiver has none left to lend
//     none yet      without credit, which the receiver is about to return or lend
//     eager         the rest
bool Outbound::write_first_frame(Send& send) {
    Peer& peer = send.peer;
    const std::size_t size = send.wanted_;
    const bool one_frame = sizeof(frames::Begin) + size <= peer.frame_limit_;
    const bool paid_for = credit::cost(size) <= peer.credit_;
    if (!one_frame && paid_for && may_push(send)) return write_push(send);
    // A synchronous send goes eagerly only in one frame, so that it cannot be cleared while it is being written.
    const bool too_long = size > peer.eager_limit_ && !send.outbound_->may_exceed_eager_limit(peer, size);
    if (too_long || (send.synchronous && (!one_frame || send.label != 0))) return write_announcement(send);
    if (!paid_for && peer.pool_is_dry_) return write_announcement(send);
    if (!paid_for) return false;

    // An earlier try, without credit, may have made an offer and then found no room.
    withdraw_offer(send);
    const Token token = send.synchronous ? token_of(send) : 0;
    const frames::Begin header{{frames::Kind::begin, send.number_}, send.envelope, size, token};
    if (!write_part(send, bytes_of(header))) return false;
    peer.credit_ -= credit::cost(size);
    return true;
}

// It leaves a quarter of the window, or else small messages would have to wait for this process's next call.
bool Outbound::may_exceed_eager_limit(const Peer& peer, std::size_t size) const {
    const bool has_credit =
        credit::cost(size) <= peer.credit_batch_ && credit::cost(size) + peer.credit_batch_ / 2 <= peer.credit_;
    return !keeps_to_eager_limit_ && has_credit && !peer.pool_is_low_ && peer.channel_.takes_unasked(size);
}

bool Outbound::may_push(const Send& send) {
    const Peer& peer = send.peer;
    if (send.wanted_ > peer.push_limit_ || send.synchronous || !send.data.contiguous()) return false;
    return send.wanted_ <= peer.eager_limit_ || (!peer.long_push_ && !peer.pool_is_low_);
}

bool Outbound::write_push(Send& send) {
    Peer& peer = send.peer;
    const std::size_t size = send.wanted_;
    withdraw_offer(send);  // As for an eager send.
    std::byte* room = peer.channel_.reserve(sizeof(frames::Push));
    if (!room) return false;
    const bool waits = size > peer.eager_limit_;
    const transports::Ticket ticket = peer.channel_.push({send.data.data(), size}, waits ? &send : nullptr);
    store(room, frames::Push{{frames::Kind::push, send.number_}, send.envelope, size, waits, ticket});
    peer.commit_frame(sizeof(frames::Push));
    ++peer.frames_sent_;
    peer.credit_ -= credit::cost(size);

    peer.sends_.remove(send);
    send.stage_ = Send::Stage::writing;
    if (waits) {
        peer.long_push_ = &send;
    } else {
        peer.bytes_sent_ += size;
        send.complete();
    }
    return true;
}

bool Outbound::write_announcement(Send& send) {
    Peer& peer = send.peer;
    if (!send.ticket_ && send.wanted_ > 0 && send.data.contiguous()) {
        send.ticket_ = peer.channel_.offer({send.data.data(), send.wanted_}, send);
    }
    const frames::Announce frame{.head = {frames::Kind::announce, send.number_},
                                 .envelope = send.envelope,
                                 .size = send.wanted_,
                                 .send = token_of(send),
                                 .label = send.label,
                                 .has_ticket = send.ticket_.has_value(),
                                 .ticket = send.ticket_.value_or(transports::Ticket{})};
    if (!write_frame(peer, bytes_of(frame))) return false;
    peer.sends_.remove(send);
    send.stage_ = Send::Stage::awaiting_match;
    return true;
}

bool Outbound::write_data(Send& send) { return write_part(send, bytes_of(frames::Data{.receive = send.receive_})); }

bool Outbound::write_part(Send& send, ByteView header) {
    Peer& peer = send.peer;
    // Short parts let the receiver copy while we do. In an exchange it has its own data to write meanwhile. Most
    // nonblocking sends belong to one, and so are cut no finer than a long message.
    const bool in_exchange = send.in_exchange || peer.is_delivering();
    const std::size_t total = send.awaited ? send.wanted_ : std::max(send.wanted_, 128 * KiB);
    const std::size_t part = in_exchange ? SIZE_MAX : peer.channel_.best_frame(total);
    const std::optional<std::size_t> size = send_frame(peer, header, send.data, send.written_, send.wanted_, part);
    if (!size) return false;

    send.stage_ = Send::Stage::writing;
    send.written_ += *size;
    if (send.written_ < send.wanted_) return true;
    const bool matched = send.receive_ != 0;
    (matched ? peer.cleared_sends_ : peer.sends_).remove(send);
    if (send.synchronous && !matched) {
        send.stage_ = Send::Stage::awaiting_match;
    } else {
        send.complete();
    }
    return true;
}

}  // namespace minimpi::engine
