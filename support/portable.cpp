#include "support/portable.hpp"

#include <dirent.h>

#include <csignal>
#include <cstdlib>

namespace minimpi {

void close_from(int first) {
    if (close_range_from(first, false) == 0) return;
    DIR* const listing = ::opendir("/proc/self/fd");
    if (!listing) return;
    while (const dirent* entry = ::readdir(listing)) {
        const auto descriptor = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
        if (descriptor >= first && descriptor != ::dirfd(listing)) ::close(descriptor);
    }
    ::closedir(listing);
}

const char* signal_abbreviation(int signal) {
#define MINIMPI_SIGNAL(name) \
    { SIG##name, #name }
    // clang-format off
    static constexpr struct { int number; const char* name; } signals[]{
        MINIMPI_SIGNAL(HUP), MINIMPI_SIGNAL(INT), MINIMPI_SIGNAL(QUIT), MINIMPI_SIGNAL(ILL),
        MINIMPI_SIGNAL(TRAP), MINIMPI_SIGNAL(ABRT), MINIMPI_SIGNAL(BUS), MINIMPI_SIGNAL(FPE),
        MINIMPI_SIGNAL(KILL), MINIMPI_SIGNAL(USR1), MINIMPI_SIGNAL(SEGV), MINIMPI_SIGNAL(USR2),
        MINIMPI_SIGNAL(PIPE), MINIMPI_SIGNAL(ALRM), MINIMPI_SIGNAL(TERM), MINIMPI_SIGNAL(STKFLT),
        MINIMPI_SIGNAL(CHLD), MINIMPI_SIGNAL(CONT), MINIMPI_SIGNAL(STOP), MINIMPI_SIGNAL(TSTP),
        MINIMPI_SIGNAL(TTIN), MINIMPI_SIGNAL(TTOU), MINIMPI_SIGNAL(URG), MINIMPI_SIGNAL(XCPU),
        MINIMPI_SIGNAL(XFSZ), MINIMPI_SIGNAL(VTALRM), MINIMPI_SIGNAL(PROF), MINIMPI_SIGNAL(WINCH),
        MINIMPI_SIGNAL(POLL), MINIMPI_SIGNAL(PWR), MINIMPI_SIGNAL(SYS),
    };
    // clang-format on
#undef MINIMPI_SIGNAL
    for (const auto& row : signals) {
        if (row.number == signal) return row.name;
    }
    return nullptr;
}

}  // namespace minimpi
