#include "bindings/fortran/arguments.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <string_view>

namespace minimpi::fortran {

namespace {

const ForFortran* ask_library() {
    MPI_Info info = MPI_INFO_NULL;
    char address[32]{};
    int length = sizeof address;
    int found = 0;
    PMPI_Abi_get_info(&info);
    PMPI_Info_get_string(info, ForFortran::info_key, &length, address, &found);
    PMPI_Info_free(&info);
    if (!found) {
        std::fputs("libmpi_fortran: libmpi_abi.so.1 is that of another MPI or release; check LD_LIBRARY_PATH\n",
                   stderr);
        std::abort();
    }
    return reinterpret_cast<const ForFortran*>(std::strtoull(address, nullptr, 10));
}

}  // namespace

const ForFortran& library() {
    // Several threads may ask. With a guard, one could hold it while it waits for a callback that comes here too.
    static constinit std::atomic<const ForFortran*> table;
    if (!table) table = ask_library();
    return *table;
}

int peers(const void* buffer, const int* comm) {
    MPI_Comm handle = to_handle<MPI_Comm>(comm);
    int is_inter = 0;
    int size = 0;
    if (buffer == &minimpi_in_place_ || PMPI_Comm_test_inter(handle, &is_inter) != MPI_SUCCESS) return 0;
    is_inter ? PMPI_Comm_remote_size(handle, &size) : PMPI_Comm_size(handle, &size);
    return size;
}

namespace {

struct Degrees {
    int in = 0;
    int out = 0;
};

Degrees degrees_in(MPI_Comm comm) {
    Degrees degrees;
    int topology = MPI_UNDEFINED;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART) {
        int dimensions = 0;
        PMPI_Cartdim_get(comm, &dimensions);
        degrees.in = degrees.out = 2 * dimensions;
    } else if (topology == MPI_GRAPH) {
        int rank = 0;
        PMPI_Comm_rank(comm, &rank);
        PMPI_Graph_neighbors_count(comm, rank, &degrees.in);
        degrees.out = degrees.in;
    } else if (topology == MPI_DIST_GRAPH) {
        int weighted = 0;
        PMPI_Dist_graph_neighbors_count(comm, &degrees.in, &degrees.out, &weighted);
    }
    return degrees;
}

}  // namespace

int in_edges(const void* buffer, const int* comm) {
    return buffer == &minimpi_in_place_ ? 0 : degrees_in(to_handle<MPI_Comm>(comm)).in;
}

int out_edges(const void* buffer, const int* comm) {
    return buffer == &minimpi_in_place_ ? 0 : degrees_in(to_handle<MPI_Comm>(comm)).out;
}

Text::Text(const char* characters, std::size_t length, LeadingBlanks blanks) {
    std::string_view text(characters, length);
    while (text.ends_with(' ')) text.remove_suffix(1);
    while (blanks == LeadingBlanks::dropped && text.starts_with(' ')) text.remove_prefix(1);
    terminated_ = new char[text.size() + 1];
    *std::copy(text.begin(), text.end(), terminated_) = '\0';
}

Text::~Text() { delete[] terminated_; }

// No string of MPI's is longer than the library's version. The buffer has no terminator until the call writes one.
OutText::OutText(char* characters, std::size_t length, int longest)
    : characters_(characters),
      length_(length),
      capacity_(std::clamp(longest, 0, MPI_MAX_LIBRARY_VERSION_STRING) + 1),
      terminated_(new char[capacity_]) {
    std::memset(terminated_, ' ', capacity_);
}

OutText::~OutText() {
    if (const std::size_t written = ::strnlen(terminated_, capacity_); written < capacity_) {
        std::memset(characters_, ' ', length_);
        std::memcpy(characters_, terminated_, std::min(written, length_));
    }
    delete[] terminated_;
}

TextLength::TextLength(int* length)
    : length_(length),
      with_terminator_(*length > 0 && *length < std::numeric_limits<int>::max() ? *length + 1 : *length) {}

TextLength::~TextLength() {
    if (with_terminator_ > 0) *length_ = with_terminator_ - 1;
}

}  // namespace minimpi::fortran
