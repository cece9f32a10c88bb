// A job whose ranks are transports in this one process, with a stand-in for the launcher.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "transports/registry.hpp"

namespace minimpi::transports::test {

using Clock = std::chrono::steady_clock;

/// Bytes that differ with `key` and with their place.
Bytes pattern(std::uint64_t key, std::size_t size);

struct CountedTransfer final : BulkTransfer {
    void on_transferred() override { ++times_done; }
    int times_done = 0;
};

class TestJob;

class TestRank final : Listener, Directory {
public:
    TestRank(TestJob& job, int rank);

    /// Throws if the transport does not reach that rank.
    Channel& to(int rank);

    /// Returns false if the channel has no room.
    bool try_send(int rank, ByteView frame);

    /// The same with `Channel::send`. Returns the frame, which has as much of `data` as that took, or else nothing.
    Bytes try_send(int rank, ByteView header, ByteView data, std::size_t part, bool as_one_run = true);

    /// For a rank that has a thread to itself: polls and sleeps until `done`. Throws if that takes too long.
    void wait_until(const std::function<bool()>& done);

    /// What the transport has passed to `Directory::lose`.
    std::vector<std::string> losses();

    ProcessName name;
    /// By sender. Frames are kept here unless there is a handler.
    std::map<int, std::vector<Bytes>> frames;
    std::function<void(Channel&, ByteView)> handler;
    /// Of the latest frame that came in pieces. Their bytes are gone.
    std::vector<Piece> pieces;

private:
    friend TestJob;

    void on_frame(Channel& from, ByteView frame) override;
    void on_piece(Channel& from, const Piece& piece) override;
    Bytes contact(ProcessName peer, std::string_view transport) override;
    std::string host_of(ProcessName peer) override;
    std::optional<Secret> secret_for(JobId job) override;
    UniqueFd open_relay() override;
    void lose(ProcessName peer, const std::string& report) override;

    TestJob& job_;
    /// By sender.
    std::map<int, Bytes> unfinished_frames_;
    std::optional<SharedArena> arena_;
    std::optional<Setup> setup_;
    /// The launcher's end.
    UniqueFd relay_;
    std::mutex mutex_;
    std::vector<std::string> losses_;

public:
    /// Last, since it uses all of the above.
    std::unique_ptr<Transport> transport;
};

class TestJob {
public:
    static constexpr JobId id = 7;

    /// `environment` holds NAME=value settings.
    TestJob(std::string_view transport, int size, std::vector<const char*> environment = {});
    ~TestJob();

    TestRank& operator[](int rank) { return *ranks_.at(rank); }

    /// Polls every rank that still has its transport, from the calling thread, until `done`. Throws if that takes too
    /// long.
    void poll_until(const std::function<bool()>& done);
    void poll_for(Clock::duration duration);

    /// Polls until the channel has room.
    void send(int from, int to, ByteView frame);

    /// Runs `body` for every rank, each on a thread of its own, and rethrows the first exception.
    void run(const std::function<void(TestRank&)>& body);

    /// Tells `to`, as the launcher would, that `rank` has exited in good order. Only a transport with a relay hears.
    void announce_exit(int rank, int to);

    /// What the ranks have published. A test may change it to lead others astray.
    std::vector<Bytes> contacts;

private:
    friend TestRank;

    void carry_notes();

    Secret secret_{};
    Settings settings_;
    std::vector<int> neighbours_;
    std::vector<std::unique_ptr<TestRank>> ranks_;
    UniqueFd stop_carrier_;
    std::thread carrier_;
};

}  // namespace minimpi::transports::test
