#include "libmpi/engine/inbound.hpp"

#include <algorithm>
#include <memory>

#include "support/log.hpp"
#include "support/pool.hpp"
#include "support/wire.hpp"

namespace minimpi::engine {
namespace {

/// The start of such a message has left the caches before its end arrives, so it is better written past them.
constexpr std::size_t larger_than_caches = 8 * MiB;

[[noreturn, gnu::cold, gnu::noinline]] void refuse_frame() {
    throw wire::Malformed("a frame that breaks the message protocol");
}

void require(bool holds) {
    if (!holds) refuse_frame();
}

/// Takes a header off the front of `frame`.
template <class Header>
Header take_header(ByteView& frame) {
    require(frame.size() >= sizeof(Header));
    return load<Header>(std::exchange(frame, frame.subspan(sizeof(Header))).data());
}

std::size_t footprint(std::size_t size, bool eager) { return sizeof(Message) + (eager ? size : 0); }

[[gnu::cold, gnu::noinline]] void write_match_to_log(Envelope envelope, std::size_t size, const char* outcome) {
    log(Topic::matching, "{} bytes from rank {} with tag {} in context {:x}: {}", size, envelope.source, envelope.tag,
        envelope.context, outcome);
}

void log_unexpected(const Envelope& envelope, std::size_t size) {
    if (logging(Topic::matching)) write_match_to_log(envelope, size, "unexpected");
}

}  // namespace

/// Pushed data on its way in: straight to a receive if it can, or else to a message, which a receive may wait for.
struct PushedData final : transports::BulkTransfer, pool::Pooled {
    PushedData(Inbound& owner, Peer& from, const frames::Push& frame)
        : inbound(owner), peer(from), size(frame.size), sender_waits(frame.sender_waits != 0) {}

    void on_transferred() override {
        const std::unique_ptr<PushedData> self(this);
        inbound.on_pushed_data(*this);
    }

    Inbound& inbound;
    Peer& peer;
    std::size_t size;
    bool sender_waits;
    Receive* receive = nullptr;
    Message* message = nullptr;
};

void Receive::on_transferred() {
    fetched_from_->receive_tokens_.remove(token_);
    end();
}

void Inbound::start(Receive& receive, Message& claimed, Completion& completion) {
    receive.begin(scheduler_, completion);
    consume(claimed, receive);
}

void Inbound::repost(Receive& receive, const Envelope& pattern) {
    posted_.remove(receive);
    receive.pattern = pattern;
    post(receive);
}

void Inbound::cancel(Receive& receive) {
    if (!receive.posted()) return;
    posted_.remove(receive);
    receive.cancelled_ = true;
    receive.end();
}

void Inbound::fail_matched(Peer& peer) {
    for (const Token token : peer.receive_tokens_.tokens()) peer.receive_tokens_.remove(token).end(peer.failure());
    if (Receive* receive = std::exchange(peer.begun_receive_, nullptr)) receive->end(peer.failure());
    // A message that is cut short stays in line, and fails the receive that matches it.
    peer.begun_message_ = nullptr;
    const std::unique_ptr<PushedData> pushed(std::exchange(peer.pushed_, nullptr));
    if (!pushed) return;
    if (!pushed->message) return pushed->receive->end(peer.failure());
    pushed->message->pushed = nullptr;
    if (pushed->receive) consume(*pushed->message, *pushed->receive);
}

bool Inbound::fail_posted(FunctionRef<const Error*(ProcessName)> failure_of, bool again) {
    bool any = false;
    for (Receive* next = posted_.in_order().back(); next && (again || !next->sender_checked_);) {
        Receive& receive = *std::exchange(next, PostedReceives::Order::before(*next));
        receive.sender_checked_ = true;
        const Error* failure = receive.sender ? failure_of(*receive.sender) : nullptr;
        if (!failure) continue;
        posted_.remove(receive);
        match(receive, receive.pattern, 0);
        receive.end(failure);
        any = true;
    }
    return any;
}

// A small message that finds its receive goes through no other function.
[[gnu::flatten]] void Inbound::on_frame(Peer& peer, ByteView frame) {
    ++peer.frames_received_;
    peer.bytes_received_ += frame.size();
    if (frame.size() < sizeof(frames::Whole) || load<frames::Kind>(frame.data()) != frames::Kind::whole) {
        return on_other_frame(peer, frame);
    }
    const auto head = take_header<frames::Head>(frame);
    const auto envelope = take_header<Envelope>(frame);
    on_eager(peer, {head, envelope, frame.size(), 0}, frame);
}

[[gnu::noinline]] void Inbound::on_other_frame(Peer& peer, ByteView frame) {
    require(frame.size() >= sizeof(frames::Kind));
    switch (load<frames::Kind>(frame.data())) {
        case frames::Kind::whole: break;
        case frames::Kind::begin: {
            const auto header = take_header<frames::Begin>(frame);
            return on_eager(peer, header, frame);
        }
        case frames::Kind::data: {
            const auto header = take_header<frames::Data>(frame);
            return on_data(peer, header, frame);
        }
        case frames::Kind::push: return on_push(peer, take_header<frames::Push>(frame));
        case frames::Kind::announce: return on_announce(peer, take_header<frames::Announce>(frame));
        case frames::Kind::recall: return on_recall(peer, take_header<frames::Recall>(frame));
        case frames::Kind::clear: return outbound_.on_clear(peer, take_header<frames::Clear>(frame));
        case frames::Kind::credit: return Outbound::on_credit(peer, take_header<frames::Credit>(frame));
        case frames::Kind::recalled: return Outbound::on_recalled(peer, take_header<frames::Recalled>(frame));
    }
    refuse_frame();
}

// Only the first frame of a message and Data frames come this way. Later pieces of either are like a Data frame.
void Inbound::on_piece(Peer& peer, const transports::Piece& piece) {
    ByteView header = piece.header;
    peer.frames_received_ += piece.is_last;
    peer.bytes_received_ += (piece.is_first ? header.size() : 0) + piece.data.size();
    require(header.size() >= sizeof(frames::Kind));
    const auto kind = load<frames::Kind>(header.data());
    if (kind == frames::Kind::data) return on_data(peer, take_header<frames::Data>(header), piece.data);
    if (kind == frames::Kind::begin) {
        return piece.is_first ? on_eager(peer, take_header<frames::Begin>(header), piece.data)
                              : on_data(peer, {}, piece.data);
    }
    require(kind == frames::Kind::whole && piece.is_first && piece.is_last);
    const auto whole = take_header<frames::Whole>(header);
    on_eager(peer, {whole.head, whole.envelope, piece.data.size(), 0}, piece.data);
}

void Inbound::on_eager(Peer& peer, const frames::Begin& frame, ByteView data) {
    require(data.size() <= frame.size && frame.size <= credit::largest_eager_message(2 * peer.credit_batch_ + 1));
    if (Receive* receive = posted_.take(frame.envelope)) {
        accept_eager(*receive, peer, frame, data);
        return owe_credit(peer, credit::cost(frame.size));
    }
    log_unexpected(frame.envelope, frame.size);
    Message& message = keep(peer, frame.head.message, frame.envelope, frame.size, true);
    message.send = frame.send;
    message.arrived = data.size();
    copy_bytes(message.data(), data.data(), data.size());
    if (message.arrived < message.size) peer.begun_message_ = &message;
}

void Inbound::on_push(Peer& peer, const frames::Push& frame) {
    require(frame.size > 0 && frame.size <= peer.push_limit_ && !peer.pushed_);
    auto* pushed = peer.pushed_ = new PushedData(*this, peer, frame);
    Receive* receive = pushed->receive = posted_.take(frame.envelope);
    receive ? match(*receive, frame.envelope, frame.size) : log_unexpected(frame.envelope, frame.size);
    if (receive && audience_) show_match(*receive, peer, frame.head.message, "matched");
    if (receive && receive->data.contiguous() && !receive->truncated()) {
        return require(peer.channel_.fetch(frame.ticket, {receive->data.data(), frame.size}, *pushed));
    }
    Message& message = keep(peer, frame.head.message, frame.envelope, frame.size, true);
    if (receive) unexpected_.remove(message);
    message.pushed = pushed;
    pushed->message = &message;
    require(peer.channel_.fetch(frame.ticket, {message.data(), frame.size}, *pushed));
}

void Inbound::on_pushed_data(const PushedData& pushed) {
    Peer& peer = pushed.peer;
    peer.pushed_ = nullptr;
    ++peer.frames_received_;
    peer.frames_sent_ += pushed.sender_waits;
    peer.bytes_received_ += pushed.size;
    if (!pushed.message) {
        pushed.receive->end();
        return owe_credit(peer, credit::cost(pushed.size));
    }
    pushed.message->pushed = nullptr;
    pushed.message->arrived = pushed.size;
    if (pushed.receive) consume(*pushed.message, *pushed.receive);
}

void Inbound::on_announce(Peer& peer, const frames::Announce& frame) {
    if (Receive* receive = posted_.take(frame.envelope)) return accept_announced(*receive, peer, frame);
    log_unexpected(frame.envelope, frame.size);
    Message& message = keep(peer, frame.head.message, frame.envelope, frame.size, false);
    message.send = frame.send;
    message.label = frame.label;
    if (frame.has_ticket) message.ticket = frame.ticket;
}

void Inbound::on_data(Peer& peer, const frames::Data& frame, ByteView data) {
    if (frame.receive != 0) {
        if (accept_part(peer.receive_tokens_.at(frame.receive), data)) peer.receive_tokens_.remove(frame.receive);
    } else if (peer.begun_receive_) {
        if (accept_part(*peer.begun_receive_, data)) peer.begun_receive_ = nullptr;
    } else {
        Message* message = peer.begun_message_;
        require(message && data.size() <= message->size - message->arrived);
        copy_bytes(message->data() + message->arrived, data.data(), data.size());
        message->arrived += data.size();
        if (message->arrived == message->size) peer.begun_message_ = nullptr;
    }
}

void Inbound::on_recall(Peer& peer, const frames::Recall& frame) {
    // Cancelling a send is rare and deprecated, and gets no index of its own.
    Message* message = unexpected_.in_order().front();
    while (message && (message->sender != &peer || message->number != frame.head.message)) {
        message = UnexpectedMessages::Order::after(*message);
    }
    // The parts that are still to come would have nowhere to go.
    const bool succeeded = message && message != peer.begun_message_ && !message->pushed;
    const frames::Recalled answer{
        .recall = frame.recall, .succeeded = succeeded, .send = succeeded ? message->send : 0};
    if (succeeded) {
        unexpected_.remove(*message);
        discard(*message);
    }
    outbound_.send_control(peer, bytes_of(answer));
}

void Inbound::match(Receive& receive, const Envelope& envelope, std::size_t size) {
    receive.envelope_ = envelope;
    receive.message_size_ = receive.expected_ = size;
    receive.arrived_ = 0;
}

[[gnu::cold, gnu::noinline]] void Inbound::show_match(const Receive& receive, const Peer& peer, MessageNumber number,
                                                      const char* outcome) const {
    if (logging(Topic::matching)) write_match_to_log(receive.envelope(), receive.message_size(), outcome);
    audience_->notify(&Observer::on_match, receive, peer.name(), number);
}

void Inbound::accept_eager(Receive& receive, Peer& peer, const frames::Begin& frame, ByteView data) {
    match(receive, frame.envelope, frame.size);
    if (audience_) show_match(receive, peer, frame.head.message, "matched");
    if (frame.send != 0) outbound_.send_control(peer, bytes_of(frames::Clear{.send = frame.send}));
    if (!accept_part(receive, data)) peer.begun_receive_ = &receive;
}

[[gnu::noinline]] void Inbound::accept_announced(Receive& receive, Peer& peer, const frames::Announce& frame) {
    match(receive, frame.envelope, frame.size);
    if (audience_) show_match(receive, peer, frame.head.message, "matched, with the data still to come");
    receive.label_ = frame.label;
    const std::size_t wanted = receive.expected_ = receive.received();
    if (wanted == 0) {
        outbound_.send_control(peer, bytes_of(frames::Clear{.send = frame.send}));
        return receive.end();
    }
    receive.token_ = peer.receive_tokens_.add(receive);
    receive.fetched_from_ = &peer;
    receive.in_exchange = outbound_.has_queued_sends();
    if (frame.has_ticket && receive.data.contiguous() &&
        peer.channel_.fetch(frame.ticket, {receive.data.data(), wanted}, receive)) {
        ++peer.frames_sent_;  // None has moved, but see `Peer::frames_sent`.
        peer.bytes_received_ += wanted;
        return;
    }
    outbound_.send_control(peer,
                           bytes_of(frames::Clear{.send = frame.send, .receive = receive.token_, .size = wanted}));
}

bool Inbound::accept_part(Receive& receive, ByteView data) {
    // What does not fit is dropped, but still counted, so that the next message starts in the right place.
    const std::size_t room = receive.data.size();
    if (receive.arrived_ < room) {
        const ByteView fitting = data.first(std::min(data.size(), room - receive.arrived_));
        if (receive.expected_ >= larger_than_caches && receive.data.contiguous() && fitting.size() >= KiB) {
            copy_past_caches(receive.data.data() + receive.arrived_, fitting.data(), fitting.size());
        } else {
            datatypes::unpack(fitting, receive.data, receive.arrived_);
        }
    }
    receive.arrived_ += data.size();
    if (receive.arrived_ < receive.expected_) return false;
    receive.end();
    return true;
}

[[gnu::noinline]] Message& Inbound::keep(Peer& peer, MessageNumber number, const Envelope& envelope, std::size_t size,
                                         bool eager) {
    auto* message = new (pool::allocate(footprint(size, eager)))
        Message{.envelope = envelope, .size = size, .sender = &peer, .number = number, .eager = eager};
    unexpected_.add(*message);
    if (!eager) return *message;

    const std::size_t cost = credit::cost(size);
    message->on_loan = cost <= pool_;
    if (message->on_loan) {
        pool_ -= cost;
        owe_credit(peer, cost);
    } else {
        peer.credit_held_ += cost;
        if (peer.credit_held_ == cost) return_credit(peer);
    }
    return *message;
}

[[gnu::flatten]] void Inbound::consume(Message& message, Receive& receive) {
    if (message.pushed) {
        message.pushed->receive = &receive;
        match(receive, message.envelope, message.size);
        if (audience_) show_match(receive, *message.sender, message.number, "matched, with the data still to come");
        return;
    }
    Peer& peer = *message.sender;
    if (!message.whole() && peer.failure()) [[unlikely]] {
        match(receive, message.envelope, message.size);
        receive.end(peer.failure());
    } else if (message.eager) {
        if (peer.begun_message_ == &message) peer.begun_message_ = nullptr;
        accept_eager(receive, peer,
                     {{frames::Kind::begin, message.number}, message.envelope, message.size, message.send},
                     {message.data(), message.arrived});
    } else {
        accept_announced(receive, peer,
                         {.head = {frames::Kind::announce, message.number},
                          .envelope = message.envelope,
                          .size = message.size,
                          .send = message.send,
                          .label = message.label,
                          .has_ticket = message.ticket.has_value(),
                          .ticket = message.ticket.value_or(transports::Ticket{})});
    }
    discard(message);
}

void Inbound::discard(Message& message) {
    const std::size_t cost = credit::cost(message.size);
    if (message.on_loan) {
        pool_ += cost;
    } else if (message.eager) {
        Peer& peer = *message.sender;
        peer.credit_held_ -= cost;
        peer.credit_owed_ += cost;
        if (peer.credit_held_ == 0 || peer.credit_owed_ >= peer.credit_batch_) return_credit(peer);
    }
    pool::deallocate(&message, footprint(message.size, message.eager));
}

void Inbound::owe_credit(Peer& peer, std::size_t amount) {
    peer.credit_owed_ += amount;
    if (peer.credit_owed_ >= peer.credit_batch_) return_credit(peer);
}

[[gnu::noinline]] void Inbound::return_credit(Peer& peer) {
    const frames::Credit frame{.returned = std::exchange(peer.credit_owed_, 0),
                               .pool_is_dry = peer.credit_held_ > 0,
                               .pool_is_low = pool_ < low_pool_};
    outbound_.send_control(peer, bytes_of(frame));
}

}  // namespace minimpi::engine
