// Floating-point formats that need more care than float and double.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace minimpi::datatypes {

/// IEEE 754 binary128.
#if defined(__x86_64__)
using Float128 = __float128;
#else
using Float128 = long double;
#endif

/// `store`, except that the six unused bytes of an x87 long double become zero, so that equal numbers have equal bits.
template <class T>
[[gnu::always_inline]] inline void store_value(std::byte* to, const T& value) {
    constexpr bool x87 = std::is_same_v<T, long double> && std::numeric_limits<long double>::digits == 64;
    constexpr std::size_t used = x87 ? 10 : sizeof value;
    std::memcpy(to, &value, used);
    std::memset(to + used, 0, sizeof value - used);
}

/// IEEE 754 binary16, computed as a float. It needs nothing of libm, which every rank would have to load.
class Float16 {
public:
    Float16() = default;

    /// Rounds to nearest, ties to even.
    Float16(float value) : bits_(static_cast<std::uint16_t>((std::signbit(value) ? sign : 0) | encode(value))) {}

    operator float() const {
        const int exponent = (bits_ & infinity) >> fraction_bits;
        const int fraction = bits_ & (hidden_bit - 1);
        float magnitude = fraction == 0 ? INFINITY : NAN;
        if (exponent == 0) {
            magnitude = static_cast<float>(fraction) * power_of_two(least_exponent);
        } else if ((bits_ & infinity) != infinity) {
            magnitude = static_cast<float>(hidden_bit + fraction) * power_of_two(least_exponent + exponent - 1);
        }
        return (bits_ & sign) != 0 ? -magnitude : magnitude;
    }

private:
    static constexpr int sign = 0x8000;
    static constexpr int infinity = 0x7c00;
    static constexpr int not_a_number = 0x7e00;
    static constexpr int fraction_bits = 10;
    static constexpr int hidden_bit = 1 << fraction_bits;
    static constexpr int least_exponent = -24;  // of the smallest positive number

    // These three are for normal floats, which have 23 bits of fraction and an exponent with a bias of 127.
    static float power_of_two(int exponent) { return std::bit_cast<float>((exponent + 127) << 23); }
    static int exponent_of(float positive) { return (std::bit_cast<int>(positive) >> 23) - 127; }
    static int nearest_integer(float positive) { return static_cast<int>(positive + 0x1p23F - 0x1p23F); }

    static int encode(float value) {
        const float magnitude = std::fabs(value);
        if (std::isnan(value)) return not_a_number;
        if (magnitude >= 0x1p16F) return infinity;
        const int last_place = magnitude < 0x1p-14F ? least_exponent : exponent_of(magnitude) - fraction_bits;
        // The hidden bit, and a carry out of rounding, count into the exponent.
        const int significand = nearest_integer(magnitude * power_of_two(-last_place));
        return ((last_place - least_exponent) << fraction_bits) + significand;
    }

    std::uint16_t bits_;
};

}  // namespace minimpi::datatypes
