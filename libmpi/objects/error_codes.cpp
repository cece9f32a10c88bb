#include "libmpi/objects/error_codes.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "libmpi/core/error.hpp"

namespace minimpi {

/// An error class of the standard.
struct PredefinedClass {
    int code;
    const char* name;
    const char* meaning;
};

/// Null if `code` is none.
const PredefinedClass* find_predefined_class(int code);

namespace {

#define MINIMPI_CLASS(name, meaning) \
    PredefinedClass { name, #name, meaning }
constexpr std::array predefined_classes{
    MINIMPI_CLASS(MPI_SUCCESS, "no error"),
    MINIMPI_CLASS(MPI_ERR_BUFFER, "invalid buffer"),
    MINIMPI_CLASS(MPI_ERR_COUNT, "invalid count"),
    MINIMPI_CLASS(MPI_ERR_TYPE, "invalid datatype"),
    MINIMPI_CLASS(MPI_ERR_TAG, "invalid tag"),
    MINIMPI_CLASS(MPI_ERR_COMM, "invalid communicator"),
    MINIMPI_CLASS(MPI_ERR_RANK, "invalid rank"),
    MINIMPI_CLASS(MPI_ERR_REQUEST, "invalid request"),
    MINIMPI_CLASS(MPI_ERR_ROOT, "invalid root"),
    MINIMPI_CLASS(MPI_ERR_GROUP, "invalid group"),
    MINIMPI_CLASS(MPI_ERR_OP, "invalid operation"),
    MINIMPI_CLASS(MPI_ERR_TOPOLOGY, "invalid topology"),
    MINIMPI_CLASS(MPI_ERR_DIMS, "invalid dimensions"),
    MINIMPI_CLASS(MPI_ERR_ARG, "invalid argument"),
    MINIMPI_CLASS(MPI_ERR_UNKNOWN, "unknown error"),
    MINIMPI_CLASS(MPI_ERR_TRUNCATE, "message truncated"),
    MINIMPI_CLASS(MPI_ERR_OTHER, "error of no other class"),
    MINIMPI_CLASS(MPI_ERR_INTERN, "internal error"),
    MINIMPI_CLASS(MPI_ERR_PENDING, "the request is still pending"),
    MINIMPI_CLASS(MPI_ERR_IN_STATUS, "the error codes are in the statuses"),
    MINIMPI_CLASS(MPI_ERR_ACCESS, "permission denied"),
    MINIMPI_CLASS(MPI_ERR_AMODE, "invalid access mode"),
    MINIMPI_CLASS(MPI_ERR_ASSERT, "invalid assertion"),
    MINIMPI_CLASS(MPI_ERR_BAD_FILE, "invalid file name"),
    MINIMPI_CLASS(MPI_ERR_BASE, "invalid base address"),
    MINIMPI_CLASS(MPI_ERR_CONVERSION, "a data conversion failed"),
    MINIMPI_CLASS(MPI_ERR_DISP, "invalid displacement"),
    MINIMPI_CLASS(MPI_ERR_DUP_DATAREP, "the data representation is already registered"),
    MINIMPI_CLASS(MPI_ERR_FILE_EXISTS, "the file exists"),
    MINIMPI_CLASS(MPI_ERR_FILE_IN_USE, "the file is in use"),
    MINIMPI_CLASS(MPI_ERR_FILE, "invalid file"),
    MINIMPI_CLASS(MPI_ERR_INFO_KEY, "invalid info key"),
    MINIMPI_CLASS(MPI_ERR_INFO_NOKEY, "the info key has no value"),
    MINIMPI_CLASS(MPI_ERR_INFO_VALUE, "invalid info value"),
    MINIMPI_CLASS(MPI_ERR_INFO, "invalid info object"),
    MINIMPI_CLASS(MPI_ERR_IO, "input or output error"),
    MINIMPI_CLASS(MPI_ERR_KEYVAL, "invalid attribute key"),
    MINIMPI_CLASS(MPI_ERR_LOCKTYPE, "invalid lock type"),
    MINIMPI_CLASS(MPI_ERR_NAME, "no such service is published"),
    MINIMPI_CLASS(MPI_ERR_NO_MEM, "out of memory"),
    MINIMPI_CLASS(MPI_ERR_NOT_SAME, "the processes disagree about a collective call"),
    MINIMPI_CLASS(MPI_ERR_NO_SPACE, "no space left"),
    MINIMPI_CLASS(MPI_ERR_NO_SUCH_FILE, "no such file"),
    MINIMPI_CLASS(MPI_ERR_PORT, "invalid port"),
    MINIMPI_CLASS(MPI_ERR_QUOTA, "quota exceeded"),
    MINIMPI_CLASS(MPI_ERR_READ_ONLY, "the file or file system is read-only"),
    MINIMPI_CLASS(MPI_ERR_RMA_ATTACH, "the memory cannot be attached"),
    MINIMPI_CLASS(MPI_ERR_RMA_CONFLICT, "conflicting accesses to a window"),
    MINIMPI_CLASS(MPI_ERR_RMA_RANGE, "access outside the window"),
    MINIMPI_CLASS(MPI_ERR_RMA_SHARED, "the memory cannot be shared"),
    MINIMPI_CLASS(MPI_ERR_RMA_SYNC, "wrong synchronization of one-sided calls"),
    MINIMPI_CLASS(MPI_ERR_SERVICE, "invalid service name"),
    MINIMPI_CLASS(MPI_ERR_SIZE, "invalid size"),
    MINIMPI_CLASS(MPI_ERR_SPAWN, "processes could not be spawned"),
    MINIMPI_CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    MINIMPI_CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    MINIMPI_CLASS(MPI_ERR_WIN, "invalid window"),
    MINIMPI_CLASS(MPI_ERR_RMA_FLAVOR, "wrong flavor of window"),
    MINIMPI_CLASS(MPI_ERR_PROC_ABORTED, "a peer has aborted"),
    MINIMPI_CLASS(MPI_ERR_VALUE_TOO_LARGE, "the value is too large to store"),
    MINIMPI_CLASS(MPI_ERR_SESSION, "invalid session"),
    MINIMPI_CLASS(MPI_ERR_ERRHANDLER, "invalid error handler"),
    MINIMPI_CLASS(MPI_ERR_ABI, "the setting of the ABI cannot be changed"),
    MINIMPI_CLASS(MPI_ERR_LASTCODE, "the last predefined error code"),
    MINIMPI_CLASS(MPI_T_ERR_CANNOT_INIT, "the tool interface cannot be initialized"),
    MINIMPI_CLASS(MPI_T_ERR_NOT_ACCESSIBLE, "not accessible now"),
    MINIMPI_CLASS(MPI_T_ERR_NOT_INITIALIZED, "the tool interface is not initialized"),
    MINIMPI_CLASS(MPI_T_ERR_NOT_SUPPORTED, "not supported"),
    MINIMPI_CLASS(MPI_T_ERR_MEMORY, "out of memory"),
    MINIMPI_CLASS(MPI_T_ERR_INVALID, "invalid use of the tool interface"),
    MINIMPI_CLASS(MPI_T_ERR_INVALID_INDEX, "invalid index"),
    MINIMPI_CLASS(MPI_T_ERR_INVALID_ITEM, "invalid item"),
    MINIMPI_CLASS(MPI_T_ERR_INVALID_SESSION, "invalid performance session"),
    MINIMPI_CLASS(MPI_T_ERR_INVALID_HANDLE, "invalid handle"),
    MINIMPI_CLASS(MPI_T_ERR_INVALID_NAME, "invalid name"),
    MINIMPI_CLASS(MPI_T_ERR_OUT_OF_HANDLES, "no handles left"),
    MINIMPI_CLASS(MPI_T_ERR_OUT_OF_SESSIONS, "no performance sessions left"),
    MINIMPI_CLASS(MPI_T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set now"),
    MINIMPI_CLASS(MPI_T_ERR_CVAR_SET_NEVER, "the variable can no longer be set"),
    MINIMPI_CLASS(MPI_T_ERR_PVAR_NO_WRITE, "the variable cannot be written or reset"),
    MINIMPI_CLASS(MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable cannot be started or stopped"),
    MINIMPI_CLASS(MPI_T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and reset at once"),
};
#undef MINIMPI_CLASS

}  // namespace

const PredefinedClass* find_predefined_class(int code) {
    const auto* found = std::ranges::find(predefined_classes, code, &PredefinedClass::code);
    return found == predefined_classes.end() ? nullptr : found;
}

}  // namespace minimpi

namespace minimpi::error_codes {
namespace {

struct UsersCode {
    /// Its own number, if it is a class.
    int error_class;
    int codes_in_class = 0;
    std::optional<std::string> string;
};

struct Registry {
    std::map<int, UsersCode> codes;
    std::set<int> classes;
    std::map<int, std::string> details;

    int next_number() const { return (codes.empty() ? MPI_ERR_LASTCODE : codes.rbegin()->first) + 1; }
};

constinit int last_class = MPI_ERR_LASTCODE;

Registry& registry() {
    static auto* const instance = new Registry;
    return *instance;
}

UsersCode& users_code(int code, const char* name = "errorcode") {
    if (const auto found = registry().codes.find(code); found != registry().codes.end()) return found->second;
    if (const auto* fixed = find_predefined_class(code)) {
        fail(MPI_ERR_ARG, "{} is {}, which the program cannot change", name, fixed->name);
    }
    fail(MPI_ERR_ARG, "{} is {}, which is no error class or code", name, code);
}

void require_no_string(const UsersCode& entry, int code) {
    if (entry.string) fail(MPI_ERR_ARG, "{} still has a string; call MPI_Remove_error_string first", code);
}

}  // namespace

int class_of(int code) { return find_predefined_class(code) ? code : users_code(code).error_class; }

std::string string_of(int code) {
    const PredefinedClass* fixed = find_predefined_class(code);
    if (!fixed) return users_code(code).string.value_or("");
    std::string result = text("{}: {}", fixed->name, fixed->meaning);
    if (const auto detail = registry().details.find(code); detail != registry().details.end()) {
        result += text(" (most recently in {})", detail->second);
    }
    return result;
}

void remember_detail(int code, std::string detail) {
    if (code != MPI_SUCCESS && find_predefined_class(code)) registry().details[code] = std::move(detail);
}

std::string name_of(int code) {
    if (const auto* fixed = find_predefined_class(code)) return fixed->name;
    const auto found = registry().codes.find(code);
    if (found == registry().codes.end()) return text("error code {}", code);
    return text("error code {}, {}", code, quote(found->second.string.value_or("")));
}

int add_class() {
    const int number = registry().next_number();
    registry().codes[number] = {number};
    registry().classes.insert(number);
    return last_class = number;
}

int add_code(int error_class) {
    if (error_class == MPI_SUCCESS ||
        !(find_predefined_class(error_class) || registry().classes.contains(error_class))) {
        fail(MPI_ERR_ARG, "errorclass is {}, which is no error class", error_class);
    }
    const int number = registry().next_number();
    registry().codes[number] = {error_class};
    if (error_class > MPI_ERR_LASTCODE) ++users_code(error_class).codes_in_class;
    return number;
}

void add_string(int code, std::string_view string) { users_code(code).string = string; }

void remove_class(int error_class) {
    const UsersCode& entry = users_code(error_class, "errorclass");
    if (entry.error_class != error_class) fail(MPI_ERR_ARG, "errorclass is {}, which is a code", error_class);
    if (entry.codes_in_class > 0) {
        fail(MPI_ERR_ARG, "errorclass {} still has {} codes; call MPI_Remove_error_code first", error_class,
             entry.codes_in_class);
    }
    require_no_string(entry, error_class);
    registry().codes.erase(error_class);
    registry().classes.erase(error_class);
    last_class = registry().classes.empty() ? MPI_ERR_LASTCODE : *registry().classes.rbegin();
}

void remove_code(int code) {
    const UsersCode& entry = users_code(code);
    if (entry.error_class == code) fail(MPI_ERR_ARG, "errorcode is {}, which is a class", code);
    require_no_string(entry, code);
    if (entry.error_class > MPI_ERR_LASTCODE) --users_code(entry.error_class).codes_in_class;
    registry().codes.erase(code);
}

void remove_string(int code) {
    if (!std::exchange(users_code(code).string, std::nullopt)) fail(MPI_ERR_ARG, "errorcode {} has no string", code);
}

const int& last_used_class() { return last_class; }

}  // namespace minimpi::error_codes
