// Handles are numbers, not addresses, so a freed or garbage one can be refused without touching it.
#pragma once

#include <cstdint>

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
/// handle, so a freed one comes back only after a billion others. A number's low bits are its slot, and one whose slot
/// is taken is skipped. At least half of the slots are free. The table is never destroyed.
class HandleTable {
public:
    static constexpr std::uint32_t capacity = 1U << 23;
    static constexpr std::uint32_t first_number = 1U << 23;
    static constexpr std::uint32_t last_number = (1U << 31) - 1;

    HandleTable() = default;
    /// A test may `start` near the end of the numbers.
    constexpr explicit HandleTable(std::uint32_t start) : next_(start) {}

    /// Throws MPI_ERR_NO_MEM past `capacity` live objects.
    std::uint32_t add(void* object) {
        if (live_ == room_) grow();
        ++live_;
        for (;;) {
            const std::uint32_t number = next_;
            next_ = number == last_number ? first_number : number + 1;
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

    [[gnu::noinline]] void grow();

    /// Spares `find` a test for the empty table.
    static inline constinit Slot no_slots{};

    Slot* slots_ = &no_slots;
    std::uint32_t mask_ = 0;
    std::uint32_t next_ = first_number;
    std::uint32_t live_ = 0;
    std::uint32_t room_ = 0;
};

}  // namespace minimpi
