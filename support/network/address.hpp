// IP addresses and subnets, and this host's network interfaces.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace minimpi::network {

/// An IPv6 address, or an IPv4 address in its mapped form, ::ffff:a.b.c.d.
struct Address {
    std::array<std::uint8_t, 16> bytes{};

    static Address loopback();
    static std::optional<Address> parse(const std::string& literal);
    /// Nothing for other families than IPv4 and IPv6.
    static std::optional<Address> of(const sockaddr& address);

    bool is_ipv4() const;
    bool is_ipv6_link_local() const { return bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80; }
    std::string to_string() const;

    bool operator==(const Address&) const = default;
    static auto fields(auto& self) { return std::tie(self.bytes); }
};

struct Subnet {
    Address address;
    /// Counted in the IPv6 form, so 120 for an IPv4 /24.
    std::uint8_t prefix_bits = 0;

    /// From CIDR notation. A bare address is a subnet of one.
    static std::optional<Subnet> parse(const std::string& cidr);

    bool contains(const Address& other) const;

    bool operator==(const Subnet&) const = default;
    static auto fields(auto& self) { return std::tie(self.address, self.prefix_bits); }
};

struct Endpoint {
    Address address;
    std::uint16_t port = 0;

    std::string to_string() const;
};

// The network interfaces of this host.

/// Of one host, so that a list of them fits a handshake or a note to a peer.
inline constexpr std::size_t most_addresses = 64;

struct Interface {
    /// Each with the interface's own address in it.
    std::vector<Subnet> subnets;
    std::uint32_t megabits_per_second = 0;

    bool operator==(const Interface&) const = default;
    static auto fields(auto& self) { return std::tie(self.subnets, self.megabits_per_second); }
};

/// What MINIMPI_TCP_INTERFACES lets through.
class InterfaceFilter {
public:
    /// `entries` are names and subnets; a ^ before the first turns them into those to leave out. Throws BadSetting.
    explicit InterfaceFilter(std::vector<std::string> entries);

    bool admits(const std::string& name, const Address& address) const;

private:
    bool excludes_;
    std::vector<std::string> names_;
    std::vector<Subnet> subnets_;
};

/// Those that are up and that `filter` admits, other than loopback. Throws BadSetting if it admits none at all.
std::vector<Interface> usable_interfaces(const InterfaceFilter& filter);

}  // namespace minimpi::network
