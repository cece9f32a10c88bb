#include "libmpi/p2p/request_list.hpp"

#include "libmpi/p2p/request.hpp"

namespace minimpi {

/// Fills an array of statuses in order. Their error fields are set if, and only if, some request fails.
class RequestList::Outcomes {
public:
    explicit Outcomes(MPI_Status* statuses) : statuses_(statuses) {}

    [[gnu::always_inline]] void add(RequestList& list, std::size_t index) {
        MPI_Status* status = statuses_ == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses_ + count_;
        try {
            list.finish(index, status);
            if (status && first_failure_) status->MPI_ERROR = MPI_SUCCESS;
        } catch (const RoutedError& error) {
            if (!first_failure_) begin_failing(index, error);
            if (status) status->MPI_ERROR = error.code();
        }
        ++count_;
    }

    void throw_if_any_failed() const {
        if (first_failure_) throw RoutedError(*first_failure_);
    }

private:
    [[gnu::cold, gnu::noinline]] void begin_failing(std::size_t index, const RoutedError& error) {
        first_failure_.emplace(Error(MPI_ERR_IN_STATUS, text("request {} failed: {}", index, error.what())),
                               error.route);
        for (std::size_t earlier = 0; statuses_ && earlier < count_; ++earlier)
            statuses_[earlier].MPI_ERROR = MPI_SUCCESS;
    }

    MPI_Status* statuses_;
    std::size_t count_ = 0;
    std::optional<RoutedError> first_failure_;
};

RequestList::RequestList(engine::Engine* engine, std::span<MPI_Request> handles, Patience patience, Effect effect)
    : engine_(engine), handles_(handles), patience_(patience), effect_(effect) {
    for (std::size_t index = 0; index < handles.size(); ++index) {
        if (handles[index] == MPI_REQUEST_NULL || Request::find(handles[index], table_)) continue;
        fail(MPI_ERR_REQUEST, "{} is {:#x}, which is no request or has been freed",
             handles.size() == 1 ? "request" : text("requests[{}]", index), handle_value(handles[index]));
    }
}

template <class Done>
bool RequestList::reach(Needs::Of which, Done done) {
    if (done()) return true;
    const auto explanation = [&](Needs& needs) { explain(which, needs); };
    if (patience_ == Patience::test) return engine_->test(done, explanation);
    if (engine_->may_have_queued_sends() && (which == Needs::Of::all || handles_.size() == 1)) await_each();
    engine_->wait(done, explanation);
    return true;
}

void RequestList::await_each() const {
    for (std::size_t index = 0; index < handles_.size(); ++index) {
        if (Request* request = active(index); request && !request->complete()) request->await();
    }
}

void RequestList::explain(Needs::Of which, Needs& needs) const {
    for (std::size_t index = 0; index < handles_.size(); ++index) {
        const Request* request = active(index);
        if (!request || request->complete()) continue;
        if (handles_.size() > 1) needs.request(which, index);
        request->explain(needs);
    }
}

bool RequestList::all(MPI_Status* statuses) {
    std::size_t next = 0;
    const bool complete = reach(Needs::Of::all, [&] {
        for (; next < handles_.size(); ++next) {
            if (const Request* request = active(next); request && !request->complete()) return false;
        }
        return true;
    });
    if (!complete) return false;
    Outcomes outcomes(statuses);
    for (std::size_t index = 0; index < handles_.size(); ++index) outcomes.add(*this, index);
    outcomes.throw_if_any_failed();
    return true;
}

bool RequestList::any(int& index, MPI_Status* status) {
    index = MPI_UNDEFINED;
    if (!any_active()) {
        status::fill_inactive(status);
        return true;
    }
    std::optional<std::size_t> found;
    const auto none_to_wait_for = [&] {
        bool pending = false;
        for (std::size_t next = 0; next < handles_.size() && !found; ++next) {
            const Request* request = active(next);
            if (request && request->complete()) found = next;
            pending |= request != nullptr;
        }
        return found || !pending;
    };
    if (!reach(Needs::Of::any, none_to_wait_for)) return false;
    if (!found) fail(MPI_ERR_REQUEST, "another thread has completed or freed the request that this call waits for");
    if (patience_ == Patience::test && effect_ == Effect::conclude && engine_) engine_->note_request_ended_by_test();
    index = static_cast<int>(*found);
    finish(*found, status);
    return true;
}

void RequestList::some(int& count, int* indices, MPI_Status* statuses) {
    count = any_active() ? 0 : MPI_UNDEFINED;
    if (count == MPI_UNDEFINED) return;
    if (arbitrated()) return arbitrate_some(count, indices, statuses);
    // Even if one is complete already: a server must hear from all of its clients, not just the quickest.
    if (engine_) engine_->progress();
    if (!reach(Needs::Of::any, [&] { return first_complete().has_value(); })) return;
    Outcomes outcomes(statuses);
    for (std::size_t index = 0; index < handles_.size(); ++index) {
        if (const Request* request = active(index); !request || !request->complete()) continue;
        indices[count++] = static_cast<int>(index);
        outcomes.add(*this, index);
    }
    outcomes.throw_if_any_failed();
}

bool RequestList::arbitrate_all() {
    const auto all_complete = [&] {
        for (std::size_t index = 0; index < handles_.size(); ++index) {
            if (const Request* request = active(index); request && !request->complete()) return false;
        }
        return true;
    };
    return !any_active() ||
           engine_->test_for_program(all_complete, [&](Needs& needs) { explain(Needs::Of::all, needs); });
}

bool RequestList::arbitrate_any(int& index, MPI_Status* status) {
    if (!any_active()) return any(index, status);
    index = MPI_UNDEFINED;
    const std::vector<int> chosen = arbitrate(engine::RequestChoice::Take::one);
    if (chosen.empty()) return false;
    index = chosen.front();
    finish(index, status);
    return true;
}

void RequestList::arbitrate_some(int& count, int* indices, MPI_Status* statuses) {
    Outcomes outcomes(statuses);
    for (const int index : arbitrate(engine::RequestChoice::Take::all_complete)) {
        indices[count++] = index;
        outcomes.add(*this, index);
    }
    outcomes.throw_if_any_failed();
}

std::vector<int> RequestList::arbitrate(engine::RequestChoice::Take take) {
    using State = engine::RequestChoice::State;
    const auto state = [&](int index) {
        const Request* request = active(index);
        if (!request) return State::inactive;
        return request->complete() ? State::complete : State::pending;
    };
    const auto explanation = [&](Needs& needs) { explain(Needs::Of::any, needs); };
    return engine_->arbiter()->choose({take, static_cast<int>(handles_.size()), state, patience_, explanation});
}

std::optional<std::size_t> RequestList::first_complete() const {
    for (std::size_t index = 0; index < handles_.size(); ++index) {
        if (const Request* request = active(index); request && request->complete()) return index;
    }
    return std::nullopt;
}

bool RequestList::any_active() const {
    for (std::size_t index = 0; index < handles_.size(); ++index) {
        if (active(index)) return true;
    }
    return false;
}

[[gnu::always_inline]] inline void RequestList::finish(std::size_t index, MPI_Status* status) {
    Request* request = active(index);
    if (!request) return status::fill_inactive(status);
    if (effect_ == Effect::conclude) return request->conclude(handles_[index], status);
    request->inspect(status);
}

}  // namespace minimpi
