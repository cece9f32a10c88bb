#include "transports/ofi/choice.hpp"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <tuple>

#include "support/network/address.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"

namespace minimpi::transports::ofi {
namespace {

/// Whether the device in that folder of /sys is Soft-RoCE, which alone names a parent, or soft iWARP.
bool is_emulated(const std::string& device) {
    return ::access((device + "/parent").c_str(), F_OK) == 0 ||
           read_small_file(device + "/node_desc").starts_with("Software iWARP");
}

// Omni-Path and EFA devices are listed with InfiniBand's.
bool host_has_rdma_hardware() {
    glob_t devices{};
    const bool found = glob("/sys/class/{infiniband,cxi}/*", GLOB_BRACE, nullptr, &devices) == 0 &&
                       !std::ranges::all_of(std::span(devices.gl_pathv, devices.gl_pathc), is_emulated);
    globfree(&devices);
    return found;
}

bool drives_hardware(const fi_info& info) {
    if (core_provider(info) == "verbs") {
        // The domain has the device's name, and a suffix for some kinds of endpoint.
        std::string_view device = info.domain_attr->name;
        for (const std::string_view suffix : {"-xrc", "-dgram"}) {
            if (device.ends_with(suffix)) device.remove_suffix(suffix.size());
        }
        return !is_emulated(text("/sys/class/infiniband/{}", device));
    }
    constexpr std::array<std::string_view, 4> others{"efa", "cxi", "opx", "psm2"};
    return std::ranges::find(others, core_provider(info)) != others.end();
}

bool stays_on_host(const fi_info& info) {
    return core_provider(info) == "shm" || std::string_view(info.domain_attr->name) == "lo";
}

std::optional<network::Address> ip_address_of(const fi_info& info) {
    const bool is_socket_address =
        info.addr_format == FI_SOCKADDR || info.addr_format == FI_SOCKADDR_IN || info.addr_format == FI_SOCKADDR_IN6;
    if (!is_socket_address || !info.src_addr) return std::nullopt;
    return network::Address::of(*static_cast<const sockaddr*>(info.src_addr));
}

}  // namespace

Choice::Choice(const Setup& setup)
    : on_one_host_(setup.on_one_host()), named_(setup.asks_for("ofi")), required_(named_ && !setup.asks_for("tcp")) {
    if (const char* list = std::getenv("FI_PROVIDER"); list && *list != '^') providers_named_ = list;
    // To name ofi, or openib, asks for RDMA. It does not ask to give up encryption for nothing.
    takes_software_ = (required_ && on_one_host_) || (named_ && !providers_named_.empty());
    if (!required_ && !on_one_host_) interfaces_ = setup.settings.tcp_interfaces;
}

bool Choice::worth_loading_libfabric() const {
    return required_ || takes_software_ || ((named_ || !on_one_host_) && host_has_rdma_hardware());
}

std::string Choice::objection(const fi_info& info) const {
    // It has hung and corrupted the heap. udp has no other form.
    const auto is_named = [&](const char* name) { return providers_named_.find(name) != std::string::npos; };
    if (std::string_view(info.fabric_attr->prov_name).ends_with("ofi_rxd") && !is_named("rxd") &&
        !(core_provider(info) == "udp" && is_named("udp"))) {
        return "it is experimental, and is used only if FI_PROVIDER names it";
    }
    if (!takes_software_ && !drives_hardware(info)) {
        return "it is no RDMA hardware and would not encrypt, so --mca btl must name ofi and FI_PROVIDER the provider";
    }
    if (!on_admitted_interface(info)) return "MINIMPI_TCP_INTERFACES leaves its network out";
    return {};
}

bool Choice::on_admitted_interface(const fi_info& info) const {
    if (interfaces_.empty()) return true;
    const std::optional<network::Address> address = ip_address_of(info);
    // A network without IP is on no list, of either kind. But verbs offers each port under other addresses as well,
    // which must not get round the list.
    if (!address) return interfaces_.front().starts_with('^') && core_provider(info) != "verbs";
    const network::InterfaceFilter filter(interfaces_);
    if (*address == network::Address::loopback()) return filter.admits("lo", *address);
    return std::ranges::any_of(network::usable_interfaces(filter), [&](const network::Interface& interface) {
        return std::ranges::find(interface.subnets, *address, &network::Subnet::address) != interface.subnets.end();
    });
}

// Among equals, libfabric's own order stands.
void Choice::sort(std::vector<Info>& providers) const {
    std::ranges::stable_sort(providers, {}, [&](const Info& info) {
        return std::tuple(!drives_hardware(*info), stays_on_host(*info) != on_one_host_, core_provider(*info) != "tcp");
    });
}

}  // namespace minimpi::transports::ofi
