// The bodies of bindings/table/errors.table, whose generated entry points include this file.
#include "libmpi/api/arguments.hpp"
#include "libmpi/objects/error_codes.hpp"

namespace minimpi::api {
namespace {

Ref<ErrorHandler> create_errhandler(ErrorHandler::Target target, auto* function) {
    return make_ref<ErrorHandler>(target,
                                  reinterpret_cast<ErrorHandler::Function*>(&pointee(function, "the function")));
}

void set_errhandler(auto& object, ErrorHandler& handler) { object.error_handler = &handler; }
Ref<ErrorHandler> get_errhandler(const auto& object) { return object.error_handler; }

Ref<ErrorHandler>& file_errhandler(MPI_File handle) {
    return handle == MPI_FILE_NULL ? io::File::default_error_handler() : open_file(handle, "file").error_handler;
}

void file_set_errhandler(MPI_File handle, ErrorHandler& handler) { file_errhandler(handle) = &handler; }

void errhandler_free(ErrorHandler& handler) { handler.take_handle(); }

}  // namespace
}  // namespace minimpi::api
