#pragma once

#include "libmpi/request/request.hpp"

namespace minimpi {

/// An operation that the user carries out, and declares complete.
class GeneralizedRequest final : public Request {
public:
    struct Callbacks {
        MPI_Grequest_query_function* query;
        MPI_Grequest_free_function* free;
        MPI_Grequest_cancel_function* cancel;
        void* state;
    };

    explicit GeneralizedRequest(const Callbacks& callbacks) : callbacks_(callbacks) {}

    /// Deletes the request if the user has freed it.
    void declare_complete();

    /// The handle stays valid until `declare_complete`.
    void free() override;
    void cancel(engine::Engine& engine) override;
    void explain(Needs& needs) const override { needs.unknown("a call of MPI_Grequest_complete"); }

private:
    void start() override { ++completion.pending; }
    void report(MPI_Status* status) override;
    void dispose() override;

    Callbacks callbacks_;
    bool freed_ = false;
};

}  // namespace minimpi
