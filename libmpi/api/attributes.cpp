// The bodies of bindings/table/attributes.table, whose generated entry points include this file.
// Each serves communicators, windows and datatypes.
#include "libmpi/objects/attributes.hpp"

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

int create_keyval(Keyval::Target target, auto* copy, auto* erase, void* extra_state) {
    return Keyval::create(target, reinterpret_cast<Keyval::CopyFunction*>(copy),
                          reinterpret_cast<Keyval::DeleteFunction*>(erase), extra_state);
}

void free_keyval(Keyval::Target target, int& keyval) {
    Keyval::find(keyval, target, "keyval").free();
    keyval = MPI_KEYVAL_INVALID;
}

void set_attr(auto& object, int keyval, void* value) {
    const Ref during_callbacks(&object);
    attributes_of(object).set(object.handle(), users_key(object, keyval), value);
}

bool get_attr(auto& object, int keyval, void*& value) {
    std::optional<void*> found = predefined_attribute(object, keyval);
    if (!found) found = attributes_of(object).get(users_key(object, keyval));
    if (found) value = *found;
    return found.has_value();
}

void delete_attr(auto& object, int keyval) {
    const Ref during_callbacks(&object);
    attributes_of(object).erase(object.handle(), users_key(object, keyval));
}

}  // namespace
}  // namespace minimpi::api
