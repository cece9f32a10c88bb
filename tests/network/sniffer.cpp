// Reads the packets of the network namespace that it runs in, until a file exists: sniffer STOP_FILE TEXT
//
// Prints "ready", and in the end how many packets there were, and how many held TEXT or the data of `traffic`.
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string_view>
#include <vector>

namespace {

/// A message of `traffic` is words that count up.
bool shows_traffic(std::string_view packet) {
    std::array<std::uint64_t, 3> words{};
    for (; packet.size() >= sizeof words; packet.remove_prefix(1)) {
        std::memcpy(words.data(), packet.data(), sizeof words);
        if (words[1] == words[0] + 1 && words[2] == words[0] + 2) return true;
    }
    return false;
}

}  // namespace

int main(int argc, char** argv) {
    pollfd wire{socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK, htons(ETH_P_ALL)), POLLIN};
    const int queue_size = 64 << 20;
    if (argc != 3 || setsockopt(wire.fd, SOL_SOCKET, SO_RCVBUFFORCE, &queue_size, sizeof queue_size) != 0) return 2;
    std::puts("ready");
    std::fflush(stdout);

    std::vector<char> buffer(1 << 17);
    long packets = 0;
    long telling = 0;
    while (poll(&wire, 1, 20) > 0 || access(argv[1], F_OK) != 0) {
        const ssize_t size = recv(wire.fd, buffer.data(), buffer.size(), 0);
        if (size <= 0) continue;
        const std::string_view packet(buffer.data(), size);
        ++packets;
        telling += packet.find(argv[2]) != std::string_view::npos || shows_traffic(packet);
    }
    std::printf("%ld %ld\n", packets, telling);
}
