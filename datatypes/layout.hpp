// Where the data of one element of a datatype lies in memory: MPI's type map, in compact form.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <span>

#include "datatypes/primitive.hpp"
#include "support/ref.hpp"

namespace minimpi::datatypes {

using Count = std::int64_t;

/// `base + offset`, also where `base` is null and `offset` an absolute address.
inline std::byte* displace(std::byte* base, Count offset) {
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(offset));
}

class Layout;

/// `length` elements of `layout`, the first at `displacement` bytes.
struct Block {
    Count displacement;
    Count length;
    const Layout* layout;
    /// Where the block starts in the packed form of the layout that holds it, which fills this in.
    std::size_t position = 0;

    /// Of the packed form.
    std::size_t size() const;
    /// Whether the block is one run of memory.
    bool contiguous() const;
};

/// `count` runs of `size` bytes that start `stride` bytes apart, the first at `offset`.
struct RunSeries {
    Count offset = 0;
    std::size_t size = 0;
    Count count = 0;
    Count stride = 0;

    /// Whether a copy that lies `distance` bytes further on would continue it.
    bool continues_at(Count distance) const {
        Count span = 0;
        return !__builtin_mul_overflow(count, stride, &span) && span == distance;
    }
};

/// A tree with basic elements as leaves. An inner node is a list of blocks, or one block repeated at a stride, so a
/// layout takes as much memory as the arguments that described it. Layouts never change, and keep their parts alive.
/// constructors.hpp makes them.
class Layout : public AtomicallyRefCounted {
public:
    struct Description {
        std::size_t size = 0;
        Count lower_bound = 0;
        Count extent = 0;
        Count true_lower_bound = 0;
        Count true_extent = 0;
        bool contiguous = true;
        /// Whether a bound comes from resizing or a marker. In a layout built on this one, it overrides those of data.
        bool explicit_lower_bound = false;
        bool explicit_upper_bound = false;
        std::optional<Primitive> primitive;
        int depth = 0;
        Count alignment = 1;

        Count basic_elements = 0;
        std::size_t external_size = 0;
        Signature signature;

        /// Empty in a leaf. Every block holds data.
        std::span<const Block> blocks;
        /// More than one only if there is a single block.
        Count repetitions = 1;
        Count stride = 0;

        /// All the data, if it is evenly spaced and not contiguous, as a face of an array is however it was described.
        /// Otherwise its count is 0.
        RunSeries series;
    };

    /// Of the packed form of one element.
    constexpr std::size_t size() const { return description_.size; }

    /// The distance from one element to the next. It may be zero or negative.
    constexpr Count extent() const { return description_.extent; }
    constexpr Count lower_bound() const { return description_.lower_bound; }

    /// The bounds of the data itself.
    constexpr Count true_lower_bound() const { return description_.true_lower_bound; }
    constexpr Count true_extent() const { return description_.true_extent; }

    /// Whether one element is one run of memory, in packed order.
    constexpr bool contiguous() const { return description_.contiguous; }
    /// Whether any number of elements is.
    constexpr bool dense() const { return dense_; }

    /// The primitive of which all the data consists, if there is one.
    constexpr std::optional<Primitive> primitive() const { return description_.primitive; }

    constexpr const Description& description() const { return description_; }

    /// Stands in for a destructor, which the predefined layouts must not have.
    void operator delete(Layout* layout, std::destroying_delete_t);

protected:
    constexpr Layout(const Description& description, bool pinned)
        : AtomicallyRefCounted(pinned),
          dense_(description.size == 0 ||
                 (description.contiguous && description.extent == static_cast<Count>(description.size))),
          description_(description) {}

private:
    bool dense_;
    Description description_;
};

inline std::size_t Block::size() const { return static_cast<std::size_t>(length) * layout->size(); }
inline bool Block::contiguous() const { return length == 1 ? layout->contiguous() : layout->dense(); }

using LayoutRef = Ref<const Layout>;

/// A layout with static storage.
class PrimitiveLayout : public Layout {
public:
    constexpr explicit PrimitiveLayout(const Description& description) : Layout(description, /*pinned=*/true) {}
};

extern constinit std::array<PrimitiveLayout, primitive_count> primitive_layouts;

constexpr const Layout& layout_of(Primitive primitive) {
    return primitive_layouts[static_cast<std::size_t>(primitive)];
}

constexpr const Layout& byte_layout() { return layout_of(Primitive::byte); }

}  // namespace minimpi::datatypes
