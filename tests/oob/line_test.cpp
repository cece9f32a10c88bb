// The lines between hosts in the tree of a job under another launcher.
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "oob/pmi/tree.hpp"
#include "tests/harness/catch.hpp"

namespace minimpi::oob::pmi {
namespace {

/// A line, and the network's end of its socket.
struct TappedLine {
    explicit TappedLine(const Secret& secret) {
        std::array<int, 2> ends{};
        checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), "socketpair");
        line = TreeEdge(UniqueFd(ends[0]), secret);
        network.reset(ends[1]);
    }

    Bytes sent() const {
        Bytes bytes(KiB);
        bytes.resize(std::max<ssize_t>(0, recv(network.get(), bytes.data(), bytes.size(), 0)));
        return bytes;
    }

    std::optional<TreeMessage> deliver(ByteView bytes) {
        send_fully(network.get(), bytes);
        return line.receive();
    }

    TreeEdge line{{}};
    UniqueFd network;
};

TEST_CASE("A line between hosts hides its messages, and takes none that is changed or repeated") {
    const Secret secret = crypto::random_secret();
    TappedLine child(secret);
    TappedLine parent(secret);
    const auto password = load<Password>(crypto::random_secret().data());
    child.line.send(Hello{5, password});
    REQUIRE_FALSE(parent.deliver(child.sent()));
    REQUIRE_FALSE(child.deliver(parent.sent()));
    Bytes hello = child.sent();
    CHECK((std::search(hello.begin(), hello.end(), password.begin(), password.end()) == hello.end()));

    SECTION("repeated") { CHECK((std::get<Hello>(parent.deliver(hello).value()).password == password)); }
    SECTION("changed") { hello[hello.size() / 2] ^= std::byte{1}; }
    CHECK_FALSE(parent.deliver(hello));
    CHECK(parent.line.closed());
    CHECK(parent.line.error() == EBADMSG);
}

}  // namespace
}  // namespace minimpi::oob::pmi
