#include "libmpi/io/shared_pointer.hpp"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "libmpi/coll/internal.hpp"
#include "libmpi/io/agreement.hpp"
#include "libmpi/io/consistency.hpp"
#include "libmpi/runtime/process.hpp"

namespace minimpi::io {
namespace {

class PrivatePointer final : public SharedPointer {
public:
    Count advance(Count distance) override { return std::exchange(value_, value_ + distance); }

private:
    Count value_ = 0;
};

class PointerInMemory final : public SharedPointer {
public:
    explicit PointerInMemory(Communicator& comm) : arena_(*comm.process().arena()), owner_(comm.rank() == 0) {
        on_first_rank(comm, [&] { region_ = arena_.allocate(sizeof(Count)); });
        coll::broadcast(comm, std::as_writable_bytes(std::span(&region_, 1)), 0);
        together(comm, [&] { mapping_ = arena_.map(region_, sizeof(Count)); });
    }

    ~PointerInMemory() override {
        if (owner_) arena_.release(region_, sizeof(Count));
    }

    // Relaxed, since the counter guards no other memory.
    Count advance(Count distance) override { return counter().fetch_add(distance, std::memory_order_relaxed); }

private:
    std::atomic<Count>& counter() const { return *reinterpret_cast<std::atomic<Count>*>(mapping_.data()); }

    SharedArena& arena_;
    bool owner_;
    SharedArena::Offset region_ = 0;
    Mapping mapping_;
};

/// mpirun always answers, needs nothing of the file system, and ends with the job.
class PointerAtLauncher final : public SharedPointer {
public:
    explicit PointerAtLauncher(const Communicator& comm)
        : launcher_(comm.process().client()), name_(text("file pointer {:016x}", comm.context())) {}

    Count advance(Count distance) override {
        return launcher_.ask({oob::NameRequest::Kind::add, name_, "", distance}).count;
    }

    /// The launcher forgets a counter that is 0.
    void retire() override { rewind(); }

private:
    oob::Client& launcher_;
    std::string name_;
};

/// The file loses its name as soon as all ranks have it open. Over NFS it lives on for as long as the host that deleted
/// it, which is that of rank 0, has it open.
class PointerInFile final : public SharedPointer {
public:
    /// `prefix` is empty or ends with a slash.
    PointerInFile(Communicator& comm, const std::string& prefix) {
        const std::string path = text("{}.minimpi-pointer-{:016x}", prefix, comm.context());
        opening_.attempt([&] {
            on_first_rank(comm, [&] {
                file_.emplace(path, O_RDWR | O_CREAT | O_EXCL, 0600);
                // The size never changes after others have seen it, since some clients would not notice.
                file_->resize(sizeof(Count));
            });
            together(comm, [&] {
                if (!file_) file_.emplace(path, O_RDWR | O_NOFOLLOW);
                if (file_->mount().caching <= Caching::bytes) return;
                file_->bypass_cache();
                file_->lock_pages(PosixFile::PageLocking::always);
            });
        });
        on_first_rank(comm, [&] {
            if (file_) PosixFile::remove(path);
        });
        opening_.attempt([&] { require_common_locks(comm, *file_, "the pointer"); });
    }

    Count advance(Count distance) override {
        require_file();
        Count value = 0;
        file_->atomically(distance == 0 ? AccessDirection::read : AccessDirection::write, {}, [&] {
            file_->read(0, std::as_writable_bytes(std::span(&value, 1)));
            if (distance != 0) file_->write(0, bytes_of(value + distance));
        });
        return value;
    }

    void rewind() override {
        if (!opening_.failed()) SharedPointer::rewind();
    }

private:
    void require_file() const {
        try {
            opening_.throw_if_failed();
        } catch (const Error& error) {
            fail(error.code(),
                 "there is no shared file pointer: {}; give MPI_File_open the hint minimpi_pointer_directory with a "
                 "directory that all ranks can write to",
                 error.what());
        }
    }

    CallOutcome opening_;
    std::optional<PosixFile> file_;
};

}  // namespace

std::unique_ptr<SharedPointer> SharedPointer::open(Communicator& comm, const PosixFile& file,
                                                   const std::string& directory) {
    if (comm.size() == 1) return std::make_unique<PrivatePointer>();
    Process& process = comm.process();
    const auto is_near = [&](ProcessName member) { return process.shares_memory_with(member); };
    if (std::ranges::all_of(comm.local_group().members(), is_near)) return std::make_unique<PointerInMemory>(comm);
    const auto is_of_job = [&](ProcessName member) { return member.job == process.job().self.job; };
    std::int64_t needs_file = !directory.empty() || process.client().agent_address().empty() ||
                              !std::ranges::all_of(comm.local_group().members(), is_of_job);
    find_greatest(comm, {&needs_file, 1});
    if (needs_file == 0) return std::make_unique<PointerAtLauncher>(comm);
    if (!directory.empty()) return std::make_unique<PointerInFile>(comm, directory + '/');
    // A device has no directory that is meant for files, so the working directory stands in.
    const std::string& path = file.path();
    return std::make_unique<PointerInFile>(comm, file.regular() ? path.substr(0, path.rfind('/') + 1) : "");
}

}  // namespace minimpi::io
