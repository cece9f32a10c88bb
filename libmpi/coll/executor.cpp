#include "libmpi/coll/executor.hpp"

#include <stdexcept>

#include "libmpi/runtime/call.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

namespace minimpi::coll {

using collectives::Address;
using collectives::Task;

// Ranks may start persistent collectives in different orders, so those cannot queue for a segment.
[[gnu::always_inline]] inline bool Executor::uses_host() const {
    return identity_.form != Form::persistent && collectives::depends_on_host(plan_.kind, comm_.size());
}

[[gnu::always_inline]] inline Task Executor::run_algorithm(collectives::HostTerms host) {
    if (host.segment) host.segment->sign(static_cast<std::uint32_t>(context_));
    if (host.domains) host.domains->sign(static_cast<std::uint32_t>(context_));
    const collectives::Team local = local_team(host);
    if (identity_.reach == Reach::local_group) return collectives::run(plan_, local);
    return collectives::run_across(plan_, local, local.remote_group(comm_.remote_group().size()));
}

// No step of a blocking run is ever suspended, so it needs no coroutine to drive it.
[[gnu::always_inline]] inline void Executor::block() try {
    if (plan_.idle) return;
    Series& calls = series();
    const bool with_host = uses_host();
    SegmentLock lock(engine_, calls, steps_, with_host);
    if (!steps_.done()) suspend({});
    if (with_host && !calls.host()) agree_on_host().rethrow();
    run_algorithm(with_host ? *calls.host() : collectives::HostTerms{}).rethrow();
} catch (...) {
    note_failure();
}

void Executor::start(engine::Completion& whole) try {
    whole_ = &whole;
    if (!plan_.idle) task_ = drive();
} catch (...) {
    note_failure();
}

Task Executor::drive() {
    ++whole_->pending;
    try {
        Series& calls = series();
        const bool with_host = uses_host();
        SegmentLock lock(engine_, calls, steps_, with_host);
        if (!steps_.done()) co_await collectives::AllMessages{*this};
        if (with_host && !calls.host()) co_await agree_on_host();
        co_await run_algorithm(with_host ? *calls.host() : collectives::HostTerms{});
    } catch (...) {
        note_failure();
    }
    engine_.finish(*whole_);
}

// Without the call's signature, so that ranks which disagree about the call get as far as finding that out.
Task Executor::agree_on_host() {
    const engine::Context own =
        std::exchange(context_, mix(comm_.context(), is_blocking(identity_.form) ? "host" : "nonblocking host"));
    co_await series().agree_on_host(comm_, local_team({}).host());
    context_ = own;
}

collectives::Team Executor::local_team(collectives::HostTerms host) {
    return {*this, comm_.rank(), comm_.size(), state_.placement(), host};
}

// Both groups of an intercommunicator count their ranks from 0, so messages between them get a context of their own.
engine::Envelope Executor::envelope(Address peer, int source, int tag) const {
    return {context_ + (is_remote(peer) ? 1 : 0), source, tag};
}

void Executor::send(const datatypes::Buffer& data, Address to) try {
    engine::Peer& peer = group_of(to).peer(rank_of(to));
    const engine::Envelope under = envelope(to, comm_.rank(), digest());
    if (engine::Engine::send_at_once(data, peer, under)) return;
    auto* step = new SendStep(to, data, peer, under);
    sends_.push_back(*step);
    step->operation.awaited = !whole_;
    step->operation.in_exchange = !receives_.empty();
    engine_.start(step->operation, steps_);
} catch (...) {
    start_failed_ = true;
    note_failure();
}

void Executor::receive(const datatypes::Buffer& data, Address from, std::size_t* size) try {
    auto* step = new ReceiveStep(from, data, envelope(from, rank_of(from), MPI_ANY_TAG),
                                 &group_of(from).members()[rank_of(from)]);
    step->size = size;
    receives_.push_back(*step);
    engine_.start(step->operation, steps_);
} catch (...) {
    start_failed_ = true;
    note_failure();
}

void Executor::nudge(Address peer) { comm_.local_group().peer(peer).nudge(); }

bool Executor::suspend(std::coroutine_handle<> waiter) {
    for (ReceiveStep* step = receives_.front(); start_failed_ && step; step = step->link.next) {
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

bool Executor::suspend_until(FunctionRef<bool()> condition, std::coroutine_handle<> waiter) {
    if (!whole_) {
        engine_.wait(condition, [this](Needs& needs) { explain(needs); });
        return false;
    }
    condition_.emplace(condition);
    engine_.start(static_cast<Watch&>(*this), steps_);
    return suspend(waiter);
}

void Executor::resume() {
    conclude_steps();
    waiter_.resume();
}

// If a peer has exited, the rank goes on with a fault, which reaches those that wait for it.
void Executor::conclude_steps() {
    const bool failed = steps_.error || start_failed_;
    try {
        steps_.throw_if_failed();
    } catch (...) {
        note_failure();
    }
    while (const SendStep* step = sends_.pop_front()) delete step;
    while (const ReceiveStep* step = receives_.pop_front()) {
        const engine::Receive& received = step->operation;
        check_message(step->peer, failed ? collectives::digest_of_fault : received.envelope().tag,
                      failed ? 0 : received.message_size(), received.data.size(), step->size);
        delete step;
    }
}

// An Error is the call's result. Anything else that the library throws, such as std::bad_alloc, leaves this rank unable
// to go on or to tell the others, which would wait for it for ever.
void Executor::note_failure() noexcept try {
    if (!failure_) failure_ = std::current_exception();
    report({collectives::Fault::Kind::failure, comm_.rank()});
    if (comm_.size() > 1 || comm_.inter()) throw;
} catch (const Error&) {
    return;
} catch (const std::exception& error) {
    comm_.process().give_up(std::runtime_error(
        text("{}, in the middle of a collective that other ranks wait for ({})", error.what(), name_of(identity_))));
} catch (...) {
    return;  // From a user's operation, whose caller may want to catch it.
}

// A segment has only a hash of the peer's call, so this tries the calls that could have had the same turn.
std::string Executor::name_of_other_call(std::uint32_t signature) const {
    Identity call{.sequence = identity_.sequence, .reach = identity_.reach};
    call.form = is_blocking(identity_.form) ? Form::blocking : Form::nonblocking;
    for (call.root = 0; call.root < comm_.size(); ++call.root) {
        for (int kind = 0; kind <= static_cast<int>(Kind::exclusive_scan); ++kind) {
            call.kind = static_cast<Kind>(kind);
            call.operation.reset();
            for (std::size_t next = 0; next <= datatypes::operation_count; ++next) {
                if (next > 0) call.operation = static_cast<datatypes::Operation>(next - 1);
                if (static_cast<std::uint32_t>(context_of(call)) == signature) return name_of(call);
            }
        }
    }
    return "something else";
}

void Executor::fail_call() const {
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
                 "{} has failed in this collective: counts or datatypes differ between ranks, or a process has exited",
                 peer);
        case collectives::Fault::Kind::call: break;
    }
    fail(MPI_ERR_NOT_SAME,
         "{} has called {}, and this rank {}; this is collective number {} on the communicator, "
         "and all ranks must make the same calls in the same order",
         peer, name_of_other_call(found.signature), name_of(identity_), identity_.number());
}

void Executor::block_in_view_of_observers() {
    const CollectiveCall call = call_of(comm_, plan_, identity_);
    engine::Completion settled;
    comm_.observers().notify(&Observer::on_collective_start, call);
    comm_.observers().notify(&Observer::on_collective_made, call, &settled);
    engine_.wait(settled, [this](Needs& needs) { explain(needs); });
    block();
    comm_.observers().notify(&Observer::on_collective_end, call);
}

// What can fail comes before the call is counted, so that the program may make it again.
void perform(Communicator& comm, Plan& plan, Form form) {
    // Another thread, or the user's operation, may free the communicator or the datatypes meanwhile.
    const Ref<Communicator> kept(&comm);
    plan.keep_layouts();
    State& state = comm.part<State>();
    const Identity identity = state.enter(plan, form);
    Executor executor(comm, state, plan, identity);
    if (comm.observers().want_traffic()) [[unlikely]] {
        executor.block_in_view_of_observers();
    } else {
        executor.block();
    }
    executor.check();
}

namespace {

/// Whether no rank ends it before all have begun it, whatever the algorithm and the counts.
bool synchronises(const Identity& call) {
    return call.kind == Kind::barrier || call.kind == Kind::allreduce || call.kind == Kind::allgather ||
           call.kind == Kind::alltoall || call.kind == Kind::custom;
}

}  // namespace

void Executor::explain(Needs& needs) const {
    // Calls within one group of an intercommunicator are counted apart, and must not pass for the others.
    const bool counted_apart = comm_.inter() && identity_.reach == Reach::local_group;
    const bool blocking = is_blocking(identity_.form);
    const std::uint64_t position = blocking ? position_after(identity_.sequence - 1, identity_.others)
                                            : position_after(identity_.others, identity_.sequence - 1);
    // A rank that has put off a blocking call may have begun a nonblocking one, and yet be before its position.
    const Identity& last_blocking = state_.series(Form::blocking).latest();
    const bool position_tells = blocking || identity_.others == 0 || synchronises(last_blocking);
    needs.collective(comm_, name_of(identity_), position + (counted_apart ? std::uint64_t{1} << 63 : 0),
                     !comm_.inter() && position_tells && synchronises(identity_));
}

// As in `perform`, the call is counted last.
MPI_Request CollectiveRequest::submit(std::unique_ptr<CollectiveRequest> request, Form form) {
    request->plan_.keep_layouts();
    if (form != Form::persistent) return Request::submit(std::move(request));
    CollectiveRequest& made = *request;
    made.comm_->part<State>();
    MPI_Request handle = Request::submit(std::move(request), Lifetime::persistent);
    made.count(form);
    return handle;
}

void CollectiveRequest::count(Form form) {
    identity_ = comm_->part<State>().enter(plan_, form);
    if (const Observers& observers = comm_->observers(); observers.want_traffic()) {
        observers.notify(&Observer::on_collective_made, call_of(*comm_, plan_, identity_), nullptr);
    }
}

// Every start has the same context. That is safe, since a rank ends one before it begins the next, and messages keep
// order.
void CollectiveRequest::start() {
    if (identity_.form != Form::persistent) count(Form::nonblocking);
    if (const Observers& observers = comm_->observers(); observers.want_traffic()) {
        observers.notify(&Observer::on_collective_start, call_of(*comm_, plan_, identity_));
        shown_ = true;
    }
    executor_.emplace(*comm_, comm_->part<State>(), plan_, identity_).start(completion);
}

void CollectiveRequest::show_end() {
    shown_ = false;
    comm_->observers().notify(&Observer::on_collective_end, call_of(*comm_, plan_, identity_));
}

void CollectiveRequest::check_freeing() const {
    if (active()) tolerate(MPI_ERR_REQUEST, "request is that of a collective, and active; wait for it first");
}

void CollectiveRequest::free() {
    if (shown_) show_end();
    Request::free();
}

void CollectiveRequest::report(MPI_Status* status) {
    if (shown_) show_end();
    Request::report(status);
    if (executor_) executor_->check();
}

}  // namespace minimpi::coll
