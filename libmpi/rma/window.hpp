#pragma once

#include <mpi.h>

#include <optional>
#include <string>

#include "libmpi/rma/direct.hpp"
#include "libmpi/rma/epochs.hpp"
#include "libmpi/rma/hints.hpp"
#include "libmpi/rma/server.hpp"

namespace minimpi::rma {

/// An operation on a direct segment is loads and stores, and is over when its call returns. Any other is a command to
/// the target's Server. The two meet at the segment's locks, so origins of both kinds may mix.
class Window final : public Object<Window, MPI_Win> {
public:
    /// Collective over `parent`, an intracommunicator. If `check_arguments` throws an Error on one rank, all throw.
    static Ref<Window> create(Communicator& parent, FunctionRef<Contribution()> check_arguments);

    Window(Communicator& parent, const Contribution& own);

    /// Null for a null, freed or garbage handle.
    static Window* find(MPI_Win handle) { return find_user_made(handle); }

    Group& group() const { return group_; }
    Memory& memory() { return memory_; }
    Epochs& epochs() { return epochs_; }

    /// Throws, having done nothing, if no epoch allows the transfer or its place lies outside the window.
    void start(const Transfer& transfer, Witness request = {}) {
        const int rank = transfer.place.rank;
        if (rank == MPI_PROC_NULL) return;
        epochs_.admit(rank);
        if (transfer.size == 0) return;
        Buffer target = memory_.locate(transfer.place);
        const Segment& segment = memory_.segment(rank);
        if (!segment.direct()) {
            return transfer.pass_copy([&](const Transfer& copy) { remote_.start(copy, Buffer(target), request); });
        }
        transfer_directly(transfer, target, segment.locks->update);
    }

    /// As `start`. The request completes when the transfer's buffers are the user's again.
    MPI_Request start_with_request(const Transfer& transfer);

    /// Reads all of `place` as MPI_NO_OP does, and waits for the values.
    void fetch(const Place& place, datatypes::Primitive element, const Buffer& result);

    /// Nothing unless `key` is one such as MPI_WIN_BASE.
    std::optional<void*> predefined_attribute(int key);

    /// Collective; nothing but deleting the window may follow. Throws if an epoch is open or a delete callback fails,
    /// and can then be called again.
    void close();

    ErrorRoute error_route() const { return {error_handler, handle()}; }

    Ref<ErrorHandler> error_handler{ErrorHandler::find(MPI_ERRORS_ARE_FATAL)};
    Attributes attributes;
    WindowHints hints;
    std::string name;

private:
    /// What the predefined attributes point to.
    struct Facts {
        MPI_Aint size;
        int unit;
        int flavor;
        int model = MPI_WIN_UNIFIED;
    };

    /// Keeps the window's messages and barriers apart from all others.
    const Ref<Communicator> comm_;
    Group& group_ = comm_->local_group();
    Facts facts_;
    Memory memory_;
    Mail mail_{*comm_};
    Remote remote_{mail_, comm_->size()};
    Epochs epochs_{*comm_, memory_, mail_, remote_};
    /// Only if some segment is not direct.
    std::optional<Server> server_;
};

}  // namespace minimpi::rma
