// The data representations of `view.hpp`: native, external32 and the user's (MPI 5.0, "File Interoperability").
//
// A datatype's layout in a file is what its constructors would have made of the sizes that values have there.
#include <limits>
#include <unordered_map>
#include <vector>

#include "datatypes/buffer.hpp"
#include "datatypes/constructors.hpp"
#include "datatypes/external32.hpp"
#include "libmpi/core/error.hpp"
#include "libmpi/io/view.hpp"
#include "libmpi/runtime/call.hpp"

namespace minimpi::io {
namespace {

using datatypes::Block;
using datatypes::Count;
using datatypes::Layout;
using datatypes::LayoutRef;

/// Repeats what one constructor did, with rescaled parts in place of its arguments.
class Reconstruction {
public:
    void replace(const Layout& argument, LayoutRef rescaled) { replacements_[&argument] = std::move(rescaled); }

    /// For a constructor whose distances are in elements of its one argument.
    void scale(Count old_extent, Count new_extent) {
        if (old_extent != 0) extents_ = {old_extent, new_extent};
    }

    /// An array's constructor sets the bounds of each dimension.
    LayoutRef rebuild(const Layout& layout, bool array) const {
        if (const auto found = replacements_.find(&layout); found != replacements_.end()) return found->second;
        const Layout::Description& node = layout.description();
        std::vector<LayoutRef> parts;
        std::vector<Block> blocks;
        for (const Block& block : node.blocks) {
            parts.push_back(rebuild(*block.layout, array));
            blocks.push_back({distance(block.displacement), block.length, parts.back().get()});
        }
        LayoutRef made = node.repetitions > 1 && !blocks.empty()
                             ? make_vector(node.repetitions, blocks[0].length, distance(node.stride), *parts[0])
                             : make_indexed(std::move(blocks));
        if (!array || !node.explicit_upper_bound) return made;
        return make_resized(*made, distance(node.lower_bound), distance(node.extent));
    }

private:
    Count distance(Count bytes) const { return datatypes::checked_product(bytes / extents_.first, extents_.second); }

    std::unordered_map<const Layout*, LayoutRef> replacements_;
    std::pair<Count, Count> extents_{1, 1};
};

class Rescaler {
public:
    explicit Rescaler(FunctionRef<std::size_t(Datatype&)> size_of) : size_of_(size_of) {}

    LayoutRef layout_of(Datatype& type) {
        if (type.permanent() && type.layout().size() == 0) return &type.layout();
        LayoutRef& known = known_[&type];
        if (!known) known = type.permanent() ? make_opaque(size_of_(type), type.layout()) : derive(type);
        return known;
    }

private:
    LayoutRef derive(const Datatype& type) {
        const Recipe& recipe = *type.recipe();
        const Layout& layout = type.layout();
        Reconstruction reconstruction;
        for (const Ref<Datatype>& part : recipe.types) reconstruction.replace(part->layout(), layout_of(*part));
        const auto in_elements = [&] {
            reconstruction.scale(recipe.types[0]->layout().extent(), layout_of(*recipe.types[0])->extent());
        };
        switch (recipe.combiner) {
            case MPI_COMBINER_RESIZED:
                return make_resized(*layout_of(*recipe.types[0]), layout.lower_bound(), layout.extent());
            case MPI_COMBINER_STRUCT: return derive_struct(recipe);
            case MPI_COMBINER_SUBARRAY:
            case MPI_COMBINER_DARRAY: in_elements(); return reconstruction.rebuild(layout, /*array=*/true);
            case MPI_COMBINER_VECTOR:
            case MPI_COMBINER_INDEXED:
            case MPI_COMBINER_INDEXED_BLOCK: in_elements(); [[fallthrough]];
            default: return reconstruction.rebuild(layout, /*array=*/false);
        }
    }

    /// A layout has no trace of a member without data, though that may set its bounds.
    LayoutRef derive_struct(const Recipe& recipe) {
        const bool large = recipe.form == Recipe::Form::large;
        const std::size_t count = recipe.types.size();
        std::vector<Block> blocks;
        for (std::size_t index = 0; index < count; ++index) {
            blocks.push_back({large ? recipe.large_counts[1 + count + index] : recipe.addresses[index],
                              large ? recipe.large_counts[1 + index] : recipe.integers[1 + index],
                              layout_of(*recipe.types[index]).get()});
        }
        return make_indexed(std::move(blocks));
    }

    FunctionRef<std::size_t(Datatype&)> size_of_;
    std::unordered_map<const Datatype*, LayoutRef> known_;
};

/// The layout that `type` would have if its constructors had been called where each predefined datatype has the size
/// that `size_of` gives, and no alignment. Distances that were given in elements scale; those in bytes stay.
LayoutRef rescale(Datatype& type, FunctionRef<std::size_t(Datatype&)> size_of) {
    return Rescaler(size_of).layout_of(type);
}

class External32 final : public Representation {
public:
    External32() : Representation("external32") {}

    datatypes::LayoutRef layout_in_file(Datatype& type) const override {
        return rescale(type, [](Datatype& basic) { return basic.layout().description().external_size; });
    }

    bool converts_when_reading() const override { return true; }
    bool converts_when_writing() const override { return true; }

    void encode(const TypedBuffer& data, std::byte* stored) const override { pack_external32(data.memory, stored); }

    void decode(std::byte* stored, const TypedBuffer& data, datatypes::Count basic_elements) const override {
        const std::size_t size = size_of_basic_elements(*data.memory.layout, basic_elements);
        if (size == 0) return;
        // Conversion takes whole elements, so what the last one has beyond the end of the file is put back.
        const std::size_t element_size = data.memory.layout->size();
        Bytes unread(round_up(size, element_size) - size);
        if (!unread.empty()) pack(data.memory, size, unread);
        unpack_external32(stored, data.memory.elements(0, (size + unread.size()) / element_size));
        if (!unread.empty()) unpack(unread, data.memory, size);
    }
};

class UserRepresentation final : public Representation {
public:
    UserRepresentation(std::string_view its_name, const UserFunctions& functions)
        : Representation(its_name), functions_(functions) {}

    datatypes::LayoutRef layout_in_file(Datatype& type) const override {
        return rescale(type, [&](Datatype& basic) {
            MPI_Datatype handle = basic.handle();
            MPI_Aint extent = 0;
            check("extent", (Unlocked(), functions_.extent(handle, &extent, functions_.state)));
            if (extent < 1) {
                fail(extent == MPI_UNDEFINED ? MPI_ERR_VALUE_TOO_LARGE : MPI_ERR_CONVERSION,
                     "the extent function of {} gave {} for {}", quote(name), extent, basic.name());
            }
            return static_cast<std::size_t>(extent);
        });
    }

    bool converts_when_reading() const override { return exists(functions_.read); }
    bool converts_when_writing() const override { return exists(functions_.write); }

    void encode(const TypedBuffer& data, std::byte* stored) const override {
        const datatypes::Count basic_elements = data.memory.count * data.memory.layout->description().basic_elements;
        check("write conversion", convert(functions_.write, data, basic_elements, stored));
    }

    void decode(std::byte* stored, const TypedBuffer& data, datatypes::Count basic_elements) const override {
        check("read conversion", convert(functions_.read, data, basic_elements, stored));
    }

private:
    static bool exists(const Conversion& conversion) {
        return std::visit([](auto* function) { return function != nullptr; }, conversion);
    }

    void check(const char* function, int code) const {
        if (code == MPI_SUCCESS) return;
        fail(MPI_ERR_CONVERSION, "the {} function of {} returned {}", function, quote(name), code);
    }

    int convert(const Conversion& conversion, const TypedBuffer& data, datatypes::Count count, void* stored) const {
        if (count == 0) return MPI_SUCCESS;
        auto* const* plain = std::get_if<0>(&conversion);
        if (plain && count > std::numeric_limits<int>::max()) {
            fail(MPI_ERR_VALUE_TOO_LARGE, "{} cannot convert {} values at once; use MPI_Register_datarep_c",
                 quote(name), count);
        }
        // The user may have freed the datatype since a nonblocking call began.
        MPI_Datatype type = data.type->give_handle();
        void* const memory = data.memory.base;
        const int code =
            (Unlocked(), plain ? (*plain)(memory, type, static_cast<int>(count), stored, 0, functions_.state)
                               : std::get<1>(conversion)(memory, type, count, stored, 0, functions_.state));
        data.type->take_handle();
        return code;
    }

    UserFunctions functions_;
};

std::vector<const Representation*>& known_representations() {
    static auto* const known = new std::vector<const Representation*>{new Representation("native"),
                                                                      new Representation("internal"), new External32};
    return *known;
}

const Representation* find_representation(std::string_view name) {
    for (const Representation* known : known_representations()) {
        if (known->name == name) return known;
    }
    return nullptr;
}

}  // namespace

const Representation& Representation::named(std::string_view name) {
    if (const Representation* found = find_representation(name)) return *found;
    fail(MPI_ERR_UNSUPPORTED_DATAREP,
         "datarep is {}, which is not native, internal or external32, and was not given to MPI_Register_datarep",
         quote(name));
}

void Representation::add(std::string_view name, const UserFunctions& functions) {
    if (find_representation(name)) fail(MPI_ERR_DUP_DATAREP, "datarep is {}, which exists already", quote(name));
    known_representations().push_back(new UserRepresentation(name, functions));
}

}  // namespace minimpi::io
