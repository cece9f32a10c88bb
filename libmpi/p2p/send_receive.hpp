// Sends, receives and probes on a communicator, blocking or through requests, translated for the engine.
//
// What nearly all calls do is here, where entry points can inline it. A blocking call needs no request, and a small
// send no `engine::Send`, unless observers want to see the traffic.
#pragma once

#include <mpi.h>

#include <memory>

#include "datatypes/buffer.hpp"
#include "libmpi/comm/communicator.hpp"
#include "libmpi/core/handles.hpp"
#include "libmpi/engine/engine.hpp"
#include "libmpi/engine/operations.hpp"
#include "libmpi/p2p/request.hpp"
#include "libmpi/p2p/request_list.hpp"
#include "libmpi/runtime/call.hpp"

namespace minimpi::p2p {

/// A ready send is a standard one: it only promises more.
enum class SendMode { standard, synchronous, buffered };

struct Outgoing {
    Communicator& comm;
    datatypes::Buffer data;
    int destination;
    int tag;

    bool to_nobody() const { return destination == MPI_PROC_NULL; }
    engine::Peer& peer() const { return comm.peer(destination); }
    engine::Envelope envelope() const { return {comm.context(), comm.rank(), tag}; }
};

/// Which messages a receive or probe accepts.
struct Selector {
    Communicator& comm;
    int source;
    int tag;

    bool from_nobody() const { return source == MPI_PROC_NULL; }
    engine::Envelope pattern() const { return {comm.context(), source, tag}; }
    /// Null for MPI_ANY_SOURCE and MPI_PROC_NULL.
    const ProcessName* sender() const { return source < 0 ? nullptr : &comm.remote_group().members()[source]; }
};

struct Incoming : Selector {
    datatypes::Buffer data;
};

inline void report_nobody(MPI_Status* status) { status::fill(status, MPI_PROC_NULL, MPI_ANY_TAG, 0); }

/// Fills in the status of a complete receive, and throws MPI_ERR_TRUNCATE if the message did not fit.
inline void report_receive(const engine::Receive& receive, MPI_Status* status) {
    if (receive.cancelled()) return status::fill_empty(status, true);
    const engine::Envelope& envelope = receive.envelope();
    status::fill(status, envelope.source, envelope.tag, receive.received());
    if (receive.truncated()) {
        fail(MPI_ERR_TRUNCATE, "the message from rank {} with tag {} has {} bytes, but the buffer has room for {}",
             envelope.source, envelope.tag, receive.message_size(), receive.data.size());
    }
}

/// The packed form of a buffer as it is now, for a send that outlasts the user's promise to leave the buffer alone.
class PackedCopy {
public:
    PackedCopy() = default;
    explicit PackedCopy(const datatypes::Buffer& original) : size_(original.size()), bytes_(new std::byte[size_]) {
        datatypes::pack(original, 0, {bytes_.get(), size_});
    }

    datatypes::Buffer buffer() const { return datatypes::raw_buffer({bytes_.get(), size_}); }

private:
    std::size_t size_ = 0;
    std::unique_ptr<std::byte[]> bytes_;
};

// The requests that nearly all nonblocking calls make, where entry points can inline them. Rarer kinds build on these.

/// Base of requests that keep a communicator and a layout alive, and raise errors on that communicator.
class BufferRequest : public Request {
public:
    ErrorRoute error_route() const override { return comm_->error_route(); }

protected:
    BufferRequest(Communicator& comm, const datatypes::Buffer& data) : comm_(&comm), layout_(data.layout) {}

    Communicator& communicator() const { return *comm_; }
    const datatypes::Layout& sent_layout() const { return *layout_; }

private:
    Ref<Communicator> comm_;
    datatypes::LayoutRef layout_;
};

/// What every kind of send request needs in order to be cancelled, also after it is complete.
class SentMessage {
public:
    /// Right after the message has been started.
    void note(engine::Peer& peer) {
        peer_ = &peer;
        number_ = peer.latest_message();
        recall_.reset();
    }

    void cancel(engine::Engine& engine, engine::Completion& completion) {
        if (recall_) return;
        recall_ = std::make_unique<engine::Recall>(*peer_, number_);
        engine.start(*recall_, completion);
    }

    void report(MPI_Status* status) const { status::fill_empty(status, recall_ && recall_->cancelled()); }

private:
    engine::Peer* peer_;
    engine::MessageNumber number_;
    std::unique_ptr<engine::Recall> recall_;
};

/// For a message that went out before it had a request.
class Receipt final : public Request {
public:
    explicit Receipt(engine::Peer& peer) { sent_.note(peer); }

    void start() override {}

private:
    void cancel(engine::Engine& engine) override { sent_.cancel(engine, completion); }
    void report(MPI_Status* status) override { sent_.report(status); }

    SentMessage sent_;
};

class ReceiveRequest : public BufferRequest {
public:
    ReceiveRequest(Communicator& comm, const datatypes::Buffer& data, const engine::Envelope& pattern,
                   const ProcessName* sender)
        : BufferRequest(comm, data), receive(data, pattern, sender) {}

    [[gnu::always_inline]] void start() override { communicator().vci().start(receive, completion); }

protected:
    static engine::Send* sending() { return nullptr; }
    engine::Receive* receiving() { return &receive; }

    void cancel(engine::Engine& /*engine*/) override { communicator().vci().cancel(receive); }
    void report(MPI_Status* status) override { report_receive(receive, status); }
    void explain(Needs& needs) const override { needs.receive(receive, communicator()); }

    engine::Receive receive;
};

// Requests for sends and receives. Each serves as a nonblocking or a persistent one, as it is submitted.

/// For MPI_PROC_NULL.
std::unique_ptr<Request> request_with_nobody();

std::unique_ptr<Request> send_request(const Outgoing& outgoing, SendMode mode);
std::unique_ptr<Request> receive_request(const Incoming& incoming);

inline MPI_Request submit_receive(const Incoming& incoming, Request::Lifetime lifetime) {
    if (lifetime != Request::Lifetime::once || incoming.from_nobody() || incoming.comm.observers().want_receives())
        [[unlikely]] {
        // A copy, so that the usual way keeps its arguments in registers.
        return Request::submit(receive_request(Incoming(incoming)), lifetime);
    }
    return Request::submit_and_start(
        std::make_unique<ReceiveRequest>(incoming.comm, incoming.data, incoming.pattern(), incoming.sender()));
}

/// Submits a send that is used once. Mostly it is over before it has a request, which then is a mere receipt.
inline MPI_Request start_send(const Outgoing& outgoing, SendMode mode) {
    if (mode == SendMode::standard && !outgoing.to_nobody() && !outgoing.comm.observers().want_traffic()) [[likely]] {
        engine::Peer& peer = outgoing.peer();
        if (engine::Engine::send_at_once(outgoing.data, peer, outgoing.envelope())) [[likely]] {
            return Request::submit_and_start(std::make_unique<Receipt>(peer));
        }
    }
    return Request::submit(send_request(Outgoing(outgoing), mode));
}

enum class Buffers { separate, same };
std::unique_ptr<Request> exchange_request(const Outgoing& outgoing, const Incoming& incoming, Buffers buffers);

/// Receives a message that has been claimed from the engine.
std::unique_ptr<Request> claimed_receive_request(Communicator& comm, engine::Message& message,
                                                 const datatypes::Buffer& data);

// Sends and receives that return when they are complete.
//
// Each holds on to its communicator and layouts, since another thread may free them while this one waits.

void send_and_wait(const Outgoing& outgoing, SendMode mode);

[[gnu::always_inline]] inline void send(const Outgoing& outgoing, SendMode mode) {
    if (outgoing.to_nobody()) return;
    if (mode == SendMode::standard && !outgoing.comm.observers().want_traffic() &&
        engine::Engine::send_at_once(outgoing.data, outgoing.peer(), outgoing.envelope())) {
        return;
    }
    send_and_wait(Outgoing(outgoing), mode);
}

inline void receive(const Incoming& incoming, MPI_Status* status) {
    if (incoming.from_nobody()) return report_nobody(status);
    if (incoming.comm.observers().want_receives()) {
        return await_request(&incoming.comm.engine(), submit_receive(incoming, Request::Lifetime::once), status);
    }
    const Ref<Communicator> comm(&incoming.comm);
    const datatypes::LayoutRef layout(incoming.data.layout);
    engine::Receive receive(incoming.data, incoming.pattern(), incoming.sender());
    engine::Completion completion;
    comm->vci().start(receive, completion);
    comm->engine().wait(completion, [&](Needs& needs) { needs.receive(receive, *comm); });
    report_receive(receive, status);
}

/// The two buffers must not overlap.
void exchange(const Outgoing& outgoing, const Incoming& incoming, MPI_Status* status);

/// Both sides have the same buffer.
void exchange_in_place(const Outgoing& outgoing, const Incoming& incoming, MPI_Status* status);

/// A message that a matched probe has taken out of matching.
class ClaimedMessage final : public Object<ClaimedMessage, MPI_Message> {
public:
    ClaimedMessage(Communicator& on, engine::Message& claimed) : comm(&on), message(claimed) {}

    const Ref<Communicator> comm;
    engine::Message& message;
};

/// A message that `selector`, which is not from nobody, accepts, and that `status` then describes; or null.
engine::Message* probe(const Selector& selector, Patience patience, MPI_Status* status);

/// The same, but also takes the message out of matching.
Ref<ClaimedMessage> claim(const Selector& selector, Patience patience, MPI_Status* status);

}  // namespace minimpi::p2p
