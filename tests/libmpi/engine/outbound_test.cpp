#include "libmpi/engine/outbound.hpp"

#include "tests/harness/catch.hpp"

using namespace minimpi;
using namespace minimpi::engine;

namespace {

class CountingChannel final : public transports::Channel {
public:
    CountingChannel() : Channel({1, 1}, {.frame = 8 * KiB, .eager = 4 * KiB}) {}

    std::byte* reserve(std::size_t /*size*/) override { return has_room ? room_.data() : nullptr; }
    void commit() override {}
    void withdraw(const transports::Ticket& /*ticket*/) override { --offers; }
    bool fetch(const transports::Ticket& /*ticket*/, ByteSpan /*buffer*/,
               transports::BulkTransfer& /*transfer*/) override {
        return false;
    }
    std::string describe() const override { return "counting"; }

    std::optional<transports::Ticket> offer(ByteView /*buffer*/, transports::BulkTransfer& /*transfer*/) override {
        ++offers;
        return transports::Ticket{};
    }

    bool has_room = true;
    int offers = 0;

private:
    Bytes room_ = Bytes(8 * KiB);
};

}  // namespace

TEST_CASE("a send that was to be announced and then goes eagerly takes back its offer") {
    Scheduler scheduler;
    Outbound outbound(scheduler);
    CountingChannel channel;
    Peer peer(channel, credit::smallest_window);
    Bytes bytes(4 * KiB);
    const Buffer data = datatypes::raw_buffer(ByteSpan(bytes));
    while (Outbound::send_at_once(data, peer, {})) {
    }
    Outbound::on_credit(peer, {.pool_is_dry = true});
    channel.has_room = false;

    Send send(data, peer, {});
    Completion completion;
    outbound.start(send, completion);
    REQUIRE(channel.offers == 1);

    Outbound::on_credit(peer, {.returned = credit::smallest_window / 2});
    channel.has_room = true;
    outbound.progress();
    CHECK(completion.done());
    CHECK(channel.offers == 0);
}
