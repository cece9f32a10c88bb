#include "support/network/address.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <memory>

#include "support/posix.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace minimpi::network {
namespace {

constexpr std::size_t ipv4_offset = 12;
constexpr Address mapped_ipv4{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};

}  // namespace

Address Address::loopback() { return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 127, 0, 0, 1}}; }

std::optional<Address> Address::parse(const std::string& literal) {
    Address address = mapped_ipv4;
    if (inet_pton(AF_INET, literal.c_str(), &address.bytes[ipv4_offset]) == 1) return address;
    if (inet_pton(AF_INET6, literal.c_str(), address.bytes.data()) == 1) return address;
    return std::nullopt;
}

std::optional<Address> Address::of(const sockaddr& address) {
    Address result = mapped_ipv4;
    if (address.sa_family == AF_INET) {
        std::memcpy(&result.bytes[ipv4_offset], &reinterpret_cast<const sockaddr_in&>(address).sin_addr, 4);
    } else if (address.sa_family == AF_INET6) {
        std::memcpy(result.bytes.data(), &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr, 16);
    } else {
        return std::nullopt;
    }
    return result;
}

bool Address::is_ipv4() const {
    return std::equal(bytes.begin(), bytes.begin() + ipv4_offset, mapped_ipv4.bytes.begin());
}

std::string Address::to_string() const {
    std::array<char, INET6_ADDRSTRLEN> literal{};
    return is_ipv4() ? inet_ntop(AF_INET, &bytes[ipv4_offset], literal.data(), literal.size())
                     : inet_ntop(AF_INET6, bytes.data(), literal.data(), literal.size());
}

std::optional<Subnet> Subnet::parse(const std::string& cidr) {
    const std::size_t slash = cidr.find('/');
    const std::optional<Address> address = Address::parse(cidr.substr(0, slash));
    if (!address) return std::nullopt;
    const int width = cidr.find(':') == std::string::npos ? 32 : 128;
    const auto bits = slash == std::string::npos ? width : parse_integer(cidr.substr(slash + 1)).value_or(-1);
    if (bits < 0 || bits > width) return std::nullopt;
    return Subnet{*address, static_cast<std::uint8_t>(128 - width + bits)};
}

bool Subnet::contains(const Address& other) const {
    int bits_left = prefix_bits;
    for (std::size_t i = 0; i < other.bytes.size() && bits_left > 0; ++i, bits_left -= 8) {
        if ((address.bytes[i] ^ other.bytes[i]) >> std::max(8 - bits_left, 0) != 0) return false;
    }
    return address.is_ipv4() == other.is_ipv4();
}

std::string Endpoint::to_string() const {
    return address.is_ipv4() ? text("{}:{}", address.to_string(), port) : text("[{}]:{}", address.to_string(), port);
}

namespace {

/// Virtual interfaces often state no speed, and count as ordinary Ethernet.
std::uint32_t speed_of(const std::string& name) {
    const UniqueFd file(::open(text("/sys/class/net/{}/speed", name).c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 16> digits{};
    const ssize_t length = file ? ::read(file.get(), digits.data(), digits.size()) : 0;
    const std::int64_t speed =
        length > 1 ? parse_integer({digits.data(), static_cast<std::size_t>(length) - 1}).value_or(0) : 0;
    return speed > 0 ? static_cast<std::uint32_t>(speed) : 1000;
}

std::optional<Subnet> subnet_of(const ifaddrs& entry) {
    if ((entry.ifa_flags & IFF_UP) == 0 || !entry.ifa_addr || !entry.ifa_netmask) return std::nullopt;
    const std::optional<Address> address = Address::of(*entry.ifa_addr);
    const std::optional<Address> mask = Address::of(*entry.ifa_netmask);
    if (!address || !mask || address->is_ipv6_link_local()) return std::nullopt;
    int bits = address->is_ipv4() ? 80 : 0;  // The zeros that a mapped address starts with.
    for (const std::uint8_t byte : mask->bytes) bits += std::popcount(byte);
    return Subnet{*address, static_cast<std::uint8_t>(bits)};
}

}  // namespace

InterfaceFilter::InterfaceFilter(std::vector<std::string> entries)
    : excludes_(entries.empty() || entries.front().starts_with('^')) {
    for (std::string& entry : entries) {
        if (excludes_ && entry.starts_with('^')) entry.erase(0, 1);
        if (const std::optional<Subnet> subnet = Subnet::parse(entry)) {
            subnets_.push_back(*subnet);
        } else if (entry.find_first_of("/^") == std::string::npos) {
            names_.push_back(entry);
        } else {
            throw BadSetting(
                text("MINIMPI_TCP_INTERFACES has {}, but it takes names such as eth0 and subnets such as "
                     "10.0.0.0/8, after one ^ if they are to be left out",
                     quote(entry)));
        }
    }
}

bool InterfaceFilter::admits(const std::string& name, const Address& address) const {
    const bool listed = std::find(names_.begin(), names_.end(), name) != names_.end() ||
                        std::any_of(subnets_.begin(), subnets_.end(), [&](auto& s) { return s.contains(address); });
    return listed != excludes_;
}

std::vector<Interface> usable_interfaces(const InterfaceFilter& filter) {
    ifaddrs* first = nullptr;
    checked(getifaddrs(&first), "listing the network interfaces");
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);

    std::map<std::string, std::vector<Subnet>> subnets_by_name;
    std::size_t admitted = 0;
    std::string refused;
    for (const ifaddrs* entry = first; entry && admitted < most_addresses; entry = entry->ifa_next) {
        const std::optional<Subnet> subnet = subnet_of(*entry);
        if (!subnet) continue;
        if (!filter.admits(entry->ifa_name, subnet->address)) {
            refused += text("{}{} {}", refused.empty() ? "" : ", ", entry->ifa_name, subnet->address.to_string());
            continue;
        }
        ++admitted;
        if ((entry->ifa_flags & IFF_LOOPBACK) == 0) subnets_by_name[entry->ifa_name].push_back(*subnet);
    }
    if (admitted == 0 && !refused.empty()) {
        throw BadSetting(text("MINIMPI_TCP_INTERFACES leaves none of this host's interfaces: {}", refused));
    }

    std::vector<Interface> interfaces;
    interfaces.reserve(subnets_by_name.size());
    for (auto& [name, subnets] : subnets_by_name) interfaces.push_back({std::move(subnets), speed_of(name)});
    return interfaces;
}

}  // namespace minimpi::network
