// Handles are numbers, not addresses, so a freed or garbage one can be refused without touching it.
#pragma once

#include <cstdint>

#include "support/ref.hpp"

namespace minimpi {

template <class Handle>
std::uintptr_t handle_value(Handle handle) {
    return reinterpret_cast<std::uintptr_t>(handle);
}

template <class Handle>
Handle handle_from(std::uintptr_t value) {
    return reinterpret_cast<Handle>(value);
}

/// Numbers the objects of one kind. The numbers count up through those that fit an int and lie above every predefined
/// handle, so a freed one comes back only after half as many others. A number's low bits are its slot, and one whose
/// slot is taken is skipped. At least half of the slots are free. The table is never destroyed.
class HandleTable {
public:
    static constexpr std::uint32_t capacity = 1U << 23;
    static constexpr std::uint32_t first_number = 1U << 23;
    static constexpr std::uint32_t last_number = (1U << 31) - 1;

    HandleTable() = default;
    /// One of several tables for a kind, with at least twice `capacity` numbers. A test may `start` near the last.
    constexpr HandleTable(std::uint32_t first, std::uint32_t last, std::uint32_t start)
        : next_(start), first_(first), last_(last) {}

    /// Throws MPI_ERR_NO_MEM past `capacity` live objects.
    void make_room() {
        if (live_ == room_) [[unlikely]] {
            grow();
        }
    }

    std::uint32_t add(void* object) {
        make_room();
        return add_in_room(object);
    }

    std::uint32_t add_in_room(void* object) {
        ++live_;
        for (;;) {
            const std::uint32_t number = next_;
            next_ = number == last_ ? first_ : number + 1;
            if (Slot& slot = slots_[number & mask_]; !slot.object) [[likely]] {
                slot = {object, number};
                return number;
            }
        }
    }

    /// Null unless `number` came from `add` and has not been removed.
    void* find(std::uintptr_t number) const {
        const Slot& slot = slots_[number & mask_];
        return slot.number == number ? slot.object : nullptr;
    }

    void remove(std::uint32_t number) {
        slots_[number & mask_].object = nullptr;
        --live_;
    }

    /// Calls `visit(void*)` for every object.
    void for_each(auto visit) const {
        for (std::uint32_t index = 0; index <= mask_; ++index) {
            if (slots_[index].object) visit(slots_[index].object);
        }
    }

private:
    struct Slot {
        void* object;
        std::uintptr_t number;
    };

    [[gnu::cold, gnu::noinline]] void grow();

    /// Spares `find` a test for the empty table.
    static inline constinit Slot no_slots{};

    Slot* slots_ = &no_slots;
    std::uint32_t mask_ = 0;
    std::uint32_t next_ = first_number;
    std::uint32_t first_ = first_number;
    std::uint32_t last_ = last_number;
    std::uint32_t live_ = 0;
    std::uint32_t room_ = 0;
};

/// Is told of each handle that has to be freed. Handles exist without an engine, so this is no `Observer`.
class HandleObserver {
public:
    /// Null unless somebody looks for leaks.
    static inline constinit HandleObserver* current = nullptr;

    virtual void on_give(const void* object) = 0;
    /// The handle may be older than the observer.
    virtual void on_take(const void* object) = 0;

protected:
    ~HandleObserver() = default;
};

/// Base of everything that a user holds by handle, except requests and messages.
///
/// The user's handles and the library's Refs both keep the object alive. Its handle has one value for life, but is
/// valid only while the user holds it. Predefined objects are never deleted, and each kind looks up its own.
template <class Self, class Handle>
class Object : public RefCounted {
public:
    /// Null unless `handle` is one that the user made and still holds.
    static Self* find_user_made(Handle handle) {
        auto* object = static_cast<Object*>(table.find(handle_value(handle)));
        return object && object->handles_held_ > 0 ? static_cast<Self*>(object) : nullptr;
    }

    /// Calls `visit(Self&)` for every living object that the user has made.
    static void for_each_user_made(auto visit) {
        table.for_each([&](void* object) { visit(*static_cast<Self*>(static_cast<Object*>(object))); });
    }

    bool predefined() const { return predefined_ != 0; }
    Handle handle() const { return handle_from<Handle>(predefined() ? predefined_ : number_); }

    /// Gives the user one more handle to free.
    Handle give_handle() {
        if (predefined()) return handle();
        if (number_ == 0) number_ = table.add(this);
        if (handles_held_++ == 0) pin();
        if (HandleObserver::current) [[unlikely]]
            HandleObserver::current->on_give(this);
        return handle();
    }

    /// Takes one back, which may delete the object.
    void take_handle() {
        if (predefined()) return;
        if (HandleObserver::current) [[unlikely]]
            HandleObserver::current->on_take(this);
        if (--handles_held_ > 0) return;
        const Ref<Self> last_owner(static_cast<Self*>(this));
        unpin();
    }

protected:
    Object() = default;
    constexpr explicit Object(std::uint32_t predefined_handle) : RefCounted(true), predefined_(predefined_handle) {}
    constexpr ~Object() {
        if (number_ != 0) table.remove(number_);
    }

private:
    static inline constinit HandleTable table;

    std::uint32_t predefined_ = 0;
    std::uint32_t number_ = 0;
    std::uint32_t handles_held_ = 0;
};

}  // namespace minimpi
