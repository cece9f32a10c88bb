#include "libmpi/check/leftovers.hpp"

#include "libmpi/check/amount.hpp"
#include "libmpi/check/claims.hpp"
#include "libmpi/check/transfers.hpp"
#include "libmpi/comm/communicator.hpp"
#include "libmpi/request/request.hpp"
#include "libmpi/runtime/process.hpp"

namespace minimpi::check {
namespace {

void report_active_requests() {
    Transfer::report_pending();
    Request::for_each([](const Request& request) {
        if (!request.active()) return;
        report("a request is left at MPI_Finalize, such as that of a nonblocking collective; complete it with MPI_Wait",
               {Call::current().site()});
    });
}

std::string communicator_with(engine::Context context) {
    std::string name = "a communicator that is freed";
    const auto consider = [&](const Communicator& comm) {
        if (comm.context() == context) name = name_of(comm);
    };
    consider(*Communicator::world);
    consider(*Communicator::self);
    Communicator::for_each_user_made(consider);
    return name;
}

void report_unreceived_messages(const engine::Engine& engine) {
    using Order = engine::UnexpectedMessages::Order;
    const Order& messages = engine.inbound().unexpected().in_order();
    for (const engine::Message* message = messages.front(); message; message = Order::after(*message)) {
        const engine::Envelope& envelope = message->envelope;
        if (envelope.tag == Claims::tag) {
            report(text("rank {} has called a collective that this rank has not called by MPI_Finalize",
                        message->sender->name().rank),
                   {Call::current().site()});
        }
        if (message->label == 0) continue;
        report(text("a message is left at MPI_Finalize: rank {} sent {} with tag {} on {}, which nothing has received",
                    envelope.source, Amount{message->size, message->label}.describe(), envelope.tag,
                    communicator_with(envelope.context)),
               {Call::current().site()});
    }
}

}  // namespace

void look_for_leftovers(Process& process, bool sessions_go_on) {
    if (!sessions_go_on) report_active_requests();
    // Behind the barrier all that was sent is here or can be read.
    process.meet_at_final_barrier();
    if (sessions_go_on) return;
    while (process.engine().progress()) {
    }
    report_unreceived_messages(process.engine());
    Transfer::report_unmatched();
    Claims::report_missing();
}

}  // namespace minimpi::check
