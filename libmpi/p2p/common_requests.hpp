// The requests that nearly all nonblocking calls make, where entry points can inline them. Rarer kinds build on these.
#pragma once

#include <memory>

#include "libmpi/p2p/sides.hpp"
#include "libmpi/request/request.hpp"

namespace minimpi::p2p {

/// Base of requests that keep a communicator and a layout alive, and raise errors on that communicator.
class BufferRequest : public Request {
public:
    ErrorRoute error_route() const override { return comm_->error_route(); }

protected:
    BufferRequest(Communicator& comm, const datatypes::Buffer& data) : comm_(&comm), layout_(data.layout) {}

    Communicator& communicator() const { return *comm_; }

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

private:
    void start() override {}
    void cancel(engine::Engine& engine) override { sent_.cancel(engine, completion); }
    void report(MPI_Status* status) override { sent_.report(status); }

    SentMessage sent_;
};

class ReceiveRequest : public BufferRequest {
public:
    ReceiveRequest(Communicator& comm, const datatypes::Buffer& data, const engine::Envelope& pattern)
        : BufferRequest(comm, data), receive(data, pattern) {}

protected:
    static engine::Send* sending() { return nullptr; }
    engine::Receive* receiving() { return &receive; }

    void start() override { communicator().engine().start(receive, completion); }
    void cancel(engine::Engine& engine) override { engine.cancel(receive); }
    void report(MPI_Status* status) override { report_receive(receive, status); }
    void explain(Needs& needs) const override { needs.receive(receive, communicator()); }

    engine::Receive receive;
};

}  // namespace minimpi::p2p
