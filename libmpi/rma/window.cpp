#include "libmpi/rma/window.hpp"

#include <algorithm>
#include <array>

#include "collectives/algorithms.hpp"
#include "libmpi/coll/executor.hpp"
#include "libmpi/construct/constructors.hpp"
#include "libmpi/p2p/request.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/text.hpp"

namespace minimpi::rma {
namespace {

bool is_boolean(std::string_view value) { return value == "true" || value == "false"; }
bool is_size(std::string_view value) { return parse_integer(value).value_or(-1) >= 0; }
bool is_choice_of_ops(std::string_view value) { return value == "same_op" || value == "same_op_no_op"; }

bool is_ordering(std::string_view value) {
    return value == "none" || std::ranges::all_of(split(value, ","), [](std::string_view order) {
               return order == "rar" || order == "raw" || order == "war" || order == "waw";
           });
}

struct WindowHint {
    const char* key;
    const char* default_value;
    bool (*takes)(std::string_view value);
};

constexpr std::array<WindowHint, 6> window_hints{{
    {"no_locks", "false", is_boolean},
    {"accumulate_ordering", "rar,raw,war,waw", is_ordering},
    {"accumulate_ops", "same_op_no_op", is_choice_of_ops},
    {"mpi_accumulate_granularity", "0", is_size},
    {"same_size", "false", is_boolean},
    {"same_disp_unit", "false", is_boolean},
}};

class RmaRequest final : public Request {
public:
    RmaRequest(Window& window, const RmaOperation& operation) : window_(&window), operation_(operation) {}

private:
    /// The operation's buffers are described by the caller's variables, and `submit` calls this at once.
    void start() override { window_->start(operation_, &completion); }

    void report(MPI_Status* status) override {
        window_->epochs().show(WindowEvent::Kind::request_complete,
                               [&](WindowEvent& event) { event.request = &completion; });
        Request::report(status);
        if (completion.error) fail_at_target(operation_.place.rank, *completion.error);
    }

    void explain(Needs& needs) const override { explain_service(needs, operation_.place.rank); }
    ErrorRoute error_route() const override { return window_->error_route(); }

    const Ref<Window> window_;
    const RmaOperation operation_;
};

/// A barrier that no fence matches. A rank with one fence too many would go on to access a window that is gone.
///
/// The tree takes 2 (p - 1) messages, and needs no segment that the window might otherwise never use.
class LastBarrier final : public collectives::CustomAlgorithm {
public:
    collectives::Task run(collectives::Team team) override { return collectives::barrier_by_wide_tree(team); }
    const char* name() const override { return "freeing of a window"; }
};

}  // namespace

void WindowHints::update(const Info& info) {
    for (const WindowHint& hint : window_hints) {
        const std::string* value = info.get(hint.key);
        if (value && hint.takes(*value)) given_.set(hint.key, *value);
    }
}

Ref<Info> WindowHints::report() const {
    auto info = make_ref<Info>();
    for (const WindowHint& hint : window_hints) {
        const std::string* value = given_.get(hint.key);
        info->set(hint.key, value ? value->c_str() : hint.default_value);
    }
    info->set("mpi_memory_alloc_kinds", supported_memory_kinds);
    return info;
}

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
    : comm_(construct::internal_duplicate(parent)),
      predefined_{own.size, std::in_range<int>(own.unit) ? static_cast<int>(own.unit) : MPI_UNDEFINED,
                  static_cast<int>(own.flavor)},
      memory_(parent, own) {
    comm_->name = "window";
    // A hang report compares the barriers of communicators that have had a handle, and so finds who missed a fence.
    comm_->give_handle();
    comm_->take_handle();
    if (!memory_.all_direct()) server_.emplace(memory_, messenger_, comm_->rank());
    epochs_.show(WindowEvent::Kind::made, [&](WindowEvent& event) { event.parent = &parent; });
}

void Window::start_slowly(const RmaOperation& operation, const Buffer& target, engine::Completion* request) {
    const WindowSegment& segment = memory_.segment(operation.place.rank);
    if (comm_->observers().want_traffic()) {
        Buffer offsets = target;
        offsets.base = datatypes::displace(target.base, -reinterpret_cast<std::intptr_t>(segment.base));
        comm_->observers().notify(&Observer::on_access, AccessEvent{*comm_, operation, offsets, request});
    }
    if (!segment.direct()) return origin_.start(operation, target, request);
    perform_directly(operation, target, segment.locks->update);
}

MPI_Request Window::start_with_request(const RmaOperation& operation) {
    MPI_Request request = Request::submit(std::make_unique<RmaRequest>(*this, operation));
    load_fence();  // A direct get is complete now, as after MPI_Win_flush_local.
    // Waiting for a request that is complete already makes no progress, and a program may poll with such.
    if (Request::find(request)->complete()) epochs_.poll();
    return request;
}

void Window::fetch(const TargetPlace& place, datatypes::Primitive element, const Buffer& result) {
    start({place, {Update::Kind::keep, element}, /*atomic=*/true, place.size(), nullptr, &result});
    if (place.rank == MPI_PROC_NULL) return;
    origin_.finish(place.rank);
    epochs_.show(WindowEvent::Kind::flush_local, place.rank);
}

std::optional<void*> Window::predefined_attribute(int key) {
    switch (key) {
        case MPI_WIN_BASE: return memory_.own().base;
        case MPI_WIN_SIZE: return &predefined_.size;
        case MPI_WIN_DISP_UNIT: return &predefined_.unit;
        case MPI_WIN_CREATE_FLAVOR: return &predefined_.flavor;
        case MPI_WIN_MODEL: return &predefined_.model;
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
    epochs_.show(WindowEvent::Kind::freed);
    server_.reset();
    comm_->engine().wait([&] { return messenger_.load() == 0 && !origin_.scheduled(); });
    comm_->close();
}

}  // namespace minimpi::rma
