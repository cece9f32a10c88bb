#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

using Payload = std::vector<std::uint8_t>;

/// Bytes that differ with their position and with `key`.
inline Payload payload(std::size_t size, int key) {
    Payload bytes(size);
    constexpr std::size_t period = 251;
    for (std::size_t i = 0; i < size && i < period; ++i) bytes[i] = static_cast<std::uint8_t>(i * 7 + key + 1);
    for (std::size_t done = period; done < size; done *= 2)
        std::memcpy(&bytes[done], bytes.data(), std::min(done, size - done));
    return bytes;
}

/// A plain bool, which keeps Catch2 from printing megabytes.
inline bool holds(const Payload& bytes, int key) { return bytes == payload(bytes.size(), key); }

/// One size for each way that a message can travel.
inline constexpr std::array<int, 8> protocol_sizes{0, 1, 33, 5000, 60001, 150001, 300007, 3000017};

inline int count_in(const MPI_Status& status, MPI_Datatype type = MPI_BYTE) {
    int count = -1;
    MPI_Get_count(&status, type, &count);
    return count;
}

inline bool was_cancelled(const MPI_Status& status) {
    int flag = -1;
    MPI_Test_cancelled(&status, &flag);
    return flag != 0;
}
