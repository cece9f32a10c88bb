#include "libmpi/engine/engine.hpp"

#include <algorithm>
#include <optional>

#include "libmpi/core/error.hpp"
#include "libmpi/core/lock.hpp"
#include "support/cpu.hpp"

namespace minimpi::engine {

constexpr std::chrono::milliseconds longest_sleep(1000);
constexpr std::chrono::milliseconds nap(1);

namespace {

/// While it lives, holders of `scope` wake the threads that sleep. It begins and ends under a lock that covers that.
class Sleeper {
public:
    explicit Sleeper(lock::Scope scope) : scope_(scope) { lock::count_sleeper(scope_, +1); }
    Sleeper(const Sleeper&) = delete;
    ~Sleeper() { lock::count_sleeper(scope_, -1); }

private:
    lock::Scope scope_;
};

}  // namespace

Engine::Engine(ProcessName self, int job_size, const Backoff& backoff, Surroundings& surroundings)
    : Vci(lock::whole, self, job_size, backoff), surroundings_(surroundings) {}

Vci& Engine::add_vci(lock::Scope number) {
    Vci& added = added_.emplace_back(number, self_, job_size_, backoff_);
    vcis_.push_back(&added);
    return *(numbered_[number] = &added);
}

std::uint64_t Engine::activity() const {
    std::uint64_t sum = 0;
    for (const Vci* vci : vcis_) sum += vci->activity_;
    return sum;
}

void Engine::start(Recall& recall, Completion& completion) try {
    Vci& vci = *numbered_[recall.peer.vci()];
    vci.outbound_.start(recall, completion);
    // This process can answer itself at once. No continuation runs here, so the recall stays alive.
    for (bool moved = recall.peer.name() == self_; moved && !recall.answered();) moved = vci.move_frames();
    ++activity_;
} catch (const std::exception& error) {
    surroundings_.give_up(error);
}

bool Engine::advance_own() {
    bool happened = false;
    try {
        happened = move_frames();
        happened |= scheduler_.run();
    } catch (const std::exception& error) {
        surroundings_.give_up(error);
    }
    if (!happened) return false;
    ++activity_;
    // A wait also looks before it sleeps, but traffic with others may keep it awake for good.
    if (++busy_rounds_ == 0) fail_ended_peers();
    lock::wake_sleepers();
    return true;
}

// Progress with several VCIs. MPI promises that a call which waits, or tests again and again, lets all operations of
// the process go on. So a thread that holds one VCI takes the whole lock for a round from time to time.

Engine::News Engine::advance_with_vcis(Round round) try {
    constexpr unsigned rounds_per_thorough_one = 16;
    Vci& held = held_vci();
    if (++held.rounds_ % rounds_per_thorough_one == 0) round = Round::thorough;
    if (&held == this) return advance_all(round, nullptr);

    const News news = advance_vci(held) ? News::some : News::none;
    if (round == Round::thorough) held.attend();
    if (held.now_ < next_wide_round_ && !held.scheduler_.has_work()) return news;
    return std::max(news, widen_for_round(held));
} catch (const std::exception& error) {
    surroundings_.give_up(error);
    return News::none;  // Compilers do not trust a virtual function not to return.
}

bool Engine::advance_vci(Vci& vci) {
    bool happened = vci.move_frames();
    // A continuation may touch anything.
    if (lock::scope() == lock::whole) happened |= vci.scheduler_.run();
    vci.fruitless_rounds_ = happened ? 0 : vci.fruitless_rounds_ + 1;
    if (!happened) return false;
    ++vci.activity_;
    lock::wake_sleepers();
    return true;
}

Engine::News Engine::advance_all(Round round, const Vci* left_out) {
    constexpr unsigned fruitless_rounds_when_idle = 1024;
    News news = advance_own() ? News::some : News::none;
    // By index, since a continuation may let another thread add one.
    for (std::size_t index = 1; index < vcis_.size(); ++index) {
        Vci& vci = *vcis_[index];
        if (&vci == left_out || (round == Round::quick && vci.fruitless_rounds_ >= fruitless_rounds_when_idle))
            continue;
        if (advance_vci(vci)) news = std::max(news, vci.is_attended(Clock::now()) ? News::for_others : News::some);
    }
    return news;
}

// Such a round stops every other thread, so it becomes rare while they work and it finds nothing.
Engine::News Engine::widen_for_round(Vci& held) {
    constexpr Clock::duration shortest_pause = std::chrono::microseconds(2);
    constexpr Clock::duration longest_pause = std::chrono::microseconds(128);
    const lock::Widened whole;
    News news = advance_all(Round::thorough, &held);
    if (held.scheduler_.has_work() && advance_vci(held)) news = News::some;

    const Clock::time_point now = Clock::now();
    const auto is_busy = [&](const Vci& vci) { return &vci != &held && vci.is_attended(now); };
    const bool disturbs = news != News::some && std::ranges::any_of(added_, is_busy);
    between_wide_rounds_ =
        std::clamp(disturbs ? 2 * between_wide_rounds_ : shortest_pause, shortest_pause, longest_pause);
    next_wide_round_ = now + between_wide_rounds_;
    return news;
}

const Error* Engine::failure_of(ProcessName name) {
    if (name.job == self_.job) return nullptr;
    if (const auto known = peers_.find(name); known != peers_.end()) return known->second.failure();
    const auto has_failed = [](const auto& entry) { return entry.second.failure() != nullptr; };
    // Opening a channel has the transport call the process.
    if (std::any_of(peers_.lower_bound({name.job, 0}), peers_.lower_bound({name.job, max_job_size}), has_failed)) {
        peer(name);
    }
    return nullptr;
}

bool Engine::fail_ended_peers() try {
    const auto fail_if_ended = [&](Peer* peer) {
        if (!peer->channel().ended()) return false;
        peer->set_failure(
            Error(MPI_ERR_PROC_ABORTED, text("it needs {}, which has exited", surroundings_.describe(peer->name()))));
        outbound_.fail_all(*peer);
        inbound_.fail_matched(*peer);
        return true;
    };
    const bool new_failure = std::erase_if(foreign_peers_, fail_if_ended) > 0;
    any_peer_failed_ |= new_failure;
    if (!any_peer_failed_) return false;
    const auto failure = [&](ProcessName sender) { return failure_of(sender); };
    if (!inbound_.fail_posted(failure, new_failure) && !new_failure) return false;
    ++activity_;
    lock::wake_sleepers();
    return true;
} catch (const std::exception& error) {
    surroundings_.give_up(error);
    return false;  // Compilers do not trust a virtual function not to return.
}

bool Engine::test(FunctionRef<bool()> done, Explanation explain) {
    if (done()) return true;
    Vci& held = held_vci();
    const auto has_come = [&] {
        if (!done()) return false;
        held.backoff_.note_end_of_polling();
        return true;
    };
    if (progress() || (&held == this && fail_ended_peers())) return has_come();
    if (const Backoff::Step step = held.backoff_.next_step_in_test(); step != Backoff::Step::spin) {
        if (step == Backoff::Step::sleep && !lock::has_poller()) {
            const Sleeper sleeper(held.number_);
            const lock::Widened whole;
            if (!lock::has_poller()) sleep(done, [] { return nap; });
        } else {
            held.backoff_.yield();
        }
        progress();
    }
    if (has_come()) return true;
    if (&held == this) {
        observers_.notify(&Observer::after_test, explain);
        return false;
    }
    // Observers need the whole lock, and look for far longer stalls.
    if (held.now_ < held.next_test_to_show_) return false;
    held.next_test_to_show_ = held.now_ + std::chrono::milliseconds(10);
    if (const lock::Widened whole; !done()) observers_.notify(&Observer::after_test, explain);
    // What `done` has found must still be there on return, so its last look is under the lock that the caller keeps.
    return has_come();
}

// Nothing may leave a wait early: the operations that it waits for can live on the caller's stack.
void Engine::wait(FunctionRef<bool()> done, Explanation explain, Outlook outlook) try {
    Vci& held = held_vci();
    Backoff::Idleness idleness;
    Backoff::Step step = Backoff::Step::spin;
    std::optional<Sleeper> sleeper;
    bool told_poller = false;
    ++held.activity_;
    while (!done()) {
        if (const News news = advance(step == Backoff::Step::spin ? Round::quick : Round::thorough);
            news != News::none) {
            if (news == News::some) idleness = {};
            step = Backoff::Step::spin;
            if (lock::contended()) lock::pass_around();
            continue;
        }
        if (observers_.want_pauses()) [[unlikely]] {
            observers_.notify(&Observer::before_pause);
        }
        step = outlook == Outlook::late ? Backoff::Step::sleep : held.backoff_.next_step(idleness);
        switch (step) {
            case Backoff::Step::spin: lock::contended() ? lock::pass_around() : cpu_relax(); break;
            case Backoff::Step::yield: held.backoff_.yield(); break;
            case Backoff::Step::sleep:
                if (!sleeper) sleeper.emplace(held.number_);
                rest(done, explain, told_poller);
                break;
        }
        if (observers_.want_pauses()) [[unlikely]] {
            observers_.notify(&Observer::after_pause, explain);
        }
    }
    ++held.activity_;
} catch (const std::exception& error) {
    surroundings_.give_up(error);
}

void Engine::rest(FunctionRef<bool()> done, Explanation explain, bool& told_poller) {
    const auto time_limit = [&] {
        std::chrono::milliseconds limit = longest_sleep;
        observers_.notify(&Observer::before_sleep, explain, limit);
        return limit;
    };
    const lock::Widened whole;
    if (fail_ended_peers()) return;
    if (!lock::has_poller()) return sleep(done, time_limit);
    if (done()) return;
    // The poller has to arm again for what this thread has begun, but only once, as it wakes us in turn.
    if (!std::exchange(told_poller, true)) lock::wake_sleepers();
    lock::sleep_behind_poller(scheduler_.waits_for_time() ? longest_sleep : time_limit());
}

// Each message for a VCI that is armed wakes the poller. So one that other threads are busy with is left to them, and
// the poller looks every millisecond whether they still are.
void Engine::sleep(FunctionRef<bool()> done, FunctionRef<std::chrono::milliseconds()> time_limit) try {
    std::vector<pollfd> descriptors{{surroundings_.descriptor(), POLLIN, 0}};
    for (const auto& more : outside_) descriptors.insert(descriptors.end(), more.begin(), more.end());
    std::list<Sleeper> sleepers;
    std::vector<transports::Transport*> armed;
    bool quiet = true;
    for (Vci* vci : vcis_) {
        if (!lock::has_sleepers(vci->number_) && vci->is_attended(Clock::now())) continue;
        sleepers.emplace_back(vci->number_);
        for (const auto& transport : vci->transports_) quiet &= armed.emplace_back(transport.get())->arm(descriptors);
    }
    // Peers nudge only a process that is armed, so what they may have changed just before needs another look.
    if (quiet && std::ranges::none_of(vcis_, [](Vci* vci) { return vci->scheduler_.has_work(); }) && !done()) {
        const auto limit = scheduler_.waits_for_time() ? nap : time_limit();
        lock::sleep_on(descriptors, sleepers.size() < vcis_.size() ? std::min(limit, nap) : limit);
    }
    for (transports::Transport* transport : armed) transport->disarm();
    if (descriptors.front().revents != 0) surroundings_.attend();
    // What woke this thread may be a change in shared memory that another one waits for.
    lock::wake_sleepers();
} catch (const std::exception& error) {
    surroundings_.give_up(error);
}

void Engine::wait_outside(std::span<const pollfd> descriptors, FunctionRef<bool()> done, std::string_view reason) {
    const auto entry = outside_.insert(outside_.end(), descriptors);
    // Unlike other conditions this one may throw, and may use up what has made it hold.
    std::exception_ptr failure;
    bool over = false;
    const auto is_over = [&] {
        try {
            over = over || done();
        } catch (...) {
            failure = std::current_exception();
            over = true;
        }
        return over;
    };
    wait(
        is_over, [&](Needs& needs) { needs.unknown(reason); }, Outlook::late);
    outside_.erase(entry);
    if (failure) std::rethrow_exception(failure);
}

void Engine::finish_sends() {
    const auto owed = [](const auto& entry) { return entry.second.owed_anything(); };
    const auto owes = [&](const Vci* vci) { return std::ranges::any_of(vci->peers_, owed); };
    const auto explain = [&](Needs& needs) {
        for (const Vci* vci : vcis_) {
            for (const auto& entry : vci->peers_) {
                if (owed(entry)) needs.calls(Needs::Of::all, {&entry.first, 1}, "a message to be received");
            }
        }
    };
    wait([&] { return std::ranges::none_of(vcis_, owes); }, explain);
}

void Engine::close_transports() {
    for (Vci* vci : vcis_) vci->transports_.clear();
}

// The transports of other VCIs have nothing to flush.
void Engine::flush() {
    wait([&] { return std::ranges::all_of(transports_, [](const auto& transport) { return transport->flush(); }); });
}

}  // namespace minimpi::engine
