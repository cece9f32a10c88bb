#include "libmpi/diagnosis/departures.hpp"

#include <algorithm>
#include <optional>

#include "libmpi/comm/communicator.hpp"
#include "libmpi/core/call.hpp"
#include "libmpi/runtime/other_jobs.hpp"
#include "libmpi/runtime/process.hpp"

namespace minimpi::diagnosis {
namespace {

/// Finds a departed process without which the wait cannot end.
class Absentees final : public Needs {
public:
    explicit Absentees(Process& process) : process_(process) {}

    void send(const engine::Send& send, const Communicator& /*comm*/) override {
        if (send.stage() != engine::Send::Stage::idle) calls(Of::all, {&send.peer.name(), 1}, {});
    }

    void receive(const engine::Receive& receive, const Communicator& comm) override {
        if (receive.posted()) probe(receive.pattern, comm);
    }

    void probe(const engine::Envelope& pattern, const Communicator& comm) override {
        const std::span<const ProcessName> members = comm.remote_group().members();
        calls(Of::any, pattern.source == MPI_ANY_SOURCE ? members : members.subspan(pattern.source, 1), {});
    }

    void collective(const Communicator& comm, std::string_view /*name*/, std::uint64_t /*number*/,
                    bool /*synchronising*/) override {
        // With other members in this job, the launcher can tell.
        if (!comm.inter() || comm.size() == 1) calls(Of::any, comm.remote_group().members(), {});
    }

    void calls(Of which, std::span<const ProcessName> processes, std::string_view /*reason*/) override {
        std::optional<ProcessName> departed;
        bool any_other = false;
        for (const ProcessName process : processes) {
            if (has_departed(process_, process)) {
                departed = departed.value_or(process);
            } else {
                any_other |= process != process_.job().self;
            }
        }
        if (!of_request_ && (which == Of::all || !any_other)) of_request_ = departed;
    }

    void final_barrier() override {}
    void unknown(std::string_view /*reason*/) override {}

    void request(Of which, std::size_t /*index*/) override {
        if (std::exchange(has_requests_, true)) end_request();
        which_requests_ = which;
    }

    std::optional<ProcessName> verdict() {
        end_request();
        return which_requests_ == Of::any && any_hopeful_ ? std::nullopt : of_wait_;
    }

private:
    void end_request() {
        any_hopeful_ |= !of_request_;
        if (!of_wait_) of_wait_ = of_request_;
        of_request_.reset();
    }

    Process& process_;
    Of which_requests_ = Of::all;
    bool has_requests_ = false;
    bool any_hopeful_ = false;
    std::optional<ProcessName> of_request_;
    std::optional<ProcessName> of_wait_;
};

bool channel_has_ended(const std::pair<const ProcessName, engine::Peer>& entry) {
    return entry.second.channel().ended();
}

}  // namespace

bool has_departed(Process& process, ProcessName peer) {
    if (peer.job == process.job().self.job) return false;
    const auto& peers = process.engine().peers();
    if (const auto known = peers.find(peer); known != peers.end()) return channel_has_ended(*known);
    // Opening a channel has the transport call the peer.
    const auto first = peers.lower_bound({peer.job, 0});
    if (std::any_of(first, peers.lower_bound({peer.job, max_job_size}), channel_has_ended)) process.engine().peer(peer);
    return false;
}

std::size_t count_departures(Process& process) {
    return process.knows_other_jobs() ? std::ranges::count_if(process.engine().peers(), channel_has_ended) : 0;
}

void refuse_hopeless_wait(Process& process, Explanation explain) {
    Absentees absentees(process);
    explain(absentees);
    if (const std::optional<ProcessName> absentee = absentees.verdict()) {
        Process::abort(MPI_ERR_PROC_ABORTED,
                       text("waits in {} for {}, which has exited", Call::current().site().function,
                            process.other_jobs().describe(*absentee)));
    }
}

}  // namespace minimpi::diagnosis
