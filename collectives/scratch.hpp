#pragma once

#include <cstddef>

#include "datatypes/buffer.hpp"

namespace minimpi::collectives {

/// Uninitialised memory for an algorithm's own use; a small amount comes from the pool. Making one may throw
/// std::bad_alloc, so algorithms do that while no message is under way.
class Scratch {
public:
    explicit Scratch(std::size_t size)
        : Scratch({nullptr, static_cast<datatypes::Count>(size), &datatypes::byte_layout()}) {}

    /// With the count and layout of `shape`, whatever its bounds. Empty unless `needed`.
    explicit Scratch(const datatypes::Buffer& shape, bool needed = true);

    Scratch(const Scratch&) = delete;
    ~Scratch();

    const datatypes::Buffer& buffer() const { return buffer_; }
    datatypes::Buffer part(std::size_t offset, std::size_t size) const {
        return datatypes::raw_buffer({memory_ + offset, size});
    }
    std::byte* data() const { return memory_; }

private:
    std::size_t size_ = 0;
    std::byte* memory_ = nullptr;
    datatypes::Buffer buffer_;
};

/// The first `size` bytes of the packed form of `whole`, to be sent. It is a copy only if it ends inside an element.
class Prefix {
public:
    Prefix(const datatypes::Buffer& whole, std::size_t size);

    const datatypes::Buffer& buffer() const { return buffer_; }

private:
    Scratch copy_;
    datatypes::Buffer buffer_;
};

}  // namespace minimpi::collectives
