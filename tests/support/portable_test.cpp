#include "support/portable.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <string>

#include "tests/harness/catch.hpp"

namespace minimpi {
namespace {

/// Makes close_range(2) fail in this process, as it does before Linux 5.9.
bool forget_close_range() {
    std::array<sock_filter, 4> filter{
        {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 436, 0, 1),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
    const sock_fprog program{filter.size(), filter.data()};
    return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

TEST_CASE("close_from closes just the descriptors from the first on, also on an old kernel") {
    const bool old_kernel = GENERATE(false, true);
    const pid_t child = ::fork();
    if (child == 0) {
        if (old_kernel && (!forget_close_range() || close_range_from(900, false) == 0)) ::_exit(2);
        const auto is_open = [](int descriptor) { return ::fcntl(descriptor, F_GETFD) >= 0; };
        for (const int descriptor : {99, 100, 500}) ::dup2(STDERR_FILENO, descriptor);
        close_from(100);
        ::_exit(is_open(99) && !is_open(100) && !is_open(500) ? 0 : 1);
    }
    int status = -1;
    ::waitpid(child, &status, 0);
    CHECK(status == 0);
}

TEST_CASE("every standard signal has a name") {
    for (int signal = 1; signal < 32; ++signal) CHECK(signal_abbreviation(signal) != nullptr);
    CHECK(signal_abbreviation(SIGSEGV) == std::string("SEGV"));
    CHECK(signal_abbreviation(SIGRTMIN) == nullptr);
}

}  // namespace
}  // namespace minimpi
