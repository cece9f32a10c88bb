// The bodies of bindings/table/datatypes.table, whose generated entry points include this file.
#include <algorithm>
#include <array>

#include "datatypes/external32.hpp"
#include "libmpi/api/buffers.hpp"

namespace minimpi::api {
namespace {

void type_commit(MPI_Datatype handle) { datatype(handle, "datatype").commit(); }

void type_free(Datatype& type) {
    if (type.permanent()) fail(MPI_ERR_TYPE, "datatype is predefined, and cannot be freed");
    const Ref<Datatype> during_callbacks(&type);
    type.attributes().clear(type.handle());
    type.take_handle();
}

void type_set_name(Datatype& type, std::string_view name) { type.set_name(name); }

std::string type_get_name(MPI_Datatype handle) {
    return handle == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL" : datatype(handle, "datatype").name();
}

MPI_Count type_size(const Datatype& type) { return static_cast<MPI_Count>(type.layout().size()); }

std::pair<MPI_Count, MPI_Count> type_get_extent(const Datatype& type) {
    return {type.layout().lower_bound(), type.layout().extent()};
}

std::pair<MPI_Count, MPI_Count> type_get_true_extent(const Datatype& type) {
    return {type.layout().true_lower_bound(), type.layout().true_extent()};
}

// How a datatype was made.

void refuse_large_counts(const Datatype& type, const char* function) {
    if (type.recipe() && type.recipe()->form == Width::large) {
        fail(MPI_ERR_TYPE, "datatype was made with large counts; use {}", function);
    }
}

std::tuple<MPI_Count, MPI_Count, MPI_Count, MPI_Count, int> type_get_envelope_c(const Datatype& type) {
    const Recipe* recipe = type.recipe();
    if (!recipe) return {0, 0, 0, 0, MPI_COMBINER_NAMED};
    return {std::ssize(recipe->integers), std::ssize(recipe->addresses), std::ssize(recipe->large_counts),
            std::ssize(recipe->types), recipe->combiner};
}

std::tuple<MPI_Count, MPI_Count, MPI_Count, int> type_get_envelope(const Datatype& type) {
    refuse_large_counts(type, "MPI_Type_get_envelope_c");
    const auto [integers, addresses, large_counts, types, combiner] = type_get_envelope_c(type);
    return {integers, addresses, types, combiner};
}

/// Where the entries of `list` go in a user's array of `capacity`.
template <class T>
T* room_for(const auto& list, T* first, MPI_Count capacity, const char* name) {
    if (capacity < std::ssize(list)) {
        fail(MPI_ERR_ARG, "{} has room for {} entries, but the datatype has {}", name, capacity, list.size());
    }
    return array(first, std::ssize(list), name).data();
}

void type_get_contents_c(const Datatype& type, MPI_Count max_integers, MPI_Count max_addresses,
                         MPI_Count max_large_counts, MPI_Count max_types, int* integers, MPI_Aint* addresses,
                         MPI_Count* large_counts, MPI_Datatype* types) {
    if (!type.recipe()) fail(MPI_ERR_TYPE, "datatype is predefined, so it has no contents");
    const Recipe& recipe = *type.recipe();
    std::ranges::copy(recipe.integers, room_for(recipe.integers, integers, max_integers, "array_of_integers"));
    std::ranges::copy(recipe.addresses, room_for(recipe.addresses, addresses, max_addresses, "array_of_addresses"));
    std::ranges::copy(recipe.large_counts,
                      room_for(recipe.large_counts, large_counts, max_large_counts, "array_of_large_counts"));
    std::ranges::transform(recipe.types, room_for(recipe.types, types, max_types, "array_of_datatypes"),
                           [](const Ref<Datatype>& part) { return copy_for_user(*part); });
}

void type_get_contents(const Datatype& type, int max_integers, int max_addresses, int max_types, int* integers,
                       MPI_Aint* addresses, MPI_Datatype* types) {
    refuse_large_counts(type, "MPI_Type_get_contents_c");
    type_get_contents_c(type, max_integers, max_addresses, 0, max_types, integers, addresses, nullptr, types);
}

// Packing. A position has either width.

/// The `needed` bytes at `position` in a user's packed buffer. Moves `position` past them.
template <class Integer>
ByteSpan claim_packed(const void* address, const char* name, MPI_Count size, Integer& position, std::size_t needed) {
    if (position < 0 || position > size) {
        fail(MPI_ERR_ARG, "position is {}, outside the {} bytes of {}", position, size, name);
    }
    if (needed > static_cast<std::size_t>(size - position)) {
        fail(MPI_ERR_TRUNCATE, "the data takes {} bytes, but {} has only {} after position {}", needed, name,
             size - position, position);
    }
    if (!address && needed > 0) fail(MPI_ERR_ARG, "{} is a null pointer", name);
    const ByteSpan claimed(datatypes::displace(static_cast<std::byte*>(const_cast<void*>(address)), position), needed);
    position += static_cast<Integer>(needed);
    return claimed;
}

MPI_Count packed_size(MPI_Count count, std::size_t element_size) {
    MPI_Count total = 0;
    return __builtin_mul_overflow(count, element_size, &total) ? MPI_UNDEFINED : total;
}

void require_external32(std::string_view datarep) {
    if (datarep != "external32") {
        fail(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is {}, but only \"external32\" can be packed", quote(datarep));
    }
}

void pack(const Buffer& from, void* to, MPI_Count size, auto& position, const Communicator&) {
    datatypes::pack(from, 0, claim_packed(to, "outbuf", size, position, from.size()));
}

void unpack(const void* from, MPI_Count size, auto& position, const Buffer& to, const Communicator&) {
    datatypes::unpack(claim_packed(from, "inbuf", size, position, to.size()), to, 0);
}

MPI_Count pack_size(MPI_Count count, const Datatype& type, const Communicator&) {
    return packed_size(count, type.layout().size());
}

void pack_external(std::string_view datarep, const Buffer& from, void* to, MPI_Count size, MPI_Count& position) {
    require_external32(datarep);
    pack_external32(from, claim_packed(to, "outbuf", size, position, external32_size(from)).data());
}

void unpack_external(std::string_view datarep, const void* from, MPI_Count size, MPI_Count& position,
                     const Buffer& to) {
    require_external32(datarep);
    unpack_external32(claim_packed(from, "inbuf", size, position, external32_size(to)).data(), to);
}

MPI_Count pack_external_size(std::string_view datarep, MPI_Count count, const Datatype& type) {
    require_external32(datarep);
    return packed_size(count, type.layout().description().external_size);
}

// Addresses, which wrap round rather than overflow.

MPI_Aint get_address(const void* location) { return reinterpret_cast<MPI_Aint>(location); }

MPI_Aint aint_add(MPI_Aint base, MPI_Aint disp) {
    return static_cast<MPI_Aint>(static_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(disp));
}

MPI_Aint aint_diff(MPI_Aint left, MPI_Aint right) {
    return static_cast<MPI_Aint>(static_cast<std::uintptr_t>(left) - static_cast<std::uintptr_t>(right));
}

}  // namespace
}  // namespace minimpi::api
