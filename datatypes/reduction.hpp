// The arithmetic of MPI's predefined reduction operations.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "datatypes/primitive.hpp"

namespace minimpi::datatypes {

enum class Operation : std::uint8_t {
    sum,
    product,
    minimum,
    maximum,
    logical_and,
    logical_or,
    logical_xor,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    minimum_location,
    maximum_location,
};

inline constexpr std::size_t operation_count = static_cast<std::size_t>(Operation::maximum_location) + 1;

/// Sets `out[i] = left[i] op right[i]` in arrays of `count` primitives, which may have any alignment. `out` may be
/// `left` or `right`, but must not overlap them otherwise. The elements lie one extent apart: a pair has its padding,
/// which is neither read nor written. Integers wrap round.
class Kernel {
public:
    using Function = void (*)(const void* left, const void* right, void* out, void* copy, std::size_t count);

    constexpr Kernel(Function function = nullptr) : function_(function) {}

    explicit operator bool() const { return function_ != nullptr; }
    bool operator==(const Kernel&) const = default;

    void operator()(const void* left, const void* right, void* out, std::size_t count) const {
        function_(left, right, out, out, count);
    }

    /// Stores the result in `copy` as well, on the same terms. That is faster than copying it afterwards.
    void operator()(const void* left, const void* right, void* out, void* copy, std::size_t count) const {
        function_(left, right, out, copy, count);
    }

private:
    Function function_;
};

/// Whether it is arithmetic on bytes, which count as unsigned, or logic on real numbers. The standard defines neither,
/// but Open MPI has the first and MPICH the second, and programs rely on that.
constexpr bool is_extension(Operation operation, Primitive primitive) {
    if (primitive == Primitive::byte) return operation < Operation::bitwise_and;
    return operation >= Operation::logical_and && operation <= Operation::logical_xor &&
           primitive >= Primitive::float16 && primitive <= Primitive::long_double;
}

/// The fastest kernel for this processor; null if `operation` has no meaning on `primitive`. Characters are integers.
Kernel choose_kernel(Operation operation, Primitive primitive);

/// The same, remembered, since choosing takes longer than a kernel does for one element. Both must be valid.
inline Kernel find_kernel(Operation operation, Primitive primitive) {
    // Relaxed: every thread would store the same.
    static constinit std::array<std::array<std::atomic<Kernel>, primitive_count>, operation_count> chosen{};
    std::atomic<Kernel>& slot = chosen[static_cast<std::size_t>(operation)][static_cast<std::size_t>(primitive)];
    if (const Kernel kernel = slot.load(std::memory_order_relaxed)) [[likely]] {
        return kernel;
    }
    const Kernel kernel = choose_kernel(operation, primitive);
    slot.store(kernel, std::memory_order_relaxed);
    return kernel;
}

}  // namespace minimpi::datatypes
