// Headers of partitioned messages: whatever one lists, it is read to its end and lands inside the receiver's buffer.
#include <cstdlib>

#include "libmpi/p2p/partition_header.hpp"

using namespace minimpi;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    Bytes buffer(300);
    std::size_t read = sizeof(std::uint64_t);
    p2p::read_partition_header(std::as_bytes(std::span(data, size)), [&](p2p::PackedRange range, ByteView bytes) {
        const p2p::PackedRange fitting = range.within(buffer.size());
        if (fitting.offset > buffer.size() || fitting.size > buffer.size() - fitting.offset) std::abort();
        if (!range.is_long()) std::ranges::copy(bytes.first(fitting.size), buffer.data() + fitting.offset);
        read += sizeof range + bytes.size();
    });
    if (read != size) std::abort();
    return 0;
} catch (const wire::Malformed&) {
    return 0;
}
