#include "libmpi/p2p/probe.hpp"

namespace minimpi::p2p {

bool probe(const Selector& selector, Patience patience, MPI_Status* status, MPI_Message* claim) {
    if (selector.from_nobody()) {
        if (claim) *claim = MPI_MESSAGE_NO_PROC;
        report_nobody(status);
        return true;
    }
    const Ref<Communicator> comm(&selector.comm);
    engine::Message* message = nullptr;
    const auto arrived = [&] { return (message = comm->engine().probe(selector.pattern())) != nullptr; };
    const auto explain = [&](Needs& needs) { needs.probe(selector.pattern(), *comm); };
    if (patience == Patience::wait) {
        comm->engine().wait(arrived, explain);
    } else if (!comm->engine().test(arrived, explain)) {
        if (claim) *claim = MPI_MESSAGE_NULL;
        return false;
    }
    status::fill(status, message->envelope.source, message->envelope.tag, message->size);
    if (claim) {
        *claim = make_ref<ClaimedMessage>(*comm, *message)->give_handle();
        comm->engine().claim(*message);
    }
    return true;
}

}  // namespace minimpi::p2p
