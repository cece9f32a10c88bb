// File views: which bytes of a file a process sees, and how values are stored in them (MPI 5.0, "File Views").
//
// Neither a view nor a representation ever changes, so an access keeps the one that it began with.
#pragma once

#include <mpi.h>

#include <string>
#include <string_view>
#include <variant>

#include "datatypes/buffer.hpp"
#include "datatypes/runs.hpp"
#include "libmpi/objects/datatype.hpp"

namespace minimpi::io {

/// A user's buffer with its datatype, which conversion functions are told.
struct TypedBuffer {
    datatypes::Buffer memory;
    Ref<Datatype> type;
};

/// This base is the native representation, in which a file holds the bytes of memory. None is ever deleted. What a
/// user's function returns is thrown as MPI_ERR_CONVERSION.
class Representation {
public:
    using Conversion = std::variant<MPI_Datarep_conversion_function*, MPI_Datarep_conversion_function_c*>;

    struct UserFunctions {
        Conversion read;
        Conversion write;
        MPI_Datarep_extent_function* extent;
        void* state;
    };

    /// Throws MPI_ERR_UNSUPPORTED_DATAREP.
    static const Representation& named(std::string_view name);
    /// Throws MPI_ERR_DUP_DATAREP.
    static void add(std::string_view name, const UserFunctions& functions);

    explicit Representation(std::string_view its_name) : name(its_name) {}
    Representation(const Representation&) = delete;
    virtual ~Representation() = default;

    /// Where the data of `type` lies in a file.
    virtual datatypes::LayoutRef layout_in_file(Datatype& type) const { return &type.layout(); }

    // The two conversions are called only where these hold.
    virtual bool converts_when_reading() const { return false; }
    virtual bool converts_when_writing() const { return false; }

    /// `stored` is packed, and has the size that all of `data` has in a file.
    virtual void encode(const TypedBuffer& /*data*/, std::byte* /*stored*/) const {}
    /// Only the first `basic_elements` of `data` change.
    virtual void decode(std::byte* /*stored*/, const TypedBuffer& /*data*/, datatypes::Count /*basic_elements*/) const {
    }

    const std::string name;
};

using datatypes::Count;

/// The part of a file that a process sees: the filetype, laid end to end from the displacement on. A *position* counts
/// the bytes that are seen, and an *offset* all bytes of the file.
class View : public RefCounted {
public:
    /// The whole file as bytes.
    View();
    /// Throws an Error if the types break the standard's rules, which are stricter for a file that is `writable`.
    View(Count its_displacement, Datatype& its_etype, Datatype& its_filetype, const Representation& its_representation,
         bool writable);

    /// The filetype as it lies in the file.
    const datatypes::Layout& tile() const { return *tile_; }
    Count etype_size() const { return etype_size_; }
    bool empty() const { return tile_->size() == 0; }

    /// Whether offsets rise with positions. If not, some bytes may be seen twice.
    bool ascending() const { return ascending_; }

    /// About how many separate runs of the file hold `size` bytes of the view.
    Count estimate_runs(std::size_t size) const;

    /// The position of an etype. Throws MPI_ERR_ARG unless it, and the `size` bytes from there on, have offsets.
    Count position_of_etype(Count etype_index, std::size_t size = 0) const;

    Count offset_of(Count position) const;

    /// The first position from `begin` on whose offset is at least `offset`, or `end` if none before it is.
    Count first_position_at(Count offset, Count begin, Count end) const;

    /// The first etype that starts beyond a file of `file_size` bytes.
    Count end_of_file(Count file_size) const;

    /// Visits the runs of the file that hold `size` bytes from `position` on.
    void for_each_run(Count position, std::size_t size, FunctionRef<void(datatypes::Run)> visit) const;

    const Count displacement;
    const Ref<Datatype> etype;
    const Ref<Datatype> filetype;
    const Representation& representation;

private:
    datatypes::LayoutRef tile_;
    Count etype_size_ = 0;
    Count runs_per_tile_ = 0;
    bool ascending_ = true;
};

}  // namespace minimpi::io
