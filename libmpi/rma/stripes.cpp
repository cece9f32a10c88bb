#include "libmpi/rma/stripes.hpp"

#include <algorithm>
#include <array>

#include "datatypes/runs.hpp"

namespace minimpi::rma {
namespace {

using datatypes::Count;

/// Collects the runs that a Walk finds into pieces.
class PieceCutter {
public:
    PieceCutter(Count base, std::size_t element_size, FunctionRef<void(const Piece&)> visit)
        : base_(base),
          element_size_(element_size),
          largest_(largest_update / element_size * element_size),
          visit_(visit) {}

    void run(Count offset, std::size_t size) {
        while (size > 0) {
            const std::size_t taken = std::min(size, make_room());
            append({base_ + offset, 0, taken, 1});
            offset += static_cast<Count>(taken);
            size -= taken;
        }
    }

    void runs(Count offset, Count stride, std::size_t count, std::size_t size) {
        while (count > 0) {
            const std::size_t fitting = std::min(count, make_room() / size);
            fitting > 0 ? append({base_ + offset, stride, size, fitting}) : run(offset, size);
            const std::size_t taken = std::max<std::size_t>(fitting, 1);
            offset += static_cast<Count>(taken) * stride;
            count -= taken;
        }
    }

    static bool records(const datatypes::Layout&, Count, Count, std::size_t) { return false; }

    void finish_piece() {
        visit_({position_, size_, {stripes_.data(), used_}});
        position_ += size_;
        size_ = used_ = 0;
    }

private:
    /// Returns how many bytes the next stripe may hold. An element has two runs at most, so with two stripes to spare
    /// the piece can always go on to the end of one.
    std::size_t make_room() {
        const bool few_stripes_left = used_ + 2 >= most_stripes;
        if (few_stripes_left && size_ % element_size_ != 0) return element_size_ - size_ % element_size_;
        if (few_stripes_left || size_ == largest_) finish_piece();
        return largest_ - size_;
    }

    void append(const Stripe& next) {
        size_ += next.size * next.count;
        if (used_ > 0 && next.count == 1 && extend(stripes_[used_ - 1], next)) return;
        stripes_[used_++] = next;
    }

    static bool extend(Stripe& last, const Stripe& run) {
        const Count distance = run.offset - last.offset;
        if (last.count == 1 && distance == static_cast<Count>(last.size)) {
            last.size += run.size;
            return true;
        }
        if (run.size != last.size) return false;
        if (last.count == 1) last.stride = distance;
        if (distance != last.stride * static_cast<Count>(last.count)) return false;
        ++last.count;
        return true;
    }

    const Count base_;
    const std::size_t element_size_;
    const std::size_t largest_;
    const FunctionRef<void(const Piece&)> visit_;
    std::size_t position_ = 0;
    std::size_t size_ = 0;
    std::size_t used_ = 0;
    std::array<Stripe, most_stripes> stripes_;
};

}  // namespace

void for_each_piece(const datatypes::Buffer& target, std::size_t size, std::size_t element_size,
                    FunctionRef<void(const Piece&)> visit) {
    if (target.contiguous() && size <= largest_update) {
        const Stripe run = single_run(target, size);
        return visit({0, size, {&run, 1}});
    }
    PieceCutter cutter(reinterpret_cast<std::intptr_t>(target.base), element_size, visit);
    datatypes::Walk(cutter).visit(*target.layout, 0, size);
    cutter.finish_piece();
}

}  // namespace minimpi::rma
