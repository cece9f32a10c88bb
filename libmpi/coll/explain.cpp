// What a collective says about itself while it is waited for.
#include "libmpi/coll/explain.hpp"

#include <array>

#include "libmpi/coll/run.hpp"
#include "support/text.hpp"

namespace minimpi::coll {

std::string name_of(const Identity& call) {
    constexpr std::array forms{"", "nonblocking ", "persistent ", "internal "};
    constexpr std::array kinds{"barrier",  "broadcast", "gather",         "gatherv",   "scatter",
                               "scatterv", "allgather", "alltoall",       "alltoallv", "neighbour exchange",
                               "reduce",   "allreduce", "reduce-scatter", "scan",      "exclusive scan"};
    constexpr std::array operations{"SUM",  "PROD", "MIN", "MAX",  "LAND",   "LOR",
                                    "LXOR", "BAND", "BOR", "BXOR", "MINLOC", "MAXLOC"};
    static_assert(kinds.size() == static_cast<std::size_t>(Kind::exclusive_scan) + 1);
    if (call.custom_name) return text("{}{}", forms.at(static_cast<std::size_t>(call.form)), call.custom_name);
    std::string name =
        text("{}{}", forms.at(static_cast<std::size_t>(call.form)), kinds.at(static_cast<std::size_t>(call.kind)));
    if (call.operation) name += text(" of MPI_{}", operations.at(static_cast<std::size_t>(*call.operation)));
    const bool rooted = (call.kind >= Kind::broadcast && call.kind <= Kind::scatterv) || call.kind == Kind::reduce;
    return rooted ? text("{} with root {}", name, call.root) : name;
}

CollectiveCall call_of(Communicator& comm, const Plan& plan, const Identity& identity) {
    // Within one group of an intercommunicator, ranks differ in their roots and in what else they have to give.
    const Identity shared = comm.inter() ? Identity{.kind = identity.kind, .form = identity.form} : identity;
    return {comm, plan, identity.number(), shared.signature(), name_of(identity), identity.form == Form::internal};
}

namespace {

/// Whether no rank ends it before all have begun it, whatever the algorithm and the counts.
bool synchronises(const Identity& call) {
    return call.kind == Kind::barrier || call.kind == Kind::allreduce || call.kind == Kind::allgather ||
           call.kind == Kind::alltoall || call.kind == Kind::custom;
}

}  // namespace

void Run::explain(Needs& needs) const {
    // Calls within one group of an intercommunicator are counted apart, and must not pass for the others.
    const bool counted_apart = comm_.inter() && identity_.reach == Reach::local_group;
    const bool blocking = is_blocking(identity_.form);
    const std::uint64_t position = blocking ? position_after(identity_.sequence - 1, identity_.others)
                                            : position_after(identity_.others, identity_.sequence - 1);
    // A rank that has put off a blocking call may have begun a nonblocking one, and yet be before its position.
    const Identity& last_blocking = state_.series(Form::blocking).latest();
    const bool position_tells = blocking || identity_.others == 0 || synchronises(last_blocking);
    needs.collective(comm_, name_of(identity_), position + (counted_apart ? std::uint64_t{1} << 63 : 0),
                     !comm_.inter() && position_tells && synchronises(identity_));
}

}  // namespace minimpi::coll
