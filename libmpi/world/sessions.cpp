#include "libmpi/world/sessions.hpp"

#include <algorithm>

#include "libmpi/runtime/process.hpp"
#include "libmpi/world/onlookers.hpp"

namespace minimpi::world {
namespace {

constexpr std::array<std::string_view, 4> thread_level_names{"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED",
                                                             "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE"};

constinit int open_sessions = 0;

}  // namespace

Ref<Session> open_session(const Info& info, Ref<ErrorHandler> handler) {
    const std::string* level = info.get("thread_level");
    if (level && std::ranges::find(thread_level_names, *level) == thread_level_names.end()) {
        fail(MPI_ERR_INFO_VALUE, "the info key thread_level is {}, which is no level such as MPI_THREAD_MULTIPLE",
             quote(*level));
    }
    start_onlookers(Process::retain());
    ++open_sessions;
    Process::current().add_threaded_user();
    return make_ref<Session>(std::move(handler));
}

void close_session(Session& session) {
    if (session.part) session.part->close();
    --open_sessions;
    Process::current().release();
    Process::current().remove_threaded_user();
    trace::finish();
}

bool any_session_open() { return open_sessions > 0; }

Ref<Info> session_hints() {
    auto info = make_ref<Info>();
    info->set("thread_level", thread_level_names.back());
    info->set("mpi_memory_alloc_kinds", supported_memory_kinds);
    return info;
}

}  // namespace minimpi::world
