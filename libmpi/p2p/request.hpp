// Requests: what the program holds of an operation, from its start until a status reports on it.
#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <memory>

#include "libmpi/core/handles.hpp"
#include "libmpi/engine/engine.hpp"
#include "libmpi/objects/error_handler.hpp"
#include "libmpi/p2p/staging.hpp"
#include "libmpi/p2p/status.hpp"
#include "support/pool.hpp"

namespace minimpi {

/// Numbers the requests. Each lock has a table of its own, for those that were made under it, so a handle tells which
/// lock a wait for it needs. The whole lock has the lower half of the numbers, and the VCIs share the upper.
class RequestTables {
public:
    constexpr RequestTables() {
        tables_[lock::whole] = {HandleTable::first_number, first_of_vcis - 1, HandleTable::first_number};
        for (std::uint32_t vci = 1, first = first_of_vcis; vci <= lock::most_vcis; ++vci, first += numbers_of_vci) {
            tables_[vci] = {first, first + numbers_of_vci - 1, first};
        }
    }

    /// Also of a number that is garbage.
    static lock::Scope scope_of(std::uintptr_t number) {
        const std::uintptr_t index = (number - first_of_vcis) / numbers_of_vci;
        return index < lock::most_vcis ? static_cast<lock::Scope>(index + 1) : lock::whole;
    }

    HandleTable& operator[](lock::Scope scope) { return tables_[scope]; }

    void* find(std::uintptr_t number, const HandleTable& likely) const {
        if (void* found = likely.find(number)) [[likely]] {
            return found;
        }
        return tables_[scope_of(number)].find(number);
    }

    void for_each(auto visit) const {
        for (const HandleTable& table : tables_) table.for_each(visit);
    }

private:
    static constexpr std::uint32_t first_of_vcis = 1U << 30;
    static constexpr std::uint32_t numbers_of_vci = first_of_vcis / lock::most_vcis;

    /// Threads write to theirs at the same time.
    struct alignas(cache_line) Table : HandleTable {
        using HandleTable::HandleTable;
    };

    std::array<Table, lock::most_vcis + 1> tables_;
};

/// An operation that the user holds a handle to. A subclass starts its work against `completion`, and keeps alive
/// whatever that work uses.
class Request : public pool::Pooled {
public:
    enum class Lifetime { once, persistent };

    Request() = default;
    Request(const Request&) = delete;
    virtual ~Request() = default;

    /// Hands the request to the user. One that is used once is started now; if that throws, it is deleted.
    static MPI_Request submit(std::unique_ptr<Request> request, Lifetime lifetime = Lifetime::once);

    /// The same for one that is used once and has no staging, and whose `start` keeps the lock. It calls that directly.
    template <class Kind>
    static MPI_Request submit_and_start(std::unique_ptr<Kind> request);

    /// Null for a null, freed or garbage handle.
    static Request* find(MPI_Request handle, const HandleTable& likely = own_table()) {
        return static_cast<Request*>(tables.find(handle_value(handle), likely));
    }

    /// Of the lock that this thread holds.
    static HandleTable& own_table() { return tables[lock::scope()]; }

    /// Calls `visit(const Request&)` for every request that the user holds.
    static void for_each(auto visit) {
        tables.for_each([&](const void* request) { visit(*static_cast<const Request*>(request)); });
    }

    /// One that the user has freed before it was complete, and whose errors would go to the handle `object`; or null.
    static const Request* find_freed(const void* object);

    bool persistent() const { return persistent_; }
    /// From being started until a wait or test has reported its completion.
    bool active() const { return active_; }
    bool complete() const { return completion.done(); }

    void activate() {
        completion.error = nullptr;
        if (staging) [[unlikely]] {
            lock::widen();
            staging->load();
        }
        start();
        active_ = true;
    }

    /// Of a complete request: fills in `status`, and throws a RoutedError if the operation failed.
    void inspect(MPI_Status* status);

    /// Ends a complete, active request, also if it throws as `inspect` does. Unless the request is persistent, that
    /// deletes it and nulls `handle`.
    void conclude(MPI_Request& handle, MPI_Status* status);

    /// Throws if the user must not free the request now.
    virtual void check_freeing() const {}

    /// Takes back the user's handle. The request is deleted once it is complete.
    virtual void free();

    /// Refuses, unless a subclass can do better.
    virtual void cancel(engine::Engine& engine);

    /// Where the operation's errors go. Without a handler, where those of no object go.
    virtual ErrorRoute error_route() const { return {}; }

    /// Of an active request: this thread waits from now until it is complete. See `Send::await`.
    virtual void await() {}

    /// Of an active request: says what it needs in order to complete.
    virtual void explain(Needs& /*needs*/) const {}

    /// Null unless the operation works on copies of the program's buffers.
    std::unique_ptr<Staging> staging;

protected:
    virtual void start() = 0;

    /// Fills in `status`, and throws an Error if the operation failed.
    virtual void report(MPI_Status* status);

    /// If `needs_disposal`: the last thing before a request is deleted on the user's behalf. May throw a RoutedError.
    virtual void dispose() {}

    engine::Completion completion;
    bool needs_disposal = false;

private:
    /// Has the request deleted when it completes.
    void abandon();
    void delete_complete();

    static inline constinit RequestTables tables;

    bool persistent_ = false;
    bool active_ = false;
    std::uint32_t number_;
    HandleTable* table_;
};

// Every nonblocking call passes through these, so they are inline.

[[gnu::always_inline]] inline MPI_Request Request::submit(std::unique_ptr<Request> request, Lifetime lifetime) {
    HandleTable& table = *(request->table_ = &own_table());
    const std::uint32_t number = request->number_ = table.add(request.get());
    request->persistent_ = lifetime == Lifetime::persistent;
    try {
        if (lifetime == Lifetime::once) request->activate();
        if (lifetime == Lifetime::persistent && HandleObserver::current)
            HandleObserver::current->on_give(request.get());
    } catch (...) {
        table.remove(number);
        throw;
    }
    return handle_from<MPI_Request>(request.release()->number_);
}

template <class Kind>
[[gnu::always_inline]] inline MPI_Request Request::submit_and_start(std::unique_ptr<Kind> request) {
    request->active_ = true;
    request->table_ = &own_table();
    request->table_->make_room();
    request->Kind::start();
    Request* const started = request.release();
    return handle_from<MPI_Request>(started->number_ = started->table_->add_in_room(started));
}

[[gnu::always_inline]] inline void Request::inspect(MPI_Status* status) {
    if (staging) [[unlikely]] {
        lock::widen();
        staging->store();
    }
    try {
        report(status);
        if (completion.error) throw_error(*completion.error);
    } catch (const Error& error) {
        lock::widen();
        throw RoutedError(error, error_route());
    }
}

[[gnu::always_inline]] inline void Request::conclude(MPI_Request& handle, MPI_Status* status) {
    active_ = false;
    const auto let_go = [&]() __attribute__((always_inline)) {
        if (persistent_) return;
        handle = MPI_REQUEST_NULL;
        table_->remove(number_);
        delete_complete();
    };
    try {
        inspect(status);
    } catch (const Error&) {
        let_go();
        throw;
    }
    let_go();
}

inline void Request::free() {
    table_->remove(number_);
    complete() ? delete_complete() : abandon();
}

[[gnu::always_inline]] inline void Request::delete_complete() {
    const std::unique_ptr<Request> owned(this);
    if (needs_disposal) dispose();
}

/// An operation that the user carries out, and declares complete.
class GeneralizedRequest final : public Request {
public:
    struct Callbacks {
        MPI_Grequest_query_function* query;
        MPI_Grequest_free_function* free;
        MPI_Grequest_cancel_function* cancel;
        void* state;
    };

    explicit GeneralizedRequest(const Callbacks& callbacks) : callbacks_(callbacks) { needs_disposal = true; }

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
