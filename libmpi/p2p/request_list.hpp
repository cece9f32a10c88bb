#pragma once

#include <optional>
#include <span>

#include "libmpi/p2p/request.hpp"

namespace minimpi {

/// The requests of one wait or test call. Null and inactive ones take no part, and get an empty status.
///
/// Wait, Test and Request_get_status differ only in patience and effect, so each of all, any and some is written once.
class RequestList {
public:
    /// Whether complete requests are ended, or only looked at.
    enum class Effect { conclude, inspect };

    /// Throws MPI_ERR_REQUEST for a freed or garbage handle. `engine` is null before MPI has started, when no request
    /// can be pending.
    RequestList(engine::Engine* engine, std::span<MPI_Request> handles, Patience patience, Effect effect);

    /// Whether all are complete; if not, nothing has changed. Throws MPI_ERR_IN_STATUS if any failed.
    bool all(MPI_Status* statuses);

    /// Whether one is complete or none is active. Sets `index`, to MPI_UNDEFINED unless one is complete, before it
    /// throws that one's error.
    bool any(int& index, MPI_Status* status);

    /// These two are `all` and `any` for a call whose result is a choice, in which an arbiter has its say. That of
    /// MPI_Wait and MPI_Waitall is none.
    bool choose_all(MPI_Status* statuses) { return (!arbitrated() || arbitrate_all()) && all(statuses); }
    bool choose_any(int& index, MPI_Status* status) {
        return arbitrated() ? arbitrate_any(index, status) : any(index, status);
    }

    /// Sets `count`, to MPI_UNDEFINED if none is active, before it throws MPI_ERR_IN_STATUS.
    void some(int& count, int* indices, MPI_Status* statuses);

private:
    class Outcomes;

    /// Null if the request is null or inactive.
    Request* active(std::size_t index) const {
        Request* request = Request::find(handles_[index], table_);
        return request && request->active() ? request : nullptr;
    }

    bool arbitrated() const { return engine_ && engine_->arbiter(); }
    [[gnu::cold]] bool arbitrate_all();
    [[gnu::cold]] bool arbitrate_any(int& index, MPI_Status* status);
    [[gnu::cold]] void arbitrate_some(int& count, int* indices, MPI_Status* statuses);
    std::vector<int> arbitrate(engine::RequestChoice::Take take);

    std::optional<std::size_t> first_complete() const;
    bool any_active() const;
    template <class Done>
    bool reach(Needs::Of which, Done done);
    void await_each() const;
    void explain(Needs::Of which, Needs& needs) const;
    void finish(std::size_t index, MPI_Status* status);

    engine::Engine* engine_;
    const HandleTable& table_ = Request::own_table();
    std::span<MPI_Request> handles_;
    Patience patience_;
    Effect effect_;
};

/// Waits for a request that the user has not seen, and ends it.
inline void await_request(engine::Engine* engine, MPI_Request handle, MPI_Status* status) {
    int index = 0;
    RequestList(engine, {&handle, 1}, Patience::wait, RequestList::Effect::conclude).any(index, status);
}

}  // namespace minimpi
