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

    bool takes_unasked(std::size_t /*total*/) const override { return takes_more; }

    bool has_room = true;
    bool takes_more = false;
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

TEST_CASE("a message past the eager limit goes unasked only if the channel, the credit and the receiver's pool allow") {
    const bool takes_more = GENERATE(false, true);
    const bool pool_is_low = GENERATE(false, true);
    const bool keeps_to_limit = GENERATE(false, true);
    const std::size_t size = GENERATE(6 * KiB, credit::smallest_window / 2);
    Scheduler scheduler;
    Outbound outbound(scheduler);
    CountingChannel channel;
    channel.takes_more = takes_more;
    if (keeps_to_limit) outbound.keep_to_eager_limit();
    Peer peer(channel, credit::smallest_window);
    Outbound::on_credit(peer, {.pool_is_low = pool_is_low ? 1U : 0U});
    Bytes bytes(size);
    Send send(datatypes::raw_buffer(ByteSpan(bytes)), peer, {});
    Completion completion;
    outbound.start(send, completion);
    CHECK(completion.done() == (takes_more && !pool_is_low && !keeps_to_limit && size == 6 * KiB));
    CHECK(outbound.has_queued_sends() == !completion.done());
}

TEST_CASE("messages past the eager limit leave credit for a small one") {
    Scheduler scheduler;
    Outbound outbound(scheduler);
    CountingChannel channel;
    channel.takes_more = true;
    Peer peer(channel, credit::smallest_window);
    Bytes bytes(7 * KiB);
    Send first(datatypes::raw_buffer(ByteSpan(bytes)), peer, {});
    Send second(datatypes::raw_buffer(ByteSpan(bytes)), peer, {});
    Completion completion;
    outbound.start(first, completion);
    outbound.start(second, completion);
    CHECK(completion.pending == 1);
    CHECK(Outbound::send_at_once(datatypes::raw_buffer(ByteSpan(bytes).first(3 * KiB)), peer, {}));
}
