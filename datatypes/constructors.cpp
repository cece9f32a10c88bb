#include "datatypes/constructors.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "support/text.hpp"

namespace minimpi::datatypes {
namespace {

/// Every layout that is not a primitive's.
class DerivedLayout : public Layout {
public:
    /// `description` points into `blocks` or into one of `parts`.
    DerivedLayout(const Description& description, std::vector<Block> blocks, std::vector<LayoutRef> parts)
        : Layout(description, /*pinned=*/false), blocks_(std::move(blocks)), parts_(std::move(parts)) {}

    static LayoutRef make(const Description& description, std::vector<Block> blocks, std::vector<LayoutRef> parts) {
        if (description.depth > max_nesting_depth) {
            throw LayoutError(text("the datatype would be nested more than {} levels deep", max_nesting_depth));
        }
        return ::new DerivedLayout(description, std::move(blocks), std::move(parts));
    }

private:
    std::vector<Block> blocks_;
    std::vector<LayoutRef> parts_;
};

[[noreturn]] void refuse_overflow() { throw LayoutError("the datatype's size or bounds would not fit in 63 bits"); }

/// The least lower and the greatest upper bound of some things.
class Bounds {
public:
    /// Takes in a thing at `lower`, and copies of it that lie up to `reach.lower_` and `reach.upper_` away.
    void include(Count lower, Count extent, const Bounds& reach) {
        lower_ = std::min(lower_, checked_sum(lower, reach.lower_));
        upper_ = std::max(upper_, checked_sum(checked_sum(lower, extent), reach.upper_));
        empty_ = false;
    }

    static Bounds at(Count point) {
        Bounds bounds;
        bounds.lower_ = bounds.upper_ = point;
        bounds.empty_ = false;
        return bounds;
    }

    Bounds repeated(Count times, Count stride) const {
        const Count last = checked_product(times - 1, stride);
        Bounds bounds = *this;
        Count& moved = last < 0 ? bounds.lower_ : bounds.upper_;
        moved = checked_sum(moved, last);
        return bounds;
    }

    bool empty() const { return empty_; }
    Count lower() const { return empty_ ? 0 : lower_; }
    Count upper() const { return empty_ ? 0 : upper_; }

private:
    Count lower_ = std::numeric_limits<Count>::max();
    Count upper_ = std::numeric_limits<Count>::min();
    bool empty_ = true;
};

void set_bounds(Layout::Description& whole, std::span<const Block> blocks) {
    Bounds data;
    Bounds implied;
    Bounds stated_lower;
    Bounds stated_upper;
    for (const Block& block : blocks) {
        const Layout::Description& part = block.layout->description();
        const Bounds origins = Bounds::at(block.displacement)
                                   .repeated(block.length, part.extent)
                                   .repeated(whole.repetitions, whole.stride);
        if (part.explicit_lower_bound) stated_lower.include(part.lower_bound, part.extent, origins);
        if (part.explicit_upper_bound) stated_upper.include(part.lower_bound, part.extent, origins);
        if (part.size > 0) data.include(part.true_lower_bound, part.true_extent, origins);
        if (part.size > 0 || part.explicit_lower_bound || part.explicit_upper_bound) {
            implied.include(part.lower_bound, part.extent, origins);
        }
    }
    whole.explicit_lower_bound = !stated_lower.empty();
    whole.explicit_upper_bound = !stated_upper.empty();
    whole.lower_bound = (whole.explicit_lower_bound ? stated_lower : implied).lower();
    whole.extent = checked_difference((whole.explicit_upper_bound ? stated_upper : implied).upper(), whole.lower_bound);
    whole.true_lower_bound = data.lower();
    whole.true_extent = checked_difference(data.upper(), data.lower());
}

/// Sums up what the blocks hold, and notes where each starts in the packed form.
void set_contents(Layout::Description& whole, std::span<Block> blocks) {
    if (!blocks.empty()) whole.primitive = blocks.front().layout->primitive();
    Count size = 0;
    for (Block& block : blocks) {
        const Layout::Description& part = block.layout->description();
        const Count elements = checked_product(block.length, whole.repetitions);
        block.position = static_cast<std::size_t>(size);
        size = checked_sum(size, checked_product(elements, static_cast<Count>(part.size)));
        // Neither of these exceeds the size.
        whole.basic_elements += elements * part.basic_elements;
        whole.external_size += static_cast<std::size_t>(elements) * part.external_size;
        whole.signature = whole.signature.followed_by(part.signature.repeated(static_cast<std::uint64_t>(elements)));
        whole.alignment = std::max(whole.alignment, part.alignment);
        whole.depth = std::max(whole.depth, part.depth + 1);
        if (part.primitive != whole.primitive) whole.primitive.reset();
    }
    whole.size = static_cast<std::size_t>(size);
}

bool forms_one_run(const Layout::Description& whole) {
    if (whole.repetitions > 1 && whole.stride != static_cast<Count>(whole.size) / whole.repetitions) return false;
    return std::all_of(whole.blocks.begin(), whole.blocks.end(), [&](const Block& block) {
        const Count start = block.displacement + block.layout->true_lower_bound();
        return block.contiguous() && start - whole.true_lower_bound == static_cast<Count>(block.position);
    });
}

/// So many copies of `series`, `distance` bytes apart. Its count is 0 unless they make one series.
RunSeries repeat(RunSeries series, Count copies, Count distance) {
    if (copies == 1) return series;
    if (series.count == 1) series.stride = distance;
    series.count = series.continues_at(distance) ? series.count * copies : 0;
    return series;
}

RunSeries series_of(const Layout::Description& whole) {
    if (whole.contiguous || whole.blocks.size() != 1) return {};
    const Block& block = whole.blocks.front();
    const Layout& part = *block.layout;
    const RunSeries one =
        part.contiguous() ? RunSeries{part.true_lower_bound(), part.size(), 1} : part.description().series;
    RunSeries all =
        block.contiguous() ? RunSeries{one.offset, block.size(), 1} : repeat(one, block.length, part.extent());
    all.offset += block.displacement;
    return repeat(all, whole.repetitions, whole.stride);
}

void pad_extent(Layout::Description& whole) {
    const Count excess = whole.extent % whole.alignment;
    if (whole.explicit_upper_bound || excess == 0) return;
    whole.extent = checked_sum(whole.extent, whole.alignment - excess);
    checked_sum(whole.lower_bound, whole.extent);
}

enum class Padding { none, as_struct };

LayoutRef assemble(std::vector<Block> blocks, Count repetitions, Count stride, Padding padding) {
    Layout::Description whole{.repetitions = repetitions, .stride = stride};
    std::erase_if(blocks, [](const Block& block) { return block.length == 0; });
    // A block without data may still set bounds.
    set_bounds(whole, blocks);
    std::erase_if(blocks, [](const Block& block) { return block.layout->size() == 0; });
    set_contents(whole, blocks);
    whole.blocks = blocks;
    whole.contiguous = whole.size == 0 || forms_one_run(whole);
    whole.series = series_of(whole);
    if (padding == Padding::as_struct) pad_extent(whole);

    std::vector<LayoutRef> parts;
    for (const Block& block : blocks) {
        if (parts.empty() || parts.back().get() != block.layout) parts.emplace_back(block.layout);
    }
    return DerivedLayout::make(whole, std::move(blocks), std::move(parts));
}

LayoutRef select_indices(const Selection& selection, const Layout& element) {
    const auto offset_of = [&](Count index) { return checked_product(index, element.extent()); };
    const Count available = std::max<Count>(selection.size - selection.start, 0);
    const Count whole_periods = available / selection.period;
    const Count rest = available % selection.period;

    const LayoutRef periods =
        make_vector(whole_periods, selection.length, whole_periods > 1 ? offset_of(selection.period) : 0, element);
    const LayoutRef chosen =
        make_indexed({{offset_of(selection.size - available), 1, periods.get()},
                      {offset_of(selection.size - rest), std::min(rest, selection.length), &element}});
    return make_resized(*chosen, 0, offset_of(selection.size));
}

}  // namespace

void Layout::operator delete(Layout* layout, std::destroying_delete_t) { ::delete static_cast<DerivedLayout*>(layout); }

Count checked_sum(Count a, Count b) {
    Count sum = 0;
    if (__builtin_add_overflow(a, b, &sum)) refuse_overflow();
    return sum;
}

Count checked_difference(Count a, Count b) {
    Count difference = 0;
    if (__builtin_sub_overflow(a, b, &difference)) refuse_overflow();
    return difference;
}

Count checked_product(Count a, Count b) {
    Count product = 0;
    if (__builtin_mul_overflow(a, b, &product)) refuse_overflow();
    return product;
}

LayoutRef make_contiguous(Count count, const Layout& element) { return make_indexed({{0, count, &element}}); }

LayoutRef make_vector(Count count, Count length, Count stride, const Layout& element) {
    if (count == 0) return make_indexed({});
    return assemble({{0, length, &element}}, count, stride, Padding::none);
}

LayoutRef make_indexed(std::vector<Block> blocks) { return assemble(std::move(blocks), 1, 0, Padding::none); }

LayoutRef make_struct(std::vector<Block> blocks) { return assemble(std::move(blocks), 1, 0, Padding::as_struct); }

LayoutRef make_resized(const Layout& layout, Count lower_bound, Count extent) {
    checked_sum(lower_bound, extent);
    Layout::Description resized = layout.description();
    resized.lower_bound = lower_bound;
    resized.extent = extent;
    resized.explicit_lower_bound = resized.explicit_upper_bound = true;
    ++resized.depth;
    return DerivedLayout::make(resized, {}, {&layout});
}

LayoutRef make_lower_bound_marker() { return DerivedLayout::make({.explicit_lower_bound = true}, {}, {}); }

LayoutRef make_upper_bound_marker() { return DerivedLayout::make({.explicit_upper_bound = true}, {}, {}); }

LayoutRef make_opaque(std::size_t size, const Layout& original) {
    const auto extent = static_cast<Count>(size);
    return DerivedLayout::make({.size = size,
                                .extent = extent,
                                .true_extent = extent,
                                .basic_elements = original.description().basic_elements,
                                .signature = original.description().signature},
                               {}, {});
}

LayoutRef make_array_section(std::span<const Selection> dimensions, const Layout& element) {
    LayoutRef section = &element;
    for (const Selection& selection : dimensions) section = select_indices(selection, *section);
    return section;
}

}  // namespace minimpi::datatypes
