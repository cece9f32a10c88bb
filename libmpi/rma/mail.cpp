#include "libmpi/rma/mail.hpp"

namespace minimpi::rma {
namespace {

using datatypes::Buffer;

class PooledBytes {
public:
    explicit PooledBytes(std::size_t size)
        : bytes_(size == 0 ? nullptr : static_cast<std::byte*>(pool::allocate(size)), size) {}
    PooledBytes(const PooledBytes&) = delete;
    ~PooledBytes() {
        if (!bytes_.empty()) pool::deallocate(bytes_.data(), bytes_.size());
    }

    ByteSpan span() const { return bytes_; }

private:
    ByteSpan bytes_;
};

class Sending final : public Errand {
public:
    Sending(Mail& mail, engine::Peer& peer, const engine::Envelope& envelope, std::size_t size,
            FunctionRef<void(ByteSpan)> write, const Witnesses& witnesses)
        : Errand(mail, size, witnesses), copy_(size), send_(datatypes::raw_buffer(copy_.span()), peer, envelope) {
        write(copy_.span());
        mail.engine().start(send_, completion);
    }

    Sending(Mail& mail, engine::Peer& peer, const engine::Envelope& envelope, const Buffer& data,
            const Witnesses& witnesses)
        : Errand(mail, 0, witnesses), copy_(0), layout_(data.layout), send_(data, peer, envelope) {
        mail.engine().start(send_, completion);
    }

private:
    PooledBytes copy_;
    datatypes::LayoutRef layout_;
    engine::Send send_;
};

class Receiving final : public Errand {
public:
    Receiving(Mail& mail, const Address& from, const Buffer& into, std::size_t position, std::size_t size,
              const Witnesses& witnesses)
        // A reply of this size may have to wait as a copy at its sender, or here.
        : Errand(mail, std::min(size, 32 * KiB), witnesses),
          into_(into),
          layout_(into.layout),
          position_(position),
          size_(size),
          staging_(position == 0 || into.contiguous() ? 0 : size),
          receive_(destination(), mail.pattern(from)) {
        mail.engine().start(receive_, completion);
    }

private:
    /// The engine fills a buffer only from its start.
    Buffer destination() const {
        if (into_.contiguous()) return datatypes::raw_buffer({into_.data() + position_, size_});
        return position_ == 0 ? into_ : datatypes::raw_buffer(staging_.span());
    }

    bool conclude() override {
        if (receive_.message_size() != size_) return false;
        if (!staging_.span().empty()) datatypes::unpack(staging_.span(), into_, position_);
        return true;
    }

    const Buffer into_;
    const datatypes::LayoutRef layout_;
    const std::size_t position_;
    const std::size_t size_;
    PooledBytes staging_;
    engine::Receive receive_;
};

}  // namespace

bool Mail::send(const Address& to, std::size_t size, FunctionRef<void(ByteSpan)> write, const Witnesses& witnesses) {
    return (new Sending(*this, group_.peer(to.rank), envelope(to), size, write, witnesses))->let_go();
}

void Mail::send_empty(const Address& to, const Witnesses& witnesses) {
    send_in_place(to, datatypes::raw_buffer({}), witnesses);
}

void Mail::send_in_place(const Address& to, const Buffer& data, const Witnesses& witnesses) {
    (new Sending(*this, group_.peer(to.rank), envelope(to), data, witnesses))->let_go();
}

void Mail::receive(const Address& from, const Buffer& into, std::size_t position, std::size_t size,
                   const Witnesses& witnesses) {
    (new Receiving(*this, from, into, position, size, witnesses))->let_go();
}

void Mail::receive_empty(const Address& from, const Witnesses& witnesses) {
    receive(from, datatypes::raw_buffer({}), 0, 0, witnesses);
}

Errand::Errand(Mail& mail, std::size_t bytes, const Witnesses& witnesses)
    : mail_(mail), load_(sizeof(Receiving) + bytes), witnesses_(witnesses) {
    mail_.load_ += load_;
    for (const Witness& witness : witnesses_) {
        if (witness.completion) ++witness.completion->pending;
    }
}

Errand::~Errand() {
    mail_.load_ -= load_;
    for (const Witness& witness : witnesses_) {
        if (witness.completion) mail_.engine().finish(*witness.completion);
    }
}

bool Errand::let_go() {
    if (completion.done()) {
        resume();
        return true;
    }
    completion.then = this;
    return false;
}

void Errand::resume() {
    if (!conclude()) {
        for (const Witness& witness : witnesses_) {
            if (witness.refused) *witness.refused = true;
        }
    }
    delete this;
}

}  // namespace minimpi::rma
