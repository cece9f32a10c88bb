#include "tests/harness/catch.hpp"
#include "transports/shm/copy_selector.hpp"

TEST_CASE("A copy selector tries both ways for each size, and one buffer at a time") {
    using namespace minimpi;
    transports::shm::CopySelector chooser;
    std::uint64_t bytes_read = 0;
    const auto single_copies_among = [&](int buffers, std::size_t size) {
        int count = 0;
        for (int i = 0; i < buffers; ++i) {
            if (chooser.prefers_single_copy(size, bytes_read)) {
                ++count;
                CHECK(!chooser.prefers_single_copy(size, bytes_read));
                chooser.note_single_copies_done();
            } else {
                chooser.note_read(bytes_read += size);
            }
        }
        return count;
    };
    CHECK(single_copies_among(4, 16 * MiB) == 0);
    CHECK(single_copies_among(4, 16 * MiB) == 4);
    CHECK(single_copies_among(8, 256 * KiB) == 0);
    CHECK(single_copies_among(4, 256 * KiB) == 4);
}
