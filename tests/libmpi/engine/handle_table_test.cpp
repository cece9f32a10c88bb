#include <limits>
#include <map>
#include <random>
#include <set>

#include "libmpi/core/handles.hpp"
#include "tests/harness/catch.hpp"

using namespace minimpi;

TEST_CASE("a freed handle stays invalid however often its slot is reused") {
    static HandleTable table;
    int object = 0;
    CHECK(table.find(0) == nullptr);
    const std::uint32_t kept = table.add(&table);
    const std::uint32_t freed = table.add(&object);
    table.remove(freed);
    int revivals = 0;
    for (int reuse = 0; reuse < 1'000'000; ++reuse) {
        const std::uint32_t number = table.add(&object);
        revivals += table.find(freed) != nullptr;
        table.remove(number);
    }
    CHECK(revivals == 0);
    CHECK(table.find(kept) == &table);
    CHECK(table.find(kept + (std::uintptr_t{1} << 32)) == nullptr);
}

TEST_CASE("handles fit an int and keep their objects, as the table grows and its numbers wrap round") {
    static HandleTable table(HandleTable::first_number, HandleTable::last_number, HandleTable::last_number - 1000);
    std::mt19937 random(1);
    std::vector<int> objects(3000);
    std::map<std::uint32_t, void*> live;
    std::set<std::uint32_t> seen;
    for (int& object : objects) {
        const std::uint32_t number = table.add(&object);
        REQUIRE((number >= 4096 && number <= std::uint32_t{std::numeric_limits<int>::max()}));
        REQUIRE(seen.insert(number).second);
        live[number] = &object;
        if (random() % 3 == 0) continue;
        const auto chosen = std::next(live.begin(), static_cast<int>(random() % live.size()));
        table.remove(chosen->first);
        live.erase(chosen);
    }
    CHECK(*seen.begin() == HandleTable::first_number);
    for (const std::uint32_t number : seen)
        REQUIRE(table.find(number) == (live.contains(number) ? live[number] : nullptr));
    std::size_t visited = 0;
    table.for_each([&](void*) { ++visited; });
    CHECK(visited == live.size());
}
