// The call that made a datatype, as MPI_Type_get_envelope and MPI_Type_get_contents report it.
#pragma once

#include <mpi.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "datatypes/layout.hpp"
#include "libmpi/core/handles.hpp"
#include "libmpi/objects/attributes.hpp"
#include "support/ref.hpp"

namespace minimpi {

class Datatype;

/// A constructor's arguments, each appended to the list of its kind. It does not change once a datatype has it.
struct Recipe : RefCounted {
    /// Whether the constructor was the int or the MPI_Count form.
    enum class Form { plain, large };

    Recipe(int its_combiner, Form its_form);
    ~Recipe();

    void add_integer(int value) { integers.push_back(value); }
    void add_count(MPI_Count value) {
        form == Form::large ? large_counts.push_back(value) : add_integer(static_cast<int>(value));
    }
    void add_address(MPI_Count value) { (form == Form::large ? large_counts : addresses).push_back(value); }
    /// Throws MPI_ERR_TYPE past the limit on nesting.
    void add_type(Datatype& type);

    int combiner;
    Form form;
    int depth = 0;
    std::vector<int> integers;
    std::vector<MPI_Aint> addresses;
    std::vector<MPI_Count> large_counts;
    std::vector<Ref<Datatype>> types;
};

/// What MPI adds to a layout: a handle, a name, attributes, and the memory of how it was made.
class Datatype final : public Object<Datatype, MPI_Datatype> {
public:
    /// Null for a null, freed or garbage handle.
    static Datatype* find(MPI_Datatype handle) {
        const std::uintptr_t index = handle_value(handle) - handle_value(MPI_DATATYPE_NULL);
        if (index >= named.size()) [[unlikely]] {
            return find_user_made(handle);
        }
        if (!named[index]) [[unlikely]] {
            return make_named(handle, named[index]);
        }
        return named[index];
    }

    Datatype(datatypes::LayoutRef layout, Ref<const Recipe> recipe)
        : layout_(std::move(layout)), recipe_(std::move(recipe)) {}

    /// The layout lives as long as the datatype, or as a Ref to it.
    const datatypes::Layout& layout() const { return *layout_; }

    bool committed() const { return committed_; }
    void commit() { committed_ = true; }

    /// Null for a datatype that mpi.h names.
    const Recipe* recipe() const { return recipe_.get(); }

    /// Whether the user cannot free it: mpi.h names it, or it stands for a Fortran kind.
    bool permanent() const;

    /// Another datatype with the same layout and state of commitment, but without name or attributes.
    Ref<Datatype> copy(Ref<const Recipe> recipe) const;

    const std::string& name() const { return name_; }
    void set_name(std::string_view name) { name_ = name; }

    Attributes& attributes() { return attributes_; }

private:
    Datatype(MPI_Datatype handle, const char* name, datatypes::LayoutRef layout);

    /// Fills `slot`, unless mpi.h does not name `handle`, and returns what it holds.
    [[gnu::cold]] static Datatype* make_named(MPI_Datatype handle, Datatype*& slot);

    /// By handle, in the range that the ABI reserves. Each is made on first use and never deleted.
    static inline constinit std::array<Datatype*, 0x100> named{};

    datatypes::LayoutRef layout_;
    bool committed_ = false;
    Ref<const Recipe> recipe_;
    std::string name_;
    Attributes attributes_;
};

// Finding a predefined datatype by its properties. Each function throws MPI_ERR_ARG if there is none, unless it says
// otherwise.

/// The types that Fortran's selected_int_kind and selected_real_kind choose. Precision and range are in decimal
/// digits. Equal arguments give the same handle, which stays valid for good.
MPI_Datatype fortran_integer_kind(int range);
MPI_Datatype fortran_real_kind(int precision, int range);
MPI_Datatype fortran_complex_kind(int precision, int range);

/// `type_class` is one of MPI_TYPECLASS_*.
MPI_Datatype datatype_of_size(int type_class, int size);

/// The pair for MPI_MINLOC and MPI_MAXLOC, or else MPI_DATATYPE_NULL.
MPI_Datatype pair_datatype(MPI_Datatype value, MPI_Datatype index);

}  // namespace minimpi
