// Turns C arguments into typed values. An entry point calls one of these for each parameter, as its kind in the table
// says, and a body for those that it gets unchecked. Each throws an Error of the right class that names the argument.
#pragma once

#include <mpi.h>

#include <limits>
#include <span>
#include <string_view>

#include "libmpi/comm/communicator.hpp"
#include "libmpi/core/error.hpp"
#include "libmpi/io/file.hpp"
#include "libmpi/objects/datatype.hpp"
#include "libmpi/objects/op.hpp"
#include "libmpi/p2p/request.hpp"
#include "libmpi/rma/window.hpp"

namespace minimpi::api {

/// Whether a call is the one with `int` counts, or its `_c` form.
using Width = Recipe::Form;

// Pointers and numbers.

template <class T>
T& pointee(T* pointer, const char* name) {
    if (!pointer) fail(MPI_ERR_ARG, "{} is a null pointer", name);
    return *pointer;
}

/// An array of `length` elements, which may be null if there are none.
template <class T>
std::span<T> array(T* first, MPI_Count length, const char* name) {
    if (length < 0) fail(MPI_ERR_ARG, "the length of {} is {}, which is negative", name, length);
    return {length == 0 ? first : &pointee(first, name), static_cast<std::size_t>(length)};
}

inline MPI_Count non_negative(MPI_Count value, const char* name, int code) {
    if (value < 0) fail(code, "{} is {}, which is negative", name, value);
    return value;
}

inline MPI_Count count(MPI_Count value, const char* name) { return non_negative(value, name, MPI_ERR_COUNT); }
inline MPI_Count dimensions(int value, const char* name) { return non_negative(value, name, MPI_ERR_DIMS); }
inline int tag(int value, const char* name) { return static_cast<int>(non_negative(value, name, MPI_ERR_TAG)); }
inline int tag_or_any(int value, const char* name) { return value == MPI_ANY_TAG ? value : tag(value, name); }

bool is_thread_level(int value);
int thread_level(int value, const char* name);
rma::LockType lock_type(int value, const char* name);

/// A rank of a group or window, and none of the special values.
inline int rank_in(const auto& members, int rank, const char* name, int code = MPI_ERR_RANK) {
    if (static_cast<unsigned>(rank) >= static_cast<unsigned>(members.size())) {
        fail(code, "{} is {}, but the ranks go from 0 to {}", name, rank, members.size() - 1);
    }
    return rank;
}

inline int destination(int rank, const Communicator& comm, const char* name) {
    return rank == MPI_PROC_NULL ? rank : rank_in(comm.remote_group(), rank, name);
}

inline int source(int rank, const Communicator& comm, const char* name) {
    return rank == MPI_ANY_SOURCE ? rank : destination(rank, comm, name);
}

inline int target(int rank, const rma::Window& window, const char* name) {
    return rank == MPI_PROC_NULL ? rank : rank_in(window, rank, name);
}

// Handles.

/// `kind` is such as "communicator".
[[noreturn, gnu::cold, gnu::noinline]] void refuse_handle(int code, const char* name, const void* handle,
                                                          const char* kind);
[[noreturn, gnu::cold, gnu::noinline]] void refuse_communicator(MPI_Comm handle, const char* name);

template <class Object, class Handle>
[[gnu::always_inline]] inline Object& object(Handle handle, const char* name, int code, const char* kind) {
    Object* found = Object::find(handle);
    if (!found) refuse_handle(code, name, handle, kind);
    return *found;
}

[[gnu::always_inline]] inline Communicator& communicator(MPI_Comm handle, const char* name) {
    Communicator* found = Communicator::find(handle);
    if (!found) refuse_communicator(handle, name);
    return *found;
}

Communicator& intracommunicator(MPI_Comm handle, const char* name);
Communicator& intercommunicator(MPI_Comm handle, const char* name);

[[gnu::always_inline]] inline Datatype& datatype(MPI_Datatype handle, const char* name) {
    return object<Datatype>(handle, name, MPI_ERR_TYPE, "datatype");
}

[[gnu::always_inline]] inline Datatype& committed_datatype(MPI_Datatype handle, const char* name) {
    Datatype& type = datatype(handle, name);
    if (!type.committed()) fail(MPI_ERR_TYPE, "{} has not been committed with MPI_Type_commit", name);
    return type;
}

inline Op& operation(MPI_Op handle, const char* name) { return object<Op>(handle, name, MPI_ERR_OP, "operation"); }

inline rma::Window& window(MPI_Win handle, const char* name) {
    return object<rma::Window>(handle, name, MPI_ERR_WIN, "window");
}

inline Request& request(MPI_Request handle, const char* name) {
    return object<Request>(handle, name, MPI_ERR_REQUEST, "request");
}

/// `kind` is such as "generalized request".
template <class Kind>
Kind& request_of_kind(Request& request, const char* kind) {
    auto* found = dynamic_cast<Kind*>(&request);
    if (!found) fail(MPI_ERR_REQUEST, "request is no {}", kind);
    return *found;
}

Group& group(MPI_Group handle, const char* name);
Session& session(MPI_Session handle, const char* name);
io::File& open_file(MPI_File handle, const char* name);
Info& info(MPI_Info handle, const char* name);

/// An info argument that may be MPI_INFO_NULL.
const Info& hints(MPI_Info handle, const char* name);

/// For memory that the library allocates on the user's behalf; at least a cache line.
std::size_t alignment_asked_by(const Info& hints);

/// Refuses a user's handler that was made for another kind of object.
ErrorHandler& error_handler(MPI_Errhandler handle, ErrorHandler::Target target, const char* name);
bool suits(const ErrorHandler& handler, ErrorHandler::Target target);

/// For an object that is made from no other. MPI_ERRHANDLER_NULL stands for the default.
Ref<ErrorHandler> first_error_handler(MPI_Errhandler handle, ErrorHandler::Target target, const char* name);

// Strings. Each has the limit that the standard gives it.

std::string_view string(const char* characters, const char* name);
std::string_view info_key(const char* characters, const char* name);
std::string_view info_value(const char* characters, const char* name);
std::string port_name(const char* characters, const char* name);
std::string_view service_name(const char* characters, const char* name);
std::string_view string_tag(const char* characters, const char* name);
std::string_view process_set_name(const char* characters, const char* name);
std::string_view file_name(const char* characters, const char* name);
std::string_view representation_name(const char* characters, const char* name);
std::string_view error_string(const char* characters, const char* name);

/// The standard has a long name cut short, and gives no meaning to spaces at its end.
std::string_view object_name(const char* characters, const char* name);

// Results.

/// Writes as much of `value` as fits in `capacity` characters with a terminator, and returns the length of that.
int write_string(std::string_view value, char* buffer, std::size_t capacity);

/// For a call whose `length` comes in as the buffer's capacity, which may be 0, and goes out as what `value` needs.
void write_string_and_length(std::string_view value, char* buffer, int& length, const char* name);

inline int int_or_undefined(MPI_Count value) {
    return value > std::numeric_limits<int>::max() ? MPI_UNDEFINED : static_cast<int>(value);
}

/// A datatype that the library holds, for the user to free unless it is predefined. It is a copy, so that freeing it
/// leaves the original's attributes alone.
MPI_Datatype copy_for_user(Datatype& type);

}  // namespace minimpi::api
