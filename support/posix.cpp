#include "support/posix.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace minimpi {

void throw_errno(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

void UniqueFd::reset(int fd) {
    if (fd_ >= 0) ::close(fd_);
    fd_ = fd;
}

Mapping::Mapping(int fd, std::uint64_t offset, std::size_t size) : size_(size) {
    void* address = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, static_cast<off_t>(offset));
    if (address == MAP_FAILED) throw_errno("cannot map shared memory");
    data_ = static_cast<std::byte*>(address);
}

Mapping::~Mapping() {
    if (data_) ::munmap(data_, size_);
}

std::size_t page_size() { return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)); }

std::string host_name() {
    utsname system{};
    checked(::uname(&system), "uname");
    return system.nodename;
}

int usable_cpus(pid_t process) {
    std::array<cpu_set_t, 8> cpus{};  // Linux supports up to 8,192 CPUs, and one set holds 1,024.
    if (process != 0 && ::sched_getaffinity(process, sizeof cpus, cpus.data()) < 0) process = 0;
    if (process == 0) checked(::sched_getaffinity(0, sizeof cpus, cpus.data()), "sched_getaffinity");
    return CPU_COUNT_S(sizeof cpus, cpus.data());
}

std::string read_small_file(const std::string& path) {
    const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string content;
    std::array<char, 4096> part;
    for (ssize_t size = 0; (size = ::read(file.get(), part.data(), part.size())) > 0;)
        content.append(part.data(), size);
    return content;
}

}  // namespace minimpi
