#include "libmpi/p2p/send_receive.hpp"

#include "libmpi/p2p/send_buffer.hpp"

namespace minimpi::p2p {
namespace {

class NobodyRequest final : public Request {
    void start() override {}
    void cancel(engine::Engine& /*engine*/) override {}
    void report(MPI_Status* status) override { report_nobody(status); }
};

class SendRequest : public BufferRequest {
public:
    SendRequest(const Outgoing& outgoing, bool synchronous)
        : BufferRequest(outgoing.comm, outgoing.data),
          send_(outgoing.data, outgoing.peer(), outgoing.envelope(), synchronous) {}

protected:
    engine::Send* sending() { return &send_; }
    static engine::Receive* receiving() { return nullptr; }

    void start() override {
        communicator().vci().start(send_, completion);
        sent_.note(send_.peer);
    }

    void cancel(engine::Engine& engine) override { sent_.cancel(engine, completion); }
    void report(MPI_Status* status) override { sent_.report(status); }
    void await() override { send_.await(); }
    void explain(Needs& needs) const override { needs.send(send_, communicator()); }

private:
    engine::Send send_;
    SentMessage sent_;
};

/// Complete once the message is in the attached buffer.
class BufferedSendRequest final : public BufferRequest {
public:
    explicit BufferedSendRequest(const Outgoing& outgoing)
        : BufferRequest(outgoing.comm, outgoing.data), outgoing_(outgoing) {}

private:
    void start() override {
        send_buffered(outgoing_);
        sent_.note(outgoing_.peer());
    }

    void cancel(engine::Engine& engine) override { sent_.cancel(engine, completion); }
    void report(MPI_Status* status) override { sent_.report(status); }

    Outgoing outgoing_;
    SentMessage sent_;
};

class ClaimedReceiveRequest : public ReceiveRequest {
public:
    ClaimedReceiveRequest(Communicator& comm, const datatypes::Buffer& data, engine::Message& message)
        : ReceiveRequest(comm, data, message.envelope, nullptr), message_(message) {}

protected:
    void start() override { communicator().vci().start(receive, message_, completion); }

private:
    engine::Message& message_;
};

class ExchangeRequest : public ReceiveRequest {
public:
    ExchangeRequest(const Outgoing& outgoing, const Incoming& incoming, Buffers buffers)
        : ReceiveRequest(incoming.comm, incoming.data, incoming.pattern(), incoming.sender()),
          copy_(buffers == Buffers::same ? PackedCopy(outgoing.data) : PackedCopy()),
          sent_layout_(outgoing.data.layout),
          send_(buffers == Buffers::same ? copy_.buffer() : outgoing.data, outgoing.peer(), outgoing.envelope()),
          from_nobody_(incoming.from_nobody()) {}

protected:
    engine::Send* sending() { return &send_; }
    engine::Receive* receiving() { return from_nobody_ ? nullptr : &receive; }
    const datatypes::Layout& sent_layout() const { return *sent_layout_; }

    void start() override {
        communicator().vci().start(send_, completion);
        if (!from_nobody_) ReceiveRequest::start();
    }

    /// Half of it could not be taken back.
    void cancel(engine::Engine& /*engine*/) override {}

    void report(MPI_Status* status) override { from_nobody_ ? report_nobody(status) : ReceiveRequest::report(status); }
    void await() override { send_.await(); }

    void explain(Needs& needs) const override {
        needs.send(send_, communicator());
        if (!from_nobody_) ReceiveRequest::explain(needs);
    }

private:
    PackedCopy copy_;
    datatypes::LayoutRef sent_layout_;
    engine::Send send_;
    bool from_nobody_;
};

/// Shows a request's operations to the observers, and to the arbiter.
template <class Base>
class Observed final : public Base {
public:
    using Base::Base;
    ~Observed() override { observers().notify(&Observer::on_delete, exchange_); }

private:
    const Observers& observers() const { return this->communicator().observers(); }

    engine::Arbiter* arbiter() const { return this->communicator().engine().arbiter(); }

    void start() override {
        if (engine::Send* send = this->sending()) {
            // Asked of every send, so that a replay under --check counts the same ones.
            send->synchronous = (arbiter() && !arbiter()->may_buffer()) || synchronous_;
            observers().notify(&Observer::on_send, this->communicator(), *send, this->sent_layout());
        }
        observers().notify(&Observer::on_start, exchange_);
        reported_ = false;
        // A claimed message has been chosen already.
        if (arbiter() && this->receiving() && !std::is_same_v<Base, ClaimedReceiveRequest>) {
            this->receiving()->pattern = pattern_;
            arbiter()->steer(this->communicator(), *this->receiving());
        }
        Base::start();
    }

    void cancel(engine::Engine& engine) override {
        arbiter() && std::is_same_v<Base, ReceiveRequest> ? arbiter()->cancel(*this->receiving())
                                                          : Base::cancel(engine);
    }

    // After MPI_Request_get_status has reported it, the buffers are the user's again.
    void report(MPI_Status* status) override {
        if (!std::exchange(reported_, true)) observers().notify(&Observer::on_complete, exchange_);
        Base::report(status);
    }

    void free() override {
        observers().notify(&Observer::on_free, exchange_);
        Base::free();
    }

    const Exchange exchange_{this->communicator(), this->sending(), this->receiving()};
    // As the program has given them.
    const bool synchronous_ = this->sending() && this->sending()->synchronous;
    const engine::Envelope pattern_ = this->receiving() ? this->receiving()->pattern : engine::Envelope{};
    bool reported_ = true;
};

template <class Kind, class... Arguments>
std::unique_ptr<Request> make_request(const Communicator& comm, Arguments&&... arguments) {
    if (comm.observers().want_receives())
        return std::make_unique<Observed<Kind>>(std::forward<Arguments>(arguments)...);
    return std::make_unique<Kind>(std::forward<Arguments>(arguments)...);
}

void wait_through(const Communicator& comm, std::unique_ptr<Request> request, MPI_Status* status) {
    await_request(&comm.engine(), Request::submit(std::move(request)), status);
}

}  // namespace

std::unique_ptr<Request> request_with_nobody() { return std::make_unique<NobodyRequest>(); }

std::unique_ptr<Request> send_request(const Outgoing& outgoing, SendMode mode) {
    if (outgoing.to_nobody()) return request_with_nobody();
    if (mode == SendMode::buffered) return std::make_unique<BufferedSendRequest>(outgoing);
    return make_request<SendRequest>(outgoing.comm, outgoing, mode == SendMode::synchronous);
}

std::unique_ptr<Request> receive_request(const Incoming& incoming) {
    if (incoming.from_nobody()) return request_with_nobody();
    return make_request<ReceiveRequest>(incoming.comm, incoming.comm, incoming.data, incoming.pattern(),
                                        incoming.sender());
}

std::unique_ptr<Request> exchange_request(const Outgoing& outgoing, const Incoming& incoming, Buffers buffers) {
    if (outgoing.to_nobody()) return receive_request(incoming);
    return make_request<ExchangeRequest>(outgoing.comm, outgoing, incoming, buffers);
}

std::unique_ptr<Request> claimed_receive_request(Communicator& comm, engine::Message& message,
                                                 const datatypes::Buffer& data) {
    return make_request<ClaimedReceiveRequest>(comm, comm, data, message);
}

void send_and_wait(const Outgoing& outgoing, SendMode mode) {
    if (mode == SendMode::buffered) return send_buffered(outgoing);
    if (outgoing.comm.observers().want_traffic()) {
        return wait_through(outgoing.comm, send_request(outgoing, mode), MPI_STATUS_IGNORE);
    }
    const Ref<Communicator> comm(&outgoing.comm);
    const datatypes::LayoutRef layout(outgoing.data.layout);
    engine::Send send(outgoing.data, outgoing.peer(), outgoing.envelope(), mode == SendMode::synchronous);
    send.awaited = true;
    engine::Completion completion;
    comm->vci().start(send, completion);
    comm->engine().wait(completion, [&](Needs& needs) { needs.send(send, *comm); });
}

void exchange(const Outgoing& outgoing, const Incoming& incoming, MPI_Status* status) {
    if (outgoing.to_nobody() || incoming.from_nobody()) {
        send(outgoing, SendMode::standard);
        return receive(incoming, status);
    }
    if (outgoing.comm.observers().want_receives()) {
        return wait_through(outgoing.comm, exchange_request(outgoing, incoming, Buffers::separate), status);
    }
    const Ref<Communicator> comm(&incoming.comm);
    const datatypes::LayoutRef sent_layout(outgoing.data.layout);
    const datatypes::LayoutRef received_layout(incoming.data.layout);
    engine::Send send(outgoing.data, outgoing.peer(), outgoing.envelope());
    send.awaited = send.in_exchange = true;
    engine::Receive receive(incoming.data, incoming.pattern(), incoming.sender());
    engine::Completion completion;
    comm->vci().start(send, completion);
    comm->vci().start(receive, completion);
    comm->engine().wait(completion, [&](Needs& needs) {
        needs.send(send, *comm);
        needs.receive(receive, *comm);
    });
    report_receive(receive, status);
}

void exchange_in_place(const Outgoing& outgoing, const Incoming& incoming, MPI_Status* status) {
    if (outgoing.comm.observers().want_receives()) {
        return wait_through(outgoing.comm, exchange_request(outgoing, incoming, Buffers::same), status);
    }
    const PackedCopy copy(outgoing.data);
    exchange({outgoing.comm, copy.buffer(), outgoing.destination, outgoing.tag}, incoming, status);
}

engine::Message* probe(const Selector& selector, Patience patience, MPI_Status* status) {
    const Ref<Communicator> comm(&selector.comm);
    engine::Message* message = nullptr;
    const auto arrived = [&] { return (message = comm->vci().probe(selector.pattern())) != nullptr; };
    const auto explain = [&](Needs& needs) { needs.probe(selector.pattern(), *comm); };
    if (engine::Arbiter* arbiter = comm->engine().arbiter()) [[unlikely]] {
        message = arbiter->probe(*comm, selector.pattern(), patience, explain);
        if (!message) return nullptr;
    } else if (patience == Patience::wait) {
        comm->engine().wait(arrived, explain);
    } else if (!comm->engine().test(arrived, explain)) {
        return nullptr;
    }
    status::fill(status, message->envelope.source, message->envelope.tag, message->size);
    return message;
}

Ref<ClaimedMessage> claim(const Selector& selector, Patience patience, MPI_Status* status) {
    const Ref<Communicator> comm(&selector.comm);
    engine::Message* message = probe(selector, patience, status);
    if (!message) return {};
    auto claimed = make_ref<ClaimedMessage>(*comm, *message);
    comm->vci().claim(*message);
    return claimed;
}

}  // namespace minimpi::p2p
