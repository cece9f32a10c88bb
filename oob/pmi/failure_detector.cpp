#include "oob/pmi/failure_detector.hpp"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "support/posix.hpp"
#include "support/processes.hpp"
#include "support/service_thread.hpp"
#include "support/text.hpp"

namespace minimpi::oob::pmi {
namespace {

constexpr const char* watch_purpose = "watch";

/// The launcher has this long to kill the ranks of a failed job, before they see to it themselves.
constexpr std::chrono::seconds launchers_time{2};

constinit FailureDetector* only_watch = nullptr;

bool has_watch_thread(const ProcessStatus& process) {
    return std::ranges::any_of(numbers_in(text("/proc/{}/task", process.pid)), [&](int thread) {
        return read_small_file(text("/proc/{}/task/{}/comm", process.pid, thread)) ==
               text("{}{}\n", service_thread_prefix, watch_purpose);
    });
}

}  // namespace

FailureDetector::FailureDetector(const Job& job, std::map<int, TreeEdge> edges, EndJob end_job)
    : job_(job), end_job_(std::move(end_job)), released_(checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")) {
    for (auto& edge : edges) neighbours_.push_back({edge.first, std::move(edge.second)});
    // A forked child that held the edges open would hide its parent's death.
    only_watch = this;
    ::pthread_atfork([] { only_watch->mutex_.lock(); }, [] { only_watch->mutex_.unlock(); },
                     [] {
                         for (TreeNeighbour& neighbour : only_watch->neighbours_) neighbour.edge.close();
                         only_watch->mutex_.unlock();
                     });
    start_service_thread(watch_purpose, [this] { run(); }).detach();
}

bool FailureDetector::runs_in_an_ancestor() { return std::ranges::any_of(lineage_of(::getppid()), has_watch_thread); }

void FailureDetector::set_using_mpi(bool using_mpi) {
    const std::lock_guard lock(mutex_);
    using_mpi_ = using_mpi;
    tell_all(UsingMpi{using_mpi});
}

void FailureDetector::enter_barrier() {
    const std::lock_guard lock(mutex_);
    in_barrier_ = true;
    advance_barrier();
}

bool FailureDetector::take_release() {
    eventfd_t count = 0;
    return ::eventfd_read(released_.get(), &count) == 0;
}

bool FailureDetector::announce_end(int status) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(ending_, true)) return false;
    tell_all(Ending{status});
    return true;
}

void FailureDetector::outlast_children() {
    // They may be waiting at the barrier, which does not count a rank that has left.
    enter_barrier();
    const auto is_left = [this](const TreeNeighbour& neighbour) {
        return is_child(neighbour) && !neighbour.edge.closed();
    };
    std::unique_lock lock(mutex_);
    news_.wait(lock, [&] { return std::ranges::none_of(neighbours_, is_left); });
}

void FailureDetector::run() {
    std::optional<Failure> failure;
    // The first messages may have been read together with a Hello.
    for (;; await_news()) {
        const std::lock_guard lock(mutex_);
        for (TreeNeighbour& neighbour : neighbours_) {
            if (!failure) failure = hear(neighbour);
        }
        if (failure) break;
        advance_barrier();
        news_.notify_all();
    }
    if (failure->reason.empty()) announce_end(failure->status);
    if (failure->deferred) std::this_thread::sleep_for(launchers_time);
    end_job_(failure->status, failure->reason);
}

void FailureDetector::await_news() {
    std::vector<pollfd> events;
    events.reserve(neighbours_.size());
    for (const TreeNeighbour& neighbour : neighbours_) events.push_back({neighbour.edge.descriptor(), POLLIN});
    ::poll(events.data(), events.size(), -1);
}

std::optional<FailureDetector::Failure> FailureDetector::hear(TreeNeighbour& neighbour) {
    if (neighbour.edge.closed()) return std::nullopt;
    while (const std::optional<TreeMessage> message = neighbour.edge.receive()) {
        if (const auto* ending = std::get_if<Ending>(&*message)) return Failure{ending->status, "", true};
        if (const auto* state = std::get_if<UsingMpi>(&*message)) neighbour.using_mpi = state->value;
        if (std::holds_alternative<EnterBarrier>(*message)) neighbour.in_barrier = true;
        if (std::holds_alternative<Release>(*message)) release();
    }
    // When all exit at once, a last word may be lost on the network, and nobody is waiting for anything.
    const bool matters = using_mpi_ || !past_barrier_;
    if (neighbour.edge.closed() && neighbour.using_mpi && matters) return loss_of(neighbour);
    return std::nullopt;
}

FailureDetector::Failure FailureDetector::loss_of(const TreeNeighbour& neighbour) const {
    const int error = neighbour.edge.error();
    const std::string reason =
        text("has lost rank {} on {}, {}", neighbour.rank, job_.hosts[job_.host_of_rank[neighbour.rank]],
             error == 0 ? "which crashed, was killed, or left without MPI_Finalize"
             : error == EBADMSG
                 ? "whose connection was damaged or tampered with"
                 : text("whose host does not answer: {} (see MINIMPI_NETWORK_TIMEOUT)", std::strerror(error)));
    // All its relatives notice, and one report is enough: its parent's, or for rank 0 that of rank 1.
    return {1, reason, !is_child(neighbour) && job_.self.rank != 1};
}

void FailureDetector::advance_barrier() {
    const auto is_awaited = [this](const TreeNeighbour& neighbour) {
        return is_child(neighbour) && !neighbour.in_barrier && !neighbour.edge.closed();
    };
    if (!in_barrier_ || std::ranges::any_of(neighbours_, is_awaited)) return;
    in_barrier_ = false;
    for (TreeNeighbour& neighbour : neighbours_) neighbour.in_barrier = false;
    if (job_.self.rank == 0) return release();
    neighbours_.front().edge.send(EnterBarrier{});
}

void FailureDetector::release() {
    for (TreeNeighbour& neighbour : neighbours_) {
        if (is_child(neighbour)) neighbour.edge.send(Release{});
    }
    past_barrier_ = true;
    ::eventfd_write(released_.get(), 1);
}

void FailureDetector::tell_all(const TreeMessage& message) {
    for (TreeNeighbour& neighbour : neighbours_) neighbour.edge.send(message);
}

}  // namespace minimpi::oob::pmi
