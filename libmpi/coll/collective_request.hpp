#pragma once

#include "libmpi/coll/run.hpp"
#include "libmpi/p2p/request.hpp"

namespace minimpi::coll {

/// A nonblocking or persistent collective.
class CollectiveRequest final : public Request {
public:
    explicit CollectiveRequest(Communicator& comm) : comm_(&comm) {}

    /// To be filled in before `submit`.
    Plan& plan() { return plan_; }

    /// Counts it among the communicator's collectives, and hands it to the user.
    static MPI_Request submit(std::unique_ptr<CollectiveRequest> request, Form form);

    void report(MPI_Status* status) override;
    void explain(Needs& needs) const override {
        if (run_) run_->explain(needs);
    }
    ErrorRoute error_route() const override { return comm_->error_route(); }

private:
    void start() override;

    Ref<Communicator> comm_;
    Plan plan_;
    Identity identity_;
    std::optional<Run> run_;
};

}  // namespace minimpi::coll
