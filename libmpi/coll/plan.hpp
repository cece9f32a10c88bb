#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "collectives/collective.hpp"
#include "libmpi/coll/internal.hpp"
#include "libmpi/core/error.hpp"
#include "libmpi/objects/op.hpp"

namespace minimpi::coll {

using collectives::Kind;

/// Calls of different forms never match.
enum class Form : std::uint8_t { blocking, nonblocking, persistent, internal };

constexpr bool is_blocking(Form form) { return form == Form::blocking || form == Form::internal; }

/// A collective with valid arguments, and what it refers to besides the user's data. It stays in place.
struct Plan : collectives::Collective {
    Plan() {}
    Plan(const Plan&) = delete;

    /// Throws MPI_ERR_OP if `op` is no reduction of `type`.
    void reduce_with(Op& op, Datatype& type);

    /// Once both sides are set, unless the call has MPI_IN_PLACE. If they are the same memory, the call runs as if what
    /// it sends had been copied first, or throws MPI_ERR_BUFFER under --check.
    void look_for_alias(const Communicator& comm);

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
    std::vector<datatypes::Buffer> send_list;
    std::vector<datatypes::Buffer> receive_list;

private:
    void keep_layouts_of(const collectives::Blocks& blocks);

    datatypes::LayoutRef send_layout_;
    datatypes::LayoutRef receive_layout_;
    std::vector<datatypes::LayoutRef> block_layouts_;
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

inline void Plan::look_for_alias(const Communicator& comm) {
    const auto alias_at = [&](int block) {
        const datatypes::Buffer out = send_blocks.number() > 0 ? send_blocks[block] : send;
        const datatypes::Buffer in = receive_blocks.number() > 0 ? receive_blocks[block] : receive;
        if (out.base != in.base || out.size() == 0 || in.size() == 0) return false;
        // Different layouts may keep clear of each other, as they do from MPI_BOTTOM.
        return out.layout == in.layout || (out.contiguous() && in.contiguous() && out.data() == in.data());
    };
    const bool has_own_block = !comm.inter() && (send_blocks.number() > 0 || receive_blocks.number() > 0);
    if (!alias_at(0) && !(has_own_block && alias_at(comm.rank()))) return;
    tolerate(MPI_ERR_BUFFER, "sendbuf and recvbuf are the same memory; pass MPI_IN_PLACE for that");
    // The two sides of a reduction have one layout, so it is in place already.
    overwrites_input = kind < Kind::reduce;
}

inline void Plan::keep_layouts() {
    send_layout_ = send.layout;
    receive_layout_ = receive.layout;
    if (send_blocks.number() > 0) keep_layouts_of(send_blocks);
    if (receive_blocks.number() > 0) keep_layouts_of(receive_blocks);
}

inline void Plan::keep_layouts_of(const collectives::Blocks& blocks) {
    for (int index = 0; index < (blocks.is_listed() ? blocks.number() : 1); ++index) {
        const datatypes::Layout* layout = blocks[index].layout;
        const auto primitive = layout->primitive();
        const bool predefined = primitive && layout == &datatypes::layout_of(*primitive);
        if (!predefined && (block_layouts_.empty() || block_layouts_.back().get() != layout)) {
            block_layouts_.emplace_back(layout);
        }
    }
}

}  // namespace minimpi::coll
