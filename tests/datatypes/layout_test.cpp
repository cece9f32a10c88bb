#include <array>
#include <limits>

#include "datatypes/buffer.hpp"
#include "datatypes/constructors.hpp"
#include "datatypes/external32.hpp"
#include "datatypes/runs.hpp"
#include "tests/harness/catch.hpp"

namespace minimpi::datatypes {
namespace {

const Layout& ints = layout_of(Primitive::int32);
const Layout& doubles = layout_of(Primitive::float64);

template <class T>
Buffer buffer_of(T& value, Primitive primitive) {
    return {reinterpret_cast<std::byte*>(&value), 1, &layout_of(primitive)};
}

std::vector<int> external32_of(const Buffer& buffer) {
    std::vector<unsigned char> bytes(external32_size(buffer));
    pack_external32(buffer, reinterpret_cast<std::byte*>(bytes.data()));
    return {bytes.begin(), bytes.end()};
}

template <class T>
T through_external32(T value, Primitive primitive) {
    std::array<std::byte, 32> external{};
    pack_external32(buffer_of(value, primitive), external.data());
    T result{};
    unpack_external32(external.data(), buffer_of(result, primitive));
    return result;
}

TEST_CASE("a huge layout is described and searched without walking it") {
    const Count billion = 1'000'000'000;
    const LayoutRef row = make_vector(billion, 1, 8, ints);
    const LayoutRef plane = make_vector(billion, 1, 8 * billion, *row);
    std::vector<Count> offsets;
    for_each_run(*plane, plane->size() - 6, 6, [&](Run run) { offsets.push_back(run.offset); });
    CHECK(offsets == std::vector<Count>{8 * billion * billion - 14, 8 * billion * billion - 8});
    CHECK(count_basic_elements(*plane, plane->size() - 4) == billion * billion - 1);
    CHECK(signature_of(*plane, plane->size()) == signature_of(ints, plane->size()));
}

TEST_CASE("a face of a cube is one series of runs, and a corner is none") {
    const auto series_of = [](Count length, Count rows) {
        const std::array dimensions{Selection{10, 3, length, 10}, Selection{10, 0, rows, 10}, Selection{10, 0, 10, 10}};
        return make_array_section(dimensions, byte_layout())->description().series;
    };
    const RunSeries face = series_of(2, 10);
    CHECK(std::tuple(face.offset, face.size, face.count, face.stride) == std::tuple(3, 2U, 100, 10));
    CHECK(series_of(2, 9).count == 0);
}

TEST_CASE("sizes and bounds that overflow are refused") {
    constexpr Count most = std::numeric_limits<Count>::max();
    CHECK(make_contiguous(most, byte_layout())->size() == most);
    CHECK_THROWS_AS(make_contiguous(most / 2, ints), LayoutError);
    CHECK_THROWS_AS(make_vector(most / 2, 1, 0, ints), LayoutError);
    CHECK_THROWS_AS(make_vector(4, 1, -most / 2, ints), LayoutError);
    CHECK_THROWS_AS(make_indexed({{most - 2, 1, &ints}}), LayoutError);
    CHECK_THROWS_AS(make_indexed({{-most, 1, &ints}, {8, 1, &ints}}), LayoutError);
    CHECK_THROWS_AS(make_resized(ints, 1, most), LayoutError);
    CHECK_THROWS_AS(size_of_basic_elements(ints, most), LayoutError);
}

TEST_CASE("layouts nest up to the limit and no further") {
    LayoutRef layout = make_vector(2, 1, 2, byte_layout());
    for (int depth = 1; depth < max_nesting_depth; ++depth) layout = make_contiguous(1, *layout);
    CHECK_THROWS_WITH(make_contiguous(1, *layout), ContainsSubstring("1000 levels"));

    std::array memory{std::byte{1}, std::byte{2}, std::byte{3}};
    Bytes packed(2);
    pack({memory.data(), 1, layout.get()}, 0, packed);
    CHECK(packed == Bytes{std::byte{1}, std::byte{3}});
}

TEST_CASE("displacements from a null base are addresses") {
    const std::array values{5, 6};
    const auto address = [&](int i) { return reinterpret_cast<Count>(&values[i]); };
    const LayoutRef reversed = make_indexed({{address(1), 1, &ints}, {address(0), 1, &ints}});
    std::array<int, 2> packed{};
    pack({nullptr, 1, reversed.get()}, 0, std::as_writable_bytes(std::span(packed)));
    CHECK(packed == std::array{6, 5});
}

TEST_CASE("strided runs of every size are copied, through more than one staging buffer") {
    for (Count size = 1; size <= 70; ++size) {
        const Count count = 20'000 / size;
        const LayoutRef wide = make_vector(count, size, size + 3, byte_layout());
        const LayoutRef narrow = make_vector(count, size, size + 1, byte_layout());
        Bytes from(wide->extent());
        Bytes to(narrow->extent());
        Bytes expected(to.size());
        for (Count i = 0; i < count * size; ++i) {
            from[i + i / size * 3] = expected[i + i / size] = static_cast<std::byte>(1 + i % 251);
        }
        copy({from.data(), 1, wide.get()}, {to.data(), 1, narrow.get()});
        CAPTURE(size);
        REQUIRE(to == expected);
    }
}

TEST_CASE("a marker sets one bound, also in layouts built on its struct, and the data sets the other") {
    const LayoutRef lower = make_lower_bound_marker();
    const LayoutRef upper = make_upper_bound_marker();
    const auto bounds = [](const LayoutRef& layout) {
        return std::pair(layout->lower_bound(), layout->lower_bound() + layout->extent());
    };
    using Bounds = std::pair<Count, Count>;
    const LayoutRef both = make_struct({{-3, 1, lower.get()}, {0, 1, &ints}, {6, 1, upper.get()}});
    CHECK(bounds(make_contiguous(2, *both)) == Bounds(-3, 15));

    const LayoutRef cut = make_struct({{4, 3, &ints}, {9, 1, upper.get()}});
    CHECK(bounds(cut) == Bounds(4, 9));
    CHECK(bounds(make_struct({{0, 1, cut.get()}, {-8, 9, &ints}})) == Bounds(-8, 9));

    const LayoutRef raised = make_struct({{0, 3, &ints}, {2, 1, lower.get()}});
    CHECK(bounds(raised) == Bounds(2, 14));
    CHECK(bounds(make_struct({{0, 1, raised.get()}, {-8, 1, &ints}, {18, 1, &ints}})) == Bounds(2, 22));
}

TEST_CASE("a layout names its primitive only if it has just one") {
    const Layout& pairs = layout_of(Primitive::int_int);
    CHECK(make_vector(3, 2, 40, pairs)->primitive() == Primitive::int_int);
    CHECK(make_struct({{0, 1, &ints}, {8, 0, &doubles}, {16, 2, &ints}})->primitive() == Primitive::int32);
    CHECK(!make_struct({{0, 1, &ints}, {8, 1, &doubles}, {16, 2, &ints}})->primitive());
}

TEST_CASE("signatures differ with the order, kind and number of elements") {
    const LayoutRef int_first = make_struct({{0, 1, &ints}, {8, 1, &doubles}});
    const LayoutRef double_first = make_struct({{0, 1, &doubles}, {8, 1, &ints}});
    CHECK(signature_of(*double_first, 24) == signature_of(layout_of(Primitive::double_int), 24));
    CHECK(signature_of(*int_first, 12).hash() != signature_of(*double_first, 12).hash());
    CHECK(signature_of(ints, 8).hash() != signature_of(layout_of(Primitive::float32), 8).hash());
    CHECK(signature_of(byte_layout(), 1).hash() != signature_of(byte_layout(), 2).hash());
}

TEST_CASE("external32 has its own formats for long, wchar_t, long double and complex numbers") {
    long negative = -2;
    wchar_t euro = 0x20ac;
    long double real = -1.5L;
    std::array complex{1.0F, -2.0F};
    CHECK(external32_of(buffer_of(negative, Primitive::signed_long)) == std::vector{0xff, 0xff, 0xff, 0xfe});
    CHECK(external32_of(buffer_of(euro, Primitive::wide_character)) == std::vector{0x20, 0xac});
    CHECK(external32_of(buffer_of(real, Primitive::long_double)) ==
          std::vector{0xbf, 0xff, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
    CHECK(external32_of(buffer_of(complex, Primitive::complex_float32)) ==
          std::vector{0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0});

    CHECK(through_external32(negative, Primitive::signed_long) == negative);
    CHECK(through_external32(0xfffffffeUL, Primitive::unsigned_long) == 0xfffffffeUL);
    CHECK(through_external32(1.0L / 3, Primitive::long_double) == 1.0L / 3);
}

}  // namespace
}  // namespace minimpi::datatypes
