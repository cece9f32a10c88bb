// The entry points that fit no row.
#include "bindings/c/entry.hpp"
#include "libmpi/api/arguments.hpp"
#include "libmpi/api/world.hpp"
#include "libmpi/tools/tool_interface.hpp"

namespace minimpi::api {
namespace {

/// For the questions that any thread may ask at any time, which must not wait for the lock.
int answer_unlocked(CallSite site, bool value, int* flag) {
    if (!flag) return guard(site, NoObject{}, [&] { pointee(flag, "flag"); });
    *flag = value;
    return MPI_SUCCESS;
}

/// The handler runs outside `guard`, so that what it throws reaches the program.
template <class Handle>
int call_handler(CallSite site, Handle handle, int code, auto check_handle) {
    if (const int refusal = guard(site, handle, check_handle); refusal != MPI_SUCCESS) return refusal;
    const Call call(site);
    invoke_handler(route_for(handle), code, "the program raised an error");
    return MPI_SUCCESS;
}

}  // namespace

MINIMPI_ALIAS(MPI_Initialized);
MINIMPI_ENTRY int PMPI_Initialized(int* flag) { return answer_unlocked(THIS_CALL, world::initialized(), flag); }

MINIMPI_ALIAS(MPI_Finalized);
MINIMPI_ENTRY int PMPI_Finalized(int* flag) { return answer_unlocked(THIS_CALL, world::finalized(), flag); }

/// Exists for profiling libraries to override.
MINIMPI_ALIAS(MPI_Pcontrol);
MINIMPI_ENTRY int PMPI_Pcontrol(int /*level*/, ...) { return MPI_SUCCESS; }

MINIMPI_ALIAS(MPI_Comm_call_errhandler);
MINIMPI_ENTRY int PMPI_Comm_call_errhandler(MPI_Comm comm, int errorcode) {
    return call_handler(THIS_CALL, comm, errorcode, [&] { communicator(comm, "comm"); });
}

MINIMPI_ALIAS(MPI_Win_call_errhandler);
MINIMPI_ENTRY int PMPI_Win_call_errhandler(MPI_Win win, int errorcode) {
    return call_handler(THIS_CALL, win, errorcode, [&] { window(win, "win"); });
}

MINIMPI_ALIAS(MPI_Session_call_errhandler);
MINIMPI_ENTRY int PMPI_Session_call_errhandler(MPI_Session session, int errorcode) {
    return call_handler(THIS_CALL, session, errorcode, [&] { api::session(session, "session"); });
}

MINIMPI_ALIAS(MPI_File_call_errhandler);
MINIMPI_ENTRY int PMPI_File_call_errhandler(MPI_File fh, int errorcode) {
    return call_handler(THIS_CALL, fh, errorcode, [&] {
        if (fh != MPI_FILE_NULL) open_file(fh, "fh");
    });
}

/// The one call of its interface that works before that is initialized.
MINIMPI_ALIAS(MPI_T_init_thread);
MINIMPI_ENTRY int PMPI_T_init_thread(int required, int* provided) {
    const Call call(THIS_CALL);
    if (!is_thread_level(required) || !provided) return MPI_T_ERR_INVALID;
    tools::initialize();
    *provided = required;
    return MPI_SUCCESS;
}

}  // namespace minimpi::api
