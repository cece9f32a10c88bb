#include "libmpi/api/world.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <limits>

#include "libmpi/comm/communicator.hpp"
#include "libmpi/dynamic/spawn.hpp"
#include "libmpi/io/io_thread.hpp"
#include "libmpi/objects/error_codes.hpp"
#include "libmpi/runtime/call.hpp"
#include "libmpi/runtime/process.hpp"
#include "libmpi/tools/tools.hpp"
#include "support/immortal.hpp"
#include "support/membarrier.hpp"

namespace minimpi::world {
namespace {

constexpr std::array<std::string_view, 4> thread_level_names{"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED",
                                                             "MPI_THREAD_SERIALIZED", "MPI_THREAD_MULTIPLE"};

constinit int open_sessions = 0;

void join_job(bool threads_wanted) {
    Process& process = Process::retain();
    tools::serve_address_sanitizer(process);
    tools::serve_thread_sanitizer(process);
    tools::start_stall_reporter(process);
    tools::start_arbiter(process);
    tools::start_checker(process);
    tools::start_tracer(process);
    tools::start_profiler(process);
    process.agree_on_vcis(threads_wanted);
}

const Observers& observers() { return Process::current().engine().observers(); }

}  // namespace

Ref<Session> open_session(const Info& info, Ref<ErrorHandler> handler) {
    const std::string* level = info.get("thread_level");
    if (level && std::ranges::find(thread_level_names, *level) == thread_level_names.end()) {
        fail(MPI_ERR_INFO_VALUE, "the info key thread_level is {}, which is no level such as MPI_THREAD_MULTIPLE",
             quote(*level));
    }
    join_job(!level || *level == thread_level_names.back());
    ++open_sessions;
    Process::current().add_threaded_user();
    return make_ref<Session>(std::move(handler));
}

void close_session(Session& session) {
    if (session.part) session.part->close();
    io::io_thread::finish();
    --open_sessions;
    Process::current().release();
    Process::current().remove_threaded_user();
    observers().notify(&Observer::on_last_call);
}

bool any_session_open() { return open_sessions > 0; }

Ref<Info> session_hints() {
    auto info = make_ref<Info>();
    info->set("thread_level", thread_level_names.back());
    info->set("mpi_memory_alloc_kinds", supported_memory_kinds);
    return info;
}

namespace {

enum class Phase { before_init, running, finalized };

/// Stored with release and loaded with acquire, so that a thread which polls MPI_Initialized sees what MPI_Init made.
constinit std::atomic<Phase> phase{Phase::before_init};
constinit int provided_level = MPI_THREAD_SINGLE;
constinit pthread_t main_thread{};

void require_initialized() {
    if (!initialized()) fail(MPI_ERR_OTHER, "MPI_Init has not been called");
}

}  // namespace

void initialize(int thread_level) {
    if (finalized()) fail(MPI_ERR_OTHER, "MPI cannot start again after MPI_Finalize; sessions can");
    if (initialized()) fail(MPI_ERR_OTHER, "MPI is initialized already; ask MPI_Initialized first");

    // Another thread is likely to revoke the bias, and the transports may start threads.
    if (thread_level == MPI_THREAD_SERIALIZED) membarrier::prepare_to_fence_threads();
    join_job(thread_level == MPI_THREAD_MULTIPLE);
    // Requests that the user never completed may still refer to them after MPI_Finalize.
    static Immortal<Communicator> world(MPI_COMM_WORLD, group_of(Process::current(), ProcessSet::world),
                                        "MPI_COMM_WORLD");
    static Immortal<Communicator> self(MPI_COMM_SELF, group_of(Process::current(), ProcessSet::self), "MPI_COMM_SELF");
    Communicator::world = &*world;
    Communicator::self = &*self;
    dynamic::connect_to_parents(*world);

    provided_level = thread_level;
    main_thread = ::pthread_self();
    if (thread_level == MPI_THREAD_MULTIPLE) {
        Process::current().add_threaded_user();
    } else {
        Call::expect_only_this_thread();
    }
    observers().notify(&Observer::on_initialize, thread_level);
    phase.store(Phase::running, std::memory_order_release);
}

void finalize() {
    require_initialized();
    if (finalized()) fail(MPI_ERR_OTHER, "MPI is finalized already; ask MPI_Finalized first");

    // Libraries hook their own clean-up on MPI_COMM_SELF, and it may use all of MPI.
    Communicator::self->close();
    Communicator::world->close();
    io::io_thread::finish();
    observers().notify(&Observer::on_finalize, any_session_open());
    Process::current().meet_at_final_barrier();

    Communicator::world = nullptr;
    Communicator::self = nullptr;
    Process::current().release();
    if (provided_level == MPI_THREAD_MULTIPLE) Process::current().remove_threaded_user();
    observers().notify(&Observer::on_last_call);
    phase.store(Phase::finalized, std::memory_order_release);
}

bool initialized() { return phase.load(std::memory_order_acquire) != Phase::before_init; }
bool finalized() { return phase.load(std::memory_order_acquire) == Phase::finalized; }

int thread_level() {
    if (!initialized() && any_session_open()) return MPI_THREAD_MULTIPLE;
    require_initialized();
    return provided_level;
}

bool is_main_thread() {
    require_initialized();
    return ::pthread_equal(main_thread, ::pthread_self()) != 0;
}

std::optional<const int*> predefined_attribute(int key) {
    static constexpr int tag_bound = std::numeric_limits<int>::max();
    static constexpr int no_rank = MPI_PROC_NULL;
    static constexpr int every_rank = MPI_ANY_SOURCE;
    static constexpr int no = 0;
    static constexpr int yes = 1;
    const Process& process = Process::current();
    switch (key) {
        case MPI_TAG_UB: return &tag_bound;
        case MPI_HOST: return &no_rank;
        case MPI_IO: return &every_rank;
        case MPI_WTIME_IS_GLOBAL: return process.ranks_on_host() == process.job().size ? &yes : &no;
        case MPI_APPNUM: return &process.job().app_number;
        case MPI_UNIVERSE_SIZE: return &process.job().universe_size;
        case MPI_LASTUSEDCODE: return &error_codes::last_used_class();
        default: return std::nullopt;
    }
}

}  // namespace minimpi::world
