// Making layouts out of layouts. Counts and lengths must not be negative; displacements and strides are in bytes.
#pragma once

#include <stdexcept>
#include <vector>

#include "datatypes/layout.hpp"

namespace minimpi::datatypes {

/// Walking a layout recurses, so its depth is limited.
inline constexpr int max_nesting_depth = 1000;

/// What every constructor throws if its result would be too deep, or have a size or bound that no Count can hold.
class LayoutError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// `a + b`, `a - b` and `a * b`, which throw LayoutError rather than overflow.
Count checked_sum(Count a, Count b);
Count checked_difference(Count a, Count b);
Count checked_product(Count a, Count b);

LayoutRef make_contiguous(Count count, const Layout& element);

/// `count` blocks of `length` elements.
LayoutRef make_vector(Count count, Count length, Count stride, const Layout& element);

LayoutRef make_indexed(std::vector<Block> blocks);

/// As `make_indexed`, with the extent padded as a C compiler pads a structure.
LayoutRef make_struct(std::vector<Block> blocks);

LayoutRef make_resized(const Layout& layout, Count lower_bound, Count extent);

/// MPI_LB and MPI_UB: they hold no data, and set one bound of a struct that contains them.
LayoutRef make_lower_bound_marker();
LayoutRef make_upper_bound_marker();

/// Stands for the basic elements of `original` in another representation, where they take `size` unaligned bytes.
LayoutRef make_opaque(std::size_t size, const Layout& original);

/// The part that is chosen from one dimension of an array of `size` indices: `length` indices from `start` on, and
/// again every `period` indices until the dimension ends.
struct Selection {
    Count size;
    Count start;
    Count length;
    Count period;
};

/// Part of an array, with the bounds of the whole. The first dimension is the one whose index varies fastest.
LayoutRef make_array_section(std::span<const Selection> dimensions, const Layout& element);

}  // namespace minimpi::datatypes
