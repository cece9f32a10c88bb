#pragma once

#include <exception>

#include "libmpi/coll/explain.hpp"
#include "libmpi/coll/state.hpp"
#include "libmpi/engine/engine.hpp"
#include "support/pool.hpp"

namespace minimpi::coll {

/// One run of a collective on the engine. It borrows its arguments, and stays in place until it is over.
///
/// Its messages have the call's sequence number and signature in their context, so they match only those of the same
/// call, made the same way. Their tag is the digest, which the receiver checks.
class Run final : private collectives::Execution, private engine::Continuation, private engine::Watch {
public:
    Run(Communicator& comm, State& state, const Plan& plan, const Identity& identity);
    Run(const Run&) = delete;

    /// Returns when it is over.
    void block();

    /// Lets it go on whenever the engine makes progress. It is pending in `whole` until it is over.
    void start(engine::Completion& whole);

    /// Once it is over: throws what made it fail, if anything did.
    void check() const {
        if (failure_ || fault()) fail_call();
    }

    void explain(Needs& needs) const;

private:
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

    collectives::Task drive();
    collectives::Task agree_on_host();
    collectives::Task run_algorithm();
    bool uses_host() const;
    collectives::Team local_team(collectives::Host host);

    void send(const datatypes::Buffer& data, collectives::Address to) override;
    void receive(const datatypes::Buffer& data, collectives::Address from, std::size_t* size) override;
    bool suspend(std::coroutine_handle<> waiter) override;
    bool suspend_until(FunctionRef<bool()> condition, std::coroutine_handle<> waiter) override;
    void nudge(collectives::Address peer) override;
    bool anybody_sleeps() const override { return engine_.neighbours_may_sleep(); }

    void resume() override;
    bool holds() override { return (*condition_)(); }

    bool is_remote(collectives::Address peer) const { return peer >= comm_.size(); }
    int rank_of(collectives::Address peer) const { return is_remote(peer) ? peer - comm_.size() : peer; }
    engine::Envelope envelope(collectives::Address peer, int source, int tag) const;
    void conclude_steps();
    /// In a handler of any exception.
    [[gnu::cold]] void note_failure() noexcept;
    [[noreturn, gnu::cold]] void fail_call() const;

    Communicator& comm_;
    State& state_;
    Series& series_;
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
    std::exception_ptr failure_;
    collectives::Task task_;
};

/// Runs a collective to its end, and throws an Error if it fails.
void perform(Communicator& comm, Plan& plan, Form form);

}  // namespace minimpi::coll
