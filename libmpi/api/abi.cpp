// The bodies of bindings/table/abi.table, whose generated entry points include this file.
#include <algorithm>
#include <array>

#include "libmpi/api/arguments.hpp"

namespace minimpi::api {
namespace {

/// What Fortran bindings, which are built on top of this library, have told it about their compiler.
constinit const std::vector<Info::Entry>* fortran_properties = nullptr;
constinit bool fortran_booleans_set = false;

std::pair<int, int> abi_get_version() { return {MPI_ABI_VERSION, MPI_ABI_SUBVERSION}; }

Ref<Info> abi_get_info(const char* table_key, const void* table) {
    return make_ref<Info>(
        std::vector<Info::Entry>{{"mpi_aint_size", std::to_string(sizeof(MPI_Aint))},
                                 {"mpi_count_size", std::to_string(sizeof(MPI_Count))},
                                 {"mpi_offset_size", std::to_string(sizeof(MPI_Offset))},
                                 {table_key, std::to_string(reinterpret_cast<std::uintptr_t>(table))}});
}

/// Refuses a compiler whose default kinds differ from the predefined datatypes.
void abi_set_fortran_info(const Info& properties) {
    if (fortran_properties) fail(MPI_ERR_ABI, "the properties of the Fortran compiler have been set already");
    const std::array<std::pair<const char*, MPI_Datatype>, 4> types{
        {{"mpi_logical_size", MPI_LOGICAL},
         {"mpi_integer_size", MPI_INTEGER},
         {"mpi_real_size", MPI_REAL},
         {"mpi_double_precision_size", MPI_DOUBLE_PRECISION}}};
    for (const auto& [key, type] : types) {
        const std::string* value = properties.get(key);
        const auto size = static_cast<std::int64_t>(datatype(type, key).layout().size());
        if (value && parse_integer(*value) != size) {
            fail(MPI_ERR_ABI, "{} is {}, but this library supports only {}", key, quote(*value), size);
        }
    }
    fortran_properties = new std::vector(properties.entries());
}

Ref<Info> abi_get_fortran_info() { return fortran_properties ? make_ref<Info>(*fortran_properties) : Ref<Info>(); }

/// A LOGICAL as the reductions produce it.
Bytes fortran_logical(int size, bool value) {
    if (size < 1 || size > 16 || (size & (size - 1)) != 0) {
        fail(MPI_ERR_ARG, "logical_size is {}, but a LOGICAL has 1, 2, 4, 8 or 16 bytes", size);
    }
    Bytes logical(size);
    logical.front() = std::byte{value};
    return logical;
}

void abi_set_fortran_booleans(int size, void* logical_true, void* logical_false) {
    const auto is = [&](void* logical, bool value, const char* name) {
        const Bytes expected = fortran_logical(size, value);
        return std::ranges::equal(expected, array(static_cast<std::byte*>(logical), size, name));
    };
    if (!is(logical_true, true, "logical_true") || !is(logical_false, false, "logical_false")) {
        fail(MPI_ERR_ABI, "this library supports only 1 for .TRUE. and 0 for .FALSE.");
    }
    if (std::exchange(fortran_booleans_set, true)) fail(MPI_ERR_ABI, "the Fortran booleans have been set already");
}

bool abi_get_fortran_booleans(int size, void* logical_true, void* logical_false) {
    const auto write = [&](void* logical, bool value, const char* name) {
        const Bytes bytes = fortran_logical(size, value);
        if (fortran_booleans_set) std::ranges::copy(bytes, &pointee(static_cast<std::byte*>(logical), name));
    };
    write(logical_true, true, "logical_true");
    write(logical_false, false, "logical_false");
    return fortran_booleans_set;
}

/// Every handle is a number that fits an int.
int to_int(auto handle) { return static_cast<int>(handle_value(handle)); }

template <class Handle>
Handle from_int(int number) {
    return handle_from<Handle>(static_cast<unsigned>(number));
}

}  // namespace
}  // namespace minimpi::api
