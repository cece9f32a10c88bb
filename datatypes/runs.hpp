// Typed memory as a series of plain byte ranges.
#pragma once

#include <algorithm>
#include <cstddef>

#include "datatypes/layout.hpp"
#include "support/function_ref.hpp"

namespace minimpi::datatypes {

// The one traversal of layouts, on which packing and the walk over runs are built.

/// Tells a visitor, in packed order, where in memory a range of a packed form lies. Offsets count from the origin of
/// the first element. The visitor has:
///
///     void run(Count offset, std::size_t size);
///     void runs(Count offset, Count stride, std::size_t count, std::size_t size);
///     bool records(const Layout&, Count origin, Count stride, std::size_t count);
///
/// `records` is offered whole elements that are not contiguous. If it returns false, they are taken apart for it.
template <class Visitor>
class Walk {
public:
    explicit Walk(Visitor& visitor) : visitor_(visitor) {}

    /// Visits bytes `begin` to `end` of the packed form of as many elements as it takes.
    void visit(const Layout& layout, std::size_t begin, std::size_t end) {
        if (begin < end) elements(layout, 0, layout.extent(), begin, end);
    }

private:
    static Count step(Count origin, std::size_t steps, Count stride) {
        return origin + static_cast<Count>(steps) * stride;
    }

    /// Cuts a range into `part(index, begin, end)` of single units at its ends, and `whole(index, count)` between.
    template <class Part, class Whole>
    static void cut(std::size_t begin, std::size_t end, std::size_t unit, Part part, Whole whole) {
        std::size_t first = begin / unit;
        const std::size_t last = end / unit;
        if (first == last) return part(first, begin % unit, end % unit);
        if (begin % unit != 0) part(first++, begin % unit, unit);
        if (first < last) whole(first, last - first);
        if (end % unit != 0) part(last, 0, end % unit);
    }

    void runs(Count offset, Count stride, std::size_t size, std::size_t begin, std::size_t end) {
        if (stride == static_cast<Count>(size)) return visitor_.run(step(offset, begin, 1), end - begin);
        const auto part = [&](std::size_t index, std::size_t from, std::size_t to) {
            visitor_.run(step(offset, index, stride) + static_cast<Count>(from), to - from);
        };
        cut(begin, end, size, part, [&](std::size_t index, std::size_t count) {
            visitor_.runs(step(offset, index, stride), stride, count, size);
        });
    }

    void elements(const Layout& layout, Count origin, Count stride, std::size_t begin, std::size_t end) {
        if (layout.contiguous()) return runs(origin + layout.true_lower_bound(), stride, layout.size(), begin, end);
        if (const RunSeries& series = layout.description().series; series.count > 0 && series.continues_at(stride)) {
            return runs(origin + series.offset, series.stride, series.size, begin, end);
        }
        const auto part = [&](std::size_t index, std::size_t from, std::size_t to) {
            element(layout.description(), step(origin, index, stride), from, to);
        };
        cut(begin, end, layout.size(), part, [&](std::size_t index, std::size_t count) {
            if (visitor_.records(layout, step(origin, index, stride), stride, count)) return;
            for (std::size_t i = index; i < index + count; ++i) part(i, 0, layout.size());
        });
    }

    void element(const Layout::Description& node, Count origin, std::size_t begin, std::size_t end) {
        const RunSeries& series = node.series;
        if (series.count > 0) return runs(origin + series.offset, series.stride, series.size, begin, end);
        if (node.repetitions > 1) return repeated(node.blocks.front(), origin, node.stride, begin, end);
        auto next = std::partition_point(node.blocks.begin(), node.blocks.end(),
                                         [&](const Block& candidate) { return candidate.position <= begin; });
        std::size_t skipped = begin - (--next)->position;
        for (const auto last = node.blocks.end(); next != last && next->position < end; ++next, skipped = 0) {
            block(*next, origin, skipped, std::min(end - next->position, next->size()));
        }
    }

    void repeated(const Block& pattern, Count origin, Count stride, std::size_t begin, std::size_t end) {
        const Layout& layout = *pattern.layout;
        const Count first = origin + pattern.displacement;
        if (pattern.length == 1) return elements(layout, first, stride, begin, end);
        const auto part = [&](std::size_t index, std::size_t from, std::size_t to) {
            block(pattern, step(origin, index, stride), from, to);
        };
        cut(begin, end, pattern.size(), part, [&](std::size_t index, std::size_t count) {
            for (std::size_t i = index; i < index + count; ++i) part(i, 0, pattern.size());
        });
    }

    [[gnu::always_inline]] void block(const Block& part, Count origin, std::size_t begin, std::size_t end) {
        const Layout& layout = *part.layout;
        const Count first = origin + part.displacement;
        if (part.contiguous()) return visitor_.run(step(first + layout.true_lower_bound(), begin, 1), end - begin);
        elements(layout, first, layout.extent(), begin, end);
    }

    Visitor& visitor_;
};

/// `size` bytes of memory, `offset` bytes from the origin of the first element.
struct Run {
    Count offset;
    std::size_t size;
};

/// Visits, in packed order, the memory of `size` bytes that start `position` bytes into the packed form of as many
/// elements as it takes. No run is empty, and none starts where the one before it ends.
void for_each_run(const Layout& layout, std::size_t position, std::size_t size, FunctionRef<void(Run)> visit);

// The inner loop of packing: copying many runs of one size.

/// Runs of memory that start `stride` bytes apart.
struct Strided {
    std::byte* first;
    Count stride;

    std::byte* operator[](std::size_t index) const { return displace(first, static_cast<Count>(index) * stride); }
};

/// Copies `count` runs of `size` bytes. The memory between the runs is neither read nor written.
void copy_strided(Strided to, Strided from, std::size_t count, std::size_t size);

}  // namespace minimpi::datatypes
