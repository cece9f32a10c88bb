// The one interface through which checking, tracing and diagnosis see what a process does. The code that sends,
// receives and waits tells its engine's observers, and knows nothing else of them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "collectives/collective.hpp"
#include "libmpi/engine/needs.hpp"

namespace minimpi {

namespace rma {
struct AccessEvent;
struct WindowEvent;
}  // namespace rma

struct CallSite {
    /// Such as "MPI_Send".
    const char* function;
    /// In the user's code, or in a binding or a tool.
    const void* return_address;
};

/// The operations of one of the user's requests: a send, a receive or both. It stays in place while the request lives.
struct Exchange {
    const Domain& comm;
    const engine::Send* send;
    const engine::Receive* receive;
};

/// A collective with valid arguments.
struct CollectiveCall {
    Domain& comm;
    const collectives::Collective& arguments;
    /// Counts the collectives on `comm`.
    std::uint64_t number;
    /// Equal on all ranks of the local group, unless they disagree about the call.
    std::uint64_t signature;
    /// Such as "broadcast with root 2".
    std::string name;
    /// Whether the library makes it for its own ends, so that its data is not the user's.
    bool internal;
    bool blocking;
};

/// Every function is called with the whole of the library's lock held.
class Observer {
public:
    /// The events that slow a program down, and that are made only if some observer asks for them.
    struct Interests {
        bool calls = false;
        bool traffic = false;
        bool matches = false;
        bool pauses = false;
    };

    // Calls. `site` stays in place while its call lasts. These do not throw.
    virtual void on_enter(const CallSite& /*site*/) {}
    virtual void on_leave(const CallSite& /*site*/) {}
    /// The process may be ended before the current call is.
    virtual void flush() {}

    // Traffic.
    /// Before `send` starts, which the observer may label. The user's data, which it may send a copy of, has `layout`.
    virtual void on_send(const Domain& /*comm*/, engine::Send& /*send*/, const datatypes::Layout& /*layout*/) {}
    virtual void on_start(const Exchange& /*exchange*/) {}
    /// The user learns that it is complete.
    virtual void on_complete(const Exchange& /*exchange*/) {}
    /// The user gives up the request, and may learn of its completion in a way that nobody sees.
    virtual void on_free(const Exchange& /*exchange*/) {}
    virtual void on_delete(const Exchange& /*exchange*/) {}
    /// Once for each collective. Unless `settled` is null, the collective starts only when that is done.
    virtual void on_collective_made(const CollectiveCall& /*call*/, engine::Completion* /*settled*/) {}
    /// Once for each start of it.
    virtual void on_collective_start(const CollectiveCall& /*call*/) {}
    /// The user learns that it is over, well or not, or gives up its request. Not for the collectives of files.
    virtual void on_collective_end(const CollectiveCall& /*call*/) {}
    virtual void on_access(const rma::AccessEvent& /*access*/) {}
    virtual void on_window(const rma::WindowEvent& /*event*/) {}
    /// For the user's buffers that no other event shows: `borrower` may read `data`, or write it, until it returns all.
    virtual void on_borrow(const void* /*borrower*/, const datatypes::Buffer& /*data*/, bool /*writes*/) {}
    virtual void on_return(const void* /*borrower*/) {}

    /// Any receive, also one of the library's own, has met a message: see `Peer::latest_message`. This comes in the
    /// middle of progress, so it must not call the engine. A pushed message may be shown twice.
    virtual void on_match(const engine::Receive& /*receive*/, ProcessName /*sender*/,
                          engine::MessageNumber /*number*/) {}

    // The rounds of progress in which nothing happened, and a call's condition did not hold.
    /// On each thread that waits. May lower `limit`, which is how long it sleeps before the next such call.
    virtual void before_sleep(Explanation /*explain*/, std::chrono::milliseconds& /*limit*/) {}
    virtual void after_test(Explanation /*explain*/) {}
    /// Around each spin, yield or sleep of a wait.
    virtual void before_pause() {}
    virtual void after_pause(Explanation /*explain*/) {}

    // The start and the end.
    /// In MPI_Init, on the main thread.
    virtual void on_initialize(int /*thread_level*/) {}
    /// In MPI_Finalize, on every rank. `sessions_go_on` says that what is pending may still be completed.
    virtual void on_finalize(bool /*sessions_go_on*/) {}
    /// The process may exit behind the current call.
    virtual void on_last_call() {}

protected:
    ~Observer() = default;
};

class Observers {
public:
    /// `observer` must outlive this. One that is interested in traffic comes before the first send or receive.
    void add(Observer& observer, Observer::Interests interests) {
        all_.push_back(&observer);
        want_traffic_ |= interests.traffic;
        want_receives_ |= interests.traffic;
        want_pauses_ |= interests.pauses;
        want_any_ |= interests.calls || interests.traffic || interests.matches || interests.pauses;
    }

    /// If so, every send and receive takes the way through a request, even where it could do without.
    bool want_traffic() const { return want_traffic_; }

    /// Likewise for receives alone, which an `Arbiter` has to see too.
    bool want_receives() const { return want_receives_; }
    void ask_for_receives() { want_receives_ = true; }

    bool want_pauses() const { return want_pauses_; }

    /// If so, every call has to hold the whole lock.
    bool want_anything() const { return want_any_ || want_receives_; }

    /// As in `notify(&Observer::on_start, exchange)`.
    void notify(auto event, auto&&... arguments) const {
        for (Observer* observer : all_) (observer->*event)(arguments...);
    }

    /// For the end of what `notify` has told the start of, so that the first observer encloses the others.
    void notify_in_reverse(auto event, auto&&... arguments) const {
        for (std::size_t index = all_.size(); index-- > 0;) (all_[index]->*event)(arguments...);
    }

private:
    std::vector<Observer*> all_;
    bool want_traffic_ = false;
    bool want_receives_ = false;
    bool want_pauses_ = false;
    bool want_any_ = false;
};

}  // namespace minimpi
