#include "oob/crash.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio_ext.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>

#include "oob/protocol.hpp"

namespace minimpi::oob {
namespace {

void* flush_streams(void*) {
    std::fflush(stdout);
    std::fflush(stderr);
    // Flushing all streams takes the lock of each, and a blocked reader holds that of stdin.
    if (::ftrylockfile(stdin) == 0) {
        std::fflush(nullptr);
        ::funlockfile(stdin);
    }
    // GNU Fortran has buffers of its own. Without a unit, this flushes them all.
    if (void* flush = ::dlsym(RTLD_DEFAULT, "_gfortran_flush_i4")) reinterpret_cast<void (*)(int*)>(flush)(nullptr);
    return nullptr;
}

}  // namespace

void buffer_output_by_line() {
    struct stat output {};
    const bool is_pipe = ::fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode);
    const bool unbuffered = ::__fbufsize(stdout) == 1;
    if (!is_pipe || unbuffered) return;
    // On a stream that has been written to, glibc changes the mode fully only if it is given a new buffer.
    static constinit std::array<char, BUFSIZ> buffer{};
    std::fflush(stdout);
    std::setvbuf(stdout, buffer.data(), _IOLBF, buffer.size());
}

// On a thread of its own, because any stream may be full, or locked for good by a thread that reads from it.
void flush_before_abort() {
    pthread_t flusher{};
    if (::pthread_create(&flusher, nullptr, flush_streams, nullptr) != 0) return;
    timespec deadline{};
    ::clock_gettime(CLOCK_REALTIME, &deadline);
    ++deadline.tv_sec;
    ::pthread_timedjoin_np(flusher, nullptr, &deadline);
}

namespace {

constinit int agent_socket = -1;
constinit ino_t agent_socket_inode = 0;
constinit pid_t rank_process = 0;
constinit std::uint8_t crash_index = 0;
constinit std::atomic_flag crashing;

// Untouched, and so free, until a crash.
constinit std::array<std::byte, 64 * KiB> handler_stack{};
constinit std::array<std::byte, longest_text_from_rank> crash_frame{};

struct Walk {
    decltype(Crash::stack) stack{};
    std::size_t depth = 0;
};

_Unwind_Reason_Code note_caller(_Unwind_Context* context, void* argument) {
    Walk& walk = *static_cast<Walk*>(argument);
    int interrupted = 0;
    const std::uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    // The frames before the interrupted one are the handler's. Later ones point just past their calls.
    if (address != 0 && (interrupted || walk.depth > 0)) walk.stack[walk.depth++] = address - (interrupted ? 0 : 1);
    return walk.depth < walk.stack.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

std::size_t read_memory_map(ByteSpan into) {
    const UniqueFd file(::open("/proc/self/maps", O_RDONLY | O_CLOEXEC));
    std::size_t size = 0;
    for (ssize_t more = 0; (more = ::read(file.get(), into.data() + size, into.size() - size)) > 0;) size += more;
    return size;
}

/// Encodes by hand, since the heap may be what is broken.
void send_crash() {
    Walk walk;
    _Unwind_Backtrace(note_caller, &walk);
    std::byte* const start = crash_frame.data();
    std::byte* const map_length = store(store(start + sizeof(std::uint32_t), crash_index), walk.stack);
    std::byte* const map = map_length + sizeof(std::uint32_t);
    const std::size_t map_size = read_memory_map({map, start + crash_frame.size()});
    store(map_length, static_cast<std::uint32_t>(map_size));
    const std::size_t size = map + map_size - start;
    store(start, static_cast<std::uint32_t>(size - sizeof(std::uint32_t)));
    ::send(agent_socket, start, size, MSG_NOSIGNAL);
}

ino_t inode_of(int descriptor) {
    struct stat file {};
    ::fstat(descriptor, &file);
    return file.st_ino;
}

void on_fatal_signal(int signal, siginfo_t* cause, void* /*context*/) {
    // This may be a forked child, or the program may have closed the socket and reused its number.
    const bool connected = ::getpid() == rank_process && inode_of(agent_socket) == agent_socket_inode;
    if (connected && !crashing.test_and_set()) send_crash();
    // A fault happens again on return, which leaves the true cause in a core dump. A signal that was sent does not.
    std::signal(signal, SIG_DFL);
    if (!cause || cause->si_code <= 0) std::raise(signal);
}

}  // namespace

void report_crashes_to(int socket) {
    agent_socket = socket;
    agent_socket_inode = inode_of(socket);
    rank_process = ::getpid();
    crash_index = static_cast<std::uint8_t>(FromRank(Crash{}).index());

    // The handler needs a stack of its own to report that the thread's has overflowed.
    stack_t stack{};
    if (::sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
        stack = {.ss_sp = handler_stack.data(), .ss_flags = 0, .ss_size = handler_stack.size()};
        ::sigaltstack(&stack, nullptr);
    }
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
        struct sigaction action {};
        if (::sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
        action.sa_sigaction = on_fatal_signal;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK;
        ::sigfillset(&action.sa_mask);
        ::sigaction(signal, &action, nullptr);
    }
}

}  // namespace minimpi::oob
