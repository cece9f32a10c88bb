#include "libmpi/rma/window.hpp"

#include "collectives/selection.hpp"
#include "libmpi/coll/run.hpp"
#include "libmpi/construct/constructors.hpp"
#include "libmpi/p2p/request.hpp"
#include "libmpi/runtime/process.hpp"

namespace minimpi::rma {
namespace {

class TransferRequest final : public Request {
public:
    TransferRequest(Window& window, const Transfer& transfer) : window_(&window), transfer_(transfer) {}

private:
    /// The transfer's buffers are described by the caller's variables, and `submit` calls this at once.
    void start() override { window_->start(transfer_, {&completion, &refused_}); }

    void report(MPI_Status* status) override {
        Request::report(status);
        if (refused_) throw_refusal(transfer_.place.rank);
    }

    void explain(Needs& needs) const override { explain_service(needs, transfer_.place.rank); }
    ErrorRoute error_route() const override { return window_->error_route(); }

    const Ref<Window> window_;
    const Transfer transfer_;
    bool refused_ = false;
};

/// A barrier that no fence matches. A rank with one fence too many would go on to access a window that is gone.
class LastBarrier final : public collectives::CustomAlgorithm {
public:
    collectives::Task run(collectives::Team team) override { return collectives::barrier(team); }
    const char* name() const override { return "freeing of a window"; }
};

}  // namespace

Ref<Window> Window::create(Communicator& parent, FunctionRef<Contribution()> check_arguments) {
    Contribution own{};
    try {
        own = check_arguments();
    } catch (const Error& error) {
        // The job is about to end, and this rank alone can say why.
        if (parent.error_handler->fatal()) throw;
        own.refusal = error;
    }
    return make_ref<Window>(parent, own);
}

Window::Window(Communicator& parent, const Contribution& own)
    : comm_(construct::next_child(parent, &parent.local_group())),
      facts_{own.size, std::in_range<int>(own.unit) ? static_cast<int>(own.unit) : MPI_UNDEFINED,
             static_cast<int>(own.flavor)},
      memory_(parent, own) {
    comm_->name = "window";
    // A hang report compares the barriers of communicators that have had a handle, and so finds who missed a fence.
    comm_->give_handle();
    comm_->take_handle();
    if (!memory_.all_direct()) server_.emplace(memory_, mail_, comm_->rank());
}

MPI_Request Window::start_with_request(const Transfer& transfer) {
    MPI_Request request = Request::submit(std::make_unique<TransferRequest>(*this, transfer));
    load_fence();  // A direct get is complete now, as after MPI_Win_flush_local.
    // Waiting for a request that is complete already makes no progress, and a program may poll with such.
    if (Request::find(request)->complete()) epochs_.poll();
    return request;
}

void Window::fetch(const Place& place, datatypes::Primitive element, const Buffer& result) {
    start({place, {Update::Kind::keep, element}, /*atomic=*/true, place.size(), nullptr, &result});
    if (place.rank != MPI_PROC_NULL) remote_.finish(place.rank);
}

std::optional<void*> Window::predefined_attribute(int key) {
    switch (key) {
        case MPI_WIN_BASE: return memory_.own().base;
        case MPI_WIN_SIZE: return &facts_.size;
        case MPI_WIN_DISP_UNIT: return &facts_.unit;
        case MPI_WIN_CREATE_FLAVOR: return &facts_.flavor;
        case MPI_WIN_MODEL: return &facts_.model;
        default: return std::nullopt;
    }
}

void Window::close() {
    epochs_.require_none();
    attributes.clear(handle());
    // Every origin has had its commands confirmed when it gets here.
    LastBarrier barrier;
    coll::Plan plan;
    plan.use(barrier);
    perform(*comm_, plan, coll::Form::internal);
    server_.reset();
    comm_->engine().wait([&] { return mail_.load() == 0; });
    comm_->close();
}

}  // namespace minimpi::rma
