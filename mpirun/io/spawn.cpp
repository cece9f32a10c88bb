#include "mpirun/io/spawn.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "oob/lifeline.hpp"
#include "support/bytes.hpp"
#include "support/portable.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {

/// clone(2), by the name that ThreadSanitizer does not replace with something that assumes a fork.
extern "C" int uninstrumented_clone(int (*run)(void*), void* stack, int flags, void* argument, ...) __asm__("__clone");

namespace {

/// Descriptors that mpirun inherits are passed on to the ranks. Shells use numbers below this for them.
constexpr int first_set_aside = 256;
bool any_set_aside = false;

bool tie_to_parent(const SpawnRequest& request) {
    if (request.lifeline < 0) return ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
    const pid_t victim = request.own_process_group ? -::getpid() : ::getpid();
    return oob::arm_lifeline(request.lifeline, victim) && ::fcntl(request.lifeline, F_SETFD, 0) == 0;
}

struct Child {
    const SpawnRequest& request;
    /// It starts with the parent's descriptor table itself, and not with a copy.
    bool shares_descriptors;
    int error = 0;
};

bool arrange_descriptors(const Child& child) {
    const std::array<int, 3>& streams = child.request.streams;
    const int last_kept = std::max({first_set_aside - 1, streams[0], streams[1], streams[2], child.request.lifeline});
    // This copies only the part of the table that is not closed.
    if (child.shares_descriptors && close_range_from(last_kept + 1, true) < 0) return false;
    for (int stream = 0; stream < 3; ++stream) {
        // Not dup2, which ThreadSanitizer would take for the parent replacing its own streams.
        if (streams[stream] != stream && ::syscall(SYS_dup3, streams[stream], stream, 0) < 0) return false;
    }
    return true;
}

bool arrange_process(const SpawnRequest& request) {
    if (request.own_process_group && ::setpgid(0, 0) < 0) return false;
    if (!tie_to_parent(request)) return false;
    if (request.directory && ::chdir(request.directory) < 0) return false;
    if (request.cpus && ::sched_setaffinity(0, sizeof(CpuMask), request.cpus->data()) < 0) return false;
    sigset_t blocked;
    ::sigemptyset(&blocked);
    for (const int signal : request.ignored_signals) {
        std::signal(signal, SIG_IGN);
        ::sigaddset(&blocked, signal);
    }
    return ::sigprocmask(SIG_SETMASK, &blocked, nullptr) == 0;
}

/// Runs in the parent's memory while the parent waits, so it makes system calls and nothing else. The launcher has no
/// signal handler that could run here. Sanitizers must not record this call, because it does not return.
__attribute__((no_sanitize("address", "thread"))) int run_child(void* argument) {
    Child& child = *static_cast<Child*>(argument);
    const SpawnRequest& request = child.request;
    if (arrange_descriptors(child) && arrange_process(request)) {
        (request.search_path ? ::execvpe : ::execve)(request.file, request.arguments, request.environment);
    }
    child.error = errno;
    return 127;
}

/// As vfork does, this copies no page tables.
pid_t start_child(Child& child) {
    alignas(16) static std::array<std::byte, 256 * KiB> stack;
    const int flags = CLONE_VM | CLONE_VFORK | SIGCHLD | (child.shares_descriptors ? CLONE_FILES : 0);
    return uninstrumented_clone(run_child, stack.data() + stack.size(), flags, &child);
}

}  // namespace

pid_t spawn(const SpawnRequest& request) {
    Child child{request, any_set_aside};
    pid_t pid = start_child(child);
    if (child.shares_descriptors && (pid < 0 || child.error != 0)) {
        // Kernels before 5.9, emulators and some containers allow only the plain way.
        child.shares_descriptors = false;
        child.error = 0;
        pid = start_child(child);
    }
    checked(pid, "cannot make a process (see ulimit -u)");
    if (child.error != 0) throw ExecError(child.error, std::generic_category());
    return pid;
}

UniqueFd set_aside(UniqueFd fd) {
    if (fd.get() < first_set_aside / 2) return fd;
    UniqueFd moved(::fcntl(fd.get(), F_DUPFD_CLOEXEC, first_set_aside));
    any_set_aside = true;
    return moved ? std::move(moved) : std::move(fd);
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
    std::vector<char*> pointers(strings.size() + 1);
    std::ranges::transform(strings, pointers.begin(),
                           [](const std::string& s) { return const_cast<char*>(s.c_str()); });
    return pointers;
}

void allow_open_files(std::size_t needed, std::size_t wanted, const std::string& purpose) {
    rlimit limit{};
    checked(::getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
    if (limit.rlim_max < needed) {
        throw std::runtime_error(
            text("{} needs {} open files, but the hard limit (ulimit -Hn) is {}", purpose, needed, limit.rlim_max));
    }
    limit.rlim_cur = std::clamp<rlim_t>(wanted, limit.rlim_cur, limit.rlim_max);
    checked(::setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
    // Grows the descriptor table now: once there are threads, each doubling waits for the kernel's RCU grace period.
    const UniqueFd highest(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, std::min<rlim_t>(2 * needed, limit.rlim_cur) - 1));
}

std::string explain(const std::exception& error) {
    const auto* failed_call = dynamic_cast<const std::system_error*>(&error);
    if (!failed_call || failed_call->code().value() != EMFILE) return error.what();
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return text("{}; the hard limit (ulimit -Hn) is {}", error.what(), limit.rlim_max);
}

}  // namespace minimpi::launcher
