#include "libmpi/rma/protocol.hpp"

#include "support/immortal.hpp"

namespace minimpi::rma {
namespace {

using datatypes::Buffer;

class SendTask final : public BackgroundTask {
public:
    SendTask(Messenger& messenger, engine::Peer& peer, const engine::Envelope& envelope, PooledBytes message,
             const Waiters& waiters)
        : BackgroundTask(messenger, message.span().size(), waiters),
          copy_(std::move(message)),
          send_(datatypes::raw_buffer(copy_.span()), peer, envelope) {
        messenger.engine().start(send_, completion);
    }

    SendTask(Messenger& messenger, engine::Peer& peer, const engine::Envelope& envelope, const Buffer& data,
             const Waiters& waiters)
        : BackgroundTask(messenger, 0, waiters), copy_(0), layout_(data.layout), send_(data, peer, envelope) {
        messenger.engine().start(send_, completion);
    }

private:
    PooledBytes copy_;
    datatypes::LayoutRef layout_;
    engine::Send send_;
};

class ReceiveTask final : public BackgroundTask {
public:
    ReceiveTask(Messenger& messenger, const MessageAddress& from, const Buffer& into, std::size_t position,
                std::size_t size, const Waiters& waiters)
        // A reply of this size may have to wait as a copy at its sender, or here.
        : BackgroundTask(messenger, std::min(size, 32 * KiB), waiters),
          into_(into),
          layout_(into.layout),
          position_(position),
          size_(size),
          staging_(position == 0 || into.contiguous() ? 0 : size),
          receive_(messenger.make_receive(from, destination())) {
        messenger.engine().start(receive_, completion);
    }

private:
    /// The engine fills a buffer only from its start.
    Buffer destination() const {
        if (into_.contiguous()) return datatypes::raw_buffer({into_.data() + position_, size_});
        return position_ == 0 ? into_ : datatypes::raw_buffer(staging_.span());
    }

    void conclude() override {
        if (!completion.error && receive_.message_size() != size_) completion.error = &refusal();
        if (!completion.error && !staging_.span().empty()) datatypes::unpack(staging_.span(), into_, position_);
    }

    const Buffer into_;
    const datatypes::LayoutRef layout_;
    const std::size_t position_;
    const std::size_t size_;
    PooledBytes staging_;
    engine::Receive receive_;
};

}  // namespace

const Error& refusal() {
    static Immortal<Error> error(MPI_ERR_RMA_RANGE, "the target refused an access");
    return *error;
}

engine::Peer& Messenger::prepare(const MessageAddress& to) const {
    engine::Peer& peer = group_.peer(to.rank);
    if (to.kind == MessageClass::replies) peer.note_reply_follows();
    return peer;
}

bool Messenger::send(const MessageAddress& to, PooledBytes message, const Waiters& waiters) {
    engine::Peer& peer = prepare(to);
    return engine::Engine::send_at_once(datatypes::raw_buffer(message.span()), peer, envelope(to)) ||
           (new SendTask(*this, peer, envelope(to), std::move(message), waiters))->detach();
}

void Messenger::send_empty(const MessageAddress& to, const Waiters& waiters) {
    send_in_place(to, datatypes::raw_buffer({}), waiters);
}

void Messenger::send_in_place(const MessageAddress& to, const Buffer& data, const Waiters& waiters) {
    engine::Peer& peer = prepare(to);
    if (!engine::Engine::send_at_once(data, peer, envelope(to)))
        (new SendTask(*this, peer, envelope(to), data, waiters))->detach();
}

void Messenger::receive(const MessageAddress& from, const Buffer& into, std::size_t position, std::size_t size,
                        const Waiters& waiters) {
    (new ReceiveTask(*this, from, into, position, size, waiters))->detach();
}

void Messenger::receive_empty(const MessageAddress& from, const Waiters& waiters) {
    receive(from, datatypes::raw_buffer({}), 0, 0, waiters);
}

BackgroundTask::BackgroundTask(Messenger& messenger, std::size_t bytes, const Waiters& waiters)
    : messenger_(messenger), load_(sizeof(ReceiveTask) + bytes), waiters_(waiters) {
    messenger_.load_ += load_;
    for (engine::Completion* waiter : waiters_) {
        if (waiter) ++waiter->pending;
    }
}

BackgroundTask::~BackgroundTask() {
    messenger_.load_ -= load_;
    for (engine::Completion* waiter : waiters_) {
        if (waiter) messenger_.engine().finish(*waiter, completion.error);
    }
}

bool BackgroundTask::detach() {
    if (completion.done()) {
        resume();
        return true;
    }
    completion.then = this;
    return false;
}

void BackgroundTask::resume() {
    conclude();
    delete this;
}

}  // namespace minimpi::rma
