#include "oob/protocol.hpp"

#include "oob/client.hpp"
#include "oob/framing.hpp"
#include "tests/harness/catch.hpp"

namespace minimpi::oob {

TEST_CASE("frames come out whole wherever the stream is cut") {
    Bytes stream = encode_frame(FromRank(Abort{7, "why"}));
    for (const std::byte byte : encode_frame(FromRank(EnterBarrier{}))) stream.push_back(byte);

    for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
        FrameReader reader;
        std::vector<FromRank> messages;
        for (const ByteView piece : {ByteView(stream).first(cut), ByteView(stream).subspan(cut)}) {
            reader.feed(piece);
            while (const auto frame = reader.next()) messages.push_back(wire::decode<FromRank>(*frame));
        }
        REQUIRE(messages.size() == 2);
        CHECK(std::get<Abort>(messages[0]).reason == "why");
        CHECK(std::holds_alternative<EnterBarrier>(messages[1]));
    }
}

TEST_CASE("a frame that is too long is refused by its length alone") {
    FrameReader reader(100);
    reader.feed(bytes_of(std::uint32_t{101}));
    CHECK_THROWS_AS(reader.next(), wire::Malformed);
}

TEST_CASE("an abort never reads as success by accident") {
    CHECK(abort_status(0) == 0);
    CHECK(abort_status(42) == 42);
    CHECK(abort_status(-1) == 255);
    CHECK(abort_status(256) == 1);
}

TEST_CASE("a job of one rank needs no launcher") {
    const auto client = make_solo_client();
    CHECK(client->job().size == 1);
    CHECK(client->job().secret != make_solo_client()->job().secret);
    client->publish(Bytes(3));
    CHECK(client->lookup(client->job().self) == Bytes(3));
    client->enter_final_barrier();
    CHECK(client->released());
}

}  // namespace minimpi::oob
