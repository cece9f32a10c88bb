// How a wait says what it waits for, so that mpirun can explain a hang and prove a deadlock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "libmpi/engine/operations.hpp"
#include "support/function_ref.hpp"
#include "support/process_name.hpp"

namespace minimpi {

/// A communicator as the layers below it know it: the communication domain that gives meaning to an envelope.
class Domain {
public:
    /// Of the user's point-to-point messages. Other layers `mix` their own from it.
    engine::Context context() const { return context_; }

protected:
    explicit Domain(engine::Context context) : context_(context) {}
    ~Domain() = default;

private:
    engine::Context context_;
};

/// Is told what has to happen before a wait can end. All that it is told is needed, so leaving something out is safe;
/// naming something that the wait could do without may get a correct program ended. A wait or request that says nothing
/// waits for something unknown, and is never proved to be deadlocked.
class Needs {
public:
    enum class Of { all, any };

    /// One that only a new MPI call of its peer can match. It may be complete already. `comm` gives meaning to ranks.
    virtual void send(const engine::Send& send, const Domain& comm) = 0;
    virtual void receive(const engine::Receive& receive, const Domain& comm) = 0;
    virtual void probe(const engine::Envelope& pattern, const Domain& comm) = 0;

    /// Collective `number`, from 0, of those that all members begin on `comm` in the same order. It is `synchronising`
    /// if it cannot end on this rank before every member has begun it.
    virtual void collective(const Domain& comm, std::string_view name, std::uint64_t number, bool synchronising) = 0;

    /// A further MPI call by all or any of `processes`, which `reason` explains, as in "an exclusive lock on rank 3".
    /// Frames under way between them and this process are taken into account. With `Of::any`, list every process that
    /// could set off the end of the wait, and every one that would pass it on while it waits itself.
    virtual void calls(Of which, std::span<const ProcessName> processes, std::string_view reason) = 0;

    /// The other ranks' calls of MPI_Finalize.
    virtual void final_barrier() = 0;

    /// Something that may happen by itself, such as "a file to be written".
    virtual void unknown(std::string_view reason) = 0;

    /// What follows belongs to the request at `index` in the user's array. The wait needs `which` of its requests.
    virtual void request(Of which, std::size_t index) = 0;

protected:
    ~Needs() = default;
};

/// Called with the lock held, and only once a wait has been fruitless for long or somebody asks. It changes nothing.
using Explanation = FunctionRef<void(Needs&)>;

struct Unexplained {
    void operator()(Needs& /*needs*/) const {}
};

}  // namespace minimpi
