#include "tests/harness/catch.hpp"
#include "transports/tcp/batching.hpp"

namespace minimpi::transports::tcp {
namespace {

using namespace std::chrono_literals;

/// One end of a channel, on a clock of its own. A write takes 5 microseconds.
struct BatchingEnd {
    /// Returns whether the frame waits.
    bool send(std::size_t unsent = 100) {
        const bool waits = batching.holds_frame(polls, now, unsent);
        now += waits ? 0us : 5us;
        batching.note_done(now);
        return waits;
    }

    void read(int frames, int after_polls = 1) {
        if (batching.holds_reply()) batching.note_write(now);
        polls += after_polls;
        while (frames-- > 0) batching.note_frame_read(polls);
    }

    bool reply() {
        batching.note_reply_follows();
        return send();
    }

    /// Reads a reply and a request, and answers alike. Returns whether the reply waited.
    bool take_turn(Batching::Clock::duration gap = 1us) {
        read(2);
        const bool waited = reply();
        now += gap;
        CHECK_FALSE(send());
        return waited;
    }

    /// Until it is time to let the peer get ahead, or up to a limit.
    int count_lone_requests(int polls_for_each) {
        int count = 0;
        for (; count < 1000 && !batching.requests_cross(); ++count) {
            read(1, polls_for_each);
            CHECK_FALSE(reply());
        }
        return count;
    }

    Batching batching;
    std::uint64_t polls = 0;
    Batching::Clock::time_point now{1s};
};

TEST_CASE("A burst waits from its third frame on, until a batch is full or it pauses", "[batching]") {
    BatchingEnd end;
    CHECK_FALSE(end.send());
    CHECK_FALSE(end.send());
    CHECK(end.send());
    CHECK_FALSE(end.send(32 * KiB));
    CHECK(end.send());
    end.now += 1ms;
    CHECK_FALSE(end.send());
}

TEST_CASE("A reply waits for the next request once that is a habit, and no other frame does", "[batching]") {
    BatchingEnd end;
    CHECK_FALSE(end.take_turn());
    CHECK_FALSE(end.take_turn());
    CHECK(end.take_turn());
    end.read(2);
    CHECK_FALSE(end.send());
    end.read(1);
    CHECK_FALSE(end.reply());
}

TEST_CASE("No reply waits for a rank that computes between its requests", "[batching]") {
    BatchingEnd end;
    for (int turn = 0; turn < 100; ++turn) CHECK_FALSE(end.take_turn(10us));
}

TEST_CASE("A reply that has waited long is repaid before another waits", "[batching]") {
    BatchingEnd end;
    for (int turn = 0; turn < 10; ++turn) end.take_turn();
    REQUIRE(end.take_turn(500us));
    int turns = 0;
    while (turns < 1000 && !end.take_turn()) ++turns;
    CHECK(turns == 500);
}

TEST_CASE("A peer is let get ahead only where requests cross, and more rarely while that is no use", "[batching]") {
    CHECK(BatchingEnd().count_lone_requests(6) == 1000);
    BatchingEnd end;
    for (const int expected : {8, 16, 32}) {
        CHECK(end.count_lone_requests(1) == expected);
        CHECK(end.batching.lets_peer_get_ahead(end.now + 9us));
        CHECK_FALSE(end.batching.lets_peer_get_ahead(end.now + 10us));
    }
    for (int turn = 0; turn < 20; ++turn) end.take_turn();
    CHECK(end.count_lone_requests(1) == 8);
}

TEST_CASE("A rank that goes on sending does not put off reading", "[batching]") {
    BatchingEnd end;
    end.count_lone_requests(1);
    for (int frame = 0; frame < 2; ++frame) {
        CHECK(end.batching.lets_peer_get_ahead(end.now));
        ++end.polls;
        end.send();
    }
    CHECK_FALSE(end.batching.lets_peer_get_ahead(end.now));
}

}  // namespace
}  // namespace minimpi::transports::tcp
