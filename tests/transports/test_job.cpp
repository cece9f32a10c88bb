#include "tests/transports/test_job.hpp"

#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <numeric>

#include "support/text.hpp"

namespace minimpi::transports::test {
namespace {

constexpr std::chrono::seconds patience{40};

void check_deadline(Clock::time_point deadline) {
    if (Clock::now() > deadline) throw std::runtime_error("what the test waits for does not happen");
}

}  // namespace

Bytes pattern(std::uint64_t key, std::size_t size) {
    Bytes bytes(round_up(size, sizeof key));
    std::byte* const data = bytes.data();
    for (std::size_t at = 0; at < size; at += sizeof key) {
        const std::uint64_t word = ((key << 32) + key + at + 1) * 0x9E3779B97F4A7C15;
        std::memcpy(data + at, &word, sizeof word);
    }
    bytes.resize(size);
    return bytes;
}

TestRank::TestRank(TestJob& job, int rank) : name{TestJob::id, rank}, job_(job) {}

Channel& TestRank::to(int rank) {
    Channel* channel = transport->open({TestJob::id, rank});
    if (!channel) throw std::runtime_error(text("rank {} has no channel to rank {}", name.rank, rank));
    return *channel;
}

bool TestRank::try_send(int rank, ByteView frame) {
    Channel& channel = to(rank);
    std::byte* room = channel.reserve(frame.size());
    if (!room) return false;
    std::memcpy(room, frame.data(), frame.size());
    channel.commit();
    return true;
}

Bytes TestRank::try_send(int rank, ByteView header, ByteView data, std::size_t part, bool as_one_run) {
    const auto pack = [&](std::size_t offset, ByteSpan into) {
        std::ranges::copy(data.subspan(offset, into.size()), into.begin());
    };
    const std::optional<std::size_t> size =
        to(rank).send(header, {data.size(), as_one_run ? data.data() : nullptr, pack}, part);
    if (!size) return {};
    Bytes frame(header.begin(), header.end());
    frame.insert(frame.end(), data.data(), data.data() + *size);
    return frame;
}

void TestRank::wait_until(const std::function<bool()>& done) {
    const auto deadline = Clock::now() + patience;
    while (!done()) {
        check_deadline(deadline);
        if (transport->poll()) continue;
        if (done()) return;
        std::vector<pollfd> descriptors;
        // Longer than the contract's second, so that a lost wake-up fails the test instead of slowing it.
        if (transport->arm(descriptors)) {
            ::poll(descriptors.data(), descriptors.size(), std::chrono::milliseconds(patience).count());
        }
        transport->disarm();
        check_deadline(deadline);
    }
}

std::vector<std::string> TestRank::losses() {
    const std::lock_guard lock(mutex_);
    return losses_;
}

void TestRank::on_frame(Channel& from, ByteView frame) {
    if (handler) return handler(from, frame);
    frames[from.peer().rank].emplace_back(frame.begin(), frame.end());
}

void TestRank::on_piece(Channel& from, const Piece& piece) {
    Bytes& frame = unfinished_frames_[from.peer().rank];
    if (piece.is_first != frame.empty()) throw std::runtime_error("a piece is out of place");
    if (piece.is_first) {
        frame.assign(piece.header.begin(), piece.header.end());
        pieces.clear();
    }
    pieces.push_back(piece);
    frame.insert(frame.end(), piece.data.begin(), piece.data.end());
    if (piece.is_last) on_frame(from, std::exchange(frame, {}));
}

Bytes TestRank::contact(ProcessName peer, std::string_view) { return job_.contacts.at(peer.rank); }

std::string TestRank::host_of(ProcessName peer) { return text("host{}", peer.rank); }

std::optional<Secret> TestRank::secret_for(JobId job) {
    return job == TestJob::id ? std::optional(job_.secret_) : std::nullopt;
}

UniqueFd TestRank::open_relay() {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
    relay_.reset(ends[0]);
    return UniqueFd(ends[1]);
}

void TestRank::lose(ProcessName, const std::string& report) {
    const std::lock_guard lock(mutex_);
    losses_.push_back(report);
}

TestJob::TestJob(std::string_view transport, int size, std::vector<const char*> environment)
    : neighbours_(size), stop_carrier_(checked(eventfd(0, EFD_CLOEXEC), "eventfd")) {
    checked(getentropy(secret_.data(), secret_.size()), "getentropy");
    environment.push_back(nullptr);
    settings_ = parse_settings(environment.data());
    settings_.transports = {std::string(transport)};
    std::iota(neighbours_.begin(), neighbours_.end(), 0);
    const UniqueFd memory(checked(memfd_create("test", MFD_CLOEXEC), "memfd_create"));
    const auto kind = std::find_if(kinds().begin(), kinds().end(), [&](const Kind& k) { return k.name == transport; });
    for (const int number : neighbours_) {
        TestRank& rank = *ranks_.emplace_back(std::make_unique<TestRank>(*this, number));
        rank.arena_.emplace(UniqueFd(checked(dup(memory.get()), "dup")));
        rank.setup_.emplace(Setup{rank.name, size, neighbours_, &*rank.arena_, 0, settings_, rank, rank});
        rank.transport = kind->open(*rank.setup_);
        contacts.push_back(rank.transport->contact());
    }
    carrier_ = std::thread([this] { carry_notes(); });
}

TestJob::~TestJob() {
    eventfd_write(stop_carrier_.get(), 1);
    carrier_.join();
    ranks_.clear();
}

void TestJob::poll_until(const std::function<bool()>& done) {
    const auto deadline = Clock::now() + patience;
    while (!done()) {
        check_deadline(deadline);
        bool happened = false;
        for (const auto& rank : ranks_) happened |= rank->transport && rank->transport->poll();
        if (!happened) std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
}

void TestJob::poll_for(Clock::duration duration) {
    poll_until([end = Clock::now() + duration] { return Clock::now() >= end; });
}

void TestJob::send(int from, int to, ByteView frame) {
    poll_until([&] { return ranks_.at(from)->try_send(to, frame); });
}

void TestJob::run(const std::function<void(TestRank&)>& body) {
    std::vector<std::future<void>> threads;
    threads.reserve(ranks_.size());
    for (const auto& rank : ranks_) threads.push_back(std::async(std::launch::async, body, std::ref(*rank)));
    for (auto& thread : threads) thread.get();
}

void TestJob::announce_exit(int rank, int to) {
    if (!ranks_.at(to)->relay_) return;
    const ProcessName author{id, rank};
    checked(::send(ranks_.at(to)->relay_.get(), &author, sizeof author, MSG_NOSIGNAL), "send");
}

void TestJob::carry_notes() {
    std::vector<pollfd> sources;
    sources.reserve(ranks_.size() + 1);
    for (const auto& rank : ranks_) sources.push_back({rank->relay_.get(), POLLIN, 0});
    sources.push_back({stop_carrier_.get(), POLLIN, 0});
    Bytes note(8 * KiB);
    while (::poll(sources.data(), sources.size(), -1) > 0 && sources.back().revents == 0) {
        for (const auto& author : ranks_) {
            pollfd& source = sources[author->name.rank];
            if (source.revents == 0) continue;
            const ssize_t size = recv(source.fd, note.data(), note.size(), 0);
            if (size <= 0) {
                source.fd = -1;
                continue;
            }
            const TestRank& addressee = *ranks_.at(load<ProcessName>(note.data()).rank);
            store(note.data(), author->name);
            ::send(addressee.relay_.get(), note.data(), size, MSG_DONTWAIT | MSG_NOSIGNAL);
        }
    }
}

}  // namespace minimpi::transports::test
