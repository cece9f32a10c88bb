#include "libmpi/io/agreement.hpp"

#include <array>

#include "collectives/selection.hpp"
#include "datatypes/constructors.hpp"
#include "libmpi/coll/executor.hpp"
#include "libmpi/coll/internal.hpp"
#include "libmpi/runtime/process.hpp"

namespace minimpi::io {
namespace {

datatypes::Buffer buffer_of(std::span<std::int64_t> values) {
    return {reinterpret_cast<std::byte*>(values.data()), std::ssize(values), &layout_of(datatypes::Primitive::int64)};
}

class ErrorAgreement final : public collectives::CustomAlgorithm {
public:
    explicit ErrorAgreement(CallOutcome& outcome) : outcome_(outcome) {}

    collectives::Task run(collectives::Team team) override { return outcome_.agree(team); }
    const char* name() const override { return "agreement on file errors"; }

private:
    CallOutcome& outcome_;
};

}  // namespace

collectives::Task combine(const collectives::Team& team, std::span<std::int64_t> values,
                          datatypes::Operation operation) {
    const collectives::Reducer reducer(find_kernel(operation, datatypes::Primitive::int64));
    return allreduce(team, buffer_of(values), buffer_of(values), reducer);
}

void CallOutcome::attempt(FunctionRef<void()> step) try {
    if (!failed()) step();
} catch (const Error& error) {
    error_ = error;
} catch (const datatypes::LayoutError& error) {
    error_.emplace(MPI_ERR_TYPE, error.what());
} catch (const std::bad_alloc&) {
    error_.emplace(MPI_ERR_NO_MEM, "out of memory");
} catch (const std::exception& error) {
    error_.emplace(MPI_ERR_OTHER, error.what());
}

void CallOutcome::throw_if_failed() const {
    if (error_) throw Error(*error_);
}

bool CallOutcome::lost_message(const collectives::Team& team) {
    if (!team.execution().fault()) return false;
    if (!failed()) error_.emplace(MPI_ERR_OTHER, "a message between the ranks of the file has failed");
    return true;
}

collectives::Task CallOutcome::agree(collectives::Team team) {
    std::int64_t culprit = failed() ? team.rank() : team.size();
    co_await combine(team, {&culprit, 1}, datatypes::Operation::minimum);
    if (lost_message(team) || culprit == team.size()) co_return;

    struct ErrorReport {
        int code;
        std::array<char, MPI_MAX_ERROR_STRING> what;
    };
    ErrorReport report{};
    if (failed()) {
        report.code = error_->code();
        std::string_view(error_->what()).copy(report.what.data(), report.what.size() - 1);
    }
    co_await broadcast(team, datatypes::raw_buffer(bytes_of(report)), static_cast<int>(culprit));
    if (!lost_message(team) && !failed())
        error_.emplace(report.code, text("on rank {}: {}", culprit, report.what.data()));
}

void together(Communicator& comm, FunctionRef<void()> step) {
    CallOutcome outcome;
    abort_on_local_failure(comm, [&] {
        outcome.attempt(step);
        ErrorAgreement agreement(outcome);
        coll::Plan plan;
        plan.use(agreement);
        perform(comm, plan, coll::Form::internal);
    });
    outcome.throw_if_failed();
}

void on_first_rank(Communicator& comm, FunctionRef<void()> step) {
    together(comm, [&] {
        if (comm.rank() == 0) step();
    });
}

void find_greatest(Communicator& comm, std::span<std::int64_t> values) {
    abort_on_local_failure(comm, [&] { coll::allreduce(comm, buffer_of(values), datatypes::Operation::maximum); });
}

void abort_on_local_failure(Communicator& comm, FunctionRef<void()> call) try { call(); } catch (const Error&) {
    throw;
} catch (const std::exception& error) {
    comm.process().give_up(error);
}

void require_same(Communicator& comm, std::int64_t value, const char* name) {
    // The complement turns the order round, and cannot overflow.
    std::array<std::int64_t, 2> most{~value, value};
    find_greatest(comm, most);
    if (~most[0] == most[1]) return;
    fail(MPI_ERR_NOT_SAME, "{} is {} on one rank and {} on another, but must be the same on all", name, ~most[0],
         most[1]);
}

}  // namespace minimpi::io
