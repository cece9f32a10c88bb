#include "mpirun/diagnosis/inspection.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "mpirun/diagnosis/report.hpp"
#include "oob/local_socket.hpp"
#include "support/posix.hpp"
#include "support/processes.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

std::string job_address_prefix() { return text("minimpi-job-{}-", ::geteuid()); }

/// A name alone proves nothing: anyone can take it, and in another container the process id means something else.
bool holds_socket(pid_t pid, const std::string& inode) {
    return std::ranges::any_of(numbers_in(text("/proc/{}/fd", pid)), [&](int fd) {
        std::array<char, 64> target{};
        return ::readlink(text("/proc/{}/fd/{}", pid, fd).c_str(), target.data(), target.size() - 1) > 0 &&
               target.data() == text("socket:[{}]", inode);
    });
}

}  // namespace

std::string job_address(int ranks) {
    return oob::unique_name(text("{}{}-{}-", job_address_prefix(), ::getpid(), ranks));
}

std::vector<RunningJob> running_jobs() {
    const std::string prefix = job_address_prefix();
    std::vector<RunningJob> jobs;
    for (const oob::Listener& listener : oob::listeners_beside(::getpid(), prefix)) {
        const std::vector<std::string> parts = split(listener.name.substr(prefix.size()), "-");
        if (parts.size() != 3) continue;
        const auto pid = static_cast<pid_t>(parse_integer(parts[0]).value_or(0));
        if (!holds_socket(pid, listener.inode)) continue;
        jobs.push_back({pid, static_cast<int>(parse_integer(parts[1]).value_or(0)),
                        split(read_small_file(text("/proc/{}/cmdline", pid)), {"\0", 1}), listener.name});
    }
    std::ranges::sort(jobs, {}, &RunningJob::pid);
    return jobs;
}

std::string text_list(const std::vector<RunningJob>& jobs) {
    std::string table = "    PID   RANKS  COMMAND";
    for (const RunningJob& job : jobs) {
        table += text("\n{:>7} {:>7} ", job.pid, job.ranks);
        for (const std::string& word : job.command) table += " " + printable(word);
    }
    return table;
}

namespace {

/// Answered by a string.
struct Question {
    bool json = false;
    static auto fields(auto& self) { return std::tie(self.json); }
};

std::string answer(const Question& question, const JobState& state) {
    if (question.json) return json_report(state);
    return text("Job {} has {} ranks{}\n{}", ::getpid(), state.ranks.size(),
                state.stuck.empty() ? "" : text(", of which {} are deadlocked", state.stuck.size()),
                full_report(state));
}

RunningJob choose_job(std::optional<pid_t> pid) {
    std::vector<RunningJob> jobs = running_jobs();
    if (pid) std::erase_if(jobs, [&](const RunningJob& job) { return job.pid != *pid; });
    if (jobs.size() == 1) return jobs.front();
    if (pid) throw std::runtime_error(text("process {} is no running mpirun of yours. See mpirun --list", *pid));
    if (jobs.empty()) throw std::runtime_error("you have no job whose mpirun runs on this host");
    throw std::runtime_error("you have several jobs. Choose one with mpirun --inspect PID\n" + text_list(jobs));
}

}  // namespace

InspectionServer::InspectionServer(EventLoop& loop, DeadlockDetector& detector, int ranks)
    : loop_(loop), detector_(detector), listener_(loop, oob::listen_locally(job_address(ranks))) {
    listener_.when_readable([this] { accept_all(); });
}

void InspectionServer::accept_all() {
    while (UniqueFd socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
        if (oob::peer_of(socket.get()).uid == ::geteuid()) admit(std::move(socket));
    }
    // A lack of descriptors is no reason to end the job, or to spin.
    if (errno != EAGAIN && errno != ECONNABORTED) return listener_.close();
    listener_.when_readable([this] { accept_all(); });
}

void InspectionServer::admit(UniqueFd socket) {
    const auto client = clients_.insert(clients_.end(), std::make_shared<std::optional<Channel>>());
    const auto received = [this, client](ByteView frame) {
        detector_.take_job_state([channel = *client, question = wire::decode<Question>(frame)](const JobState& state) {
            (*channel)->send(oob::encode_frame(answer(question, state)));
        });
    };
    const auto ended = [this, client](const std::string&) { loop_.post([this, client] { clients_.erase(client); }); };
    (*client)->emplace(Descriptor(loop_, std::move(socket)), Descriptor(), oob::FrameReader(KiB),
                       Channel::Handlers{received, ended});
}

std::string inspect_job(std::optional<pid_t> pid, bool json) {
    constexpr int patience_in_seconds = 20;
    const RunningJob job = choose_job(pid);
    const UniqueFd socket = oob::connect_locally(job.address);
    if (oob::peer_of(socket.get()).uid != ::geteuid()) throw std::runtime_error("only a job's owner can inspect it");
    const Bytes question = oob::encode_frame(Question{json});
    ::send(socket.get(), question.data(), question.size(), MSG_NOSIGNAL);

    oob::FrameReader frames;
    for (pollfd readable{socket.get(), POLLIN, 0}; ::poll(&readable, 1, 1000 * patience_in_seconds) > 0;) {
        std::array<std::byte, 64 * KiB> bytes;
        const ssize_t size = ::read(socket.get(), bytes.data(), bytes.size());
        if (size <= 0) throw std::runtime_error(text("job {} has ended", job.pid));
        frames.feed(ByteView(bytes).first(size));
        if (const auto frame = frames.next()) return wire::decode<std::string>(*frame);
    }
    throw std::runtime_error(text("job {} has not answered in {} s. Is it suspended?", job.pid, patience_in_seconds));
}

}  // namespace minimpi::launcher
