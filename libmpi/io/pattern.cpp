#include "libmpi/io/pattern.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "datatypes/runs.hpp"

namespace minimpi::io {
namespace {

class CombCollector {
public:
    CombCollector(Count origin, std::vector<Comb>& pattern)
        : origin_(origin), pattern_(pattern), first_(pattern.size()) {}

    void run(Count offset, std::size_t size) {
        const Comb next{narrow(origin_ + offset), 0, 1, narrow(size)};
        if (pattern_.size() == first_ || !extend(pattern_.back(), next)) pattern_.push_back(next);
    }

    void runs(Count offset, Count stride, std::size_t count, std::size_t size) {
        if (count == 1) return run(offset, size);
        pattern_.push_back({narrow(origin_ + offset), narrow(stride), narrow(count), narrow(size)});
    }

    static bool records(const datatypes::Layout&, Count, Count, std::size_t) { return false; }

private:
    /// Nothing in a window is larger than `largest_window`.
    static std::uint32_t narrow(std::uint64_t value) { return static_cast<std::uint32_t>(value); }

    static bool extend(Comb& last, const Comb& run) {
        if (last.count == 1 && run.offset == last.end()) {
            last.size += run.size;
            return true;
        }
        if (last.count == 1) last.stride = run.offset - last.offset;
        if (run.size != last.size || run.offset != last.offset + last.count * last.stride) return false;
        ++last.count;
        return true;
    }

    Count origin_;
    std::vector<Comb>& pattern_;
    std::size_t first_;
};

}  // namespace

void append_pattern(const View& view, Count begin, Count end, Count window_start, std::vector<Comb>& pattern) {
    CombCollector collector(view.displacement - window_start, pattern);
    datatypes::Walk(collector).visit(view.tile(), begin, end);
}

void scatter(const std::byte* packed, Pattern pattern, std::byte* window) {
    for (const Comb& comb : pattern) {
        datatypes::copy_strided({window + comb.offset, comb.stride}, {const_cast<std::byte*>(packed), comb.size},
                                comb.count, comb.size);
        packed += std::size_t{comb.count} * comb.size;
    }
}

void gather(const std::byte* window, Pattern pattern, std::byte* packed) {
    for (const Comb& comb : pattern) {
        datatypes::copy_strided({packed, comb.size}, {const_cast<std::byte*>(window) + comb.offset, comb.stride},
                                comb.count, comb.size);
        packed += std::size_t{comb.count} * comb.size;
    }
}

Hull::Hull(Pattern combs) {
    for (const Comb& comb : combs) {
        begin = std::min<std::size_t>(begin, comb.offset);
        end = std::max<std::size_t>(end, comb.end());
    }
}

void for_each_covered_run(Pattern combs, FunctionRef<void(std::size_t offset, std::size_t size)> visit) {
    // One mark stands for a grain: the largest power of two that divides every offset and size.
    const Hull hull(combs);
    std::size_t bits = 0;
    for (const Comb& comb : combs) bits |= (comb.offset - hull.begin) | comb.stride | comb.size;
    const int grain = std::countr_zero(bits);

    std::string marks((hull.end - hull.begin) >> grain, 0);
    for (const Comb& comb : combs) {
        char* const first = &marks[(comb.offset - hull.begin) >> grain];
        const std::size_t stride = comb.stride >> grain;
        const std::size_t size = comb.size >> grain;
        const std::size_t count = comb.count;
        if (size == 1) {
            for (std::size_t i = 0; i < count; ++i) first[i * stride] = 1;
        } else {
            for (std::size_t i = 0; i < count; ++i) std::memset(first + i * stride, 1, size);
        }
    }
    for (std::size_t begin = 0; begin != std::string::npos;) {
        const std::size_t end = std::min(marks.find('\0', begin), marks.size());
        visit(hull.begin + (begin << grain), (end - begin) << grain);
        begin = marks.find('\1', end);
    }
}

}  // namespace minimpi::io
