// Owners of kernel resources, and failed system calls as exceptions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

namespace minimpi {

/// Throws std::system_error for the current errno.
[[noreturn]] void throw_errno(const std::string& what);

/// Passes on the result of a system call, or throws if it is negative.
template <class Result>
Result checked(Result result, const char* what) {
    if (result < 0) throw_errno(what);
    return result;
}

class UniqueFd {
public:
    UniqueFd() = default;
    explicit UniqueFd(int fd) : fd_(fd) {}
    UniqueFd(UniqueFd&& other) noexcept : fd_(other.release()) {}
    UniqueFd& operator=(UniqueFd&& other) noexcept {
        reset(other.release());
        return *this;
    }
    ~UniqueFd() { reset(); }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    int release() { return std::exchange(fd_, -1); }
    void reset(int fd = -1);

private:
    int fd_ = -1;
};

/// A shared, writable mapping of part of a file.
class Mapping {
public:
    Mapping() = default;
    Mapping(int fd, std::uint64_t offset, std::size_t size);
    Mapping(Mapping&& other) noexcept { *this = std::move(other); }
    Mapping& operator=(Mapping&& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
        return *this;
    }
    ~Mapping();

    std::byte* data() const { return data_; }
    std::size_t size() const { return size_; }

private:
    std::byte* data_ = nullptr;
    std::size_t size_ = 0;
};

std::size_t page_size();

/// The kernel's name for this host. Resolves nothing.
std::string host_name();

/// How many CPUs `process` may run on; this process, if that is 0 or cannot be seen from here.
int usable_cpus(pid_t process = 0);

/// All of a file such as those in /proc; empty if it cannot be read.
std::string read_small_file(const std::string& path);

}  // namespace minimpi
