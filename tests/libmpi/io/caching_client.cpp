#undef _FORTIFY_SOURCE
#include "tests/libmpi/io/caching_client.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdarg>
#include <map>
#include <set>

#define REAL(function) reinterpret_cast<decltype(&::function)>(dlsym(RTLD_NEXT, #function))

namespace {

constexpr off_t page_size = 4096;

int failure(int cause) {
    errno = cause;
    return -1;
}

struct Page {
    std::array<char, page_size> bytes{};
    bool dirty = false;
};

struct Inode {
    std::map<off_t, Page> pages;
    off_t size = 0;
};

/// `server` is always readable and writable.
struct OpenFile {
    Inode& inode;
    int server;
    bool direct;

    Page& page_at(off_t offset) const {
        const auto [entry, fresh] = inode.pages.try_emplace(offset - offset % page_size);
        if (fresh) REAL(pread)(server, entry->second.bytes.data(), page_size, entry->first);
        return entry->second;
    }

    void write_back() const {
        for (auto& [start, page] : inode.pages) {
            if (page.dirty) REAL(pwrite)(server, page.bytes.data(), std::min(page_size, inode.size - start), start);
            page.dirty = false;
        }
    }
};

struct Client {
    std::string folder;
    int number;
    CachingClient::Traits traits;
    CachingClient::Counts counts;
    std::map<std::string, Inode> inodes;
    std::map<int, OpenFile> files;
    std::set<std::string> missing_names;
};

thread_local Client* client;

OpenFile* served(int descriptor) {
    return client && client->files.contains(descriptor) ? &client->files.at(descriptor) : nullptr;
}

bool misaligned(const OpenFile& file, off_t offset, std::size_t size) {
    return file.direct && client->traits.direct == CachingClient::Direct::whole_blocks && (offset | size) % 512 != 0;
}

}  // namespace

CachingClient::CachingClient(const std::string& folder, int number, const Traits& traits) {
    client = new Client{folder + "/", number, traits};
}

CachingClient::~CachingClient() {
    const Client* const ended = client;
    client = nullptr;
    delete ended;
}

CachingClient::Counts CachingClient::counts() { return client->counts; }

// These take the place of the C library's, also for libmpi.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#define EXPORTED extern "C" [[gnu::visibility("default")]]

EXPORTED int open(const char* path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (!client || !std::string_view(path).starts_with(client->folder)) return REAL(open)(path, flags, mode);

    const bool direct = (flags & O_DIRECT) != 0;
    client->counts.direct_opens += direct;
    client->counts.creations += (flags & O_CREAT) != 0;
    if (direct && client->traits.direct == CachingClient::Direct::refused) return failure(EINVAL);
    if (flags & O_CREAT) client->missing_names.erase(path);
    if (client->missing_names.contains(path)) return failure(ENOENT);
    const int server = REAL(open)(path, (flags & ~(O_DIRECT | O_ACCMODE)) | O_RDWR, mode);
    if (server < 0 && errno == ENOENT) client->missing_names.insert(path);
    if (server < 0) return server;
    const auto inode = client->inodes.try_emplace(path, Inode{.size = REAL(lseek)(server, 0, SEEK_END)}).first;
    client->files.emplace(server, OpenFile{inode->second, server, direct});
    return server;
}

EXPORTED int close(int descriptor) {
    if (const OpenFile* file = served(descriptor)) {
        file->write_back();
        client->files.erase(descriptor);
    }
    return REAL(close)(descriptor);
}

EXPORTED ssize_t pread(int descriptor, void* to, std::size_t size, off_t offset) {
    const OpenFile* file = served(descriptor);
    if (!file) return REAL(pread)(descriptor, to, size, offset);
    if (misaligned(*file, offset, size)) return failure(EINVAL);
    // As under FUSE, even O_DIRECT stops at the size that is remembered.
    const off_t count = std::clamp<off_t>(file->inode.size - offset, 0, static_cast<off_t>(size));
    if (file->direct) return REAL(pread)(descriptor, to, count, offset);
    for (off_t i = 0; i < count; ++i) {
        static_cast<char*>(to)[i] = file->page_at(offset + i).bytes[(offset + i) % page_size];
    }
    return count;
}

EXPORTED ssize_t pwrite(int descriptor, const void* from, std::size_t size, off_t offset) {
    const OpenFile* file = served(descriptor);
    if (!file) return REAL(pwrite)(descriptor, from, size, offset);
    if (misaligned(*file, offset, size)) return failure(EINVAL);
    const auto count = static_cast<off_t>(size);
    file->inode.size = std::max(file->inode.size, offset + count);
    if (file->direct) return REAL(pwrite)(descriptor, from, size, offset);
    for (off_t i = 0; i < count; ++i) {
        Page& page = file->page_at(offset + i);
        page.bytes[(offset + i) % page_size] = static_cast<const char*>(from)[i];
        page.dirty = true;
    }
    return count;
}

EXPORTED int fsync(int descriptor) {
    const OpenFile* file = served(descriptor);
    if (!file) return REAL(fsync)(descriptor);
    file->write_back();
    return 0;
}

EXPORTED off_t lseek(int descriptor, off_t offset, int whence) noexcept {
    const OpenFile* file = served(descriptor);
    return file && whence == SEEK_END ? file->inode.size + offset : REAL(lseek)(descriptor, offset, whence);
}

EXPORTED int ftruncate(int descriptor, off_t size) noexcept {
    if (const OpenFile* file = served(descriptor)) {
        if (size == file->inode.size) return 0;
        file->write_back();
        file->inode = {.size = size};
    }
    return REAL(ftruncate)(descriptor, size);
}

EXPORTED int fallocate(int descriptor, int mode, off_t offset, off_t size) {
    return served(descriptor) ? failure(EOPNOTSUPP) : REAL(fallocate)(descriptor, mode, offset, size);
}

EXPORTED int posix_fadvise(int descriptor, off_t /*offset*/, off_t /*size*/, int advice) noexcept {
    if (const OpenFile* file = served(descriptor); file && advice == POSIX_FADV_DONTNEED) {
        std::erase_if(file->inode.pages, [](const auto& entry) { return !entry.second.dirty; });
    }
    return 0;
}

EXPORTED int statx(int descriptor, const char* path, int flags, unsigned mask, struct statx* status) noexcept {
    if (client && (flags & AT_STATX_FORCE_SYNC)) {
        ++client->counts.revalidations;
        if (path == client->folder) client->missing_names.clear();
        if (const OpenFile* file = served(descriptor); file && !client->traits.never_asks_for_size) {
            file->write_back();
            file->inode.size = REAL(lseek)(descriptor, 0, SEEK_END);
        }
    }
    return REAL(statx)(descriptor, path, flags, mask, status);
}

EXPORTED int fstat(int descriptor, struct stat* status) noexcept {
    const int result = ::fstatat(descriptor, "", status, AT_EMPTY_PATH);
    if (served(descriptor)) status->st_dev = 0xFF000 + client->number;
    return result;
}

EXPORTED int fstatfs(int descriptor, struct statfs* status) noexcept {
    const int result = REAL(fstatfs)(descriptor, status);
    if (served(descriptor)) status->f_type = client->traits.magic;
    return result;
}

EXPORTED int fcntl(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void* const argument = va_arg(arguments, void*);
    va_end(arguments);
    if (served(descriptor) && (command == F_OFD_GETLK || command == F_OFD_SETLK || command == F_OFD_SETLKW)) {
        ++client->counts.locks;
        if (client->traits.no_locks) return failure(ENOLCK);
        if (client->traits.local_locks) {
            if (command == F_OFD_GETLK) static_cast<flock*>(argument)->l_type = F_UNLCK;
            return 0;
        }
    }
    return REAL(fcntl)(descriptor, command, argument);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
