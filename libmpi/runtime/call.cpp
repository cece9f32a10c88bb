#include "libmpi/runtime/call.hpp"

#include <link.h>
#include <unwind.h>

#include <span>
#include <string_view>

namespace minimpi {
namespace {

/// Walks up the stack, from the address to which an entry point returns, until it has left the binding.
struct WayOut {
    std::uintptr_t address;
    /// The binding's code. Empty unless `address` starts in there.
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    bool reached = false;
};

int find_binding(dl_phdr_info* library, std::size_t /*size*/, void* argument) {
    if (std::string_view(library->dlpi_name).find("/libmpi_fortran.so") == std::string_view::npos) return 0;
    WayOut& way = *static_cast<WayOut*>(argument);
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
        const std::uintptr_t begin = library->dlpi_addr + segment.p_vaddr;
        if (segment.p_type != PT_LOAD || way.address - begin >= segment.p_memsz) continue;
        way.begin = begin;
        way.end = begin + segment.p_memsz;
    }
    return 1;
}

_Unwind_Reason_Code step_out(_Unwind_Context* frame, void* argument) {
    WayOut& way = *static_cast<WayOut*>(argument);
    const std::uintptr_t address = _Unwind_GetIP(frame);
    way.reached = way.reached || address == way.address;
    if (!way.reached) return _URC_NO_REASON;
    way.address = address;
    return way.begin <= address && address < way.end ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

CallSite in_program(const CallSite& site) {
    WayOut way{reinterpret_cast<std::uintptr_t>(site.return_address)};
    ::dl_iterate_phdr(find_binding, &way);
    if (way.end != 0) _Unwind_Backtrace(step_out, &way);
    return {site.function, reinterpret_cast<const void*>(way.address)};
}

void Call::enter() {
    if (const std::optional<lock::Hold> lender = lock::borrow()) {
        lender_ = *lender;
    } else {
        lock::acquire();
    }
    if (observers) observers->notify(&Observer::on_enter, site_);
}

void Call::leave() const {
    if (observers) observers->notify(&Observer::on_leave, site_);
    // This thread may have done what a sleeper waits for, or may have been the one who kept watch.
    lock::wake_sleepers();
    lock::hold() == lock::Hold::borrowed ? lock::give_back(lender_) : lock::release_mutex();
}

// A call that has observers holds the mutex.
void Call::flush_observers() {
    const bool held = lock::hold() != lock::Hold::none_or_bias;
    if (!held && !lock::try_acquire_mutex()) return;
    if (observers) observers->notify(&Observer::flush);
    if (!held) lock::release_mutex();
}

}  // namespace minimpi
