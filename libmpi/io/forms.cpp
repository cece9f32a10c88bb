#include "libmpi/io/forms.hpp"

#include "libmpi/coll/explain.hpp"
#include "libmpi/coll/run.hpp"
#include "libmpi/p2p/request.hpp"
#include "libmpi/runtime/call.hpp"
#include "libmpi/runtime/process.hpp"

namespace minimpi::io {
namespace {

class AccessRequest final : public Request {
public:
    AccessRequest(File& file, Manner manner, Count offset, FunctionRef<TypedBuffer()> data)
        : access_(file, manner, offset, data) {}

    const Outcome& outcome() const { return access_.outcome(); }

    /// It is too late for an independent access, which the standard allows for.
    void cancel(engine::Engine& engine) override {
        if (run_) Request::cancel(engine);
    }

    ErrorRoute error_route() const override { return access_.file().error_route(); }

    void explain(Needs& needs) const override {
        if (run_) run_->explain(needs);
    }

    void wait() {
        access_.file().comm().engine().wait(completion, [&](Needs& needs) { explain(needs); });
    }

private:
    void start() override {
        if (access_.manner().coordination == Coordination::independent) return access_.run_independently();
        plan_.use(access_);
        Communicator& comm = access_.file().comm();
        auto& state = comm.part<coll::State>();
        identity_ = state.enter(plan_, coll::Form::nonblocking);
        if (const Observers& observers = comm.observers(); observers.want_traffic()) {
            const CollectiveCall call = coll::call_of(comm, plan_, identity_);
            observers.notify(&Observer::on_collective_made, call, nullptr);
            observers.notify(&Observer::on_collective_start, call);
        }
        run_.emplace(comm, state, plan_, identity_).start(completion);
    }

    void report(MPI_Status* status) override {
        if (run_) strand_nobody([&] { run_->check(); });
        access_.report(status);
    }

    Access access_;
    coll::Plan plan_;
    coll::Identity identity_;
    std::optional<coll::Run> run_;
};

MPI_Request submit(File& file, Manner manner, Count offset, FunctionRef<TypedBuffer()> data) {
    auto request = std::make_unique<AccessRequest>(file, manner, offset, data);
    const Outcome arguments = request->outcome();
    MPI_Request handle = Request::submit(std::move(request));
    if (arguments.failed()) Request::find(handle)->free();
    arguments.throw_if_failed();
    return handle;
}

}  // namespace

void access(File& file, Manner manner, Count offset, FunctionRef<TypedBuffer()> data, MPI_Status* status) {
    if (manner.coordination == Coordination::independent) {
        Access access(file, manner, offset, data);
        access.run_independently();
        return access.report(status);
    }
    strand_nobody([&] {
        Access access(file, manner, offset, data);
        coll::Plan plan;
        plan.use(access);
        perform(file.comm(), plan, coll::Form::blocking);
        access.report(status);
    });
}

MPI_Request start_access(File& file, Manner manner, Count offset, FunctionRef<TypedBuffer()> data) {
    if (manner.coordination == Coordination::independent) return submit(file, manner, offset, data);
    MPI_Request handle = MPI_REQUEST_NULL;
    strand_nobody([&] { handle = submit(file, manner, offset, data); });
    return handle;
}

void begin_split_access(File& file, Manner manner, Count offset, FunctionRef<TypedBuffer()> data) {
    std::string end;
    MPI_Request request = start_access(file, manner, offset, [&] {
        if (file.split) fail(MPI_ERR_PENDING, "a file has one split collective at a time; call {}", file.split->end);
        const std::string_view call = Call::current().site().function;
        end = text("{}_end", call.substr(0, call.rfind("_begin")));
        return data();
    });
    file.split = {request, std::move(end)};
}

void end_split_access(File& file, MPI_Status* status) {
    if (!file.split) fail(MPI_ERR_OTHER, "no split collective has been begun on this file");
    if (file.split->end != Call::current().site().function) {
        fail(MPI_ERR_OTHER, "the split collective that has been begun on this file ends with {}", file.split->end);
    }
    MPI_Request handle = std::exchange(file.split, std::nullopt)->request;
    auto& request = static_cast<AccessRequest&>(*Request::find(handle));
    request.wait();
    request.conclude(handle, status);
}

}  // namespace minimpi::io
