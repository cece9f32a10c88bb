#include "libmpi/objects/datatype.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <vector>

#include "datatypes/constructors.hpp"
#include "libmpi/core/error.hpp"
#include "libmpi/core/lock.hpp"

namespace minimpi {

Recipe::Recipe(int its_combiner, Form its_form) : combiner(its_combiner), form(its_form) {}

Recipe::~Recipe() = default;

void Recipe::add_type(Datatype& type) {
    // A duplicate adds nothing to a layout's depth, but freeing a chain of recipes recurses too.
    depth = std::max(depth, type.recipe() ? type.recipe()->depth + 1 : 1);
    if (depth > datatypes::max_nesting_depth) {
        fail(MPI_ERR_TYPE, "the datatype would be nested more than {} levels deep", datatypes::max_nesting_depth);
    }
    types.emplace_back(&type);
}

Datatype::Datatype(MPI_Datatype handle, const char* name, datatypes::LayoutRef layout)
    : Object(static_cast<std::uint32_t>(handle_value(handle))),
      layout_(std::move(layout)),
      committed_(true),
      name_(name) {}

bool Datatype::permanent() const {
    if (!recipe_) return true;
    const int combiner = recipe_->combiner;
    return combiner == MPI_COMBINER_F90_INTEGER || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX;
}

Ref<Datatype> Datatype::copy(Ref<const Recipe> recipe) const {
    Ref<Datatype> made = make_ref<Datatype>(layout_, std::move(recipe));
    made->committed_ = committed_;
    return made;
}

// The datatypes that mpi.h names. Fortran's have the sizes that its compilers give them by default.

namespace {

struct NamedDatatype {
    MPI_Datatype handle;
    const char* name;
    datatypes::Primitive primitive;
};

static_assert(sizeof(short) == 2 && sizeof(int) == 4 && sizeof(long long) == 8 && sizeof(MPI_Aint) == 8);

const NamedDatatype named_datatypes[]{
    {MPI_AINT, "MPI_AINT", datatypes::Primitive::int64},
    {MPI_COUNT, "MPI_COUNT", datatypes::Primitive::int64},
    {MPI_OFFSET, "MPI_OFFSET", datatypes::Primitive::int64},
    {MPI_PACKED, "MPI_PACKED", datatypes::Primitive::byte},
    {MPI_BYTE, "MPI_BYTE", datatypes::Primitive::byte},

    {MPI_CHAR, "MPI_CHAR", datatypes::Primitive::character},
    {MPI_WCHAR, "MPI_WCHAR", datatypes::Primitive::wide_character},
    {MPI_SIGNED_CHAR, "MPI_SIGNED_CHAR", datatypes::Primitive::int8},
    {MPI_UNSIGNED_CHAR, "MPI_UNSIGNED_CHAR", datatypes::Primitive::uint8},
    {MPI_SHORT, "MPI_SHORT", datatypes::Primitive::int16},
    {MPI_UNSIGNED_SHORT, "MPI_UNSIGNED_SHORT", datatypes::Primitive::uint16},
    {MPI_INT, "MPI_INT", datatypes::Primitive::int32},
    {MPI_UNSIGNED, "MPI_UNSIGNED", datatypes::Primitive::uint32},
    {MPI_LONG, "MPI_LONG", datatypes::Primitive::signed_long},
    {MPI_UNSIGNED_LONG, "MPI_UNSIGNED_LONG", datatypes::Primitive::unsigned_long},
    {MPI_LONG_LONG_INT, "MPI_LONG_LONG_INT", datatypes::Primitive::int64},
    {MPI_UNSIGNED_LONG_LONG, "MPI_UNSIGNED_LONG_LONG", datatypes::Primitive::uint64},
    {MPI_INT8_T, "MPI_INT8_T", datatypes::Primitive::int8},
    {MPI_INT16_T, "MPI_INT16_T", datatypes::Primitive::int16},
    {MPI_INT32_T, "MPI_INT32_T", datatypes::Primitive::int32},
    {MPI_INT64_T, "MPI_INT64_T", datatypes::Primitive::int64},
    {MPI_UINT8_T, "MPI_UINT8_T", datatypes::Primitive::uint8},
    {MPI_UINT16_T, "MPI_UINT16_T", datatypes::Primitive::uint16},
    {MPI_UINT32_T, "MPI_UINT32_T", datatypes::Primitive::uint32},
    {MPI_UINT64_T, "MPI_UINT64_T", datatypes::Primitive::uint64},
    {MPI_FLOAT, "MPI_FLOAT", datatypes::Primitive::float32},
    {MPI_DOUBLE, "MPI_DOUBLE", datatypes::Primitive::float64},
    {MPI_LONG_DOUBLE, "MPI_LONG_DOUBLE", datatypes::Primitive::long_double},
    {MPI_C_BOOL, "MPI_C_BOOL", datatypes::Primitive::logical8},
    {MPI_C_COMPLEX, "MPI_C_COMPLEX", datatypes::Primitive::complex_float32},
    {MPI_C_DOUBLE_COMPLEX, "MPI_C_DOUBLE_COMPLEX", datatypes::Primitive::complex_float64},
    {MPI_C_LONG_DOUBLE_COMPLEX, "MPI_C_LONG_DOUBLE_COMPLEX", datatypes::Primitive::complex_long_double},

    {MPI_CXX_BOOL, "MPI_CXX_BOOL", datatypes::Primitive::logical8},
    {MPI_CXX_FLOAT_COMPLEX, "MPI_CXX_FLOAT_COMPLEX", datatypes::Primitive::complex_float32},
    {MPI_CXX_DOUBLE_COMPLEX, "MPI_CXX_DOUBLE_COMPLEX", datatypes::Primitive::complex_float64},
    {MPI_CXX_LONG_DOUBLE_COMPLEX, "MPI_CXX_LONG_DOUBLE_COMPLEX", datatypes::Primitive::complex_long_double},

    {MPI_CHARACTER, "MPI_CHARACTER", datatypes::Primitive::character},
    {MPI_LOGICAL, "MPI_LOGICAL", datatypes::Primitive::logical32},
    {MPI_LOGICAL1, "MPI_LOGICAL1", datatypes::Primitive::logical8},
    {MPI_LOGICAL2, "MPI_LOGICAL2", datatypes::Primitive::logical16},
    {MPI_LOGICAL4, "MPI_LOGICAL4", datatypes::Primitive::logical32},
    {MPI_LOGICAL8, "MPI_LOGICAL8", datatypes::Primitive::logical64},
    {MPI_LOGICAL16, "MPI_LOGICAL16", datatypes::Primitive::logical128},
    {MPI_INTEGER, "MPI_INTEGER", datatypes::Primitive::int32},
    {MPI_INTEGER1, "MPI_INTEGER1", datatypes::Primitive::int8},
    {MPI_INTEGER2, "MPI_INTEGER2", datatypes::Primitive::int16},
    {MPI_INTEGER4, "MPI_INTEGER4", datatypes::Primitive::int32},
    {MPI_INTEGER8, "MPI_INTEGER8", datatypes::Primitive::int64},
    {MPI_INTEGER16, "MPI_INTEGER16", datatypes::Primitive::int128},
    {MPI_REAL, "MPI_REAL", datatypes::Primitive::float32},
    {MPI_DOUBLE_PRECISION, "MPI_DOUBLE_PRECISION", datatypes::Primitive::float64},
    {MPI_REAL2, "MPI_REAL2", datatypes::Primitive::float16},
    {MPI_REAL4, "MPI_REAL4", datatypes::Primitive::float32},
    {MPI_REAL8, "MPI_REAL8", datatypes::Primitive::float64},
    {MPI_REAL16, "MPI_REAL16", datatypes::Primitive::float128},
    {MPI_COMPLEX, "MPI_COMPLEX", datatypes::Primitive::complex_float32},
    {MPI_DOUBLE_COMPLEX, "MPI_DOUBLE_COMPLEX", datatypes::Primitive::complex_float64},
    {MPI_COMPLEX4, "MPI_COMPLEX4", datatypes::Primitive::complex_float16},
    {MPI_COMPLEX8, "MPI_COMPLEX8", datatypes::Primitive::complex_float32},
    {MPI_COMPLEX16, "MPI_COMPLEX16", datatypes::Primitive::complex_float64},
    {MPI_COMPLEX32, "MPI_COMPLEX32", datatypes::Primitive::complex_float128},

    {MPI_SHORT_INT, "MPI_SHORT_INT", datatypes::Primitive::short_int},
    {MPI_2INT, "MPI_2INT", datatypes::Primitive::int_int},
    {MPI_LONG_INT, "MPI_LONG_INT", datatypes::Primitive::long_int},
    {MPI_FLOAT_INT, "MPI_FLOAT_INT", datatypes::Primitive::float_int},
    {MPI_DOUBLE_INT, "MPI_DOUBLE_INT", datatypes::Primitive::double_int},
    {MPI_LONG_DOUBLE_INT, "MPI_LONG_DOUBLE_INT", datatypes::Primitive::long_double_int},
    {MPI_2INTEGER, "MPI_2INTEGER", datatypes::Primitive::int_int},
    {MPI_2REAL, "MPI_2REAL", datatypes::Primitive::float_float},
    {MPI_2DOUBLE_PRECISION, "MPI_2DOUBLE_PRECISION", datatypes::Primitive::double_double},
};

}  // namespace

Datatype* Datatype::make_named(MPI_Datatype handle, Datatype*& slot) {
    const lock::Widened whole;
    if (slot) return slot;
    for (const NamedDatatype& row : named_datatypes) {
        if (row.handle == handle) slot = new Datatype(handle, row.name, &layout_of(row.primitive));
    }
    if (handle == MPI_LB) slot = new Datatype(handle, "MPI_LB", datatypes::make_lower_bound_marker());
    if (handle == MPI_UB) slot = new Datatype(handle, "MPI_UB", datatypes::make_upper_bound_marker());
    return slot;
}

namespace {

using datatypes::Primitive;

struct IntegerKind {
    int range;
    Primitive primitive;
};

struct RealKind {
    int precision;
    int range;
    Primitive real;
    Primitive complex;
};

constexpr std::array<IntegerKind, 5> integer_kinds{{{2, Primitive::int8},
                                                    {4, Primitive::int16},
                                                    {9, Primitive::int32},
                                                    {18, Primitive::int64},
                                                    {38, Primitive::int128}}};

constexpr std::array<RealKind, 4> real_kinds{
    {{6, 37, Primitive::float32, Primitive::complex_float32},
     {15, 307, Primitive::float64, Primitive::complex_float64},
     {std::numeric_limits<long double>::digits10, 4931, Primitive::long_double, Primitive::complex_long_double},
     {33, 4931, Primitive::float128, Primitive::complex_float128}}};

MPI_Datatype datatype_for_kind(int combiner, const std::vector<int>& arguments, Primitive primitive) {
    static auto& made = *new std::map<std::pair<int, std::vector<int>>, MPI_Datatype>;
    MPI_Datatype& handle = made[{combiner, arguments}];
    if (!handle) {
        const auto recipe = make_ref<Recipe>(combiner, Recipe::Form::plain);
        recipe->integers = arguments;
        const auto type = make_ref<Datatype>(&layout_of(primitive), recipe);
        type->commit();
        handle = type->give_handle();
    }
    return handle;
}

const RealKind& select_real_kind(int precision, int range) {
    if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED) fail(MPI_ERR_ARG, "both p and r are MPI_UNDEFINED");
    for (const RealKind& kind : real_kinds) {
        if (precision <= kind.precision && range <= kind.range) return kind;
    }
    fail(MPI_ERR_ARG, "p is {} and r is {}, but the widest real has {} digits and a range of {}", precision, range,
         real_kinds.back().precision, real_kinds.back().range);
}

std::vector<MPI_Datatype> datatypes_of_class(int type_class) {
    switch (type_class) {
        case MPI_TYPECLASS_INTEGER: return {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16};
        case MPI_TYPECLASS_REAL: return {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16};
        case MPI_TYPECLASS_COMPLEX: return {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32};
        default:
            fail(MPI_ERR_ARG, "typeclass is {}, which is not MPI_TYPECLASS_INTEGER, _REAL or _COMPLEX", type_class);
    }
}

}  // namespace

MPI_Datatype fortran_integer_kind(int range) {
    for (const IntegerKind& kind : integer_kinds) {
        if (range <= kind.range) return datatype_for_kind(MPI_COMBINER_F90_INTEGER, {range}, kind.primitive);
    }
    fail(MPI_ERR_ARG, "r is {}, but the widest integer has {} digits", range, integer_kinds.back().range);
}

MPI_Datatype fortran_real_kind(int precision, int range) {
    return datatype_for_kind(MPI_COMBINER_F90_REAL, {precision, range}, select_real_kind(precision, range).real);
}

MPI_Datatype fortran_complex_kind(int precision, int range) {
    return datatype_for_kind(MPI_COMBINER_F90_COMPLEX, {precision, range}, select_real_kind(precision, range).complex);
}

MPI_Datatype datatype_of_size(int type_class, int size) {
    for (MPI_Datatype candidate : datatypes_of_class(type_class)) {
        if (Datatype::find(candidate)->layout().extent() == size) return candidate;
    }
    fail(MPI_ERR_ARG, "size is {}, and no datatype of that class has that many bytes", size);
}

MPI_Datatype pair_datatype(MPI_Datatype value, MPI_Datatype index) {
    const struct {
        MPI_Datatype value;
        MPI_Datatype index;
        MPI_Datatype pair;
    } rows[]{{MPI_SHORT, MPI_INT, MPI_SHORT_INT},
             {MPI_INT, MPI_INT, MPI_2INT},
             {MPI_LONG, MPI_INT, MPI_LONG_INT},
             {MPI_FLOAT, MPI_INT, MPI_FLOAT_INT},
             {MPI_DOUBLE, MPI_INT, MPI_DOUBLE_INT},
             {MPI_LONG_DOUBLE, MPI_INT, MPI_LONG_DOUBLE_INT},
             {MPI_INTEGER, MPI_INTEGER, MPI_2INTEGER},
             {MPI_REAL, MPI_REAL, MPI_2REAL},
             {MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_2DOUBLE_PRECISION}};
    for (const auto& row : rows) {
        if (row.value == value && row.index == index) return row.pair;
    }
    return MPI_DATATYPE_NULL;
}

}  // namespace minimpi
