// Each rank is a client with a cache of its own.
#include <algorithm>

#include "tests/libmpi/io/caching_client.hpp"
#include "tests/libmpi/io/files.hpp"

namespace {

using Direct = CachingClient::Direct;
using Traits = CachingClient::Traits;
constexpr int per_rank = 600;

/// Mounts on which a write of a few bytes has to go through the cache.
auto without_direct_writes() {
    return Catch::Generators::values(
        {Traits{magic::fuse, Direct::refused}, Traits{magic::plan9, Direct::whole_blocks}});
}

/// A file on a mount with these traits. It is not open at first.
struct RemoteFile {
    explicit RemoteFile(const CachingClient::Traits& traits = {}) : client(folder.path, world.rank, traits) {}
    ~RemoteFile() { close(); }

    operator MPI_File() const { return handle; }

    int try_to_open(int mode, MPI_Comm comm = MPI_COMM_WORLD, const std::string& prefix = "") {
        close();
        return MPI_File_open(comm, (prefix + path).c_str(), mode, MPI_INFO_NULL, &handle);
    }
    void create(MPI_Comm comm = MPI_COMM_WORLD) { SUCCEEDS(try_to_open(MPI_MODE_RDWR | MPI_MODE_CREATE, comm)); }
    /// Ranks without memory in common then keep the shared pointer in a file.
    void create_with_pointer_directory() {
        MPI_Info info = MPI_INFO_NULL;
        MPI_Info_create(&info);
        MPI_Info_set(info, "minimpi_pointer_directory", folder.path.c_str());
        SUCCEEDS(MPI_File_open(world, path.c_str(), MPI_MODE_RDWR | MPI_MODE_CREATE, info, &handle));
        MPI_Info_free(&info);
    }
    void close() {
        if (handle != MPI_FILE_NULL) CHECK(MPI_File_close(&handle) == MPI_SUCCESS);
    }

    void sync_barrier_sync() const {
        SUCCEEDS(MPI_File_sync(handle));
        MPI_Barrier(world);
        SUCCEEDS(MPI_File_sync(handle));
    }

    int write(int index, int value) const {
        return MPI_File_write_at(handle, MPI_Offset{4} * index, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    }

    /// Between all ranks, this writes `series(ints(), first)`.
    void write_interleaved(int first = 0) const {
        for (const int index : series(per_rank, world.rank, world.size)) REQUIRE(write(index, first + index) == 0);
    }

    std::vector<int> read_to_end() const {
        std::vector<int> values(2 * ints());
        MPI_Status status;
        SUCCEEDS(MPI_File_read_at(handle, 0, values.data(), 2 * ints(), MPI_INT, &status));
        values.resize(ints_in(status));
        return values;
    }

    MPI_Offset size() const {
        MPI_Offset bytes = -1;
        SUCCEEDS(MPI_File_get_size(handle, &bytes));
        return bytes;
    }

    int ints() const { return per_rank * world.size; }

    const World world;
    const CommonFolder folder;
    const std::string path = folder.path + "/data";
    const CachingClient client;
    MPI_File handle = MPI_FILE_NULL;
};

}  // namespace

TEST_CASE("clients that write into the same pages lose nothing, and read it all after sync-barrier-sync") {
    RemoteFile file({.magic = GENERATE(magic::nfs, magic::smb, magic::plan9, magic::fuse, magic::unheard_of)});
    file.create();
    for (const int first : {0, 5000}) {
        file.write_interleaved(first);
        file.sync_barrier_sync();
        CHECK(file.size() == 4 * file.ints());
        CHECK(file.read_to_end() == series(file.ints(), first));
        file.sync_barrier_sync();
    }
}

TEST_CASE("neither do clients that each open the file alone, without locks") {
    RemoteFile file({.magic = GENERATE(magic::nfs, magic::plan9, magic::fuse, magic::unheard_of), .local_locks = true});
    file.create(MPI_COMM_SELF);
    file.write_interleaved();
    file.sync_barrier_sync();
    CHECK(file.read_to_end() == series(file.ints()));
}

TEST_CASE("nor clients that must write through their caches, whether they open the file together or alone") {
    RemoteFile file(GENERATE(without_direct_writes()));
    file.create(GENERATE(MPI_COMM_WORLD, MPI_COMM_SELF));
    file.write_interleaved();
    file.sync_barrier_sync();
    CHECK(file.read_to_end() == series(file.ints()));
}

TEST_CASE("a client that must write through its cache does not undo the writes of those that need not") {
    const bool locks_reach = GENERATE(true, false);
    const bool first = rank_in(MPI_COMM_WORLD) == 0;
    RemoteFile file({magic::nfs, first ? Direct::refused : Direct::any_bytes, !locks_reach});
    file.create();
    if (!locks_reach) {
        CHECK(file.write(file.world.rank, 7) == (first ? MPI_SUCCESS : MPI_ERR_UNSUPPORTED_OPERATION));
        return;
    }
    file.write_interleaved();
    file.sync_barrier_sync();
    CHECK(file.read_to_end() == series(file.ints()));
}

TEST_CASE("a rank that has a file to itself needs neither O_DIRECT nor locks") {
    Traits traits = GENERATE(without_direct_writes());
    traits.no_locks = GENERATE(false, true);
    RemoteFile file(traits);
    if (file.world.rank != 0) return;
    file.create(MPI_COMM_SELF);
    SUCCEEDS(file.write(1, 7));
    CHECK(file.read_to_end() == std::vector{0, 7});
    file.close();
    CHECK(std::filesystem::file_size(file.path) == 8);
}

TEST_CASE("collective writes of caching clients all arrive") {
    RemoteFile file(GENERATE(Traits{}, without_direct_writes()));
    const World& world = file.world;
    file.create();
    const bool interleaved = GENERATE(false, true);
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_buffer_size", "1000");
    MPI_Datatype filetype = spaced_ints(interleaved ? world.size : 1);
    const int first = interleaved ? world.rank : world.rank * per_rank;
    SUCCEEDS(MPI_File_set_view(file, 4L * first, MPI_INT, filetype, "native", info));
    MPI_Type_free(&filetype);
    MPI_Info_free(&info);
    const std::vector<int> data = series(per_rank, first, interleaved ? world.size : 1);
    SUCCEEDS(MPI_File_write_at_all(file, 0, data.data(), per_rank, MPI_INT, MPI_STATUS_IGNORE));
    SUCCEEDS(file.try_to_open(MPI_MODE_RDONLY));
    CHECK(file.read_to_end() == series(file.ints()));
}

TEST_CASE("writes of caching clients through the shared pointer all arrive") {
    const bool in_file = GENERATE(false, true);
    RemoteFile file({.local_locks = !in_file});
    in_file ? file.create_with_pointer_directory() : file.create();
    // A job that is killed can leave no other file behind if it makes none.
    if (!in_file) CHECK(CachingClient::counts().creations == (file.world.rank == 0 ? 1 : 0));
    CHECK(file.folder.entries() == 1);
    for (const int value : series(20, 20 * file.world.rank)) {
        SUCCEEDS(MPI_File_write_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    }
    const int last = 20 * file.world.size + file.world.rank;
    SUCCEEDS(MPI_File_write_ordered(file, &last, 1, MPI_INT, MPI_STATUS_IGNORE));
    file.sync_barrier_sync();
    std::vector<int> written = file.read_to_end();
    std::sort(written.begin(), written.end());
    CHECK(written == series(21 * file.world.size));
}

TEST_CASE("the shared pointer in a file is never stale") {
    RemoteFile file(GENERATE(Traits{magic::beegfs}, Traits{.magic = magic::fuse, .never_asks_for_size = true},
                             without_direct_writes()));
    file.create_with_pointer_directory();
    for (int mover = 0; mover < file.world.size; ++mover) {
        if (file.world.rank == mover) SUCCEEDS(MPI_File_write_shared(file, &mover, 1, MPI_INT, MPI_STATUS_IGNORE));
        MPI_Barrier(file.world);
        MPI_Offset position = 0;
        SUCCEEDS(MPI_File_get_position_shared(file, &position));
        CHECK(position == 4 * (mover + 1));
        MPI_Barrier(file.world);
    }
}

TEST_CASE("a reader that caches sees what was written since, after a sync or a new open") {
    RemoteFile file;
    const bool reopens = GENERATE(false, true);
    const int mode = file.world.rank == 0 ? MPI_MODE_RDWR : MPI_MODE_RDONLY;
    file.create();
    SUCCEEDS(file.try_to_open(mode, MPI_COMM_SELF));
    for (const int length : {1, 2}) {
        for (int i = 0; i < length && file.world.rank == 0; ++i) SUCCEEDS(file.write(i, length));
        if (reopens) {
            file.close();
            MPI_Barrier(file.world);
            SUCCEEDS(file.try_to_open(mode, MPI_COMM_SELF));
        } else {
            file.sync_barrier_sync();
        }
        CHECK(file.read_to_end() == std::vector<int>(length, length));
        MPI_Barrier(file.world);
    }
}

TEST_CASE("a client opens a file that it has just found missing") {
    RemoteFile file;
    CHECK(file.try_to_open(MPI_MODE_RDONLY) == MPI_ERR_NO_SUCH_FILE);
    CHECK(file.try_to_open(MPI_MODE_RDWR | MPI_MODE_CREATE) == MPI_SUCCESS);
}

TEST_CASE("truncation and preallocation start from the size that other clients have made") {
    RemoteFile file;
    const bool last = file.world.right == 0;
    file.create();
    if (last) SUCCEEDS(file.write(9, 1));
    SUCCEEDS(MPI_File_set_size(file, 0));
    CHECK(file.size() == 0);
    CHECK(std::filesystem::file_size(file.path) == 0);
    MPI_Barrier(file.world);
    if (last) SUCCEEDS(file.write(1, 7));
    SUCCEEDS(MPI_File_preallocate(file, 16));
    CHECK(file.read_to_end() == std::vector{0, 7, 0, 0});
    SUCCEEDS(file.try_to_open(MPI_MODE_WRONLY | MPI_MODE_APPEND));
    MPI_Offset position = 0;
    MPI_File_get_position(file, &position);
    CHECK(position == 16);
}

TEST_CASE("in atomic mode a client reads at once what another has written") {
    RemoteFile file(GENERATE(Traits{}, Traits{magic::beegfs}, without_direct_writes()));
    SUCCEEDS(file.try_to_open(MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_COMM_WORLD, GENERATE("", "ufs:")));
    // This must not reach the server after the writes below.
    if (file.world.right == 0) SUCCEEDS(file.write(0, -1));
    SUCCEEDS(MPI_File_set_atomicity(file, 1));
    for (int writer = 0; writer < file.world.size; ++writer) {
        if (file.world.rank == writer) SUCCEEDS(file.write(writer, writer));
        MPI_Barrier(file.world);
        CHECK(file.read_to_end() == series(writer + 1));
        MPI_Barrier(file.world);
    }
}

TEST_CASE("atomic mode is refused where locks stay on their host, unless nothing depends on them") {
    RemoteFile file({.magic = GENERATE(magic::nfs, magic::lustre), .local_locks = true});
    file.create();
    if (file.world.size > 1) {
        CHECK(MPI_File_set_atomicity(file, 1) == MPI_ERR_UNSUPPORTED_OPERATION);
        CHECK_THAT(message_of(MPI_ERR_UNSUPPORTED_OPERATION), ContainsSubstring("nolock"));
    }
    SUCCEEDS(file.try_to_open(MPI_MODE_RDONLY));
    SUCCEEDS(MPI_File_set_atomicity(file, 1));
    file.create(MPI_COMM_SELF);
    SUCCEEDS(MPI_File_set_atomicity(file, 1));
}

TEST_CASE("the shared pointer is not kept in a file whose locks stay on their host") {
    RemoteFile file({.local_locks = true});
    file.create_with_pointer_directory();
    const int code = MPI_File_write_shared(file, &file.world.rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    if (code != MPI_SUCCESS) CHECK_THAT(message_of(code), ContainsSubstring("nolock"));
    CHECK((code != MPI_SUCCESS || CachingClient::counts().locks == 0));
}

TEST_CASE("where neither O_DIRECT nor locks help, only one client writes") {
    RemoteFile file(GENERATE(Traits{magic::afs}, Traits{magic::fuse, Direct::refused, /*local_locks=*/true}));
    const bool first = file.world.rank == 0;
    file.create();
    CHECK(file.read_to_end().empty());
    if (file.world.size > 1) CHECK(MPI_File_set_atomicity(file, 1) == MPI_ERR_UNSUPPORTED_OPERATION);
    MPI_Barrier(file.world);
    CHECK(file.write(0, 7) == (first ? MPI_SUCCESS : MPI_ERR_UNSUPPORTED_OPERATION));
    if (!first) CHECK_THAT(message_of(MPI_ERR_UNSUPPORTED_OPERATION), ContainsSubstring("a copy of its own"));
    file.sync_barrier_sync();
    int value = 0;
    CHECK(MPI_File_read_at(file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE) ==
          (first ? MPI_SUCCESS : MPI_ERR_UNSUPPORTED_OPERATION));
    SUCCEEDS(file.try_to_open(MPI_MODE_RDONLY));
    CHECK(file.read_to_end() == std::vector{7});
}

TEST_CASE("on such a mount all clients write if the user vouches for it") {
    RemoteFile file(GENERATE(Traits{magic::afs}, Traits{magic::nfs, Direct::refused, /*local_locks=*/true},
                             Traits{magic::plan9, Direct::whole_blocks, /*local_locks=*/true},
                             Traits{magic::unheard_of, Direct::whole_blocks, /*local_locks=*/true}));
    file.create();
    if (file.world.rank > 0) CHECK(file.write(0, 7) == MPI_ERR_UNSUPPORTED_OPERATION);
    SUCCEEDS(file.try_to_open(MPI_MODE_RDWR, MPI_COMM_WORLD, "ufs:"));
    SUCCEEDS(file.write(0, 7));
    file.sync_barrier_sync();
    CHECK(file.read_to_end() == std::vector{7});
}

TEST_CASE("a client that will not forget a size gives an error, and not too little data") {
    RemoteFile file({.magic = magic::fuse, .never_asks_for_size = true});
    const bool first = file.world.rank == 0;
    file.create();
    if (first) SUCCEEDS(file.write(0, 7));
    file.sync_barrier_sync();
    int value = 0;
    MPI_Offset size = 0;
    CHECK(MPI_File_read_at(file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE) == (first ? MPI_SUCCESS : MPI_ERR_IO));
    CHECK(MPI_File_get_size(file, &size) == (first ? MPI_SUCCESS : MPI_ERR_IO));
    CHECK(MPI_File_set_size(file, 2) == (file.world.size > 1 ? MPI_ERR_IO : MPI_SUCCESS));
}

TEST_CASE("a local or coherent file system pays nothing") {
    RemoteFile file({.magic = GENERATE(magic::ext4, magic::lustre)});
    file.create();
    const int locks = CachingClient::counts().locks;
    SUCCEEDS(MPI_File_set_size(file, 100));
    SUCCEEDS(file.write(file.world.rank, 7));
    file.sync_barrier_sync();
    file.read_to_end();
    CHECK(CachingClient::counts().direct_opens == 0);
    CHECK(CachingClient::counts().revalidations == 0);
    CHECK(CachingClient::counts().locks == locks);
}

TEST_CASE("a file that is only read, or is opened by one client alone, keeps its cache") {
    RemoteFile file({.magic = GENERATE(magic::nfs, magic::fuse)});
    if (file.world.rank == 0) {
        SUCCEEDS(file.try_to_open(MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_UNIQUE_OPEN, MPI_COMM_SELF));
        SUCCEEDS(file.write(0, 7));
    }
    file.close();
    MPI_Barrier(file.world);
    SUCCEEDS(file.try_to_open(MPI_MODE_RDONLY, MPI_COMM_SELF));
    CHECK(file.read_to_end() == std::vector{7});
    CHECK(CachingClient::counts().direct_opens == 0);
}
