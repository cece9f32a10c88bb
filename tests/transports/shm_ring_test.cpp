#include <deque>
#include <random>

#include "tests/harness/catch.hpp"
#include "transports/shm/ring.hpp"

TEST_CASE("a ring gives back exactly what was written, even payload that looks like its headers") {
    using namespace minimpi;
    using namespace minimpi::transports::shm;
    alignas(cache_line) std::array<std::byte, 30 * cache_line> lines{};
    std::atomic<std::uint64_t> consumed = 0;
    RingWriter writer({lines, &consumed});
    RingReader reader({lines, &consumed});

    std::mt19937 random(1);
    std::deque<Bytes> expected;
    int refusals = 0;
    for (int step = 0; step < 20000; ++step) {
        // Runs of small records let the writer believe that no old payload is left.
        const std::size_t size = 1 + random() % (step / 200 % 2 ? 56 : lines.size() / 3);
        if (random() % 2 == 0) {
            std::byte* room = writer.reserve(size);
            refusals += !room;
            REQUIRE((room || reader.peek()));
            if (!room) continue;
            Bytes& payload = expected.emplace_back(size);
            for (std::size_t at = 0; at + 8 <= size; at += 8) {
                // What a header in this place would say one, two or three laps later.
                const std::uint64_t position = writer.passed() + RingEnd::header_size + at;
                store<std::uint64_t>(&payload[at], (position + (1 + random() % 3) * lines.size()) | 1);
            }
            std::memcpy(room, payload.data(), size);
            writer.commit(RecordKind::frame);
        } else if (const std::optional<Record> record = reader.peek()) {
            if (record->kind == RecordKind::frame) {
                REQUIRE(!expected.empty());
                REQUIRE(std::ranges::equal(record->payload, expected.front()));
                expected.pop_front();
            }
            reader.pop(*record);
        } else {
            REQUIRE(expected.empty());
            while (writer.claim_lines_for_next_time()) continue;
        }
    }
    CHECK(refusals > 0);
}
