#include "support/membarrier.hpp"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "support/cpu.hpp"
#include "support/posix.hpp"
#include "support/service_thread.hpp"

namespace minimpi::membarrier {
namespace {

enum class Registration { none, asked, granted };

/// Released and acquired, so that no light fence is relied on before the kernel knows of this process.
constinit std::atomic<Registration> registration{Registration::none};

long command(int which) { return ::syscall(SYS_membarrier, which, 0, 0); }

/// To give this thread a CPU the kernel switches out whoever has it, and that is a fence.
void visit_every_cpu() {
    using Cpus = std::array<cpu_set_t, 8>;  // Linux supports up to 8,192 CPUs, and one set holds 1,024.
    Cpus own{};
    checked(::sched_getaffinity(0, sizeof own, own.data()), "sched_getaffinity");
    memory_fence();
    for (std::size_t cpu = 0; cpu < own.size() * CPU_SETSIZE; ++cpu) {
        Cpus one{};
        CPU_SET_S(cpu, sizeof one, one.data());
        // EINVAL: the process has no such CPU.
        if (::sched_setaffinity(0, sizeof one, one.data()) < 0 && errno != EINVAL) throw_errno("sched_setaffinity");
    }
    checked(::sched_setaffinity(0, sizeof own, own.data()), "sched_setaffinity");
    memory_fence();
}

bool has_one_thread() {
    // A folder has two links, and one for each folder in it.
    struct stat threads {};
    return ::stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 3;
}

void register_now() {
    if (command(MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED) != 0) return;
    registration.store(Registration::granted, std::memory_order_release);
}

}  // namespace

bool can_fence_threads() {
    const long commands = command(MEMBARRIER_CMD_QUERY);
    return commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0;
}

void prepare_to_fence_threads() {
    if (has_one_thread()) command(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void fence_threads() {
    if (command(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) != 0 || command(MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0) {
        visit_every_cpu();
    }
}

// With one thread registering takes a microsecond. With more, the kernel waits some 15 ms for every CPU to reschedule.
void start_registration() {
    Registration none = Registration::none;
    if (!registration.compare_exchange_strong(none, Registration::asked, std::memory_order_relaxed)) return;
    if (has_one_thread()) return register_now();
    try {
        start_service_thread("fences", register_now).detach();
    } catch (const std::system_error&) {
        return;  // Real fences cost only time.
    }
}

bool registered() { return registration.load(std::memory_order_acquire) == Registration::granted; }

bool fence_host() { return command(MEMBARRIER_CMD_GLOBAL_EXPEDITED) == 0; }

}  // namespace minimpi::membarrier
