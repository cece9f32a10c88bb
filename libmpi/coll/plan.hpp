// The arguments of a collective call, once they have been checked.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <vector>

#include "collectives/collective.hpp"
#include "libmpi/coll/internal.hpp"
#include "libmpi/core/error.hpp"
#include "libmpi/objects/op.hpp"
#include "support/pool.hpp"

namespace minimpi::coll {

using collectives::Kind;

/// Calls of different forms never match.
enum class Form : std::uint8_t { blocking, nonblocking, persistent, internal };

constexpr bool is_blocking(Form form) { return form == Form::blocking || form == Form::internal; }

using BlockList = std::vector<datatypes::Buffer, pool::Allocator<datatypes::Buffer>>;

/// A collective with valid arguments, and what it refers to besides the user's data. It stays in place.
struct Plan : collectives::Collective {
    Plan() {}
    Plan(const Plan&) = delete;

    /// Throws MPI_ERR_OP if `op` is no reduction of `type`.
    void reduce_with(Op& op, Datatype& type);

    /// Once both sides are set, unless the call has MPI_IN_PLACE. If they overlap, the call runs as if what it sends
    /// had been copied first, or throws MPI_ERR_BUFFER under --check.
    void look_for_overlap() {
        const auto bounds = [](const datatypes::Buffer& whole, const collectives::Blocks& blocks) {
            return blocks.number() > 0 ? blocks.bounds() : collectives::bounds_of(whole);
        };
        if (bounds(send, send_blocks).meets(bounds(receive, receive_blocks))) look_closely_for_overlap();
    }

    /// The same, in fewer steps, for a reduction whose two sides have one count and layout, or are empty.
    void look_for_overlap_of_vectors() {
        const auto distance = static_cast<std::intptr_t>(handle_value(receive.base) - handle_value(send.base));
        const datatypes::Count span = (send.count - 1) * std::abs(send.layout->extent()) + send.layout->true_extent();
        if (std::abs(distance) < span) look_for_overlap();
    }

    /// For a call during which the user may free the datatypes.
    void keep_layouts();

    void use(collectives::CustomAlgorithm& algorithm) {
        kind = Kind::custom;
        custom = &algorithm;
    }

    Reach reach = Reach::across;
    /// Set for a rank that gave MPI_PROC_NULL as the root.
    bool idle = false;
    /// Empty for a user's operation.
    std::optional<datatypes::Operation> operation;

    std::optional<Reduction> reduction;
    /// For `Blocks::listed`.
    BlockList send_list;
    BlockList receive_list;

private:
    void look_closely_for_overlap();
    void keep_layout_of(const datatypes::Buffer& data);
    void keep_layouts_of(const collectives::Blocks& blocks);

    std::vector<datatypes::LayoutRef> layouts_;
};

inline void Plan::reduce_with(Op& op, Datatype& type) {
    const auto apply = [](const void* context, const datatypes::Buffer& in, const datatypes::Buffer& inout) {
        static_cast<const Reduction*>(context)->apply(in.base, inout.base, in.count);
    };
    reduction.emplace(op, type);
    operation = op.operation();
    reducer = reduction->kernel() ? collectives::Reducer(reduction->kernel())
                                  : collectives::Reducer(apply, &*reduction, op.commutative());
}

inline void Plan::keep_layouts() {
    // A reduction has one datatype, and keeps that.
    if (kind == Kind::barrier || reduction) return;
    keep_layout_of(send);
    keep_layout_of(receive);
    if (send_blocks.number() > 0) keep_layouts_of(send_blocks);
    if (receive_blocks.number() > 0) keep_layouts_of(receive_blocks);
}

inline void Plan::keep_layout_of(const datatypes::Buffer& data) {
    const auto primitive = data.layout->primitive();
    if (primitive && data.layout == &datatypes::layout_of(*primitive)) return;
    if (layouts_.empty() || layouts_.back().get() != data.layout) layouts_.emplace_back(data.layout);
}

}  // namespace minimpi::coll
