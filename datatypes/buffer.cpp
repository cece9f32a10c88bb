#include "datatypes/buffer.hpp"

#include <algorithm>
#include <array>

#include "datatypes/constructors.hpp"
#include "datatypes/runs.hpp"
#include "support/function_ref.hpp"

namespace minimpi::datatypes {
namespace {

enum class Direction { pack, unpack };

/// Copies between the memory that a Walk finds and consecutive packed bytes.
template <Direction direction>
class Packer {
public:
    Packer(std::byte* base, std::byte* packed) : base_(base), packed_(packed) {}

    void run(Count offset, std::size_t size) {
        if constexpr (direction == Direction::pack) {
            copy_bytes(packed_, displace(base_, offset), size);
        } else {
            copy_bytes(displace(base_, offset), packed_, size);
        }
        packed_ += size;
    }

    void runs(Count offset, Count stride, std::size_t count, std::size_t size) {
        move({displace(base_, offset), stride}, {packed_, static_cast<Count>(size)}, count, size);
        packed_ += count * size;
    }

    /// An array of small structures goes member by member, a batch at a time, so that each member is a strided copy.
    bool records(const Layout& layout, Count origin, Count stride, std::size_t count) {
        if (layout.size() > largest_record || count < fewest_records) return false;
        const Strided memory{displace(base_, origin), stride};
        for (std::size_t done = 0; done < count; done += records_per_batch) {
            const std::size_t batch = std::min(records_per_batch, count - done);
            Strided packed{packed_, static_cast<Count>(layout.size())};
            for_each_run(layout, 0, layout.size(), [&](Run member) {
                move({displace(memory[done], member.offset), stride}, packed, batch, member.size);
                packed.first += member.size;
            });
            packed_ += batch * layout.size();
        }
        return true;
    }

private:
    // A batch stays in the first-level cache from its first member to its last.
    static constexpr std::size_t largest_record = 128;
    static constexpr std::size_t records_per_batch = 128;
    static constexpr std::size_t fewest_records = 4;

    static void move(Strided memory, Strided packed, std::size_t count, std::size_t size) {
        if constexpr (direction == Direction::pack) {
            copy_strided(packed, memory, count, size);
        } else {
            copy_strided(memory, packed, count, size);
        }
    }

    std::byte* base_;
    std::byte* packed_;
};

}  // namespace

void pack_scattered(Buffer from, std::size_t offset, ByteSpan to) {
    Packer<Direction::pack> packer(from.base, to.data());
    Walk(packer).visit(*from.layout, offset, offset + to.size());
}

void unpack_scattered(ByteView from, Buffer to, std::size_t offset) {
    Packer<Direction::unpack> unpacker(to.base, const_cast<std::byte*>(from.data()));
    Walk(unpacker).visit(*to.layout, offset, offset + from.size());
}

void copy(const Buffer& from, const Buffer& to) {
    const std::size_t size = std::min(from.size(), to.size());
    if (to.contiguous()) return pack(from, 0, {to.data(), size});
    if (from.contiguous()) return unpack({from.data(), size}, to, 0);
    alignas(cache_line) std::array<std::byte, 8 * KiB> staging;
    for (std::size_t done = 0; done < size; done += staging.size()) {
        const ByteSpan piece(staging.data(), std::min(staging.size(), size - done));
        pack_scattered(from, done, piece);
        unpack_scattered(piece, to, done);
    }
}

namespace {

using Measure = Count (*)(const Layout&);

Count bytes_in(const Layout& layout) { return static_cast<Count>(layout.size()); }
Count basic_elements_in(const Layout& layout) { return layout.description().basic_elements; }

/// Describes the first `amount` of a series of elements, by `measure`, as `take(layout, count)` of whole layouts.
/// Returns what is left, which is less than a basic element.
Count take_prefix(const Layout& layout, Count amount, Measure measure, FunctionRef<void(const Layout&, Count)> take) {
    if (layout.size() == 0) return amount;
    take(layout, amount / measure(layout));
    amount %= measure(layout);
    if (amount == 0) return 0;

    const Layout::Description& node = layout.description();
    if (node.primitive && &layout != &layout_of(*node.primitive)) {
        return take_prefix(layout_of(*node.primitive), amount, measure, take);
    }
    for (const Block& block : node.blocks) {
        const Count elements = block.length * node.repetitions;
        const Count whole_block = elements * measure(*block.layout);
        if (amount < whole_block) return take_prefix(*block.layout, amount, measure, take);
        take(*block.layout, elements);
        amount -= whole_block;
    }
    return amount;
}

}  // namespace

std::optional<Count> count_basic_elements(const Layout& layout, std::size_t size) {
    Count total = 0;
    const Count rest = take_prefix(layout, static_cast<Count>(size), bytes_in,
                                   [&](const Layout& part, Count count) { total += count * basic_elements_in(part); });
    return rest == 0 ? std::optional(total) : std::nullopt;
}

std::size_t size_of_basic_elements(const Layout& layout, Count count) {
    Count total = 0;
    take_prefix(layout, count, basic_elements_in, [&](const Layout& part, Count elements) {
        total = checked_sum(total, checked_product(elements, bytes_in(part)));
    });
    return static_cast<std::size_t>(total);
}

Signature signature_of(const Layout& layout, std::size_t size) {
    Signature total;
    take_prefix(layout, static_cast<Count>(size), bytes_in, [&](const Layout& part, Count count) {
        total = total.followed_by(part.description().signature.repeated(static_cast<std::uint64_t>(count)));
    });
    return total;
}

}  // namespace minimpi::datatypes
