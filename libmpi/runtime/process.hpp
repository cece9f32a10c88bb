#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "libmpi/engine/engine.hpp"
#include "oob/client.hpp"
#include "oob/stack.hpp"
#include "support/shared_arena.hpp"
#include "transports/setup.hpp"

namespace minimpi {

class JobDirectory;
class OtherJobs;

/// This process as a member of its job. It joins when MPI_Init or the first session needs it, and stays until exit,
/// since a session may be opened at any time and peers keep their channels to it.
class Process final : private engine::Surroundings {
public:
    /// A program has one, which `retain` makes. A test can make a whole job of them.
    explicit Process(std::unique_ptr<oob::Client> client);
    ~Process();

    /// Follows construction. Ends the job if it fails, since other ranks count on this one by now.
    void open_transports();

    /// Counts MPI_Init or a session as a user, and joins the job for the first. Throws if that fails.
    static Process& retain();

    /// Settles how many VCIs the ranks of this host have, as the first of them to call this wishes. Only the first call
    /// counts, which comes after the observers have been added and before any communicator is made.
    void agree_on_vcis(bool threads_wanted);

    /// For the user's messages between the members of two groups, who all give the same `turn`. Consecutive turns get
    /// different VCIs, while there are any.
    engine::Vci& vci_for(std::span<const ProcessName> local, std::span<const ProcessName> remote, std::uint64_t turn);

    /// They may have sent on a communicator that this process has not made yet.
    void open_vcis_of_neighbours();

    /// Counts one user less. After the last, everything that was sent is on its way and the process may exit.
    void release();

    /// Waits, while serving peers, until every rank of the job has called this.
    void meet_at_final_barrier();

    /// Whether other threads may send and receive while one waits, as under MPI_THREAD_MULTIPLE and with sessions.
    bool threads_communicate() const { return threaded_users_ > 0; }
    void add_threaded_user() { ++threaded_users_; }
    void remove_threaded_user() { --threaded_users_; }

    /// Only once the job has been joined. The bodies of MPI functions look it up; what they call is handed it, mostly
    /// in a communicator.
    static Process& current() { return *instance; }
    static engine::Engine* engine_if_joined() { return instance ? &instance->engine_ : nullptr; }
    static bool joined() { return instance != nullptr; }

    /// Ends the job, or just this process if it has joined none. See `oob::Client::abort`.
    [[noreturn]] static void abort(int code, std::string_view reason);

    /// Likewise, and the report gives the source lines of `calls`, or of the current call.
    [[noreturn]] static void abort_at(int code, std::string_view reason, std::initializer_list<oob::BlamedCall> calls);
    [[noreturn]] static void abort_in_current_call(int code, std::string_view reason);

    [[noreturn]] void give_up(const std::exception& error) override;

    const oob::Job& job() const { return client_->job(); }
    oob::Client& client() { return *client_; }
    engine::Engine& engine() { return engine_; }

    /// `observer` must outlive the process.
    void observe(Observer& observer, Observer::Interests interests = {});

    /// Made on first use, which opens a TCP socket.
    OtherJobs& other_jobs();
    bool knows_other_jobs() const { return other_jobs_ != nullptr; }

    /// The same for all processes of one job on one host, and otherwise different.
    std::uint64_t host_of(ProcessName process) const;

    /// How many ranks of the job run on this host.
    int ranks_on_host() const { return static_cast<int>(neighbours_.size()); }
    bool oversubscribed() const { return ranks_on_host() > cpus_; }

    /// Whether `process` has the same `host_arena()`.
    bool is_neighbour(ProcessName process) const;

    /// The memory that the job's ranks on this host can share, whichever transports are selected. Only if the host has
    /// several ranks.
    SharedArena& host_arena();

    /// Whether `process` maps the same `arena()`, and can be nudged. False for all if `shm` is deselected.
    bool shares_memory_with(ProcessName process) const;

    /// Null if this process shares memory with no other.
    SharedArena* arena() { return uses_shm_ ? &*arena_ : nullptr; }

    /// The last that a process says to its peers and its launcher.
    static void leave_at_exit();

private:
    engine::Vci& open_vci(lock::Scope number);
    transports::Setup setup_for(engine::Vci& vci);
    void finish_sends_to_other_jobs();
    void set_using_mpi(bool using_mpi);

    int descriptor() const override { return client_->descriptor(); }
    void attend() override { client_->poll(); }
    std::string describe(ProcessName process) override;

    static inline constinit Process* instance = nullptr;

    std::unique_ptr<oob::Client> client_;
    std::unique_ptr<JobDirectory> directory_;
    std::unique_ptr<OtherJobs> other_jobs_;
    std::vector<int> neighbours_;
    std::optional<SharedArena> arena_;
    bool uses_shm_ = false;
    /// Whether the last user has been the only one since it entered the final barrier.
    bool just_met_ = false;
    /// Besides the engine.
    std::optional<int> vcis_;
    int users_ = 0;
    int threaded_users_ = 0;
    pid_t pid_;
    /// That the host's ranks have between them. A rank that is bound to a core sees only that, so its launcher is
    /// asked.
    int cpus_;
    engine::Engine engine_;
};

}  // namespace minimpi
