#pragma once

#include <cstddef>

#include "libmpi/objects/datatype.hpp"
#include "support/function_ref.hpp"

namespace minimpi::io {

/// The layout that `type` would have if its constructors had been called where each predefined datatype has the size
/// that `size_of` gives, and no alignment. Distances that were given in elements scale; those in bytes stay.
datatypes::LayoutRef rescale(Datatype& type, FunctionRef<std::size_t(Datatype&)> size_of);

}  // namespace minimpi::io
