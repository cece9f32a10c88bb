// `mpirun --check`: finds the misuses of MPI that may go unnoticed in an ordinary run, and ends the job at the first.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "datatypes/buffer.hpp"
#include "libmpi/engine/operations.hpp"
#include "libmpi/engine/scheduler.hpp"
#include "libmpi/runtime/call.hpp"
#include "libmpi/runtime/process.hpp"

namespace minimpi {

class Communicator;

namespace check {

/// Set by `start`, before any call that communicates.
inline constinit bool enabled = false;

/// Turns the checks on, if the settings ask for them.
void start();

/// Ends the job. mpirun prints `misuse`, and then where the user's code made `calls`.
[[noreturn]] void report(const std::string& misuse, std::initializer_list<CallSite> calls = {});

/// As reports call it.
std::string name_of(const Communicator& comm);

}  // namespace check
}  // namespace minimpi

namespace minimpi::check {

/// The size and type signature of some data, in a form that another rank can compare with its own.
struct Amount {
    /// Of the first `size` bytes of the packed form of as many elements as it takes.
    static Amount of(const datatypes::Layout& layout, std::size_t size);
    static Amount of(const datatypes::Buffer& data) { return of(*data.layout, data.size()); }

    /// MPI_BYTE and MPI_PACKED match any datatype.
    bool matches(const Amount& other) const;

    /// Such as "4 x int32 (16 bytes)".
    std::string describe() const;

    std::uint64_t bytes = 0;
    /// A hash of the type signature, above a byte that tells the primitive if there is only one. Never 0.
    std::uint64_t label = 1;
};

// The checks on sends and receives.

/// Has `send` tell its receiver the type signature of `original`, which it sends or is a copy of, and wait for a match.
void label(engine::Send& send, const datatypes::Buffer& original);

/// A send, a receive or both, from just before the current call starts them. It borrows its arguments.
class Transfer {
public:
    /// Either operation may be null. Reports a receive whose buffer overlaps that of a pending one.
    Transfer(const Communicator& comm, engine::Send* send, const engine::Receive* receive);
    Transfer(const Transfer&) = delete;
    ~Transfer();

    /// The user learns that it is complete. Reports a changed send buffer, and a message of the wrong type.
    void conclude() const;

    /// The user has freed the request, and may learn of its completion in a way that we cannot see.
    void abandon();

    /// Reports the oldest transfer that was not abandoned, if there is one.
    static void report_pending();
    /// Reports the oldest receive that nothing has matched, if there is one.
    static void report_unmatched();

    ListNode<Transfer> link;

private:
    struct Stretch {
        std::uintptr_t end;
        const Transfer* owner;
    };
    /// The memory of all pending receives, by its start. No two stretches overlap.
    using Occupied = std::map<std::uintptr_t, Stretch>;

    static Occupied& occupied();
    void occupy(std::uintptr_t start, std::size_t size);
    void vacate();
    void check_type() const;
    std::string describe_send() const;
    std::string describe_receive() const;

    const Communicator& comm_;
    const engine::Send* send_;
    const engine::Receive* receive_;
    CallSite origin_;
    std::size_t checksum_ = 0;
    std::vector<Occupied::iterator> stretches_;
    bool abandoned_ = false;
};

}  // namespace minimpi::check

namespace minimpi {

// How ranks find out whether they agree on a collective: one tells another what it has called, and that one compares.

class Communicator;

namespace check {

/// What one rank says about a collective, or about the part of it that concerns one other rank.
struct Claim {
    /// Equal for calls of the same kind and form, with the same root and operation.
    std::uint64_t signature = 0;
    /// Says as much to the user. It ends in a zero.
    std::array<char, 96> words{};
    Amount amount;
    /// A hash of how that amount is divided among the ranks.
    std::uint64_t division = 0;

    void set_words(std::string_view description) { description.copy(words.data(), words.size() - 1); }
};

/// The claims of one collective that the current call makes. Claims between two ranks of the local group pair up in the
/// order in which they are told and expected. Whichever call makes progress compares them, and reports a difference.
class Claims {
public:
    /// `number` counts the collectives on `comm`. Unless it is null, `settled` has the exchanges pending.
    Claims(Communicator& comm, std::uint64_t number, engine::Completion* settled)
        : comm_(comm), number_(number), settled_(settled) {}

    void tell(int rank, const Claim& claim) const;
    void expect(int rank, const Claim& claim) const;

    /// Reports it if this rank's own two sides differ.
    void compare_own(const Amount& sent, const Amount& received) const;

    /// Reports the oldest claim that is still expected, if there is one.
    static void report_missing();

    /// Of the messages that carry claims. No other message has a negative one.
    static constexpr int tag = -1000;

private:
    Communicator& comm_;
    std::uint64_t number_;
    engine::Completion* settled_;
};

}  // namespace check
}  // namespace minimpi

namespace minimpi::check {

/// The part of MPI_Finalize that reports requests and messages that are left. It has a final barrier of its own, so all
/// ranks call it. `sessions_go_on` says that what is pending here may still be completed.
void look_for_leftovers(Process& process, bool sessions_go_on);

}  // namespace minimpi::check
