// The bodies of bindings/table/attributes.table, whose generated entry points include this file.
// Each serves communicators, windows and datatypes. A value or an extra state is a pointer if it comes from C, and an
// integer if from Fortran.
#include "libmpi/objects/attributes.hpp"

#include <concepts>

#include "libmpi/api/arguments.hpp"
#include "libmpi/api/world.hpp"

namespace minimpi::api {
namespace {

// Where the three kinds of object differ.

Attributes& attributes_of(Communicator& comm) { return comm.attributes; }
Attributes& attributes_of(rma::Window& window) { return window.attributes; }
Attributes& attributes_of(Datatype& type) { return type.attributes(); }

Keyval::Target target_of(const Communicator&) { return Keyval::Target::communicator; }
Keyval::Target target_of(const rma::Window&) { return Keyval::Target::window; }
Keyval::Target target_of(const Datatype&) { return Keyval::Target::datatype; }

std::optional<void*> predefined_attribute(const Communicator&, int keyval) {
    const std::optional<const int*> value = world::predefined_attribute(keyval);
    return value ? std::optional<void*>(const_cast<int*>(*value)) : std::nullopt;
}
std::optional<void*> predefined_attribute(rma::Window& window, int keyval) {
    return window.predefined_attribute(keyval);
}
std::optional<void*> predefined_attribute(const Datatype&, int) { return std::nullopt; }

Keyval& users_key(auto& object, int keyval) {
    if (predefined_attribute(object, keyval)) {
        fail(MPI_ERR_KEYVAL, "keyval is {}, which is predefined and read-only", keyval);
    }
    return Keyval::find(keyval, target_of(object), "keyval");
}

Keyval::Language language_of(void*) { return Keyval::Language::c; }
Keyval::Language language_of(MPI_Aint) { return Keyval::Language::fortran; }
Keyval::Language language_of(int) { return Keyval::Language::old_fortran; }

void* widened(void* pointer) { return pointer; }
MPI_Aint widened(MPI_Aint integer) { return integer; }

int create_keyval(Keyval::Target target, auto* copy, auto* erase, auto extra_state) {
    return Keyval::create(target, language_of(extra_state), reinterpret_cast<Keyval::CopyFunction*>(copy),
                          reinterpret_cast<Keyval::DeleteFunction*>(erase),
                          reinterpret_cast<void*>(widened(extra_state)));
}

void free_keyval(Keyval::Target target, int& keyval) {
    Keyval::find(keyval, target, "keyval").free();
    keyval = MPI_KEYVAL_INVALID;
}

void set_attr(auto& object, int keyval, auto value) {
    const Ref during_callbacks(&object);
    attributes_of(object).set(object.handle(), users_key(object, keyval), AttributeValue(widened(value)));
}

std::optional<AttributeValue> users_attribute(auto& object, int keyval) {
    return attributes_of(object).get(users_key(object, keyval));
}

bool get_attr(auto& object, int keyval, void*& value) {
    if (const std::optional<void*> predefined = predefined_attribute(object, keyval)) {
        value = *predefined;
        return true;
    }
    const std::optional<AttributeValue> found = users_attribute(object, keyval);
    if (found) value = found->for_c();
    return found.has_value();
}

MPI_Aint predefined_integer(int keyval, const void* for_c) {
    if (keyval == MPI_WIN_BASE) return reinterpret_cast<MPI_Aint>(for_c);
    return keyval == MPI_WIN_SIZE ? *static_cast<const MPI_Aint*>(for_c) : *static_cast<const int*>(for_c);
}

template <std::integral Integer>
bool get_attr(auto& object, int keyval, Integer& value) {
    if (const std::optional<void*> predefined = predefined_attribute(object, keyval)) {
        value = static_cast<Integer>(predefined_integer(keyval, *predefined));
        return true;
    }
    const std::optional<AttributeValue> found = users_attribute(object, keyval);
    if (found) value = static_cast<Integer>(found->for_fortran());
    return found.has_value();
}

void delete_attr(auto& object, int keyval) {
    const Ref during_callbacks(&object);
    attributes_of(object).erase(object.handle(), users_key(object, keyval));
}

}  // namespace
}  // namespace minimpi::api
