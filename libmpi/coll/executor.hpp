// Runs a planned collective on the engine: to its end in a blocking call, or behind a request.
#pragma once

#include <exception>

#include "libmpi/coll/state.hpp"
#include "libmpi/engine/engine.hpp"
#include "libmpi/p2p/request.hpp"
#include "support/pool.hpp"

namespace minimpi::coll {

/// One run of a collective on the engine. It borrows its arguments, and stays in place until it is over.
///
/// Its messages have the call's sequence number and signature in their context, so they match only those of the same
/// call, made the same way. Their tag is the digest, which the receiver checks.
class Executor final : private collectives::Execution, private engine::Continuation, private engine::Watch {
public:
    [[gnu::always_inline]] Executor(Communicator& comm, State& state, const Plan& plan, const Identity& identity)
        : Execution(state.spans_jobs()),
          comm_(comm),
          state_(state),
          plan_(plan),
          identity_(identity),
          engine_(comm.engine()),
          context_(context_of(identity)) {}
    Executor(const Executor&) = delete;

    /// Lets it go on whenever the engine makes progress. It is pending in `whole` until it is over.
    void start(engine::Completion& whole);

    /// Once it is over: throws what made it fail, if anything did.
    void check() const {
        if (failure_ || fault()) fail_call();
    }

    void explain(Needs& needs) const;

private:
    engine::Context context_of(const Identity& call) const {
        return mix(comm_.context(), call.signature()) + 2 * call.sequence;
    }
    std::string name_of_other_call(std::uint32_t signature) const;

    friend void perform(Communicator& comm, Plan& plan, Form form);

    template <class Operation>
    struct Step : pool::Pooled {
        template <class... Arguments>
        explicit Step(collectives::Address other, Arguments&&... arguments)
            : operation(std::forward<Arguments>(arguments)...), peer(other) {}

        Operation operation;
        collectives::Address peer;
        /// Where a receive's size goes, if the algorithm checks it.
        std::size_t* size = nullptr;
        ListNode<Step> link;
    };
    using SendStep = Step<engine::Send>;
    using ReceiveStep = Step<engine::Receive>;

    /// Returns when it is over.
    void block();
    [[gnu::noinline]] void block_in_view_of_observers();
    collectives::Task drive();
    collectives::Task agree_on_host();
    collectives::Task run_algorithm(collectives::HostTerms host);
    Series& series() const { return state_.series(identity_.form); }
    bool uses_host() const;
    collectives::Team local_team(collectives::HostTerms host);

    void send(const datatypes::Buffer& data, collectives::Address to) override;
    void receive(const datatypes::Buffer& data, collectives::Address from, std::size_t* size) override;
    bool suspend(std::coroutine_handle<> waiter) override;
    bool suspend_until(FunctionRef<bool()> condition, std::coroutine_handle<> waiter) override;
    void nudge(collectives::Address peer) override;
    bool blocks() const override { return is_blocking(identity_.form); }
    bool anybody_sleeps() const override { return engine_.neighbours_may_sleep(); }

    void resume() override;
    bool holds() override { return (*condition_)(); }

    bool is_remote(collectives::Address peer) const { return peer >= comm_.size(); }
    int rank_of(collectives::Address peer) const { return is_remote(peer) ? peer - comm_.size() : peer; }
    const Group& group_of(collectives::Address peer) const {
        return is_remote(peer) ? comm_.remote_group() : comm_.local_group();
    }
    engine::Envelope envelope(collectives::Address peer, int source, int tag) const;
    void conclude_steps();
    /// In a handler of any exception.
    [[gnu::cold]] void note_failure() noexcept;
    [[noreturn, gnu::cold]] void fail_call() const;

    Communicator& comm_;
    State& state_;
    const Plan& plan_;
    const Identity& identity_;
    engine::Engine& engine_;
    engine::Context context_;

    /// Null while the caller blocks. The algorithm is then never suspended, but waits where it stands.
    engine::Completion* whole_ = nullptr;
    engine::Completion steps_;
    List<SendStep, &SendStep::link> sends_;
    List<ReceiveStep, &ReceiveStep::link> receives_;
    std::optional<FunctionRef<bool()>> condition_;
    std::coroutine_handle<> waiter_;
    /// What the call throws, in preference to any fault.
    std::exception_ptr failure_;
    /// Whether a message could not even be started, so that answers to it would never come.
    bool start_failed_ = false;
    collectives::Task task_;
};

/// Runs a collective to its end, and throws an Error if it fails.
void perform(Communicator& comm, Plan& plan, Form form);

/// A nonblocking or persistent collective.
class CollectiveRequest final : public Request {
public:
    explicit CollectiveRequest(Communicator& comm) : comm_(&comm) {}

    /// To be filled in before `submit`.
    Plan& plan() { return plan_; }

    /// Counts it among the communicator's collectives, and hands it to the user.
    static MPI_Request submit(std::unique_ptr<CollectiveRequest> request, Form form);

    void report(MPI_Status* status) override;
    void check_freeing() const override;
    void free() override;
    void explain(Needs& needs) const override {
        if (executor_) executor_->explain(needs);
    }
    ErrorRoute error_route() const override { return comm_->error_route(); }

private:
    void count(Form form);
    void start() override;
    void show_end();

    Ref<Communicator> comm_;
    Plan plan_;
    Identity identity_;
    std::optional<Executor> executor_;
    /// Whether observers have been told of a start, and not yet of its end.
    bool shown_ = false;
};

}  // namespace minimpi::coll
