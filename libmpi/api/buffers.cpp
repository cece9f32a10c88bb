#include "libmpi/api/buffers.hpp"

#include "collectives/team.hpp"

namespace minimpi::api {

void check_low_address(Buffer buffer, const BufferNames& names) {
    if (buffer.size() == 0) return;
    if (buffer.base == MPI_IN_PLACE) {
        fail(MPI_ERR_BUFFER, "{} is MPI_IN_PLACE, which is not allowed here", names.address);
    }
    if (handle_value(buffer.data()) < page_size()) {
        fail(MPI_ERR_BUFFER, "{} is a null pointer, but {} is {}", names.address, names.count, buffer.count);
    }
}

collectives::Blocks BlockArguments::checked(int number, coll::BlockList& list) const {
    if (number == 0) return {};
    if (shape_ == Shape::equal) return equal_blocks(number);
    check_arrays();
    const datatypes::Layout* common =
        shape_ == Shape::typed ? nullptr : &committed_datatype(type_, names_->datatype).layout();
    // Most blocks of a large job's exchange are empty, and have no place that could be wrong. Programs leave their
    // datatypes unset.
    list.assign(number, common ? Buffer{static_cast<std::byte*>(const_cast<void*>(address_)), 0, common}
                               : collectives::no_data());
    MPI_Count elements = 0;
    MPI_Count bytes = 0;
    for (int index = 0; index < number; ++index) {
        if (counts_[index] == 0) continue;
        const Buffer& next = list[index] =
            block(index, shape_ == Shape::adjoining ? elements : displacements_[index], common);
        if (__builtin_add_overflow(elements, next.count, &elements) ||
            __builtin_add_overflow(bytes, next.size(), &bytes)) {
            fail(MPI_ERR_COUNT, "{} add up to more bytes than can be addressed", names_->count);
        }
    }
    return collectives::Blocks::listed(list);
}

collectives::Blocks BlockArguments::equal_blocks(int number) const {
    const Buffer first = buffer(address_, count_, type_, *names_);
    if (MPI_Count total = 0;
        __builtin_mul_overflow(first.count, number, &total) || __builtin_mul_overflow(first.size(), number, &total)) {
        fail(MPI_ERR_COUNT, "{} is {}, which makes more bytes than can be addressed", names_->count, count_);
    }
    return collectives::Blocks::consecutive(first, number);
}

void BlockArguments::check_arrays() const {
    if (counts_.null()) fail(MPI_ERR_ARG, "{} is a null pointer", names_->count);
    if (shape_ != Shape::adjoining && displacements_.null()) {
        fail(MPI_ERR_ARG, "the array of displacements in {} is a null pointer", names_->address);
    }
    if (shape_ == Shape::typed && !types_) fail(MPI_ERR_ARG, "{} is a null pointer", names_->datatype);
}

Buffer BlockArguments::block(int index, MPI_Count displacement, const datatypes::Layout* common) const {
    const MPI_Count elements = counts_[index];
    if (elements < 0) fail(MPI_ERR_COUNT, "{}[{}] is {}, which is negative", names_->count, index, elements);

    const datatypes::Layout& layout = common ? *common : committed_datatype(types_[index], names_->datatype).layout();
    const MPI_Count unit = common ? common->extent() : 1;
    MPI_Count offset = 0;
    if (address_ != MPI_IN_PLACE && __builtin_mul_overflow(displacement, unit, &offset)) {
        fail(MPI_ERR_ARG, "block {} of {} lies further off than can be addressed", index, names_->address);
    }
    return buffer(datatypes::displace(static_cast<std::byte*>(const_cast<void*>(address_)), offset), elements, layout,
                  *names_);
}

}  // namespace minimpi::api
