// Shared memory between processes of different jobs, which here are transports in one process.
#include <future>

#include "tests/harness/catch.hpp"
#include "tests/transports/test_job.hpp"

namespace minimpi::transports::test {
namespace {

/// The only process of its job.
struct Singleton final : Listener, Directory {
    explicit Singleton(JobId job) : name{job, 0}, transport(open_shm_between_jobs(name, *this, *this)) {
        REQUIRE(transport);
    }

    void learn(const Singleton& other, std::byte key = std::byte{1}) {
        others_contact = other.transport->contact();
        secret = Secret{key};
    }

    bool try_send(const Singleton& to, ByteView frame) const {
        Channel& channel = *transport->open(to.name);
        std::byte* room = channel.reserve(frame.size());
        if (!room) return false;
        std::memcpy(room, frame.data(), frame.size());
        channel.commit();
        return true;
    }

    /// Returns whether there is nothing to do, and then sleeps for at most so long.
    bool sleep(std::chrono::milliseconds limit) const {
        std::vector<pollfd> descriptors;
        const bool quiet = transport->arm(descriptors) &&
                           ::poll(descriptors.data(), descriptors.size(), static_cast<int>(limit.count())) == 0;
        transport->disarm();
        return quiet;
    }

    void wait_until(const std::function<bool()>& done) const {
        while (!done()) {
            if (!transport->poll() && sleep(std::chrono::seconds(40))) throw std::runtime_error("a wake-up was lost");
        }
    }

    void do_all() const {
        while (!sleep({})) transport->poll();
    }

    void on_frame(Channel& /*from*/, ByteView frame) override { frames.emplace_back(frame.begin(), frame.end()); }
    void on_piece(Channel& /*from*/, const Piece& /*piece*/) override { FAIL("this transport has no pieces"); }
    Bytes contact(ProcessName, std::string_view) override { return others_contact; }
    std::string host_of(ProcessName) override { return "here"; }
    std::optional<Secret> secret_for(JobId) override { return secret; }
    UniqueFd open_relay() override { return {}; }
    void lose(ProcessName, const std::string&) override { ++losses; }

    ProcessName name;
    Bytes others_contact;
    std::optional<Secret> secret;
    std::vector<Bytes> frames;
    int losses = 0;
    std::unique_ptr<Transport> transport;
};

struct TwoJobs {
    TwoJobs() { first.learn(second); }

    Singleton first{1};
    Singleton second{2};
};

TEST_CASE_METHOD(TwoJobs, "Jobs that sleep get each other's frames whole and in order", "[between jobs]") {
    second.learn(first);
    std::vector<Bytes> frames;
    for (std::size_t size = 1; size < 32 * KiB; size += 1 + size / 64) frames.push_back(pattern(size, size));
    const auto trade = [&](const Singleton& self, const Singleton& other) {
        for (const Bytes& frame : frames) self.wait_until([&] { return self.try_send(other, frame); });
        self.wait_until([&] { return self.frames.size() == frames.size(); });
    };
    auto other_side = std::async(std::launch::async, [&] { trade(second, first); });
    trade(first, second);
    other_side.get();
    CHECK((first.frames == frames && second.frames == frames));
}

TEST_CASE_METHOD(TwoJobs, "A caller is heard once its job's secret is known, and only if it has that",
                 "[between jobs]") {
    const bool same_secret = GENERATE(true, false);
    REQUIRE(first.try_send(second, pattern(0, 8)));
    second.do_all();
    CHECK(second.frames.empty());
    second.learn(first, same_secret ? std::byte{1} : std::byte{2});
    second.do_all();
    CHECK(second.frames.size() == (same_secret ? 1 : 0));
}

TEST_CASE_METHOD(TwoJobs, "A channel to a job that has exited ends after its frames, even if none was looked at",
                 "[between jobs]") {
    second.learn(first);
    const bool called_before = GENERATE(true, false);
    if (called_before) REQUIRE(second.try_send(first, pattern(0, 8)));
    std::size_t sent = 0;
    while (first.try_send(second, pattern(sent, KiB))) ++sent;
    first.transport.reset();

    const Channel& channel = *second.transport->open(first.name);
    second.wait_until([&] { return channel.ended(); });
    REQUIRE(second.frames.size() == sent);
    CHECK((second.frames.back() == pattern(sent - 1, KiB)));
    CHECK(second.try_send(first, pattern(0, 8)));
    CHECK(second.losses == 0);
}

TEST_CASE_METHOD(TwoJobs, "A process of another user, host or namespace is left to TCP", "[between jobs]") {
    // The contact is a text that says where the process is, and eight bytes of address.
    first.others_contact.end()[-9] ^= std::byte{1};
    CHECK(first.transport->open(second.name) == nullptr);
}

}  // namespace
}  // namespace minimpi::transports::test
