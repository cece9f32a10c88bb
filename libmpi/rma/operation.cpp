#include "libmpi/rma/operation.hpp"

#include <algorithm>
#include <array>

#include "datatypes/buffer.hpp"

namespace minimpi::rma {
namespace {

/// A kernel expects pairs to have their padding, which the packed form leaves out.
[[gnu::noinline]] void combine_padded(datatypes::Kernel kernel, const datatypes::Layout& pair, const std::byte* operand,
                                      ByteSpan values) {
    std::array<std::byte, KiB> left;
    std::array<std::byte, KiB> right;
    const std::size_t batch = KiB / static_cast<std::size_t>(pair.extent()) * pair.size();
    for (std::size_t done = 0; done < values.size(); done += batch) {
        const ByteSpan piece = values.subspan(done, std::min(batch, values.size() - done));
        const std::size_t count = piece.size() / pair.size();
        const datatypes::Buffer padded_operand{left.data(), static_cast<datatypes::Count>(count), &pair};
        const datatypes::Buffer padded_values{right.data(), padded_operand.count, &pair};
        datatypes::unpack({operand + done, piece.size()}, padded_operand, 0);
        datatypes::unpack(piece, padded_values, 0);
        kernel(left.data(), right.data(), right.data(), count);
        datatypes::pack(padded_values, 0, piece);
    }
}

/// Only single elements are atomic, so a long accumulate lets others in between its pieces.
constexpr std::size_t largest_piece = 8 * KiB;

using Staging = std::array<std::byte, largest_piece>;

/// Part of a packed form: in place if it can be, and else copied to `staging`.
ByteSpan packed_piece(const Buffer& buffer, std::size_t position, std::size_t size, Staging& staging) {
    if (buffer.contiguous()) return {buffer.data() + position, size};
    datatypes::pack_scattered(buffer, position, {staging.data(), size});
    return {staging.data(), size};
}

}  // namespace

bool Update::valid_for(std::size_t size) const {
    if (static_cast<std::size_t>(element) >= datatypes::primitive_count || size % element_size() != 0) return false;
    switch (kind) {
        case Kind::keep:
        case Kind::replace: return true;
        case Kind::combine:
            return static_cast<std::size_t>(operation) < datatypes::operation_count &&
                   datatypes::find_kernel(operation, element);
        case Kind::compare_and_swap: return size == element_size();
    }
    return false;
}

void Update::apply_in_general(const std::byte* operand, ByteSpan values) const {
    switch (kind) {
        case Kind::keep: return;
        case Kind::compare_and_swap:
            if (std::memcmp(values.data(), operand + values.size(), values.size()) != 0) return;
            [[fallthrough]];
        case Kind::replace: return copy_bytes(values.data(), operand, values.size());
        case Kind::combine: {
            const datatypes::Kernel kernel = datatypes::find_kernel(operation, element);
            const datatypes::Layout& layout = datatypes::layout_of(element);
            if (!layout.dense()) return combine_padded(kernel, layout, operand, values);
            return kernel(operand, values.data(), values.data(), values.size() / layout.size());
        }
    }
}

void accumulate_in_pieces(const RmaOperation& operation, const Buffer& target, UpdateLock& lock) {
    Staging operand_staging;
    Staging target_staging;
    const std::size_t step = largest_piece - largest_piece % operation.update.element_size();
    for (std::size_t position = 0; position < operation.size; position += step) {
        const std::size_t size = std::min(step, operation.size - position);
        const std::byte* operand =
            operation.operand ? packed_piece(*operation.operand, position, size, operand_staging).data() : nullptr;
        const UpdateLock::Held held(lock);
        const ByteSpan values = packed_piece(target, position, size, target_staging);
        if (operation.result) datatypes::unpack(values, *operation.result, position);
        if (!operand) continue;
        operation.update.apply(operand, values);
        if (!target.contiguous()) datatypes::unpack_scattered(values, target, position);
    }
}

}  // namespace minimpi::rma
