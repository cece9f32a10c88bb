// A rank's client under another launcher. The launcher carries contacts and kills ranks; the rest is up to the ranks.
#include "oob/pmi/pmi_client.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <thread>

#include "oob/crash.hpp"
#include "oob/pmi/failure_detector.hpp"
#include "oob/pmi/process_manager.hpp"
#include "oob/pmi/tree.hpp"
#include "support/service_thread.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace minimpi::oob::pmi {

/// For calls that take no time limit of their own: unless this is destroyed in time, `expired` runs on another thread.
class TimeLimit {
public:
    TimeLimit(double seconds, std::function<void()> expired) {
        thread_ = start_service_thread("limit", [this, seconds, expired = std::move(expired)] {
            std::unique_lock lock(mutex_);
            if (!changed_.wait_for(lock, std::chrono::duration<double>(seconds), [this] { return met_; })) expired();
        });
    }

    TimeLimit(const TimeLimit&) = delete;

    ~TimeLimit() {
        {
            const std::lock_guard lock(mutex_);
            met_ = true;
        }
        changed_.notify_one();
        thread_.join();
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    bool met_ = false;
    std::thread thread_;
};

namespace {

constinit int exit_status = 0;

class PmiClient final : public Client {
public:
    explicit PmiClient(std::unique_ptr<ProcessManager> manager) : manager_(std::move(manager)) {
        const TimeLimit limit = limit_joining();
        const Position position = manager_->greet();
        rank_ = position.rank;
        try {
            job_ = agree_on_job(*manager_, position);
            TreeNode node = join_tree(*manager_, job_);
            shared_memory_ = std::move(node.shared_memory);
            detector_ = new FailureDetector(job_, std::move(node.edges),
                                            [this](int status, const std::string& reason) { abort(status, reason); });
        } catch (const std::exception& error) {
            end_job(1, text("cannot join its job: {}", error.what()));
        }
    }

    const Job& job() const override { return job_; }
    UniqueFd shared_memory() override { return std::move(shared_memory_); }

    void publish(ByteView contact) override {
        const TimeLimit limit = limit_joining();
        put_bytes(*manager_, job_.self.rank, "contact", contact);
        manager_->fence();
    }

    Bytes lookup(ProcessName peer) override {
        if (contacts_.contains(peer.rank)) return contacts_.at(peer.rank);
        if (!finalized_) return contacts_[peer.rank] = get_bytes(*manager_, peer.rank, "contact");
        throw std::runtime_error(
            text("after MPI_Finalize this launcher no longer says where rank {} is. Open the "
                 "session before MPI_Finalize, or use MiniMPI's mpirun",
                 peer.rank));
    }

    UniqueFd open_relay() override { return {}; }

    void enter_final_barrier() override {
        released_ = false;
        watch().enter_barrier();
    }

    bool released() const override { return released_; }

    void set_using_mpi(bool using_mpi) override {
        using_mpi_ = using_mpi;
        watch().set_using_mpi(using_mpi);
        // Not left for `leave`, since a program may go on to exec or _exit.
        if (!using_mpi && released_) finalize();
    }

    void leave() override {
        // Its relatives would notice, but they know no status, and some launchers kill them first and report success.
        if (using_mpi_) {
            end_job(exit_status != 0 ? exit_status : 1,
                    text("exited with status {} without calling MPI_Finalize", exit_status));
        }
        if (finalized_) return;
        watch().outlast_children();
        finalize();
    }

    int descriptor() const override { return watch().descriptor(); }
    void poll() override { released_ = watch().take_release() || released_; }

    [[noreturn]] void abort(int code, std::string_view reason) override { end_job(abort_status(code), reason); }

private:
    FailureDetector& watch() const { return *detector_; }

    /// No launcher tells a rank that another has died before it joined.
    TimeLimit limit_joining() {
        return {settings().join_timeout, [this] {
                    end_job(1, text("has waited {:g} s for the other ranks to join (MINIMPI_JOIN_TIMEOUT). One may "
                                    "have ended before MPI_Init, or a firewall may be in the way",
                                    settings().join_timeout));
                }};
    }

    void finalize() {
        if (!std::exchange(finalized_, true)) manager_->finalize();
    }

    [[noreturn]] void end_job(int status, std::string_view reason) {
        flush_before_abort();
        FailureDetector* const watch = detector_;
        if ((!watch || watch->announce_end(status)) && !reason.empty()) {
            const std::string who = rank_ < 0 ? text("process {}", ::getpid()) : text("rank {}", rank_.load());
            // Past stdio, whose lock another thread may hold.
            const std::string line = text("MiniMPI: {} on {} {}\n", who, node_, reason);
            [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, line.data(), line.size());
        }
        // The news is to be everywhere before the killing starts, or a rank would report the launcher's victims.
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        const TimeLimit limit(5, [status] { ::_exit(status); });
        manager_->abort(status);
        ::_exit(status);
    }

    const std::unique_ptr<ProcessManager> manager_;
    const std::string node_ = node_name();
    // Any thread may end the job, also while these two are being set.
    std::atomic<int> rank_ = -1;
    std::atomic<FailureDetector*> detector_ = nullptr;

    Job job_;
    UniqueFd shared_memory_;
    std::map<int, Bytes> contacts_;
    bool using_mpi_ = true;
    bool released_ = false;
    bool finalized_ = false;
};

}  // namespace

std::unique_ptr<Client> join_through(std::unique_ptr<ProcessManager> manager) {
    auto client = std::make_unique<PmiClient>(std::move(manager));
    buffer_output_by_line();
    ::on_exit([](int status, void*) { exit_status = status & 0xff; }, nullptr);
    return client;
}

}  // namespace minimpi::oob::pmi
