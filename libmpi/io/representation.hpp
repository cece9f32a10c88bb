// Data representations: how values are stored in a file.
#pragma once

#include <mpi.h>

#include <string>
#include <string_view>
#include <variant>

#include "datatypes/buffer.hpp"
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

}  // namespace minimpi::io
