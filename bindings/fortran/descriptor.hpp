// How a buffer reaches an entry point of mpi_f08: as the descriptor of an assumed-rank argument.
//
// A call that outlives its return is BIND(C), and gets the descriptor of ISO_Fortran_binding.h. With any other,
// gfortran would pass a section such as `particles%mass` as a copy that dies at the return. The other calls have the
// plain names that the standard gives for profiling, and get the compiler's own descriptor.
#pragma once

#include <cstddef>
#include <cstdint>

namespace minimpi::fortran {

constexpr int most_dimensions = 15;

struct Dimension {
    /// -1 in the last dimension of an assumed-size array.
    std::ptrdiff_t extent;
    /// In bytes.
    std::ptrdiff_t stride;
};

/// CFI_cdesc_t, as far as gfortran and Flang agree on it. Flang has no other.
struct StandardDescriptor {
    void* base;
    std::size_t element_size;
    int version;
    std::int8_t rank;
    struct {
        std::ptrdiff_t lower_bound;
        std::ptrdiff_t extent;
        std::ptrdiff_t stride;
    } dimensions[most_dimensions];

    Dimension dimension(int index) const { return {dimensions[index].extent, dimensions[index].stride}; }
};

/// That of gfortran since version 8.
struct GnuDescriptor {
    void* base;
    std::size_t offset;
    std::size_t element_size;
    int version;
    std::int8_t rank;
    /// The unit of the strides. It is more than an element in a pointer to a component, such as `particles%mass`.
    std::ptrdiff_t span;
    struct {
        std::ptrdiff_t stride;
        std::ptrdiff_t lower_bound;
        std::ptrdiff_t upper_bound;
    } dimensions[most_dimensions];

    Dimension dimension(int index) const {
        const auto& [stride, lower_bound, upper_bound] = dimensions[index];
        return {upper_bound - lower_bound + 1, stride * span};
    }
};

union NativeDescriptor {
    void* base;
    GnuDescriptor gnu;
    StandardDescriptor flang;

    /// Flang's code for the type is never 0, and lies where it would make gfortran's element a terabyte or more.
    bool is_gnu() const { return gnu.element_size >> 40 == 0; }
};

[[gnu::noinline]] bool has_no_gaps(const auto* array) {
    // Programs pass an array that is not allocated where the buffer does not count. Its bounds are garbage.
    if (!array->base) return true;
    auto expected = static_cast<std::ptrdiff_t>(array->element_size);
    bool contiguous = true;
    for (int index = 0; index < array->rank; ++index) {
        const auto [extent, stride] = array->dimension(index);
        if (extent <= 0) return true;
        if (extent > 1 && stride != expected) contiguous = false;
        expected *= extent;
    }
    return contiguous || array->element_size == 0;
}

/// Sees a scalar and a plain vector in line.
[[gnu::always_inline]] inline bool is_contiguous(const auto* array) {
    if (array->rank == 0) return true;
    if (array->rank == 1 && array->dimension(0).stride == static_cast<std::ptrdiff_t>(array->element_size)) return true;
    return has_no_gaps(array);
}

[[gnu::always_inline]] inline bool is_contiguous(const NativeDescriptor* array) {
    return array->is_gnu() ? is_contiguous(&array->gnu) : is_contiguous(&array->flang);
}

}  // namespace minimpi::fortran
