#include "datatypes/reduction.hpp"

#include <array>
#include <bit>
#include <random>

#include "datatypes/floats.hpp"
#include "support/bytes.hpp"
#include "tests/harness/catch.hpp"

namespace minimpi::datatypes {
namespace {

constexpr std::array arithmetic{Operation::sum, Operation::product, Operation::minimum, Operation::maximum};
constexpr std::array logical{Operation::logical_and, Operation::logical_or, Operation::logical_xor};
constexpr std::array bitwise{Operation::bitwise_and, Operation::bitwise_or, Operation::bitwise_xor};

template <class T>
T expected_result(Operation operation, T left, T right) {
    // Wide enough to compare any T. Only the low bits of a product count.
    const auto a = static_cast<__int128_t>(+left);
    const auto b = static_cast<__int128_t>(+right);
    const auto as_result = [](__int128_t wide) { return static_cast<T>(static_cast<std::int64_t>(wide)); };
    switch (operation) {
        case Operation::sum: return as_result(a + b);
        case Operation::product: return as_result(static_cast<__int128_t>(static_cast<__uint128_t>(a) * b));
        case Operation::minimum: return a < b ? left : right;
        case Operation::maximum: return a > b ? left : right;
        case Operation::logical_and: return as_result(a != 0 && b != 0);
        case Operation::logical_or: return as_result(a != 0 || b != 0);
        case Operation::logical_xor: return as_result((a != 0) != (b != 0));
        case Operation::bitwise_and: return as_result(a & b);
        case Operation::bitwise_or: return as_result(a | b);
        default: return as_result(a ^ b);
    }
}

/// On misaligned arrays, with the result in place of either input or in a third, and its copy too.
template <class T>
void check_kernels(Primitive primitive, std::span<const Operation> operations) {
    constexpr std::array values{-45, -30, -1, 0, 1, 15, 44};
    std::mt19937 random(1);
    for (const Operation operation : operations) {
        for (const std::size_t count : {0, 1, 7, 32, 71, 1300 / static_cast<int>(sizeof(T))}) {
            for (const auto& [out, copy] : {std::pair{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}}) {
                std::array<Bytes, 3> arrays;
                for (Bytes& array : arrays) array.resize(1 + count * sizeof(T));
                const auto element = [&](std::size_t array, std::size_t i) {
                    return arrays[array].data() + 1 + i * sizeof(T);
                };
                std::vector<T> expected;
                for (std::size_t i = 0; i < count; ++i) {
                    const auto pick = [&] { return static_cast<T>(values[random() % values.size()]); };
                    store(element(0, i), pick());
                    store(element(1, i), pick());
                    expected.push_back(expected_result(operation, load<T>(element(0, i)), load<T>(element(1, i))));
                }
                find_kernel(operation, primitive)(element(0, 0), element(1, 0), element(out, 0), element(copy, 0),
                                                  count);
                std::size_t wrong = 0;
                for (const int array : {out, copy}) {
                    for (std::size_t i = 0; i < count; ++i) wrong += load<T>(element(array, i)) != expected[i];
                }
                CAPTURE(primitive, operation, count, out, copy);
                REQUIRE(wrong == 0);
            }
        }
    }
}

template <class T>
void check_integer(Primitive primitive) {
    check_kernels<T>(primitive, arithmetic);
    check_kernels<T>(primitive, logical);
    check_kernels<T>(primitive, bitwise);
}

template <class T>
void check_complex(Primitive primitive) {
    using Pairs = std::array<T, 4>;
    const Pairs left{1, 2, 0, 1};
    const Pairs right{3, -4, 0, 1};
    Pairs out = left;
    find_kernel(Operation::sum, primitive)(out.data(), right.data(), out.data(), 2);
    CHECK((out == Pairs{4, -2, 0, 2}));
    out = right;
    find_kernel(Operation::product, primitive)(left.data(), out.data(), out.data(), 2);
    CHECK((out == Pairs{11, 2, -1, 0}));
}

template <class Value, class Index>
void check_pair(Primitive primitive) {
    using Pairs = std::array<Pair<Value, Index>, 4>;
    const Pairs left{{{1, 9}, {5, 9}, {3, 2}, {3, 7}}};
    const Pairs right{{{2, 4}, {-5, 4}, {3, 4}, {3, 4}}};
    const auto reduce = [&](Operation operation) {
        Pairs out = right;
        find_kernel(operation, primitive)(left.data(), out.data(), out.data(), out.size());
        std::vector<int> flat;
        for (const auto& pair : out)
            flat.insert(flat.end(), {static_cast<int>(pair.value), static_cast<int>(pair.index)});
        return flat;
    };
    CHECK(reduce(Operation::minimum_location) == std::vector{1, 9, -5, 4, 3, 2, 3, 4});
    CHECK(reduce(Operation::maximum_location) == std::vector{2, 4, 5, 9, 3, 2, 3, 4});
}

TEST_CASE("integer kernels agree with plain arithmetic") {
    check_integer<char>(Primitive::character);
    check_integer<std::int8_t>(Primitive::int8);
    check_integer<std::int16_t>(Primitive::int16);
    check_integer<std::int32_t>(Primitive::int32);
    check_integer<std::int64_t>(Primitive::int64);
    check_integer<__int128_t>(Primitive::int128);
    check_integer<std::uint8_t>(Primitive::uint8);
    check_integer<std::uint16_t>(Primitive::uint16);
    check_integer<std::uint32_t>(Primitive::uint32);
    check_integer<std::uint64_t>(Primitive::uint64);
    check_integer<long>(Primitive::signed_long);
    check_integer<unsigned long>(Primitive::unsigned_long);
    check_kernels<std::uint8_t>(Primitive::byte, bitwise);
    check_kernels<std::int8_t>(Primitive::logical8, logical);
    check_kernels<std::int16_t>(Primitive::logical16, logical);
    check_kernels<std::int32_t>(Primitive::logical32, logical);
    check_kernels<std::int64_t>(Primitive::logical64, logical);
    check_kernels<__int128_t>(Primitive::logical128, logical);
}

TEST_CASE("floating-point kernels agree with plain arithmetic") {
    check_kernels<float>(Primitive::float32, arithmetic);
    check_kernels<double>(Primitive::float64, arithmetic);
    check_kernels<Float128>(Primitive::float128, arithmetic);
    check_kernels<long double>(Primitive::long_double, arithmetic);
    check_complex<Float16>(Primitive::complex_float16);
    check_complex<float>(Primitive::complex_float32);
    check_complex<double>(Primitive::complex_float64);
    check_complex<Float128>(Primitive::complex_float128);
    check_complex<long double>(Primitive::complex_long_double);
}

TEST_CASE("the location of an extreme is the lowest index that has it") {
    check_pair<short, int>(Primitive::short_int);
    check_pair<int, int>(Primitive::int_int);
    check_pair<long, int>(Primitive::long_int);
    check_pair<float, int>(Primitive::float_int);
    check_pair<double, int>(Primitive::double_int);
    check_pair<long double, int>(Primitive::long_double_int);
    check_pair<float, float>(Primitive::float_float);
    check_pair<double, double>(Primitive::double_double);
}

TEST_CASE("an operation that MPI does not define has no kernel") {
    CHECK(!find_kernel(Operation::bitwise_and, Primitive::float64));
    CHECK(!find_kernel(Operation::maximum, Primitive::complex_float32));
    CHECK(!find_kernel(Operation::sum, Primitive::logical8));
    CHECK(!find_kernel(Operation::sum, Primitive::double_int));
    CHECK(!find_kernel(Operation::minimum_location, Primitive::int32));
}

TEST_CASE("half precision keeps every value and rounds to even") {
    const auto bits = [](float value) { return std::bit_cast<std::uint16_t>(Float16(value)); };
    int changed = 0;
    for (std::uint16_t pattern = 0; pattern <= 0x7c00; ++pattern)
        changed += bits(std::bit_cast<Float16>(pattern)) != pattern;
    CHECK(changed == 0);
    CHECK(bits(-2) == 0xc000);
    CHECK(bits(0x1p-24F) == 1);
    CHECK(bits(65519) == 0x7bff);
    CHECK(bits(65520) == 0x7c00);
    CHECK(bits(2049) == bits(2048));
    CHECK(bits(2051) == bits(2052));
}

}  // namespace
}  // namespace minimpi::datatypes
