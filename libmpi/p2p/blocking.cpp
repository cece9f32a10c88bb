#include "libmpi/p2p/blocking.hpp"

#include "libmpi/p2p/packed_copy.hpp"
#include "libmpi/p2p/send_buffer.hpp"

namespace minimpi::p2p {
namespace {

void wait_through(const Communicator& comm, std::unique_ptr<Request> request, MPI_Status* status) {
    await_request(&comm.engine(), Request::submit(std::move(request)), status);
}

}  // namespace

void send_and_wait(const Outgoing& outgoing, SendMode mode) {
    if (mode == SendMode::buffered) return send_buffered(outgoing);
    if (transfers_watched) return wait_through(outgoing.comm, send_request(outgoing, mode), MPI_STATUS_IGNORE);
    const Ref<Communicator> comm(&outgoing.comm);
    const datatypes::LayoutRef layout(outgoing.data.layout);
    engine::Send send(outgoing.data, outgoing.peer(), outgoing.envelope(), mode == SendMode::synchronous);
    send.awaited = true;
    engine::Completion completion;
    comm->engine().start(send, completion);
    comm->engine().wait(completion, [&](Needs& needs) { needs.send(send, *comm); });
}

void exchange(const Outgoing& outgoing, const Incoming& incoming, MPI_Status* status) {
    if (outgoing.to_nobody() || incoming.from_nobody()) {
        send(outgoing, SendMode::standard);
        return receive(incoming, status);
    }
    if (transfers_watched)
        return wait_through(outgoing.comm, exchange_request(outgoing, incoming, Buffers::separate), status);
    const Ref<Communicator> comm(&incoming.comm);
    const datatypes::LayoutRef sent_layout(outgoing.data.layout);
    const datatypes::LayoutRef received_layout(incoming.data.layout);
    engine::Send send(outgoing.data, outgoing.peer(), outgoing.envelope());
    send.awaited = true;
    engine::Receive receive(incoming.data, incoming.pattern());
    engine::Completion completion;
    comm->engine().start(send, completion);
    comm->engine().start(receive, completion);
    comm->engine().wait(completion, [&](Needs& needs) {
        needs.send(send, *comm);
        needs.receive(receive, *comm);
    });
    report_receive(receive, status);
}

void exchange_in_place(const Outgoing& outgoing, const Incoming& incoming, MPI_Status* status) {
    if (transfers_watched)
        return wait_through(outgoing.comm, exchange_request(outgoing, incoming, Buffers::same), status);
    const PackedCopy copy(outgoing.data);
    exchange({outgoing.comm, copy.buffer(), outgoing.destination, outgoing.tag}, incoming, status);
}

}  // namespace minimpi::p2p
