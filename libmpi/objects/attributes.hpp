// Attributes that users cache on communicators, datatypes and windows.
#pragma once

#include <optional>
#include <vector>

#include "libmpi/core/handles.hpp"
#include "support/ref.hpp"

namespace minimpi {

/// A key and its callbacks. Its number stays valid until the user has freed it and no attribute uses it.
class Keyval final : public RefCounted {
public:
    /// The kind of object that a key was made for.
    enum class Target { communicator, datatype, window };
    /// The callback types of the three kinds differ only in the type of the handle.
    using CopyFunction = int(void* handle, int key, void* state, void* value, void* copy, int* copied);
    using DeleteFunction = int(void* handle, int key, void* value, void* state);

    /// Returns the number, which the user holds. Either function may be one of the predefined stand-ins.
    static int create(Target target, CopyFunction* copy, DeleteFunction* erase, void* state);

    /// Throws MPI_ERR_KEYVAL, naming the argument `name`, unless `number` is a key that the user made for `target`.
    static Keyval& find(int number, Target target, const char* name);

    ~Keyval() { table.remove(number_); }

    /// Takes the key back from the user, which may delete it. A second time does nothing.
    void free();

private:
    friend class Attributes;

    Keyval(Target target, CopyFunction* copy, DeleteFunction* erase, void* state);

    std::optional<void*> call_copy(void* handle, void* value) const;
    int call_delete(void* handle, void* value) const;

    static inline constinit HandleTable table;

    const Target target_;
    CopyFunction* const copy_;
    DeleteFunction* const delete_;
    void* const state_;
    const int number_;
    bool held_by_user_ = true;
};

/// The attributes of one object, whose `handle` the callbacks get and which must outlive each call. Callbacks run
/// unlocked and may use the same attributes. When one fails, the call throws an Error with the code that it returned.
/// The destructor calls no callback.
class Attributes {
public:
    std::optional<void*> get(const Keyval& key) const;

    /// Deletes the key's old value first.
    void set(void* handle, Keyval& key, void* value);

    /// Does nothing if the key has no value. The value stays if its callback fails.
    void erase(void* handle, Keyval& key);

    /// Deletes the last set first, and stops at a callback that fails.
    void clear(void* handle);

    /// Fills a new object's attributes. If a callback fails, the copies made so far are deleted again.
    void copy_from(void* handle, const Attributes& original, void* original_handle);

private:
    struct Attribute {
        Ref<Keyval> key;
        void* value;
        /// Keeps a delete callback that deletes its own attribute from being called again.
        bool being_deleted = false;
    };

    Attribute* find(const Keyval& key);

    /// In the order that they were set.
    std::vector<Attribute> attributes_;
};

}  // namespace minimpi
