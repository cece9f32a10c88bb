// Turns the arguments that describe a buffer into typed values: an address with a count and a datatype, or with arrays
// of them.
#pragma once

#include "collectives/buffers.hpp"
#include "datatypes/buffer.hpp"
#include "libmpi/api/arguments.hpp"
#include "libmpi/coll/plan.hpp"

namespace minimpi::api {

using datatypes::Buffer;

/// What a call names the arguments of a buffer. Pointers would each cost a relocation when the library is loaded.
struct BufferNames {
    char address[16];
    char count[16];
    char datatype[16];
};

/// Refuses an address in the first page, unless the buffer is empty or its datatype holds absolute addresses.
[[gnu::cold, gnu::noinline]] void check_low_address(Buffer buffer, const BufferNames& names);

/// Refuses MPI_IN_PLACE; a call that allows it looks for it first. `elements` is not negative.
[[gnu::always_inline]] inline Buffer buffer(const void* address, MPI_Count elements, const datatypes::Layout& layout,
                                            const BufferNames& names) {
    Buffer result{static_cast<std::byte*>(const_cast<void*>(address)), elements, &layout};
    if (MPI_Count bytes = 0; __builtin_mul_overflow(elements, static_cast<MPI_Count>(layout.size()), &bytes)) {
        fail(MPI_ERR_COUNT, "{} is {}, which makes more bytes than can be addressed", names.count, elements);
    }
    if (handle_value(address) <= handle_value(MPI_BUFFER_AUTOMATIC)) check_low_address(result, names);
    return result;
}

[[gnu::always_inline]] inline Buffer buffer(const void* address, MPI_Count elements, MPI_Datatype type,
                                            const BufferNames& names) {
    // Programs pass the null datatype with no data, and other MPIs let them.
    if (count(elements, names.count) == 0 && type == MPI_DATATYPE_NULL) type = MPI_BYTE;
    return buffer(address, elements, committed_datatype(type, names.datatype).layout(), names);
}

/// A buffer as the user gave it, for a body that decides whether and when it is checked.
struct BufferArguments {
    const void* address;
    MPI_Count count;
    MPI_Datatype type;
    const BufferNames& names;

    Buffer checked() const { return buffer(address, count, type, names); }
    Datatype& checked_type() const { return datatype(type, names.datatype); }
};

/// An array argument of either width.
class Integers {
public:
    Integers() = default;
    Integers(const int* values) : narrow_(values) {}
    Integers(const long* values) : wide_(values) {}

    bool null() const { return !narrow_ && !wide_; }
    MPI_Count operator[](int index) const { return narrow_ ? narrow_[index] : wide_[index]; }

private:
    const int* narrow_ = nullptr;
    const long* wide_ = nullptr;
};

/// A buffer that has a block for each rank of a collective, as the user gave it.
class BlockArguments {
public:
    /// Blocks of `count` elements, one behind the other.
    BlockArguments(const BufferArguments& each)
        : shape_(Shape::equal), names_(&each.names), address_(each.address), count_(each.count), type_(each.type) {}

    /// Blocks one behind the other.
    BlockArguments(const void* address, Integers counts, MPI_Datatype type, const BufferNames& names)
        : shape_(Shape::adjoining), names_(&names), address_(address), counts_(counts), type_(type) {}

    /// Blocks at displacements in elements.
    BlockArguments(const void* address, Integers counts, Integers displacements, MPI_Datatype type,
                   const BufferNames& names)
        : shape_(Shape::displaced),
          names_(&names),
          address_(address),
          counts_(counts),
          displacements_(displacements),
          type_(type) {}

    /// Blocks at displacements in bytes.
    BlockArguments(const void* address, Integers counts, Integers displacements, const MPI_Datatype* types,
                   const BufferNames& names)
        : shape_(Shape::typed),
          names_(&names),
          address_(address),
          counts_(counts),
          displacements_(displacements),
          types_(types) {}

    const void* address() const { return address_; }
    MPI_Datatype type() const { return type_; }
    bool has_equal_blocks() const { return shape_ == Shape::equal; }

    /// The same blocks at another address.
    BlockArguments at(const void* address, const BufferNames& names) const {
        BlockArguments moved = *this;
        moved.address_ = address;
        moved.names_ = &names;
        return moved;
    }

    /// The result may refer to `list`.
    collectives::Blocks checked(int number, coll::BlockList& list) const;

private:
    enum class Shape { equal, adjoining, displaced, typed };

    collectives::Blocks equal_blocks(int number) const;
    void check_arrays() const;
    /// `common` is the layout of all blocks, or null if each has its own.
    [[gnu::always_inline]] inline Buffer block(int index, MPI_Count displacement,
                                               const datatypes::Layout* common) const;

    Shape shape_;
    const BufferNames* names_;
    const void* address_;
    MPI_Count count_ = 0;
    Integers counts_;
    Integers displacements_;
    MPI_Datatype type_ = MPI_DATATYPE_NULL;
    const MPI_Datatype* types_ = nullptr;
};

}  // namespace minimpi::api
