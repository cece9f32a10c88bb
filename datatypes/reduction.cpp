#include "datatypes/reduction.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "datatypes/floats.hpp"
#include "support/bytes.hpp"
#include "support/cpu.hpp"

namespace minimpi::datatypes {
namespace {

/// `a = a op b`, for numbers and for vectors of them.
template <Operation operation, class T>
[[gnu::always_inline]] inline void combine(T& a, const T& b) {
    const T zero{};
    if constexpr (operation == Operation::sum) a = a + b;
    if constexpr (operation == Operation::product) a = a * b;
    if constexpr (operation == Operation::minimum) a = b < a ? b : a;
    if constexpr (operation == Operation::maximum) a = b > a ? b : a;
    if constexpr (operation == Operation::logical_and) a = ((a != zero) & (b != zero)) ? zero + 1 : zero;
    if constexpr (operation == Operation::logical_or) a = ((a != zero) | (b != zero)) ? zero + 1 : zero;
    if constexpr (operation == Operation::logical_xor) a = ((a != zero) ^ (b != zero)) ? zero + 1 : zero;
    if constexpr (operation == Operation::bitwise_and) a = a & b;
    if constexpr (operation == Operation::bitwise_or) a = a | b;
    if constexpr (operation == Operation::bitwise_xor) a = a ^ b;
}

struct Operands {
    const std::byte* left;
    const std::byte* right;
    std::byte* out;
    std::byte* copy;

    Operands(const void* left_array, const void* right_array, void* out_array, void* copy_array)
        : left(static_cast<const std::byte*>(left_array)),
          right(static_cast<const std::byte*>(right_array)),
          out(static_cast<std::byte*>(out_array)),
          copy(static_cast<std::byte*>(copy_array)) {}

    /// Storing twice to one place costs less than asking whether it is one.
    template <class T>
    [[gnu::always_inline]] void put(std::size_t at, const T& value) const {
        store_value(out + at, value);
        store_value(copy + at, value);
    }
};

template <Operation operation, class T>
[[gnu::always_inline]] inline void combine_at(Operands arrays, std::size_t at) {
    T a;
    T b;
    std::memcpy(&a, arrays.left + at, sizeof a);
    std::memcpy(&b, arrays.right + at, sizeof b);
    combine<operation>(a, b);
    arrays.put(at, a);
}

/// Combines the Ts from byte `at` on while they fit before `end`, and returns where it stopped.
template <Operation operation, class T>
[[gnu::always_inline]] inline std::size_t combine_range(Operands arrays, std::size_t at, std::size_t end) {
    for (; at + sizeof(T) <= end; at += sizeof(T)) combine_at<operation, T>(arrays, at);
    return at;
}

/// Written with vectors, since a compiler does not vectorise loops whose arrays may coincide.
template <Operation operation, class T, std::size_t width>
[[gnu::always_inline]] inline void combine_vectors(Operands arrays, std::size_t count) {
    using Wide [[gnu::vector_size(width)]] = T;
    // A vector of one lane, unlike a small integer, is not promoted to an int that could overflow.
    using Single [[gnu::vector_size(sizeof(T))]] = T;
    if (count == 1) {
        combine_range<operation, Single>(arrays, 0, sizeof(T));
        return;
    }
    // Operands often lie in another core's cache, and the processor's own prefetcher stops at each page.
    constexpr std::size_t distance = KiB;
    const auto ask_for = [&](std::size_t at) __attribute__((always_inline)) {
        // First, since they may be operands too, whose lines would otherwise have to be asked for twice.
        prefetch_for_writing(arrays.out + at);
        prefetch_for_writing(arrays.copy + at);
        __builtin_prefetch(arrays.left + at);
        __builtin_prefetch(arrays.right + at);
    };
    for (std::size_t at = cache_line; at < std::min(count * sizeof(T), distance); at += cache_line) ask_for(at);
    std::size_t done = 0;
    for (; done + distance + cache_line <= count * sizeof(T); done += cache_line) {
        ask_for(done + distance);
        for (std::size_t at = 0; at < cache_line; at += width) combine_at<operation, Wide>(arrays, done + at);
    }
    done = combine_range<operation, Wide>(arrays, done, count * sizeof(T));
    combine_range<operation, Single>(arrays, done, count * sizeof(T));
}

template <Operation operation, class T>
void portable_kernel(const void* left, const void* right, void* out, void* copy, std::size_t count) {
    combine_vectors<operation, T, 16>({left, right, out, copy}, count);
}

#if defined(__x86_64__)
template <Operation operation, class T>
[[gnu::target("avx2")]] void avx2_kernel(const void* left, const void* right, void* out, void* copy,
                                         std::size_t count) {
    combine_vectors<operation, T, 32>({left, right, out, copy}, count);
}
#endif

template <Operation operation, class T>
void scalar_kernel(const void* left, const void* right, void* out, void* copy, std::size_t count) {
    combine_range<operation, T>({left, right, out, copy}, 0, count * sizeof(T));
}

template <class T>
void complex_product_kernel(const void* left, const void* right, void* out, void* copy, std::size_t count) {
    const Operands arrays(left, right, out, copy);
    for (std::size_t real = 0; real < 2 * count * sizeof(T); real += 2 * sizeof(T)) {
        const std::size_t imaginary = real + sizeof(T);
        const T a = load<T>(arrays.left + real);
        const T b = load<T>(arrays.left + imaginary);
        const T c = load<T>(arrays.right + real);
        const T d = load<T>(arrays.right + imaginary);
        arrays.put<T>(real, a * c - b * d);
        arrays.put<T>(imaginary, a * d + b * c);
    }
}

template <Operation operation, class Value, class Index>
void location_kernel(const void* left, const void* right, void* out, void* copy, std::size_t count) {
    using Members = Pair<Value, Index>;
    const Operands arrays(left, right, out, copy);
    for (std::size_t at = 0; at < count * sizeof(Members); at += sizeof(Members)) {
        const std::size_t index_at = at + offsetof(Members, index);
        const Members a{load<Value>(arrays.left + at), load<Index>(arrays.left + index_at)};
        const Members b{load<Value>(arrays.right + at), load<Index>(arrays.right + index_at)};
        const bool better = operation == Operation::minimum_location ? b.value < a.value : b.value > a.value;
        const Members& best = better || (b.value == a.value && b.index < a.index) ? b : a;
        arrays.put(at, best.value);
        arrays.put(index_at, best.index);
    }
}

template <Operation operation, class T>
Kernel best_kernel() {
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 8) {
#if defined(__x86_64__)
        if (has_avx2()) return avx2_kernel<operation, T>;
#endif
        return portable_kernel<operation, T>;
    } else {
        return scalar_kernel<operation, T>;
    }
}

template <class T>
void complex_sum_kernel(const void* left, const void* right, void* out, void* copy, std::size_t count) {
    best_kernel<Operation::sum, T>()(left, right, out, copy, 2 * count);
}

/// The kernel for `operation` if it is one of `candidates`.
template <class T, Operation... candidates>
Kernel kernel_among(Operation operation) {
    Kernel found;
    ((found = operation == candidates ? best_kernel<candidates, T>() : found), ...);
    return found;
}

template <class T>
Kernel logical_kernel(Operation operation) {
    return kernel_among<T, Operation::logical_and, Operation::logical_or, Operation::logical_xor>(operation);
}

template <class T>
Kernel bitwise_kernel(Operation operation) {
    return kernel_among<T, Operation::bitwise_and, Operation::bitwise_or, Operation::bitwise_xor>(operation);
}

/// Only comparison depends on the sign, and unsigned arithmetic is what wraps round.
template <class T, class Unsigned = std::make_unsigned_t<T>>
Kernel integer_kernel(Operation operation) {
    if (Kernel kernel = kernel_among<Unsigned, Operation::sum, Operation::product>(operation)) return kernel;
    if (Kernel kernel = kernel_among<T, Operation::minimum, Operation::maximum>(operation)) return kernel;
    if (Kernel kernel = logical_kernel<Unsigned>(operation)) return kernel;
    return bitwise_kernel<Unsigned>(operation);
}

template <class T>
Kernel real_kernel(Operation operation) {
    if constexpr (std::is_floating_point_v<T>) {
        if (Kernel kernel = logical_kernel<T>(operation)) return kernel;
    }
    return kernel_among<T, Operation::sum, Operation::product, Operation::minimum, Operation::maximum>(operation);
}

template <class T>
Kernel complex_kernel(Operation operation) {
    if (operation == Operation::sum) return complex_sum_kernel<T>;
    return operation == Operation::product ? complex_product_kernel<T> : Kernel();
}

template <class Value, class Index>
Kernel pair_kernel(Operation operation) {
    if (operation == Operation::minimum_location) return location_kernel<Operation::minimum_location, Value, Index>;
    if (operation == Operation::maximum_location) return location_kernel<Operation::maximum_location, Value, Index>;
    return {};
}

}  // namespace

Kernel choose_kernel(Operation operation, Primitive primitive) {
    switch (primitive) {
        using enum Primitive;
        case byte: return integer_kernel<std::uint8_t>(operation);
        case character: return choose_kernel(operation, std::is_signed_v<char> ? int8 : uint8);
        case wide_character: return {};

        case int8: return integer_kernel<std::int8_t>(operation);
        case int16: return integer_kernel<std::int16_t>(operation);
        case int32: return integer_kernel<std::int32_t>(operation);
        case int64: return integer_kernel<std::int64_t>(operation);
        case int128: return integer_kernel<__int128_t, __uint128_t>(operation);
        case uint8: return integer_kernel<std::uint8_t>(operation);
        case uint16: return integer_kernel<std::uint16_t>(operation);
        case uint32: return integer_kernel<std::uint32_t>(operation);
        case uint64: return integer_kernel<std::uint64_t>(operation);
        case signed_long: return integer_kernel<long>(operation);
        case unsigned_long: return integer_kernel<unsigned long>(operation);

        case logical8: return logical_kernel<std::uint8_t>(operation);
        case logical16: return logical_kernel<std::uint16_t>(operation);
        case logical32: return logical_kernel<std::uint32_t>(operation);
        case logical64: return logical_kernel<std::uint64_t>(operation);
        case logical128: return logical_kernel<__uint128_t>(operation);

        case float16: return real_kernel<Float16>(operation);
        case float32: return real_kernel<float>(operation);
        case float64: return real_kernel<double>(operation);
        case float128: return real_kernel<Float128>(operation);
        case long_double: return real_kernel<long double>(operation);

        case complex_float16: return complex_kernel<Float16>(operation);
        case complex_float32: return complex_kernel<float>(operation);
        case complex_float64: return complex_kernel<double>(operation);
        case complex_float128: return complex_kernel<Float128>(operation);
        case complex_long_double: return complex_kernel<long double>(operation);

        case short_int: return pair_kernel<short, int>(operation);
        case int_int: return pair_kernel<int, int>(operation);
        case long_int: return pair_kernel<long, int>(operation);
        case float_int: return pair_kernel<float, int>(operation);
        case double_int: return pair_kernel<double, int>(operation);
        case long_double_int: return pair_kernel<long double, int>(operation);
        case float_float: return pair_kernel<float, float>(operation);
        case double_double: return pair_kernel<double, double>(operation);
    }
    return {};
}

}  // namespace minimpi::datatypes
