#include <sys/fsuid.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "tests/libmpi/io/files.hpp"

namespace {

int try_to_open(const std::string& path, int mode) {
    MPI_File file = MPI_FILE_NULL;
    const int code = MPI_File_open(MPI_COMM_WORLD, path.c_str(), mode, MPI_INFO_NULL, &file);
    return code == MPI_SUCCESS ? MPI_File_close(&file) : code;
}

std::string hint_of(MPI_File file, const char* key) {
    MPI_Info info = MPI_INFO_NULL;
    MPI_File_get_info(file, &info);
    std::array<char, MPI_MAX_INFO_VAL> value{};
    int length = value.size();
    int found = 0;
    MPI_Info_get_string(info, key, &length, value.data(), &found);
    MPI_Info_free(&info);
    return value.data();
}

/// While it lives, this thread is refused what the permissions refuse to everyone, even if it is root's.
struct WithoutPrivilege {
    WithoutPrivilege() = default;
    WithoutPrivilege(const WithoutPrivilege&) = delete;
    ~WithoutPrivilege() { ::setfsuid(before); }

    const int before = ::setfsuid(65534);
};

std::vector<std::pair<MPI_File, int>> seen;

void note_error(MPI_File* file, int* code, ...) { seen.emplace_back(*file, *code); }

}  // namespace

TEST_CASE("a file reports its properties") {
    const World world;
    const TestFile file({{"cb_nodes", "1000"}, {"cb_buffer_size", "many"}, {"file_perm", "0600"}, {"unknown", "1"}});
    int mode = 0;
    MPI_File_get_amode(file, &mode);
    CHECK(mode == (MPI_MODE_RDWR | MPI_MODE_CREATE));
    MPI_Group group = MPI_GROUP_NULL;
    MPI_File_get_group(file, &group);
    int members = 0;
    MPI_Group_size(group, &members);
    MPI_Group_free(&group);
    CHECK(members == world.size);
    CHECK(MPI_File_f2c(MPI_File_c2f(file)) == file.handle);

    CHECK(hint_of(file, "cb_nodes") == std::to_string(world.size));
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    CHECK(hint_of(file, "cb_buffer_size") == (size_of(host) == world.size ? "262144" : "1048576"));
    MPI_Comm_free(&host);
    CHECK(hint_of(file, "unknown").empty());
    CHECK(std::filesystem::status(file.path).permissions() == std::filesystem::perms{0600});

    MPI_Offset size = 0;
    for (const MPI_Offset wanted : {1000, 10}) SUCCEEDS(MPI_File_preallocate(file, wanted));
    SUCCEEDS(MPI_File_sync(file));
    MPI_File_get_size(file, &size);
    CHECK(size == 1000);
}

TEST_CASE("pointers count etypes of the view") {
    TestFile file;
    SUCCEEDS(MPI_File_set_size(file, 101));
    file.view(8, MPI_INT, spaced_ints(3));
    MPI_Offset position = 0;
    MPI_Offset offset = 0;
    SUCCEEDS(MPI_File_seek(file, 0, MPI_SEEK_END));
    SUCCEEDS(MPI_File_seek(file, -2, MPI_SEEK_CUR));
    MPI_File_get_position(file, &position);
    MPI_File_get_byte_offset(file, position, &offset);
    CHECK(position == 6);
    CHECK(offset == 80);
    SUCCEEDS(MPI_File_seek_shared(file, -1, MPI_SEEK_END));
    MPI_File_get_position_shared(file, &position);
    CHECK(position == 7);
    CHECK(MPI_File_seek(file, -7, MPI_SEEK_CUR) == MPI_ERR_ARG);
    CHECK(MPI_File_seek(file, INT64_MAX / 8, MPI_SEEK_SET) == MPI_ERR_ARG);

    MPI_Datatype etype = MPI_DATATYPE_NULL;
    MPI_Datatype filetype = MPI_DATATYPE_NULL;
    std::array<char, MPI_MAX_DATAREP_STRING> representation{};
    SUCCEEDS(MPI_File_get_view(file, &offset, &etype, &filetype, representation.data()));
    CHECK(offset == 8);
    CHECK(etype == MPI_INT);
    CHECK(std::string(representation.data()) == "native");
    file.view(0, etype, filetype);
    MPI_File_get_byte_offset(file, 2, &offset);
    CHECK(offset == 24);

    file.open(MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_SEQUENTIAL);
    CHECK(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE) == MPI_ERR_UNSUPPORTED_OPERATION);
    file.view(MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT);
    MPI_File_get_byte_offset(file, 0, &offset);
    CHECK(offset == 101);
}

TEST_CASE("opening and deleting fail with the class of the cause") {
    const World world;
    const CommonFolder folder;
    const std::string path = folder.path + "/data";
    constexpr int create = MPI_MODE_CREATE | MPI_MODE_WRONLY;
    CHECK(try_to_open(path, MPI_MODE_RDONLY) == MPI_ERR_NO_SUCH_FILE);
    CHECK_THAT(message_of(MPI_ERR_NO_SUCH_FILE), ContainsSubstring(path));
    CHECK(try_to_open(folder.path, MPI_MODE_RDONLY) == MPI_ERR_BAD_FILE);
    CHECK(try_to_open(std::string(5000, 'x'), create) == MPI_ERR_BAD_FILE);
    CHECK(try_to_open(path, MPI_MODE_CREATE | MPI_MODE_RDONLY) == MPI_ERR_AMODE);
    CHECK(try_to_open(path, MPI_MODE_WRONLY | MPI_MODE_RDONLY) == MPI_ERR_AMODE);
    if (world.size > 1) CHECK(try_to_open(path, world.rank == 1 ? MPI_MODE_RDONLY : create) == MPI_ERR_NOT_SAME);
    CHECK(MPI_File_delete(path.c_str(), MPI_INFO_NULL) == MPI_ERR_NO_SUCH_FILE);

    SUCCEEDS(try_to_open("ufs:" + path, create | MPI_MODE_EXCL));
    CHECK(try_to_open(path, create | MPI_MODE_EXCL) == MPI_ERR_FILE_EXISTS);
    CHECK(try_to_open(world.right == 0 ? path + "x" : path, MPI_MODE_RDONLY) == MPI_ERR_NO_SUCH_FILE);
    ::chmod(path.c_str(), 0400);
    CHECK((WithoutPrivilege(), try_to_open(path, MPI_MODE_WRONLY)) == MPI_ERR_ACCESS);
    SUCCEEDS(try_to_open(path, MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE));
    CHECK(folder.entries() == 0);
}

TEST_CASE("a full disk fails every rank of a collective write") {
    const World world;
    const std::vector<int> data = series(1000);
    MPI_File file = MPI_FILE_NULL;
    SUCCEEDS(MPI_File_open(world, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    MPI_Datatype spaced = spaced_ints(world.size);
    MPI_File_set_view(file, 4 * world.rank, MPI_INT, spaced, "native", MPI_INFO_NULL);
    MPI_Type_free(&spaced);
    CHECK(MPI_File_write(file, data.data(), 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_ERR_NO_SPACE);
    CHECK(MPI_File_write_all(file, data.data(), 1000, MPI_INT, MPI_STATUS_IGNORE) == MPI_ERR_NO_SPACE);
    CHECK(MPI_File_write_all(file, data.data(), world.right == 0, MPI_INT, MPI_STATUS_IGNORE) == MPI_ERR_NO_SPACE);
    for (const auto start : {MPI_File_iwrite, MPI_File_iwrite_all}) {
        MPI_Request request = MPI_REQUEST_NULL;
        SUCCEEDS(start(file, data.data(), 1000, MPI_INT, &request));
        CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_ERR_NO_SPACE);
    }
    SUCCEEDS(MPI_File_close(&file));
}

TEST_CASE("a short write in the middle of a collective fails every rank") {
    const World world;
    const TestFile file(TestFile::Hints{{"cb_buffer_size", "1024"}});
    // Far out, so that the limit does not hit shared memory or the test's own output.
    constexpr MPI_Offset start = MPI_Offset{1} << 36;
    file.view(start + 4 * world.rank, MPI_INT, spaced_ints(world.size));
    const std::vector<int> data = series(2000);
    rlimit original{};
    ::getrlimit(RLIMIT_FSIZE, &original);
    const rlimit lowered{start + 5000, original.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    REQUIRE(::setrlimit(RLIMIT_FSIZE, &lowered) == 0);
    const int code = MPI_File_write_all(file, data.data(), 2000, MPI_INT, MPI_STATUS_IGNORE);
    ::setrlimit(RLIMIT_FSIZE, &original);
    std::signal(SIGXFSZ, handler);
    CHECK(code == MPI_ERR_NO_SPACE);
    CHECK(std::filesystem::file_size(file.path) == start + 5000);
    SUCCEEDS(MPI_File_write_all(file, data.data(), 2000, MPI_INT, MPI_STATUS_IGNORE));
}

TEST_CASE("one rank's bad argument fails a collective call on all") {
    const World world;
    const bool culprit = world.right == 0;
    const TestFile file;
    int value = 0;
    const int count = culprit ? -1 : 1;
    CHECK(MPI_File_write_all(file, &value, count, MPI_INT, MPI_STATUS_IGNORE) == MPI_ERR_COUNT);
    CHECK(MPI_File_write_ordered(file, &value, count, MPI_INT, MPI_STATUS_IGNORE) == MPI_ERR_COUNT);
    CHECK(MPI_File_read_at_all(file, count, &value, 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_ERR_ARG);
    CHECK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, culprit ? "ebcdic" : "native", MPI_INFO_NULL) ==
          MPI_ERR_UNSUPPORTED_DATAREP);
    if (world.size > 1) CHECK(MPI_File_set_size(file, world.rank) == MPI_ERR_NOT_SAME);

    MPI_Request request = MPI_REQUEST_NULL;
    CHECK(MPI_File_iwrite_all(file, &value, count, MPI_INT, &request) == (culprit ? MPI_ERR_COUNT : MPI_SUCCESS));
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == (culprit ? MPI_SUCCESS : MPI_ERR_COUNT));
}

TEST_CASE("misuse of a file is refused") {
    TestFile file({}, MPI_MODE_WRONLY);
    std::array<int, 2> data{};
    CHECK(MPI_File_read(file, data.data(), 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_ERR_ACCESS);
    CHECK(MPI_File_write_all_end(file, data.data(), MPI_STATUS_IGNORE) == MPI_ERR_OTHER);
    SUCCEEDS(MPI_File_write_all_begin(file, data.data(), 1, MPI_INT));
    CHECK(MPI_File_write_all_begin(file, data.data(), 1, MPI_INT) == MPI_ERR_PENDING);
    CHECK(MPI_File_write_ordered_end(file, data.data(), MPI_STATUS_IGNORE) == MPI_ERR_OTHER);
    SUCCEEDS(MPI_File_write_all_end(file, data.data(), MPI_STATUS_IGNORE));

    file.view(0, MPI_INT, MPI_INT);
    CHECK(MPI_File_write(file, data.data(), 5, MPI_BYTE, MPI_STATUS_IGNORE) == MPI_ERR_TYPE);
    MPI_Datatype backwards = MPI_DATATYPE_NULL;
    MPI_Type_vector(2, 1, -1, MPI_INT, &backwards);
    MPI_Type_commit(&backwards);
    CHECK(MPI_File_set_view(file, 8, MPI_INT, backwards, "native", MPI_INFO_NULL) == MPI_ERR_IO);
    MPI_Type_free(&backwards);

    MPI_File closed = file;
    file.open(MPI_MODE_RDONLY);
    CHECK(MPI_File_sync(closed) == MPI_ERR_FILE);
    CHECK(MPI_File_write(file, data.data(), 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_ERR_READ_ONLY);
    CHECK(MPI_File_set_size(file, 0) == MPI_ERR_READ_ONLY);
}

TEST_CASE("a file starts with the error handler of MPI_FILE_NULL") {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_File_create_errhandler(note_error, &handler);
    SUCCEEDS(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
    const TestFile file;
    CHECK(try_to_open(file.path, 0) == MPI_ERR_AMODE);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    CHECK(MPI_File_seek(file, 0, 0) == MPI_ERR_ARG);
    SUCCEEDS(MPI_File_call_errhandler(file, MPI_ERR_QUOTA));
    CHECK(seen == decltype(seen){{MPI_FILE_NULL, MPI_ERR_AMODE}, {file, MPI_ERR_ARG}, {file, MPI_ERR_QUOTA}});
    MPI_Errhandler in_use = MPI_ERRHANDLER_NULL;
    MPI_File_get_errhandler(file, &in_use);
    CHECK(in_use == handler);
    MPI_Errhandler_free(&in_use);
    MPI_Errhandler_free(&handler);
}
