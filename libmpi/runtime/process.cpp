#include "libmpi/runtime/process.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "libmpi/runtime/call.hpp"
#include "libmpi/runtime/other_jobs.hpp"
#include "oob/client.hpp"
#include "oob/locator.hpp"
#include "oob/protocol.hpp"
#include "support/cgroup.hpp"
#include "support/default_threads.hpp"
#include "support/log.hpp"
#include "support/wire.hpp"
#include "transports/registry.hpp"

namespace minimpi {

/// One transport's part of what a process publishes.
struct TransportContact {
    std::string transport;
    Bytes contact;

    static auto fields(auto& self) { return std::tie(self.transport, self.contact); }
};

/// Answers the transports' questions from the out-of-band client, of which they know nothing.
class JobDirectory final : public transports::Directory {
public:
    explicit JobDirectory(oob::Client& client) : client_(client) {}

    void publish(const std::vector<TransportContact>& contacts);

    /// Whether losing a peer ends the job.
    void set_using_mpi(bool using_mpi) { using_mpi_ = using_mpi; }

    Bytes contact(ProcessName peer, std::string_view transport) override;
    std::string host_of(ProcessName peer) override;
    std::optional<Secret> secret_for(JobId job) override;
    UniqueFd open_relay() override { return client_.open_relay(); }
    void lose(ProcessName peer, const std::string& report) override;

private:
    oob::Client& client_;
    /// Read by a transport's service thread.
    std::atomic<bool> using_mpi_{true};
};

void JobDirectory::publish(const std::vector<TransportContact>& contacts) { client_.publish(wire::encode(contacts)); }

Bytes JobDirectory::contact(ProcessName peer, std::string_view transport) {
    if (peer.job != client_.job().self.job) return {};
    for (TransportContact& part : wire::decode<std::vector<TransportContact>>(client_.lookup(peer))) {
        if (part.transport == transport) return std::move(part.contact);
    }
    return {};
}

std::string JobDirectory::host_of(ProcessName peer) {
    const oob::Job& job = client_.job();
    return job.hosts.at(job.host_of_rank.at(peer.rank));
}

std::optional<Secret> JobDirectory::secret_for(JobId job) {
    if (job != client_.job().self.job) return std::nullopt;
    return client_.job().secret;
}

void JobDirectory::lose(ProcessName /*peer*/, const std::string& report) {
    if (using_mpi_) client_.abort(1, report);
}

namespace {

std::vector<int> neighbours_in(const oob::Job& job) {
    std::vector<int> ranks;
    for (int rank = 0; rank < job.size; ++rank) {
        if (job.host_of_rank[rank] == job.host_of_rank[job.self.rank]) ranks.push_back(rank);
    }
    return ranks;
}

/// A transport such as TCP costs a thread and a socket, so one that no peer would be left for is not started.
bool needed(const transports::Kind& kind, bool shared_memory_reaches_all) {
    return kind.name == "self" || kind.name == "shm" || !shared_memory_reaches_all;
}

}  // namespace

// Without a runtime the variable stays, for libraries that are loaded later, as Python's are.
static void hand_default_threads_to_openmp() {
    if (!default_threads::in_force()) return;
    const auto most_threads = reinterpret_cast<int (*)()>(::dlsym(RTLD_DEFAULT, "omp_get_max_threads"));
    if (!most_threads) return;
    // The runtimes of LLVM and Intel read their variables at the first call.
    most_threads();
    default_threads::take_back();
}

Process::Process(std::unique_ptr<oob::Client> client)
    : client_(std::move(client)),
      directory_(std::make_unique<JobDirectory>(*client_)),
      neighbours_(neighbours_in(job())),
      pid_(::getpid()),
      cpus_(std::max(usable_cpus(), usable_cpus(job().launcher))),
      engine_(job().self, job().size, engine::Backoff(ranks_on_host(), cpus_, [] { return cgroup::cpu_quota(); }),
              *this) {}

Process::~Process() = default;

Process& Process::retain() {
    if (!instance) {
        instance = new Process(oob::join());
        start_logging(text("rank {}", instance->job().self.rank));
        hand_default_threads_to_openmp();
        instance->open_transports();
    } else if (instance->users_ == 0) {
        instance->set_using_mpi(true);
    }
    ++instance->users_;
    instance->just_met_ = false;
    return *instance;
}

transports::Setup Process::setup_for(engine::Vci& vci) {
    return {.self = job().self,
            .job_size = job().size,
            .neighbours = neighbours_,
            .arena = arena(),
            .launcher = job().launcher,
            .settings = settings(),
            .listener = vci,
            .directory = *directory_,
            .oversubscribed = oversubscribed(),
            .instance = vci.number()};
}

void Process::open_transports() try {
    if (logging(Topic::matching)) engine_.show_matches(engine_.observers());
    const std::vector<transports::Kind> kinds = transports::select_kinds(settings().transports);
    uses_shm_ = neighbours_.size() > 1 && std::ranges::find(kinds, "shm", &transports::Kind::name) != kinds.end();
    if (uses_shm_) host_arena();
    const transports::Setup setup = setup_for(engine_);
    const bool shared_memory_reaches_all = job().size == 1 || (uses_shm_ && setup.on_one_host());
    std::vector<TransportContact> contacts;
    for (const transports::Kind& kind : kinds) {
        if (!needed(kind, shared_memory_reaches_all)) continue;
        if (std::unique_ptr<transports::Transport> transport = kind.open(setup)) {
            contacts.push_back({std::string(kind.name), transport->contact()});
            if (kind.name == "shm") engine_.set_host_transport(*transport);
            engine_.add_transport(std::move(transport));
        }
    }
    if (!shared_memory_reaches_all) directory_->publish(contacts);
    if (settings().preconnect) {
        for (int rank = 0; rank < job().size; ++rank) engine_.greet(engine_.peer({job().self.job, rank}));
    }
} catch (const std::exception& error) {
    give_up(error);
}

// A rank that has another wish still works: it takes the whole lock for VCIs, or its threads take turns without them.
void Process::agree_on_vcis(bool threads_wanted) {
    if (vcis_) return;
    const bool parallel = threads_wanted && !engine_.observers().want_anything() && (uses_shm_ || job().size == 1);
    // With more of them than threads can run, a few more communicators do not make two threads share one.
    const int usual = oversubscribed() ? 0 : std::min<int>(4 * cpus_ / ranks_on_host(), lock::most_vcis);
    const int wish = parallel ? settings().vcis.value_or(usual) : 0;
    vcis_ = uses_shm_ ? arena_->common_number(wish) : wish;
    if (*vcis_ > 0 && (engine_.arbiter() || settings().check)) {
        give_up(std::runtime_error("MINIMPI_CHECK and MINIMPI_SHUFFLE must be the same for all ranks"));
    }
    if (parallel && *vcis_ > 0) lock::allow_vcis(static_cast<lock::Scope>(*vcis_));
}

// A VCI is opened before its first use, since peers count on this process to take small messages unasked.
engine::Vci& Process::vci_for(std::span<const ProcessName> local, std::span<const ProcessName> remote,
                              std::uint64_t turn) {
    const int count = vcis_.value_or(0);
    const auto is_near = [&](ProcessName member) { return member == job().self || shares_memory_with(member); };
    if (count == 0 || !std::ranges::all_of(local, is_near) || !std::ranges::all_of(remote, is_near)) return engine_;
    return open_vci(static_cast<lock::Scope>(1 + turn % count));
}

void Process::open_vcis_of_neighbours() {
    for (lock::Scope number = 1; uses_shm_ && number <= vcis_.value_or(0); ++number) {
        if (arena_->has_common_region(number)) open_vci(number);
    }
}

engine::Vci& Process::open_vci(lock::Scope number) try {
    if (engine::Vci* known = engine_.vci(number)) return *known;
    engine::Vci& vci = engine_.add_vci(number);
    if (logging(Topic::matching)) vci.show_matches(engine_.observers());
    vci.add_transport(transports::open_self(setup_for(vci)));
    if (uses_shm_) vci.add_transport(transports::open_shm(setup_for(vci)));
    return vci;
} catch (const std::exception& error) {
    give_up(error);
}

OtherJobs& Process::other_jobs() try {
    if (!other_jobs_) other_jobs_ = std::make_unique<OtherJobs>(*client_, engine_, host_of(job().self));
    return *other_jobs_;
} catch (const std::exception& error) {
    give_up(error);
}

std::string Process::describe(ProcessName process) { return other_jobs().describe(process); }

void Process::observe(Observer& observer, Observer::Interests interests) {
    engine_.observers().add(observer, interests);
    if (interests.calls) Call::announce_to(engine_.observers());
    if (interests.matches) engine_.show_matches(engine_.observers());
}

// The final barrier says nothing of them.
void Process::finish_sends_to_other_jobs() {
    const auto owed = [&](const auto& entry) {
        return entry.first.job != job().self.job && entry.second.owed_anything();
    };
    engine_.wait([&] { return std::ranges::none_of(engine_.peers(), owed); },
                 [](Needs& needs) { needs.unknown("another job to receive a message"); });
}

void Process::release() {
    if (--users_ > 0) return;
    // Behind the barrier nobody needs anything more, and peers may be gone.
    if (!std::exchange(just_met_, false)) {
        engine_.finish_sends();
        engine_.flush();
    }
    if (users_ == 0) set_using_mpi(false);
}

void Process::meet_at_final_barrier() {
    // Another thread may open a session meanwhile, whose sends the barrier does not cover.
    just_met_ = users_ == 1;
    if (other_jobs_) finish_sends_to_other_jobs();
    engine_.flush();
    client_->enter_final_barrier();
    engine_.wait([&] { return client_->released(); }, [](Needs& needs) { needs.final_barrier(); },
                 engine::Outlook::late);
}

void Process::set_using_mpi(bool using_mpi) {
    directory_->set_using_mpi(using_mpi);
    if (other_jobs_) other_jobs_->set_using_mpi(using_mpi);
    client_->set_using_mpi(using_mpi);
}

void Process::give_up(const std::exception& error) {
    lock::widen();
    abort_in_current_call(MPI_ERR_OTHER, text("failed in {}: {}", Call::current().site().function, error.what()));
}

void Process::abort(int code, std::string_view reason) {
    Call::flush_observers();
    if (instance && instance->pid_ == ::getpid()) instance->client_->abort(code, reason);
    std::fputs(text("MiniMPI: process {} on {} {}\n", ::getpid(), host_name(), reason).c_str(), stderr);
    std::fflush(nullptr);
    ::_exit(code % 256 == 0 && code != 0 ? 1 : code);
}

void Process::abort_at(int code, std::string_view reason, std::initializer_list<oob::BlamedCall> calls) try {
    oob::Abort request{code, std::string(reason.substr(0, oob::longest_text_from_rank)), calls,
                       read_small_file("/proc/thread-self/maps")};
    if (!instance || instance->pid_ != ::getpid()) abort(code, request.reason + oob::describe_calls(request));
    Call::flush_observers();
    instance->client_->abort_at(std::move(request));
    std::abort();  // Compilers do not trust a virtual function not to return.
} catch (const std::bad_alloc&) {
    abort(code, reason);
}

void Process::abort_in_current_call(int code, std::string_view reason) try {
    abort_at(code, reason, {Call::blame()});
} catch (const std::bad_alloc&) {
    abort(code, reason);
}

std::uint64_t Process::host_of(ProcessName process) const {
    if (process.job != job().self.job) return other_jobs_->host_number(process);
    return std::uint64_t{process.job} << 32 | job().host_of_rank[process.rank];
}

bool Process::is_neighbour(ProcessName process) const {
    return process.job == job().self.job && host_of(process) == host_of(job().self);
}

SharedArena& Process::host_arena() { return arena_ ? *arena_ : arena_.emplace(client_->shared_memory()); }

bool Process::shares_memory_with(ProcessName process) const { return uses_shm_ && is_neighbour(process); }

// A forked child must leave its parent's connections alone, and a process that is still using MPI is failing and may
// have threads in the library.
void Process::leave_at_exit() {
    if (!instance || instance->pid_ != ::getpid()) return;
    if (instance->users_ == 0) instance->engine_.close_transports();
    instance->client_->leave();
}

}  // namespace minimpi
