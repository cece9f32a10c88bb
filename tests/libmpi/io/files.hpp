// Files for test cases that run on every rank.
#pragma once

#include <mpi.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <initializer_list>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "tests/harness/catch.hpp"
#include "tests/harness/process.hpp"
#include "tests/harness/world.hpp"

#define SUCCEEDS(call) REQUIRE((call) == MPI_SUCCESS)

/// A fresh folder that all ranks use.
class CommonFolder {
public:
    CommonFolder() {
        std::array<char, 4096> name{};
        if (rank_in(MPI_COMM_WORLD) == 0) owned_.emplace().path().copy(name.data(), name.size() - 1);
        MPI_Bcast(name.data(), name.size(), MPI_CHAR, 0, MPI_COMM_WORLD);
        path = name.data();
    }
    ~CommonFolder() { MPI_Barrier(MPI_COMM_WORLD); }

    /// Collective.
    long entries() const {
        const long count = std::distance(std::filesystem::directory_iterator(path), {});
        MPI_Barrier(MPI_COMM_WORLD);
        return count;
    }

    std::string path;

private:
    std::optional<harness::ScratchFolder> owned_;
};

class TestFile {
public:
    using Hints = std::vector<std::pair<std::string, std::string>>;

    explicit TestFile(const Hints& hints = {}, int mode = MPI_MODE_RDWR) { open(mode | MPI_MODE_CREATE, hints); }
    ~TestFile() { MPI_File_close(&handle); }

    operator MPI_File() const { return handle; }

    void open(int mode, const Hints& hints = {}) {
        if (handle != MPI_FILE_NULL) SUCCEEDS(MPI_File_close(&handle));
        MPI_Info info = MPI_INFO_NULL;
        MPI_Info_create(&info);
        for (const auto& [key, value] : hints) MPI_Info_set(info, key.c_str(), value.c_str());
        SUCCEEDS(MPI_File_open(MPI_COMM_WORLD, path.c_str(), mode, info, &handle));
        MPI_Info_free(&info);
    }

    /// Frees `filetype`, unless it is `etype`.
    void view(MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype,
              const char* representation = "native") const {
        MPI_Type_commit(&filetype);
        SUCCEEDS(MPI_File_set_view(handle, displacement, etype, filetype, representation, MPI_INFO_NULL));
        if (filetype != etype) MPI_Type_free(&filetype);
    }

    /// Collective. It is read without MPI.
    template <class T>
    std::vector<T> contents() const {
        MPI_Barrier(MPI_COMM_WORLD);
        const std::string bytes = harness::read_file(path);
        MPI_Barrier(MPI_COMM_WORLD);
        std::vector<T> values(bytes.size() / sizeof(T));
        bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
        return values;
    }

    CommonFolder folder;
    const std::string path = folder.path + "/data";
    MPI_File handle = MPI_FILE_NULL;
};

/// `first`, `first + step` and so on.
inline std::vector<int> series(int count, int first = 0, int step = 1) {
    std::vector<int> values(count);
    for (int i = 0; i < count; ++i) values[i] = first + i * step;
    return values;
}

/// Every `step`th int.
inline MPI_Datatype spaced_ints(int step) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_resized(MPI_INT, 0, step * static_cast<MPI_Aint>(sizeof(int)), &type);
    MPI_Type_commit(&type);
    return type;
}

inline int ints_in(const MPI_Status& status) {
    int count = 0;
    MPI_Get_count(&status, MPI_INT, &count);
    return count;
}

inline std::string message_of(int code) {
    std::array<char, MPI_MAX_ERROR_STRING> message{};
    int length = 0;
    MPI_Error_string(code, message.data(), &length);
    return message.data();
}
