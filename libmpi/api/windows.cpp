// Making and freeing windows, and their memory.

#include "libmpi/api/windows.hpp"

namespace minimpi::api {
namespace {

using rma::Flavor;

std::size_t checked_region(const void* base, MPI_Aint size) {
    if (!base && size > 0) fail(MPI_ERR_BASE, "base is a null pointer, but size is {}", size);
    return non_negative(size, "size", MPI_ERR_SIZE);
}

bool allocates(Flavor flavor) { return flavor == Flavor::allocate || flavor == Flavor::shared; }

/// `baseptr` is used only by the flavors that allocate.
int make_window(CallSite site, rma::Contribution own, MPI_Info info, MPI_Comm comm, void* baseptr, MPI_Win* win) {
    return guard(site, comm, [&] {
        if (win) *win = MPI_WIN_NULL;
        const Info* wishes = nullptr;
        const auto made = rma::Window::create(intracommunicator(comm), [&] {
            output(win, "win");
            wishes = &hints(info);
            non_negative(own.size, "size", MPI_ERR_SIZE);
            if (own.unit <= 0) fail(MPI_ERR_DISP, "disp_unit is {}, which is not positive", own.unit);
            if (allocates(own.flavor)) {
                output(static_cast<void**>(baseptr), "baseptr");
                own.alignment = alignment_asked_by(*wishes);
                const std::string* apart = wishes->get("alloc_shared_noncontig");
                own.apart = own.flavor == Flavor::allocate || (apart && *apart == "true");
            }
            return own;
        });
        made->hints.update(*wishes);
        if (allocates(own.flavor)) *static_cast<void**>(baseptr) = made->memory().own().base;
        *win = made->give_handle();
    });
}

rma::Attachments& attachments_of(MPI_Win win) {
    rma::Memory& memory = window(win).memory();
    if (memory.flavor() != Flavor::dynamic) fail(MPI_ERR_RMA_FLAVOR, "win does not come from MPI_Win_create_dynamic");
    return memory.attachments;
}

template <class Integer>
int query_shared(CallSite site, MPI_Win win, int rank, MPI_Aint* size, Integer* disp_unit, void* baseptr) {
    return guard(site, win, [&] {
        rma::Window& queried = window(win);
        if (queried.memory().flavor() == Flavor::dynamic) fail(MPI_ERR_RMA_FLAVOR, "win is a dynamic window");
        const rma::Segment& segment = queried.memory().segment(
            target_in(queried, rank, "rank") == MPI_PROC_NULL ? queried.memory().first_with_memory() : rank);
        output(size, "size") = segment.direct() ? segment.size : 0;
        output(disp_unit, "disp_unit") = or_undefined<Integer>(segment.unit);
        output(static_cast<void**>(baseptr), "baseptr") = segment.base;
    });
}

}  // namespace

ErrorRoute route_for(MPI_Win win) {
    const rma::Window* found = rma::Window::find(win);
    return found ? found->error_route() : route_for(NoObject{});
}

#define MINIMPI_WINDOW_CONSTRUCTORS(suffix, Integer)                                                                \
    MINIMPI_ENTRY(MPI_Win_create##suffix)                                                                           \
    (void* base, MPI_Aint size, Integer disp_unit, MPI_Info info, MPI_Comm comm, MPI_Win* win) {                    \
        return make_window(THIS_CALL, {Flavor::create, static_cast<std::byte*>(base), size, disp_unit}, info, comm, \
                           nullptr, win);                                                                           \
    }                                                                                                               \
    MINIMPI_ENTRY(MPI_Win_allocate##suffix)                                                                         \
    (MPI_Aint size, Integer disp_unit, MPI_Info info, MPI_Comm comm, void* baseptr, MPI_Win* win) {                 \
        return make_window(THIS_CALL, {Flavor::allocate, nullptr, size, disp_unit}, info, comm, baseptr, win);      \
    }                                                                                                               \
    MINIMPI_ENTRY(MPI_Win_allocate_shared##suffix)                                                                  \
    (MPI_Aint size, Integer disp_unit, MPI_Info info, MPI_Comm comm, void* baseptr, MPI_Win* win) {                 \
        return make_window(THIS_CALL, {Flavor::shared, nullptr, size, disp_unit}, info, comm, baseptr, win);        \
    }

MINIMPI_WINDOW_CONSTRUCTORS(, int)
MINIMPI_WINDOW_CONSTRUCTORS(_c, MPI_Aint)

MINIMPI_ENTRY(MPI_Win_create_dynamic)(MPI_Info info, MPI_Comm comm, MPI_Win* win) {
    return make_window(THIS_CALL, {Flavor::dynamic}, info, comm, nullptr, win);
}

MINIMPI_ENTRY(MPI_Win_free)(MPI_Win* win) {
    return guard(THIS_CALL, win ? *win : MPI_WIN_NULL, [&] {
        const Ref<rma::Window> object(&window(output(win, "win")));
        object->close();
        object->take_handle();
        *win = MPI_WIN_NULL;
    });
}

MINIMPI_ENTRY(MPI_Win_attach)(MPI_Win win, void* base, MPI_Aint size) {
    return guard(THIS_CALL, win, [&] { attachments_of(win).attach(handle_value(base), checked_region(base, size)); });
}

MINIMPI_ENTRY(MPI_Win_detach)(MPI_Win win, const void* base) {
    return guard(THIS_CALL, win, [&] { attachments_of(win).detach(handle_value(base)); });
}

MINIMPI_ENTRY(MPI_Win_shared_query)(MPI_Win win, int rank, MPI_Aint* size, int* disp_unit, void* baseptr) {
    return query_shared(THIS_CALL, win, rank, size, disp_unit, baseptr);
}

MINIMPI_ENTRY(MPI_Win_shared_query_c)(MPI_Win win, int rank, MPI_Aint* size, MPI_Aint* disp_unit, void* baseptr) {
    return query_shared(THIS_CALL, win, rank, size, disp_unit, baseptr);
}

}  // namespace minimpi::api
