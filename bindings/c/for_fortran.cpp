#include "bindings/c/for_fortran.hpp"

#include "bindings/c/entry.hpp"
#include "libmpi/p2p/request.hpp"

namespace minimpi {
namespace {

int raise_for_fortran(const char* function, const ErrorOwner& owner, int code, const char* detail) {
    const Call call(CALL_OF(function));
    if (owner.win != MPI_WIN_NULL) return invoke_handler(api::route_for(owner.win), code, detail);
    if (owner.file != MPI_FILE_NULL) return invoke_handler(api::route_for(owner.file), code, detail);
    return invoke_handler(api::route_for(owner.comm), code, detail);
}

void stage_for_fortran(MPI_Request request, Staging* staging) {
    const Call call(CALL_OF("the Fortran binding"));
    Request::find(request)->staging.reset(staging);
}

}  // namespace

const ForFortran for_fortran{raise_for_fortran, stage_for_fortran, &attribute_forms};

}  // namespace minimpi
