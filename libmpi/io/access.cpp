#include "libmpi/io/access.hpp"

#include "collectives/algorithms.hpp"
#include "datatypes/buffer.hpp"
#include "datatypes/constructors.hpp"
#include "libmpi/io/two_phase.hpp"
#include "libmpi/p2p/request.hpp"

namespace minimpi::io {

Access::Access(File& file, Manner manner, Count offset, FunctionRef<TypedBuffer()> data)
    : file_(&file),
      view_(&file.view()),
      manner_(manner),
      atomic_(file.atomic()),
      transfer_{file.storage(), *view_, manner.direction, collectives::no_data(), 0} {
    outcome_.attempt([&] {
        user_ = data();
        prepare(offset);
    });
    if (outcome_.failed()) transfer_.data = collectives::no_data();
}

void Access::prepare(Count offset) {
    const bool writes = manner_.direction == Direction::write;
    file_->require_access(manner_.direction);
    if (manner_.positioning != Positioning::shared_pointer) file_->require_random_access();
    if (view_->empty() && writes && user_.memory.size() != 0) {
        fail(MPI_ERR_TYPE, "the view's filetype holds no data, so there is no room for {} bytes", user_.memory.size());
    }
    if (!view_->empty()) transfer_.data = user_.memory;

    const Representation& representation = view_->representation;
    if (transfer_.data.size() != 0 &&
        (writes ? representation.converts_when_writing() : representation.converts_when_reading())) {
        stored_layout_ = representation.layout_in_file(*user_.type);
        const Count size = datatypes::checked_product(user_.memory.count, static_cast<Count>(stored_layout_->size()));
        transfer_.data = datatypes::raw_buffer(converted_.take(size));
        if (writes) representation.encode(user_, transfer_.data.base);
    }
    if (transfer_.data.size() % view_->etype_size() != 0) {
        fail(MPI_ERR_TYPE, "the data has {} bytes, which are no whole number of the view's etypes of {}",
             transfer_.data.size(), view_->etype_size());
    }

    if (manner_.positioning == Positioning::explicit_offset) place_at(offset);
    if (manner_.positioning == Positioning::individual_pointer) {
        place_at(file_->individual_pointer);
        file_->individual_pointer += etypes();
    }
}

void Access::run_independently() {
    outcome_.attempt([&] {
        if (manner_.positioning == Positioning::shared_pointer) place_at(file_->shared_pointer().advance(etypes()));
        transfer_alone();
        conclude();
    });
}

// Programs mix explicit offsets with individual pointers in one collective call, and that does no harm.
const char* Access::name() const {
    const bool reads = manner_.direction == Direction::read;
    if (manner_.positioning == Positioning::shared_pointer) return reads ? "ordered file read" : "ordered file write";
    return reads ? "file read" : "file write";
}

collectives::Task Access::run(collectives::Team team) try {
    struct UnderWay {
        explicit UnderWay(File& on) : file(on) { ++file.accesses_under_way; }
        ~UnderWay() { --file.accesses_under_way; }
        File& file;
    };
    const UnderWay under_way(*file_);
    const FileHints hints = file_->hints;

    if (manner_.positioning == Positioning::shared_pointer) co_await take_place_in_order(team);
    // Aggregators would mix the ranks' data window by window, which is not atomic.
    if (atomic_) {
        outcome_.attempt([&] { transfer_alone(); });
    } else {
        co_await transfer_collectively(team, transfer_, hints, outcome_, reached_);
    }
    outcome_.attempt([&] { conclude(); });
    co_await outcome_.agree(team);
} catch (...) {
    // At once, since the program may not look at this request before it needs the other ranks.
    strand_nobody([] { throw; });
}

// The last rank learns the total, and by then every rank has ended its earlier accesses. It moves the pointer for all.
collectives::Task Access::take_place_in_order(collectives::Team team) {
    constexpr auto primitive = datatypes::Primitive::int64;
    Count own_end = etypes();
    const datatypes::Buffer sum{reinterpret_cast<std::byte*>(&own_end), 1, &layout_of(primitive)};
    const collectives::Reducer add(find_kernel(datatypes::Operation::sum, primitive));
    co_await scan_by_recursive_doubling(team, sum, sum, add);

    const int last = team.size() - 1;
    Count start = 0;
    if (team.rank() == last) outcome_.attempt([&] { start = file_->shared_pointer().advance(own_end); });
    co_await outcome_.agree(team);
    co_await broadcast(team, datatypes::raw_buffer(bytes_of(start)), last);
    outcome_.attempt([&] { place_at(start + own_end - etypes()); });
}

void Access::transfer_alone() {
    reached_ =
        atomic_ ? transfer_atomically(transfer_) : transfer_directly(transfer_, transfer_.position, transfer_.end());
}

void Access::conclude() {
    bytes_moved_ = reached_ - transfer_.position;
    if (!stored_layout_) return;
    // A value that the end of the file cuts through cannot be converted.
    std::optional<Count> values = count_basic_elements(*stored_layout_, bytes_moved_);
    while (!values) values = count_basic_elements(*stored_layout_, --bytes_moved_);
    if (manner_.direction == Direction::read) view_->representation.decode(transfer_.data.base, user_, *values);
    bytes_moved_ = size_of_basic_elements(*user_.memory.layout, *values);
}

void Access::report(MPI_Status* status) const {
    outcome_.throw_if_failed();
    status::fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, bytes_moved_);
}

}  // namespace minimpi::io
