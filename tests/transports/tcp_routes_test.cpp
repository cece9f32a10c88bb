#include "support/settings.hpp"
#include "support/text.hpp"
#include "tests/harness/catch.hpp"
#include "transports/tcp/routes.hpp"

namespace minimpi::transports::tcp {
namespace {

Interface nic(std::string_view subnets, std::uint32_t speed = 1000) {
    Interface result{{}, speed};
    for (const std::string& cidr : split(subnets, " ")) result.subnets.push_back(Subnet::parse(cidr).value());
    return result;
}

/// Lanes are parted by |, and addresses that are not preferred stand in parentheses.
std::string routes(std::vector<Interface> own, std::vector<Interface> peer, bool own_comes_first = true) {
    std::string result;
    for (const Route& route : plan_routes({1, std::move(own)}, {2, std::move(peer)}, own_comes_first)) {
        if (!result.empty()) result += "|";
        for (const Endpoint& endpoint : route.preferred) result += text("{} ", endpoint.to_string());
        for (const Endpoint& endpoint : route.others) result += text("({}) ", endpoint.to_string());
    }
    return result;
}

bool admits(std::string_view setting, const std::string& name, const std::string& address) {
    return InterfaceFilter(split(setting, ",")).admits(name, Address::parse(address).value());
}

TEST_CASE("A bridge with the same address on both hosts is neither a rail nor called", "[tcp]") {
    const Interface docker = nic("172.17.0.1/16", 10000);
    CHECK(routes({docker, nic("10.0.0.1/24")}, {docker, nic("10.0.0.2/24")}) == "10.0.0.2:2 ");
}

TEST_CASE("Both families of one interface are one rail", "[tcp]") {
    CHECK(routes({nic("10.0.0.1/24 fd00::1/64")}, {nic("10.0.0.2/24 fd00::2/64")}) == "10.0.0.2:2 [fd00::2]:2 ");
}

TEST_CASE("Both sides number the rails alike, whatever the order of their interfaces", "[tcp]") {
    const std::vector<Interface> a{nic("10.0.0.1/24"), nic("10.0.1.1/24")};
    const std::vector<Interface> b{nic("10.0.1.2/24"), nic("10.0.0.2/24")};
    CHECK(routes(a, b, true) == "10.0.0.2:2 (10.0.1.2:2) |10.0.1.2:2 (10.0.0.2:2) ");
    CHECK(routes(b, a, false) == "10.0.0.1:2 (10.0.1.1:2) |10.0.1.1:2 (10.0.0.1:2) ");
}

TEST_CASE("A much slower network only stands by", "[tcp]") {
    CHECK(routes({nic("10.0.0.1/24"), nic("10.0.1.1/24", 25000)}, {nic("10.0.0.2/24"), nic("10.0.1.2/24", 25000)}) ==
          "10.0.1.2:2 (10.0.0.2:2) ");
}

TEST_CASE("Without a common subnet every address is tried, and on one host loopback", "[tcp]") {
    CHECK(routes({nic("10.0.0.1/25")}, {nic("10.0.0.200/25"), nic("fd00::2/64")}) == "10.0.0.200:2 [fd00::2]:2 ");
    CHECK(routes({nic("10.0.0.1/24 10.0.0.2/24")}, {nic("10.0.0.1/24 10.0.0.2/24")}) == "127.0.0.1:2 ");
    CHECK(routes({}, {}) == "127.0.0.1:2 ");
}

TEST_CASE("Interfaces are chosen by name or subnet", "[tcp]") {
    CHECK(admits("", "eth0", "10.0.0.1"));
    CHECK(admits("ib0,eth0", "eth0", "10.0.0.1"));
    CHECK_FALSE(admits("eth", "eth0", "10.0.0.1"));
    CHECK(admits("10.0.0.0/23", "eth0", "10.0.1.255"));
    CHECK_FALSE(admits("10.0.0.0/23", "eth0", "10.0.2.0"));
    CHECK(admits("fd00::/8", "eth0", "fd77::1"));
    CHECK_FALSE(admits("::/0", "eth0", "10.0.0.1"));
    CHECK_FALSE(admits("^docker0,10.0.0.0/8", "eth0", "10.0.0.1"));
    CHECK(admits("^docker0,10.0.0.0/8", "eth0", "11.0.0.1"));
}

TEST_CASE("Bad choices of interfaces and ports are refused by name", "[tcp]") {
    for (const char* setting : {"10.0.0.0/33", "10.0.0/8", "10.0.0.0/", "eth0,^eth1"}) {
        CHECK_THROWS_WITH(InterfaceFilter(split(setting, ",")), ContainsSubstring("MINIMPI_TCP_INTERFACES has"));
    }
    CHECK_THROWS_WITH(usable_interfaces(InterfaceFilter({"nonesuch"})), ContainsSubstring("lo 127.0.0.1"));
    for (const char* range : {"0-5", "9-8", "1-65536", "a-b", "5-", "-5"}) {
        const std::string entry = text("MINIMPI_TCP_PORTS={}", range);
        const std::array<const char*, 2> environment{entry.c_str(), nullptr};
        CHECK_THROWS_WITH(parse_settings(environment.data()), ContainsSubstring("a range of ports"));
    }
}

}  // namespace
}  // namespace minimpi::transports::tcp
