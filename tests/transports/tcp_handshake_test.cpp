#include <algorithm>
#include <set>

#include "tests/harness/catch.hpp"
#include "transports/tcp/handshake.hpp"

namespace minimpi::transports::tcp {
namespace {

using Step = Handshake::Step;

constexpr Call test_call{{1, 4}, {1, 9}, 2};
const Proposal test_proposal{3, 1000, Bytes(5, std::byte{8})};

Secret secret_of(unsigned char value) {
    Secret secret;
    secret.fill(std::byte{value});
    return secret;
}

Handshake test_callee(unsigned char nonce = 2, Terms terms = {}, Handshake::KeyPair key_pair = key_pair_of_process) {
    const auto keyring = [](JobId job) { return job == 1 ? std::optional(secret_of(0xa5)) : std::nullopt; };
    return Handshake::as_callee(test_call.callee, keyring, terms, {std::byte{nonce}}, std::move(key_pair));
}

/// One byte at a time.
Step feed(Handshake& handshake, ByteView bytes) {
    Step step = Step::incomplete;
    for (const std::byte byte : bytes) {
        handshake.space()[0] = byte;
        step = handshake.receive(1);
    }
    return step;
}

struct Conversation {
    explicit Conversation(const Call& call = test_call, const Secret& secret = secret_of(0xa5), Terms terms = {},
                          unsigned char nonce = 1)
        : caller(Handshake::as_caller(call, secret, terms, {std::byte{nonce}})) {}

    /// Returns whether it gets to the end. `flipped` is the number of a byte that changes on the way.
    bool run(std::size_t flipped = ~std::size_t{0}) {
        const auto pass = [&](Handshake& from, Handshake& to) {
            Bytes message = from.take_output();
            if (flipped < message.size()) message[flipped] ^= std::byte{1};
            flipped -= message.size();
            return feed(to, messages.emplace_back(message));
        };
        try {
            pass(caller, callee);
            if (pass(callee, caller) != Step::callee_proven) return false;
            caller.propose(test_proposal);
            if (pass(caller, callee) != Step::proposed) return false;
            callee.accept(2000);
            return pass(callee, caller) == Step::accepted;
        } catch (const ProtocolError&) {
            return false;
        }
    }

    Handshake caller;
    Handshake callee = test_callee();
    std::vector<Bytes> messages;
};

TEST_CASE("A handshake tells both sides where to resume, and never holds the secret", "[tcp]") {
    Conversation conversation;
    REQUIRE(conversation.run());
    CHECK(conversation.callee.call().caller == test_call.caller);
    CHECK(conversation.callee.call().lane == test_call.lane);
    CHECK(conversation.callee.proposal().epoch == test_proposal.epoch);
    CHECK(conversation.callee.proposal().received == test_proposal.received);
    CHECK((conversation.callee.proposal().contact == test_proposal.contact));
    CHECK(conversation.caller.received_by_callee() == 2000);
    for (const Bytes& message : conversation.messages) {
        CHECK((std::search_n(message.begin(), message.end(), 4, std::byte{0xa5}) == message.end()));
    }
}

TEST_CASE("A handshake fails with another secret, job or callee", "[tcp]") {
    CHECK_FALSE(Conversation(test_call, secret_of(0xa6)).run());
    CHECK_FALSE(Conversation({{2, 4}, {1, 9}, 0}).run());
    CHECK_FALSE(Conversation({{1, 4}, {1, 8}, 0}).run());
    CHECK_FALSE(Conversation({{1, 9}, {1, 9}, 0}).run());
}

// Among them are the bits with which each side would agree to a plain connection.
TEST_CASE("A handshake fails if any byte of it changes", "[tcp]") {
    Conversation intact;
    REQUIRE(intact.run());
    std::size_t length = 0;
    for (const Bytes& message : intact.messages) length += message.size();
    for (std::size_t flipped = 0; flipped < length; ++flipped) {
        CAPTURE(flipped);
        REQUIRE_FALSE(Conversation().run(flipped));
    }
}

TEST_CASE("A recorded handshake is of no use later, and a callee's words are of none against it", "[tcp]") {
    Conversation recorded;
    REQUIRE(recorded.run());
    Handshake later = test_callee(3);
    feed(later, recorded.messages[0]);
    CHECK_THROWS_AS(feed(later, recorded.messages[2]), ProtocolError);

    Handshake mirrored = test_callee();
    feed(mirrored, recorded.messages[0]);
    CHECK_THROWS_AS(feed(mirrored, mirrored.take_output()), ProtocolError);
}

TEST_CASE("A connection is plain, or uses AES, only if both sides can agree to that", "[tcp]") {
    const Terms ours{GENERATE(false, true), GENERATE(false, true)};
    const Terms theirs{GENERATE(false, true), GENERATE(false, true)};
    Conversation conversation(test_call, secret_of(0xa5), ours);
    conversation.callee = test_callee(2, theirs);
    REQUIRE(conversation.run());
    for (const Handshake* side : {&conversation.caller, &conversation.callee}) {
        REQUIRE(side->keys().has_value() == !(ours.plain && theirs.plain));
        if (side->keys()) CHECK((side->keys()->cipher == crypto::Cipher::aes256_gcm) == (ours.aes && theirs.aes));
    }
}

TEST_CASE("Each connection and direction has a key of its own, which is never sent", "[tcp]") {
    std::array conversations{Conversation(), Conversation(test_call, secret_of(0xa5), {}, 7), Conversation(),
                             Conversation({test_call.caller, test_call.callee, test_call.lane + 1})};
    conversations[2].callee = test_callee(7);
    std::set<Secret> keys;
    for (Conversation& conversation : conversations) {
        REQUIRE(conversation.run());
        const crypto::Keys ours = conversation.caller.keys().value();
        const crypto::Keys theirs = conversation.callee.keys().value();
        CHECK((ours.sending == theirs.receiving && ours.receiving == theirs.sending));
        for (const Secret& key : {ours.sending, ours.receiving}) {
            keys.insert(key);
            for (const Bytes& message : conversation.messages) {
                CHECK((std::search(message.begin(), message.end(), key.begin(), key.end()) == message.end()));
            }
        }
    }
    CHECK(keys.size() == 2 * conversations.size());
}

TEST_CASE("The secret and every byte of a handshake do not give its keys without a private key", "[tcp]") {
    const std::array<crypto::KeyExchange, 2> pairs;
    Conversation real;
    real.callee = test_callee(
        2, {}, [&]() -> auto& { return pairs[0]; });
    REQUIRE(real.run());
    CHECK((real.callee.keys().value().receiving == real.caller.keys().value().sending));

    // It retraces the callee's steps, and shows the callee's public key, but has to compute with another pair.
    const crypto::KeyExchange* pair = pairs.data();
    Handshake listener = test_callee(
        2, {}, [&]() -> auto& { return *pair; });
    feed(listener, real.messages[0]);
    REQUIRE((listener.take_output() == real.messages[1]));
    pair = &pairs[1];
    REQUIRE(feed(listener, real.messages[2]) == Step::proposed);
    CHECK((listener.keys().value().receiving != real.callee.keys().value().receiving));
    CHECK((listener.keys().value().sending != real.callee.keys().value().sending));
}

TEST_CASE("A plain connection needs no key pair", "[tcp]") {
    const auto no_pair = []() -> const crypto::KeyExchange& { throw std::logic_error("a key pair was asked for"); };
    Conversation conversation;
    conversation.caller = Handshake::as_caller(test_call, secret_of(0xa5), {.plain = true}, {}, no_pair);
    conversation.callee = test_callee(2, {.plain = true}, no_pair);
    CHECK(conversation.run());
}

TEST_CASE("A handshake refuses a long message by its length alone", "[tcp]") {
    Handshake callee = test_callee();
    CHECK_THROWS_AS(feed(callee, bytes_of(std::uint16_t{2049})), ProtocolError);
}

TEST_CASE("The two sides of a lane never propose the same epoch", "[tcp]") {
    for (Epoch last = 0; last < 4; ++last) {
        const Epoch ours = next_epoch(last, test_call.caller, test_call.callee);
        const Epoch theirs = next_epoch(last, test_call.callee, test_call.caller);
        CHECK(std::min(ours, theirs) == last + 1);
        CHECK(ours % 2 == 1);
        CHECK(theirs % 2 == 0);
    }
}

}  // namespace
}  // namespace minimpi::transports::tcp
