#include "mpirun/diagnosis/examiner.hpp"

#include <algorithm>

#include "mpirun/diagnosis/locator.hpp"
#include "support/processes.hpp"
#include "support/small_file.hpp"
#include "support/text.hpp"
#include "support/wire.hpp"

namespace minimpi::launcher {
namespace {

/// A sleeping rank answers at once, and one that polls within a tenth of a second.
constexpr Seconds time_to_answer{0.3};
constexpr Seconds further_time_if_expected{3};

bool fits(const oob::Snapshot& snapshot, int job_size) {
    const auto valid_need = [&](const oob::Need& need) {
        return need.kind <= oob::Need::Kind::unknown && need.ranks.fits(job_size);
    };
    const auto valid_peer = [&](const oob::Connection& end) { return end.peer >= 0 && end.peer < job_size; };
    return std::ranges::all_of(snapshot.needs, valid_need) && std::ranges::all_of(snapshot.connections, valid_peer);
}

bool is_stopped(pid_t pid) {
    const std::optional<ProcessStatus> process = status_of(pid);
    return process && process->stopped();
}

void add_places(std::vector<RankState>& ranks) {
    Locator locator;
    for (RankState& state : ranks) {
        if (state.wait) {
            const std::string memory_map = read_small_file(text("/proc/{}/maps", state.pid));
            state.place = locator.locate(memory_map, {&state.wait->address, 1}).front();
        } else if (state.phase != RankState::Phase::exited) {
            state.stopped = is_stopped(state.pid);
        }
    }
}

}  // namespace

Examiner::Examiner(EventLoop& loop, const Uplink& uplink, Ranks ranks)
    : loop_(loop), uplink_(uplink), ranks_(std::move(ranks)) {}

void Examiner::survey(oob::Survey survey) {
    latest_ = survey;
    for (const RankState& state : ranks_.list()) {
        if (state.phase == RankState::Phase::using_mpi) ask(state.rank);
    }
}

void Examiner::ask(int rank) {
    if (unanswered_.insert(rank).second) ranks_.send(rank, latest_);
}

void Examiner::examine(Examine request) {
    Examination& examination = examination_.emplace(Examination{std::move(request)});
    for (const RankState& state : ranks_.list()) {
        if (state.phase != RankState::Phase::using_mpi) continue;
        if ((examination.silent[state.rank] = examination.request.expected.contains(state.rank)))
            ++examination.expected;
    }
    survey({examination.request.survey});
    patience_.start(time_to_answer, [this] {
        examination_->patience_is_over = true;
        patience_.start(further_time_if_expected, [this] { conclude(); });
        conclude_when_heard();
    });
    conclude_when_heard();
}

void Examiner::hear(int rank, oob::Snapshot snapshot, int job_size) {
    if (!fits(snapshot, job_size)) throw wire::Malformed("a snapshot of another job");
    uplink_(RankWaits{rank, snapshot});
    if (snapshot.survey == 0) return;
    unanswered_.erase(rank);
    if (snapshot.survey < latest_.number) ask(rank);
    if (!examination_ || snapshot.survey < examination_->request.survey) return;
    examination_->answers[rank] = std::move(snapshot);
    if (const auto entry = examination_->silent.extract(rank); entry && entry.mapped()) --examination_->expected;
    conclude_when_heard();
}

void Examiner::conclude_when_heard() {
    if (examination_->silent.empty() || (examination_->patience_is_over && examination_->expected == 0)) conclude();
}

void Examiner::conclude() {
    patience_.cancel();
    Findings findings{examination_->request.survey, ranks_.list()};
    for (RankState& state : findings.ranks) {
        auto answer = examination_->answers.extract(state.rank);
        if (answer && state.phase == RankState::Phase::using_mpi) state.wait = std::move(answer.mapped());
    }
    examination_.reset();
    locating_.add([this, findings = std::move(findings)]() mutable {
        add_places(findings.ranks);
        loop_.post([this, findings = std::move(findings)]() mutable { uplink_(std::move(findings)); });
    });
}

}  // namespace minimpi::launcher
