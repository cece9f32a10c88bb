#include <algorithm>
#include <climits>

#include "tests/libmpi/io/files.hpp"

namespace {

// A representation in which an int is stored as a double.

int wide_extent(MPI_Datatype type, MPI_Aint* extent, void* /*state*/) {
    *extent = sizeof(double);
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

template <class Count>
int widen(void* memory, MPI_Datatype /*type*/, Count count, void* stored, MPI_Offset position, void* /*state*/) {
    const int* first = static_cast<int*>(memory) + position;
    std::copy_n(first, count, static_cast<double*>(stored));
    return *first < 0 ? MPI_ERR_ARG : MPI_SUCCESS;
}

template <class Count>
int narrow(void* memory, MPI_Datatype /*type*/, Count count, void* stored, MPI_Offset position, void* /*state*/) {
    for (Count i = 0; i < count; ++i)
        static_cast<int*>(memory)[position + i] = static_cast<int>(static_cast<double*>(stored)[i]);
    return MPI_SUCCESS;
}

MPI_Aint extent_in(MPI_File file, MPI_Datatype type) {
    MPI_Aint extent = 0;
    SUCCEEDS(MPI_File_get_type_extent(file, type, &extent));
    MPI_Type_free(&type);
    return extent;
}

/// Element `rank` of each `size`, by a constructor that scales with the representation.
MPI_Datatype own_column(const World& world, MPI_Datatype element) {
    const int one = 1;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_subarray(1, &world.size, &one, &world.rank, MPI_ORDER_C, element, &type);
    return type;
}

}  // namespace

TEST_CASE("a member without data sets the bounds of a struct in the file too") {
    const TestFile file;
    file.view(0, MPI_BYTE, MPI_BYTE, "external32");
    const int lengths[]{1, 2, 1};
    const MPI_Aint displacements[]{-4, 0, 40};
    const MPI_Datatype members[]{MPI_LB, MPI_LONG, MPI_UB};
    MPI_Datatype marked = MPI_DATATYPE_NULL;
    SUCCEEDS(MPI_Type_create_struct(3, lengths, displacements, members, &marked));
    MPI_Aint extent = 0;
    SUCCEEDS(MPI_File_get_type_extent(file, marked, &extent));
    CHECK(extent == 44);
    MPI_Type_free(&marked);
}

TEST_CASE("external32 stores a long in four bytes, the highest first") {
    const World world;
    constexpr int count = 10;
    const TestFile file;
    file.view(0, MPI_LONG, own_column(world, MPI_LONG), "external32");
    std::vector<long> data;
    for (const int value : series(count, world.rank, world.size)) data.push_back(-value);
    MPI_Status status;
    SUCCEEDS(MPI_File_write_all(file, data.data(), count, MPI_LONG, &status));
    std::vector<unsigned> expected;
    for (const int value : series(count * world.size)) expected.push_back(__builtin_bswap32(-value));
    CHECK(file.contents<unsigned>() == expected);

    // The end of the file cuts through an element of the user's datatype, and for rank 0 through a long.
    SUCCEEDS(MPI_File_set_size(file, 4 * 7 * world.size + 2));
    MPI_Datatype five = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(5, MPI_LONG, &five);
    MPI_Type_commit(&five);
    std::vector<long> got(count, LONG_MAX);
    SUCCEEDS(MPI_File_read_at_all(file, 0, got.data(), 2, five, &status));
    std::fill(data.begin() + 7, data.end(), LONG_MAX);
    CHECK(got == data);
    int elements = 0;
    MPI_Get_elements(&status, five, &elements);
    CHECK(elements == 7);
    MPI_Type_free(&five);
}

TEST_CASE("distances in elements scale with the representation, and those in bytes do not") {
    const TestFile file;
    file.view(0, MPI_BYTE, MPI_BYTE, "external32");
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(3, 2, 5, MPI_LONG, &type);
    CHECK(extent_in(file, type) == 12 * 4);
    MPI_Type_create_hvector(3, 2, 40, MPI_LONG, &type);
    CHECK(extent_in(file, type) == 80 + 2 * 4);
    MPI_Type_create_resized(MPI_LONG, 0, 24, &type);
    CHECK(extent_in(file, type) == 24);

    const std::array<int, 2> lengths{1, 1};
    const std::array<MPI_Aint, 2> displacements{0, 8};
    const std::array<MPI_Datatype, 2> members{MPI_DOUBLE, MPI_CHAR};
    MPI_Datatype record = MPI_DATATYPE_NULL;
    MPI_Type_create_struct(2, lengths.data(), displacements.data(), members.data(), &record);
    const std::array<int, 2> sizes{4, 5};
    MPI_Type_create_subarray(2, sizes.data(), lengths.data(), lengths.data(), MPI_ORDER_C, record, &type);
    CHECK(extent_in(file, type) == 20 * 9);
    CHECK(extent_in(file, record) == 9);
}

TEST_CASE("a user's representation converts both ways") {
    const World world;
    SUCCEEDS(MPI_Register_datarep("wide", narrow<int>, widen<int>, wide_extent, nullptr));
    SUCCEEDS(MPI_Register_datarep_c("wide too", narrow<MPI_Count>, widen<MPI_Count>, wide_extent, nullptr));
    CHECK(MPI_Register_datarep("native", narrow<int>, widen<int>, wide_extent, nullptr) == MPI_ERR_DUP_DATAREP);
    for (const char* name : {"wide", "wide too"}) {
        constexpr int count = 10;
        const TestFile file;
        CHECK(MPI_File_set_view(file, 0, MPI_FLOAT, MPI_FLOAT, name, MPI_INFO_NULL) == MPI_ERR_CONVERSION);
        file.view(0, MPI_INT, own_column(world, MPI_INT), name);
        std::vector<int> data = series(count, world.rank, world.size);
        SUCCEEDS(MPI_File_write_all(file, data.data(), count, MPI_INT, MPI_STATUS_IGNORE));
        const std::vector<int> all = series(count * world.size);
        CHECK(file.contents<double>() == std::vector<double>(all.begin(), all.end()));

        std::vector<int> got(count + 5);
        MPI_Status status;
        SUCCEEDS(MPI_File_read_at(file, 0, got.data(), count + 5, MPI_INT, &status));
        got.resize(ints_in(status));
        CHECK(got == data);

        if (world.right == 0) data[0] = -1;
        CHECK(MPI_File_write_all(file, data.data(), count, MPI_INT, MPI_STATUS_IGNORE) == MPI_ERR_CONVERSION);
    }
}
