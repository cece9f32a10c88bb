#include "libmpi/p2p/send_buffer.hpp"

#include <algorithm>

#include "libmpi/core/abi.hpp"

namespace minimpi::p2p {

/// A message in the buffer. It deletes itself once it has been sent.
class SendBuffer::Entry final : private engine::Continuation {
public:
    Entry(SendBuffer& buffer, const Outgoing& outgoing, std::size_t charge)
        : engine_(outgoing.comm.engine()),
          buffer_(&buffer),
          charge_(charge),
          copy_(outgoing.data),
          send_(copy_.buffer(), outgoing.peer(), outgoing.envelope()),
          place_(buffer.entries_.insert(buffer.entries_.end(), this)) {
        outgoing.comm.observers().notify(&Observer::on_send, outgoing.comm, send_, *outgoing.data.layout);
        // It stays longer than it would without --check. Many programs allow for less overhead than the ABI has.
        if (send_.synchronous) charge_ = outgoing.data.size();
        buffer.used_ += charge_;
    }

    engine::Engine& engine() const { return engine_; }

    void start(engine::Vci& vci) {
        vci.start(send_, completion_);
        if (completion_.done()) return resume();
        completion_.then = this;
    }

    void hold_up(engine::Completion& flush) {
        flushes_.push_back(&flush);
        ++flush.pending;
    }

    void explain(Needs& needs, const engine::Completion& flush) const {
        if (std::ranges::find(flushes_, &flush) == flushes_.end()) return;
        needs.calls(Needs::Of::all, {&send_.peer.name(), 1},
                    text("a buffered message with tag {} to be received", send_.envelope.tag));
    }

private:
    void resume() override {
        buffer_->used_ -= charge_;
        buffer_->entries_.erase(place_);
        for (engine::Completion* flush : flushes_) engine_.finish(*flush, completion_.error);
        if (completion_.error && flushes_.empty()) buffer_->unreported_ = completion_.error;
        delete this;
    }

    engine::Engine& engine_;
    Ref<SendBuffer> buffer_;
    std::size_t charge_;
    PackedCopy copy_;
    engine::Send send_;
    engine::Completion completion_;
    std::list<Entry*>::iterator place_;
    std::vector<engine::Completion*> flushes_;
};

class SendBuffer::FlushRequest final : public Request {
public:
    explicit FlushRequest(SendBuffer& buffer) : buffer_(&buffer) {}

private:
    void start() override { buffer_->start_flush(completion); }
    void explain(Needs& needs) const override { buffer_->explain_flush(needs, completion); }

    Ref<SendBuffer> buffer_;
};

SendBuffer& SendBuffer::of_process() {
    static SendBuffer* const buffer = [] {
        auto* made = new SendBuffer;
        made->pin();
        return made;
    }();
    return *buffer;
}

SendBuffer& SendBuffer::of(Session& session) {
    struct Part final : SessionPart {
        void close() override { buffer->flush(); }
        const Ref<SendBuffer> buffer = make_ref<SendBuffer>();
    };
    if (!session.part) session.part = std::make_unique<Part>();
    return *static_cast<Part&>(*session.part).buffer;
}

namespace {

struct CommunicatorBuffer final : CommunicatorPart {
    static constexpr Owner owner = Owner::buffered_sends;

    explicit CommunicatorBuffer(Communicator& /*comm*/) {}

    /// The user may reuse the attached buffer once the communicator is freed.
    void close() override { buffer->flush(); }

    const Ref<SendBuffer> buffer = make_ref<SendBuffer>();
};

}  // namespace

SendBuffer& SendBuffer::of(Communicator& comm) { return *comm.part<CommunicatorBuffer>().buffer; }

void SendBuffer::attach(const Attachment& attachment) {
    if (attached()) fail(MPI_ERR_BUFFER, "a buffer is attached already; detach it first");
    attachment_ = attachment;
}

SendBuffer::Attachment SendBuffer::detach() {
    flush();
    return std::exchange(attachment_, std::nullopt).value_or(Attachment{});
}

bool SendBuffer::has_room(std::size_t charge) const {
    return attachment_->address == MPI_BUFFER_AUTOMATIC || used_ + charge <= attachment_->size;
}

void SendBuffer::send(const Outgoing& outgoing) {
    if (!attached()) fail(MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
    const std::size_t charge = outgoing.data.size() + program_constants.bsend_overhead;
    while (!has_room(charge)) {
        if (outgoing.comm.engine().progress()) continue;
        fail(MPI_ERR_BUFFER, "the message needs {} bytes with MPI_BSEND_OVERHEAD, but {} of the {} attached are free",
             charge, attachment_->size - used_, attachment_->size);
    }
    if (!outgoing.comm.observers().want_traffic() &&
        engine::Engine::send_at_once(outgoing.data, outgoing.peer(), outgoing.envelope())) {
        return;
    }
    outgoing.comm.observers().notify(&Observer::on_borrow, this, outgoing.data, false);
    outgoing.comm.observers().notify(&Observer::on_return, this);
    (new Entry(*this, outgoing, charge))->start(outgoing.comm.vci());
}

void SendBuffer::start_flush(engine::Completion& completion) {
    completion.error = std::exchange(unreported_, nullptr);
    for (Entry* entry : entries_) entry->hold_up(completion);
}

void SendBuffer::explain_flush(Needs& needs, const engine::Completion& completion) const {
    for (const Entry* entry : entries_) entry->explain(needs, completion);
}

void SendBuffer::flush() {
    engine::Completion completion;
    start_flush(completion);
    if (entries_.empty()) return completion.throw_if_failed();
    entries_.front()->engine().wait(completion, [&](Needs& needs) { explain_flush(needs, completion); });
}

std::unique_ptr<Request> SendBuffer::flush_request() { return std::make_unique<FlushRequest>(*this); }

void send_buffered(const Outgoing& outgoing) {
    SendBuffer* buffer = &SendBuffer::of(outgoing.comm);
    if (!buffer->attached() && outgoing.comm.session()) buffer = &SendBuffer::of(*outgoing.comm.session());
    (buffer->attached() ? *buffer : SendBuffer::of_process()).send(outgoing);
}

}  // namespace minimpi::p2p
