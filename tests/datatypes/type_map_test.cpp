#include "tests/datatypes/type_map.hpp"

#include "datatypes/buffer.hpp"
#include "datatypes/external32.hpp"
#include "datatypes/runs.hpp"
#include "tests/harness/catch.hpp"

namespace minimpi::datatypes::model {
namespace {

bool consecutive(const std::vector<Count>& bytes) {
    return std::adjacent_find(bytes.begin(), bytes.end(), [](Count a, Count b) { return b != a + 1; }) == bytes.end();
}

/// Some elements of a random layout, in memory that ends where their data ends.
struct Trial {
    explicit Trial(unsigned seed) : generator(seed), sample(generator.sample(1 + static_cast<int>(seed % 4))) {
        count = generator.between(1, sample.map.entries.size() < 4 && seed % 5 == 0 ? 300 : 5);
        for (Count i = 0; i < count; ++i) {
            for (Entry entry : sample.map.entries) {
                all.entries.push_back({entry.basic, entry.displacement + i * sample.map.extent(), entry.size});
            }
        }
        bytes = all.bytes();
        if (bytes.empty()) return;
        lowest = *std::min_element(bytes.begin(), bytes.end());
        memory.resize(*std::max_element(bytes.begin(), bytes.end()) + 1 - lowest);
        for (std::size_t i = 0; i < memory.size(); ++i) memory[i] = static_cast<std::byte>(1 + (i + seed) % 251);
    }

    Buffer buffer_in(Bytes& storage) const { return {displace(storage.data(), -lowest), count, sample.layout.get()}; }
    std::byte at(Count displacement) const { return memory[displacement - lowest]; }

    /// Memory in which only packed bytes `begin` to `end` are set.
    Bytes only(std::size_t begin, std::size_t end) const {
        Bytes expected(memory.size());
        for (std::size_t i = begin; i < end; ++i) expected[bytes[i] - lowest] = at(bytes[i]);
        return expected;
    }

    Generator generator;
    Sample sample;
    Count count = 0;
    TypeMap all;
    std::vector<Count> bytes;
    Count lowest = 0;
    Bytes memory;
};

void for_random_layouts(void (*check)(Trial&)) {
    for (unsigned seed = 0; seed < 1500; ++seed) {
        CAPTURE(seed);
        Trial trial(seed);
        check(trial);
    }
}

void check_range(Trial& trial, std::size_t begin, std::size_t end) {
    CAPTURE(begin, end);
    Bytes expected;
    for (std::size_t i = begin; i < end; ++i) expected.push_back(trial.at(trial.bytes[i]));
    Bytes packed(end - begin);
    pack(trial.buffer_in(trial.memory), begin, packed);
    REQUIRE(packed == expected);

    Bytes unpacked(trial.memory.size());
    unpack(packed, trial.buffer_in(unpacked), begin);
    REQUIRE(unpacked == trial.only(begin, end));

    std::vector<Count> visited;
    bool maximal = true;
    for_each_run(*trial.sample.layout, begin, end - begin, [&](Run run) {
        maximal = maximal && run.size > 0 && (visited.empty() || visited.back() + 1 != run.offset);
        for (std::size_t i = 0; i < run.size; ++i) visited.push_back(run.offset + static_cast<Count>(i));
    });
    REQUIRE(maximal);
    REQUIRE(visited == std::vector<Count>(trial.bytes.begin() + begin, trial.bytes.begin() + end));
}

TEST_CASE("a layout has the size and bounds of its type map") {
    for_random_layouts([](Trial& trial) {
        const Layout& layout = *trial.sample.layout;
        const std::vector<Count> bytes = trial.sample.map.bytes();
        REQUIRE(layout.size() == bytes.size());
        REQUIRE(layout.lower_bound() == trial.sample.map.lower);
        REQUIRE(layout.extent() == trial.sample.map.extent());
        REQUIRE(layout.contiguous() == consecutive(bytes));
        REQUIRE(trial.buffer_in(trial.memory).contiguous() == consecutive(trial.bytes));
        if (bytes.empty()) return;
        REQUIRE(layout.true_lower_bound() == *std::min_element(bytes.begin(), bytes.end()));
        REQUIRE(layout.true_lower_bound() + layout.true_extent() == *std::max_element(bytes.begin(), bytes.end()) + 1);
    });
}

TEST_CASE("any range of the packed form touches the bytes of the type map and no others") {
    for_random_layouts([](Trial& trial) {
        check_range(trial, 0, trial.bytes.size());
        for (int i = 0; i < 3; ++i) {
            const Count begin = trial.generator.between(0, std::ssize(trial.bytes));
            check_range(trial, begin, trial.generator.between(begin, std::ssize(trial.bytes)));
        }
    });
}

TEST_CASE("a copy between scattered buffers stops where the shorter ends") {
    for_random_layouts([](Trial& trial) {
        Bytes target(trial.memory.size());
        const Buffer from = trial.buffer_in(trial.memory).elements(0, trial.generator.between(0, trial.count));
        copy(from, trial.buffer_in(target));
        REQUIRE(target == trial.only(0, from.size()));
    });
}

TEST_CASE("a prefix has the basic elements and signature of the type map's first entries") {
    for_random_layouts([](Trial& trial) {
        const Layout& layout = *trial.sample.layout;
        const Count elements = trial.generator.between(0, std::ssize(trial.all.entries));
        std::size_t size = 0;
        Signature signature;
        for (Count i = 0; i < elements; ++i) {
            size += trial.all.entries[i].size;
            signature = signature.followed_by(Signature(trial.all.entries[i].basic));
        }
        REQUIRE(count_basic_elements(layout, size) == elements);
        REQUIRE(size_of_basic_elements(layout, elements) == size);
        REQUIRE(signature_of(layout, size) == signature);
        if (elements > 0 && trial.all.entries[elements - 1].size > 1) REQUIRE(!count_basic_elements(layout, size - 1));
    });
}

TEST_CASE("external32 holds each entry with its highest byte first") {
    for_random_layouts([](Trial& trial) {
        Bytes expected;
        for (Entry entry : trial.all.entries) {
            for (Count i = entry.size - 1; i >= 0; --i) expected.push_back(trial.at(entry.displacement + i));
        }
        Bytes external(external32_size(trial.buffer_in(trial.memory)));
        pack_external32(trial.buffer_in(trial.memory), external.data());
        REQUIRE(external == expected);

        Bytes unpacked(trial.memory.size());
        unpack_external32(external.data(), trial.buffer_in(unpacked));
        REQUIRE(unpacked == trial.only(0, trial.bytes.size()));
    });
}

}  // namespace
}  // namespace minimpi::datatypes::model
