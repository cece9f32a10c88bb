#include "libmpi/coll/run.hpp"

#include <stdexcept>

#include "libmpi/coll/explain.hpp"
#include "libmpi/runtime/call.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/hash.hpp"

namespace minimpi::coll {

using collectives::Address;
using collectives::Task;

Run::Run(Communicator& comm, State& state, const Plan& plan, const Identity& identity)
    : comm_(comm),
      state_(state),
      series_(state.series(identity.form)),
      plan_(plan),
      identity_(identity),
      engine_(comm.engine()),
      context_(mix(comm.context(), identity.signature()) + 2 * identity.sequence) {}

// No step of a blocking run is ever suspended, so it needs no coroutine to drive it.
void Run::block() try {
    if (plan_.idle) return;
    Turn turn(engine_, series_, steps_, uses_host());
    if (!steps_.done()) suspend({});
    if (uses_host() && !series_.host()) agree_on_host().rethrow();
    run_algorithm().rethrow();
} catch (...) {
    note_failure();
}

void Run::start(engine::Completion& whole) try {
    whole_ = &whole;
    if (!plan_.idle) task_ = drive();
} catch (...) {
    note_failure();
}

Task Run::drive() {
    ++whole_->pending;
    try {
        Turn turn(engine_, series_, steps_, uses_host());
        co_await collectives::AllMessages{*this};
        if (uses_host() && !series_.host()) co_await agree_on_host();
        co_await run_algorithm();
    } catch (...) {
        note_failure();
    }
    engine_.finish(*whole_);
}

// Ranks may start persistent collectives in different orders, so those cannot take turns.
bool Run::uses_host() const {
    return identity_.form != Form::persistent && collectives::depends_on_host(plan_.kind, comm_.size());
}

// Without the call's signature, so that ranks which disagree about the call get as far as finding that out.
Task Run::agree_on_host() {
    const engine::Context own =
        std::exchange(context_, mix(comm_.context(), is_blocking(identity_.form) ? "host" : "nonblocking host"));
    co_await series_.agree_on_host(comm_, local_team({}).host());
    context_ = own;
}

Task Run::run_algorithm() {
    const collectives::Host host = uses_host() ? *series_.host() : collectives::Host{};
    if (host.segment) host.segment->sign(static_cast<std::uint32_t>(context_));
    const collectives::Team local = local_team(host);
    if (identity_.reach == Reach::local_group) return collectives::run(plan_, local);
    return collectives::run_across(plan_, local, local.remote_group(comm_.remote_group().size()));
}

collectives::Team Run::local_team(collectives::Host host) {
    return {*this, comm_.rank(), comm_.size(), state_.placement(), host};
}

// Both groups of an intercommunicator count their ranks from 0, so messages between them get a context of their own.
engine::Envelope Run::envelope(Address peer, int source, int tag) const {
    return {context_ + (is_remote(peer) ? 1 : 0), source, tag};
}

void Run::send(const datatypes::Buffer& data, Address to) try {
    engine::Peer& peer = (is_remote(to) ? comm_.remote_group() : comm_.local_group()).peer(rank_of(to));
    const engine::Envelope under = envelope(to, comm_.rank(), digest());
    if (engine::Engine::send_at_once(data, peer, under)) return;
    auto* step = new SendStep(to, data, peer, under);
    sends_.push_back(*step);
    engine_.start(step->operation, steps_);
} catch (...) {
    note_failure();
}

void Run::receive(const datatypes::Buffer& data, Address from, std::size_t* size) try {
    auto* step = new ReceiveStep(from, data, envelope(from, rank_of(from), MPI_ANY_TAG));
    step->size = size;
    receives_.push_back(*step);
    engine_.start(step->operation, steps_);
} catch (...) {
    note_failure();
}

void Run::nudge(Address peer) { comm_.local_group().peer(peer).nudge(); }

bool Run::suspend(std::coroutine_handle<> waiter) {
    // What this rank could not send is never answered.
    for (ReceiveStep* step = receives_.front(); failure_ && step; step = step->link.next) {
        engine_.cancel(step->operation);
    }
    if (!whole_) engine_.wait([this] { return steps_.done(); }, [this](Needs& needs) { explain(needs); });
    if (steps_.done()) {
        conclude_steps();
        return false;
    }
    waiter_ = waiter;
    steps_.then = this;
    return true;
}

bool Run::suspend_until(FunctionRef<bool()> condition, std::coroutine_handle<> waiter) {
    if (!whole_) {
        engine_.wait(condition, [this](Needs& needs) { explain(needs); });
        return false;
    }
    condition_.emplace(condition);
    engine_.start(static_cast<Watch&>(*this), steps_);
    return suspend(waiter);
}

void Run::resume() {
    conclude_steps();
    waiter_.resume();
}

void Run::conclude_steps() {
    const Error* error = std::exchange(steps_.error, nullptr);
    if (error && !failure_) failure_ = std::make_exception_ptr(*error);
    while (const SendStep* step = sends_.pop_front()) delete step;
    while (const ReceiveStep* step = receives_.pop_front()) {
        const engine::Receive& received = step->operation;
        if (!failure_) {
            check_message(step->peer, received.envelope().tag, received.message_size(), received.data.size(),
                          step->size);
        }
        delete step;
    }
}

// The other ranks cannot be told that this one has no memory to go on with, and would wait for it for ever.
void Run::note_failure() noexcept {
    try {
        throw;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is kept below
    } catch (const std::exception& error) {
        if (comm_.size() > 1 || comm_.inter()) {
            comm_.process().give_up(std::runtime_error(text(
                "{}, in the middle of a collective that other ranks wait for ({})", error.what(), name_of(identity_))));
        }
    } catch (...) {  // NOLINT(bugprone-empty-catch): likewise
    }
    if (!failure_) failure_ = std::current_exception();
    collectives::Execution::report({collectives::Fault::Kind::failure, comm_.rank()});
}

void Run::fail_call() const {
    if (failure_) std::rethrow_exception(failure_);
    const collectives::Fault& found = *fault();
    const std::string peer = text("{}rank {}", is_remote(found.peer) ? "remote " : "", rank_of(found.peer));
    switch (found.kind) {
        case collectives::Fault::Kind::size:
            fail(found.sent > found.expected ? MPI_ERR_TRUNCATE : MPI_ERR_NOT_SAME,
                 "{} sent {} bytes where this rank expects {}; check that counts and datatypes agree on all ranks",
                 peer, found.sent, found.expected);
        case collectives::Fault::Kind::counts:
            fail(MPI_ERR_NOT_SAME,
                 "{} has other counts than this rank; check that counts and datatypes agree on all ranks", peer);
        case collectives::Fault::Kind::failure:
            fail(MPI_ERR_NOT_SAME,
                 "{} has failed in this collective; check that counts and datatypes agree on all ranks", peer);
        case collectives::Fault::Kind::call: break;
    }
    fail(MPI_ERR_NOT_SAME,
         "{} has made another call, or one with another root or op; this is collective number {} on the communicator, "
         "and "
         "all ranks must make the same calls in the same order",
         peer, identity_.number());
}

void perform(Communicator& comm, Plan& plan, Form form) {
    State& state = comm.part<State>();
    const Identity identity = state.enter(plan, form);
    // Another thread, or the user's operation, may free the communicator or the datatypes meanwhile.
    const Ref<Communicator> kept(&comm);
    plan.keep_layouts();
    Run run(comm, state, plan, identity);
    if (const Observers& observers = comm.observers(); observers.want_traffic()) {
        const CollectiveCall call = call_of(comm, plan, identity);
        engine::Completion settled;
        observers.notify(&Observer::on_collective_start, call);
        observers.notify(&Observer::on_collective_made, call, &settled);
        comm.engine().wait(settled, [&](Needs& needs) { run.explain(needs); });
    }
    run.block();
    run.check();
}

}  // namespace minimpi::coll
