#include "libmpi/io/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <climits>
#include <unordered_set>

#include "libmpi/construct/constructors.hpp"
#include "libmpi/io/agreement.hpp"
#include "libmpi/io/independent.hpp"
#include "libmpi/io/io_thread.hpp"
#include "libmpi/p2p/request.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/immortal.hpp"

namespace minimpi::io {
namespace {

int count_hosts(const Communicator& comm) {
    std::unordered_set<std::uint64_t> hosts;
    for (const ProcessName member : comm.local_group().members()) hosts.insert(comm.process().host_of(member));
    return static_cast<int>(hosts.size());
}

std::optional<std::size_t> number_in(const Info& info, const char* key, int base = 10) {
    const std::string* value = info.get(key);
    if (!value) return std::nullopt;
    std::size_t number = 0;
    const char* end = value->data() + value->size();
    const std::from_chars_result parsed = std::from_chars(value->data(), end, number, base);
    return parsed.ptr == end && number > 0 ? std::optional(number) : std::nullopt;
}

/// Programs that were written for ROMIO may put the kind of file system before the path.
std::string path_in(std::string_view name) {
    for (const std::string_view prefix : {"ufs:", "nfs:", "xfs:", "lustre:", "gpfs:", "panfs:"}) {
        if (name.starts_with(prefix)) return std::string(name.substr(prefix.size()));
    }
    return std::string(name);
}

std::string path_from_root(const std::string& path) {
    if (path.starts_with('/')) return path;
    std::array<char, PATH_MAX> directory;
    if (!::getcwd(directory.data(), directory.size())) throw_errno("cannot find the working directory");
    return text("{}/{}", directory.data(), path);
}

void check_mode(int mode) {
    constexpr int directions = MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR;
    constexpr int options = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_UNIQUE_OPEN |
                            MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND;
    if (mode & ~(directions | options))
        fail(MPI_ERR_AMODE, "amode is {:#x}, which has bits that are no file mode", mode);
    if (!std::has_single_bit(static_cast<unsigned>(mode & directions))) {
        fail(MPI_ERR_AMODE, "amode must have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    }
    if ((mode & MPI_MODE_RDONLY) && (mode & (MPI_MODE_CREATE | MPI_MODE_EXCL))) {
        fail(MPI_ERR_AMODE, "MPI_MODE_RDONLY does not go with MPI_MODE_CREATE or MPI_MODE_EXCL");
    }
    if ((mode & MPI_MODE_RDWR) && (mode & MPI_MODE_SEQUENTIAL)) {
        fail(MPI_ERR_AMODE, "MPI_MODE_RDWR does not go with MPI_MODE_SEQUENTIAL");
    }
}

}  // namespace

FileHints::FileHints(const Communicator& comm) {
    // A few ranks saturate a host's way to the disk, and each further aggregator makes all messages smaller.
    constexpr int aggregators_per_host = 4;
    constexpr int most_aggregators = 64;
    const int hosts = count_hosts(comm);
    aggregators = std::min({comm.size(), aggregators_per_host * hosts, most_aggregators});
    // On one host a window that stays in the processor's cache is fastest. Parallel file systems want whole stripes.
    window = hosts == 1 ? 256 * KiB : MiB;
}

void FileHints::update(const Info& info, const Communicator& comm) {
    if (const std::string* value = info.get("collective_buffering"); value && (*value == "true" || *value == "false")) {
        aggregate = *value == "true";
    }
    if (const auto count = number_in(info, "cb_nodes")) {
        aggregators = static_cast<int>(std::min<std::size_t>(*count, comm.size()));
    }
    if (const auto size = number_in(info, "cb_buffer_size")) window = std::min(*size, largest_window);
    if (const auto mode = number_in(info, "file_perm", 8); mode && *mode <= 0777)
        permissions = static_cast<mode_t>(*mode);
    if (const std::string* directory = info.get("minimpi_pointer_directory")) pointer_directory = *directory;
}

Ref<Info> FileHints::describe() const {
    Ref<Info> info = make_ref<Info>();
    info->set("collective_buffering", aggregate ? "true" : "false");
    info->set("cb_nodes", std::to_string(aggregators));
    info->set("cb_buffer_size", std::to_string(window));
    info->set("file_perm", text("{:04o}", permissions));
    if (!pointer_directory.empty()) info->set("minimpi_pointer_directory", pointer_directory);
    info->set("mpi_memory_alloc_kinds", supported_memory_kinds);
    return info;
}

Ref<ErrorHandler>& File::default_error_handler() {
    static Immortal<Ref<ErrorHandler>> handler(ErrorHandler::find(MPI_ERRORS_RETURN));
    return *handler;
}

void File::remove(std::string_view name) { PosixFile::remove(path_in(name)); }

MPI_File File::open(Communicator& parent, std::string_view name, int mode, const Info& info) {
    MPI_File handle = MPI_FILE_NULL;
    abort_on_local_failure(parent, [&] { handle = make_ref<File>(parent, name, mode, info)->give_handle(); });
    return handle;
}

File::File(Communicator& parent, std::string_view name, int mode, const Info& info)
    : hints(parent), comm_(construct::internal_duplicate(parent)), mode_(mode) {
    comm_->name = text("file {}", name);
    // Deadlock reports know the communicators that have ever had a handle.
    comm_->give_handle();
    comm_->take_handle();
    hints.update(info, *comm_);
    require_same(*comm_, mode, "amode");
    check_mode(mode);
    open_storage(name);
    consistency_.emplace(*comm_, *storage_, mode);
    shared_pointer_ = SharedPointer::open(*comm_, *storage_, hints.pointer_directory);
    if (!(mode & MPI_MODE_APPEND)) return;
    together(*comm_, [&] {
        individual_pointer = storage_->size();
        if (comm_->rank() == 0) shared_pointer_->advance(individual_pointer);
    });
}

void File::open_storage(std::string_view name) {
    const std::string path = path_in(name);
    const int access = mode_ & MPI_MODE_RDONLY ? O_RDONLY : mode_ & MPI_MODE_WRONLY ? O_WRONLY : O_RDWR;
    // If all ranks created it, hosts that share no file system would each get a file of their own, without a word.
    if (mode_ & MPI_MODE_CREATE) {
        const int flags = access | O_CREAT | (mode_ & MPI_MODE_EXCL ? O_EXCL : 0);
        on_first_rank(*comm_, [&] { storage_.emplace(path, flags, hints.permissions); });
    }
    together(*comm_, [&] {
        if (!storage_) storage_.emplace(path, access);
        await_queued_accesses();
        if (name.starts_with("ufs:")) storage_->trust_writes();
        if (comm_->rank() == 0 && (mode_ & MPI_MODE_DELETE_ON_CLOSE)) path_to_delete_ = path_from_root(path);
    });
}

void File::await_queued_accesses() const { io_thread::await_earlier(*storage_, AccessDirection::write); }

void File::report_freed_accesses() { std::exchange(freed_accesses, {}).throw_if_failed(); }

Count File::size() const {
    io_thread::await_earlier(*storage_, AccessDirection::read);
    return storage_->size();
}

void File::close() {
    await_queued_accesses();
    CallOutcome outcome;
    outcome.attempt([&] {
        together(*comm_, [&] {
            if (split) fail(MPI_ERR_PENDING, "a split collective has not been ended with {}", split->end);
        });
    });
    // Every rank has begun them by now, so they end.
    comm_->engine().wait([&] { return accesses_under_way == 0; });
    if (split) Request::find(std::exchange(split, std::nullopt)->request)->free();
    if (comm_->rank() != 0) shared_pointer_.reset();
    CallOutcome closing;
    closing.attempt([&] {
        together(*comm_, [&] {
            storage_->close();
            if (shared_pointer_) shared_pointer_->retire();
            report_freed_accesses();
        });
    });
    shared_pointer_.reset();
    if (mode_ & MPI_MODE_DELETE_ON_CLOSE) on_first_rank(*comm_, [&] { PosixFile::remove(path_to_delete_); });
    closing.throw_if_failed();
    outcome.throw_if_failed();
}

void File::require_access(AccessDirection direction) const {
    if (direction == AccessDirection::write && (mode_ & MPI_MODE_RDONLY)) {
        fail(MPI_ERR_READ_ONLY, "{} was opened with MPI_MODE_RDONLY", quote(storage_->path()));
    }
    if (direction == AccessDirection::read && (mode_ & MPI_MODE_WRONLY)) {
        fail(MPI_ERR_ACCESS, "{} was opened with MPI_MODE_WRONLY", quote(storage_->path()));
    }
}

void File::require_random_access() const {
    if (!(mode_ & MPI_MODE_SEQUENTIAL)) return;
    fail(MPI_ERR_UNSUPPORTED_OPERATION, "{} was opened with MPI_MODE_SEQUENTIAL; use the shared and ordered calls",
         quote(storage_->path()));
}

void File::set_view(FunctionRef<Ref<View>()> make_view) {
    await_queued_accesses();
    // The current displacement must take in every rank's earlier accesses.
    if (mode_ & MPI_MODE_SEQUENTIAL) together(*comm_, [] {});
    Ref<View> made;
    together(*comm_, [&] { made = make_view(); });
    on_first_rank(*comm_, [&] { shared_pointer_->rewind(); });
    view_ = made;
    individual_pointer = 0;
}

Count File::current_displacement() const {
    if (!(mode_ & MPI_MODE_SEQUENTIAL)) {
        fail(MPI_ERR_ARG, "disp is MPI_DISPLACEMENT_CURRENT, which needs a file opened with MPI_MODE_SEQUENTIAL");
    }
    return view_->offset_of(view_->position_of_etype(shared_pointer_->advance(0)));
}

void File::set_atomic(bool atomic) {
    await_queued_accesses();
    require_same(*comm_, atomic, "flag");
    if (atomic && !atomic_) consistency_->begin_atomic_mode();
    atomic_ = atomic;
}

void File::require_new_size(Count size) const {
    require_same(*comm_, size, "size");
    if (size < 0) fail(MPI_ERR_ARG, "size is {}, which is negative", size);
    require_access(AccessDirection::write);
    require_random_access();
}

void File::resize(Count size) {
    await_queued_accesses();
    require_new_size(size);
    consistency_->resize(size);
}

void File::preallocate(Count size) {
    await_queued_accesses();
    require_new_size(size);
    consistency_->preallocate(size);
}

void File::synchronize() {
    await_queued_accesses();
    consistency_->synchronize();
    together(*comm_, [&] { report_freed_accesses(); });
}

Count File::seek_target(Count current, Count offset, int whence) const {
    require_random_access();
    if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END) {
        fail(MPI_ERR_ARG, "whence is {}, which is not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END", whence);
    }
    const Count origin = whence == MPI_SEEK_END ? view_->end_of_file(size()) : whence == MPI_SEEK_CUR ? current : 0;
    Count target = 0;
    if (__builtin_add_overflow(origin, offset, &target)) fail(MPI_ERR_ARG, "offset is {}, which leads too far", offset);
    view_->position_of_etype(target);
    return target;
}

void File::seek(Count offset, int whence) { individual_pointer = seek_target(individual_pointer, offset, whence); }

void File::seek_shared(Count offset, int whence) {
    await_queued_accesses();
    require_same(*comm_, offset, "offset");
    require_same(*comm_, whence, "whence");
    on_first_rank(*comm_, [&] {
        const Count current = shared_pointer_->advance(0);
        shared_pointer_->advance(seek_target(current, offset, whence) - current);
    });
}

}  // namespace minimpi::io
