// Sends and receives that return when they are complete. They need no request, unless they are checked or traced.
//
// Each holds on to its communicator and layouts, since another thread may free them while this one waits.
#pragma once

#include "libmpi/core/call.hpp"
#include "libmpi/engine/engine.hpp"
#include "libmpi/p2p/requests.hpp"
#include "libmpi/request/request_list.hpp"

namespace minimpi::p2p {

void send_and_wait(const Outgoing& outgoing, SendMode mode);

[[gnu::always_inline]] inline void send(const Outgoing& outgoing, SendMode mode) {
    if (outgoing.to_nobody()) return;
    if (mode == SendMode::standard && !transfers_watched &&
        engine::Engine::send_at_once(outgoing.data, outgoing.peer(), outgoing.envelope())) {
        return;
    }
    send_and_wait(Outgoing(outgoing), mode);
}

inline void receive(const Incoming& incoming, MPI_Status* status) {
    if (incoming.from_nobody()) return report_nobody(status);
    if (transfers_watched)
        return await_request(&incoming.comm.engine(), submit_receive(incoming, Request::Lifetime::once), status);
    const Ref<Communicator> comm(&incoming.comm);
    const datatypes::LayoutRef layout(incoming.data.layout);
    engine::Receive receive(incoming.data, incoming.pattern());
    engine::Completion completion;
    comm->engine().start(receive, completion);
    comm->engine().wait(completion, [&](Needs& needs) { needs.receive(receive, *comm); });
    report_receive(receive, status);
}

/// The two buffers must not overlap.
void exchange(const Outgoing& outgoing, const Incoming& incoming, MPI_Status* status);

/// Both sides have the same buffer.
void exchange_in_place(const Outgoing& outgoing, const Incoming& incoming, MPI_Status* status);

}  // namespace minimpi::p2p
