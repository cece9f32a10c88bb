// What MPI's predefined datatypes hold. Datatypes with the same representation and meaning share one primitive.
#pragma once

#include <cstddef>
#include <cstdint>

namespace minimpi::datatypes {

enum class Primitive : std::uint8_t {
    byte,
    character,
    wide_character,

    int8,
    int16,
    int32,
    int64,
    int128,
    uint8,
    uint16,
    uint32,
    uint64,
    // Apart from int64 and uint64, since external32 gives them four bytes.
    signed_long,
    unsigned_long,

    // Zero is false; true is written as one.
    logical8,
    logical16,
    logical32,
    logical64,
    logical128,

    float16,
    float32,
    float64,
    float128,
    long_double,

    complex_float16,
    complex_float32,
    complex_float64,
    complex_float128,
    complex_long_double,

    // A value and an index, laid out as a Pair. Each counts as two basic elements.
    short_int,
    int_int,
    long_int,
    float_int,
    double_int,
    long_double_int,
    float_float,
    double_double,
};

inline constexpr std::size_t primitive_count = static_cast<std::size_t>(Primitive::double_double) + 1;

constexpr bool is_complex(Primitive primitive) {
    return primitive >= Primitive::complex_float16 && primitive <= Primitive::complex_long_double;
}

constexpr bool is_pair(Primitive primitive) { return primitive >= Primitive::short_int; }

template <class Value, class Index>
struct Pair {
    Value value;
    Index index;
};

// A hash of a type signature: the sequence of basic elements, wherever they lie.

/// Equal sequences have equal hashes, however they were put together. The hash is a polynomial modulo a prime, with
/// one coefficient per basic element.
class Signature {
public:
    /// Of the empty sequence.
    constexpr Signature() = default;
    constexpr explicit Signature(Primitive basic) : Signature(static_cast<std::uint64_t>(basic) + 1, base) {}

    constexpr std::uint64_t hash() const { return hash_; }
    constexpr bool operator==(const Signature&) const = default;

    constexpr Signature followed_by(Signature next) const {
        return {(multiply(hash_, next.shift_) + next.hash_) % prime, multiply(shift_, next.shift_)};
    }

    /// Takes time in proportion to the logarithm of `times`.
    constexpr Signature repeated(std::uint64_t times) const {
        Signature result;
        for (Signature power = *this; times != 0; times /= 2, power = power.followed_by(power)) {
            if (times % 2 != 0) result = result.followed_by(power);
        }
        return result;
    }

private:
    static constexpr std::uint64_t prime = (std::uint64_t{1} << 61) - 1;
    static constexpr std::uint64_t base = 0x13c6ef372fe94f82;

    constexpr Signature(std::uint64_t hash, std::uint64_t shift) : hash_(hash), shift_(shift) {}

    static constexpr std::uint64_t multiply(std::uint64_t a, std::uint64_t b) {
        const __uint128_t product = static_cast<__uint128_t>(a) * b;
        return static_cast<std::uint64_t>((product & prime) + (product >> 61)) % prime;
    }

    std::uint64_t hash_ = 0;
    std::uint64_t shift_ = 1;  // `base` to the power of the sequence's length
};

}  // namespace minimpi::datatypes
