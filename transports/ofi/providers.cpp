// What is known of each provider. Loading libfabric leaves the program's signal handlers as they were.
#include "transports/ofi/providers.hpp"

#include <dlfcn.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <tuple>

#include "support/network/address.hpp"
#include "support/posix.hpp"
#include "support/text.hpp"

namespace minimpi::transports::ofi {
namespace {

/// The oldest interface that has all that is used here.
constexpr std::uint32_t interface_version = FI_VERSION(1, 9);

/// Libraries that libfabric links, such as libinfinipath, take over SIGSEGV, SIGINT, SIGTERM and more as they load.
/// That would cost the program its own handlers, and a crash its backtrace and its exit status.
class SignalActionsKept {
public:
    SignalActionsKept() {
        for (int signal = 1; signal < standard_signals; ++signal) sigaction(signal, nullptr, &actions_[signal]);
    }
    ~SignalActionsKept() {
        for (int signal = 1; signal < standard_signals; ++signal) {
            struct sigaction now {};
            sigaction(signal, nullptr, &now);
            if (now.sa_handler != actions_[signal].sa_handler) sigaction(signal, &actions_[signal], nullptr);
        }
    }

private:
    static constexpr int standard_signals = 32;
    std::array<struct sigaction, standard_signals> actions_{};
};

Library load_library() {
    void* const handle = dlopen("libfabric.so.1", RTLD_NOW);
    if (!handle) throw std::runtime_error(dlerror());
    const auto find = [&]<class Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(dlsym(handle, name));
        if (!function) throw std::runtime_error(dlerror());
    };
    Library found{};
    find(found.getinfo, "fi_getinfo");
    find(found.dupinfo, "fi_dupinfo");
    find(found.freeinfo, "fi_freeinfo");
    find(found.fabric, "fi_fabric");
    find(found.strerror, "fi_strerror");
    return found;
}

/// What this transport needs, and the modes that it can honour; a provider that insists on another, such as
/// FI_MSG_PREFIX or FI_MR_RAW, is not offered. No order is asked for, since packets are numbered.
Info make_hints() {
    Info hints(library().dupinfo(nullptr));
    if (!hints) throw std::bad_alloc();
    hints->caps = FI_MSG | FI_SEND | FI_RECV | FI_RMA | FI_READ | FI_REMOTE_READ;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    return hints;
}

/// efa-direct comes before the provider's own fabric, and gives the longest read as `max_msg_size`, while a message has
/// to fit one packet of the network.
bool overstates_message_size(const fi_info& info) { return std::string_view(info.fabric_attr->name) == "efa-direct"; }

}  // namespace

const Library& library() {
    static const Library loaded = load_library();
    return loaded;
}

std::string error_text(ssize_t error) { return library().strerror(static_cast<int>(std::abs(error))); }

std::string_view core_provider(const fi_info& info) {
    const std::string_view name = info.fabric_attr->prov_name;
    return name.substr(0, name.find(';'));
}

// psm2 signals it only from within fi_cq_read, which nobody calls during a sleep.
bool can_wake_a_sleeper(const fi_info& info) { return core_provider(info) != "psm2"; }

// ofi_rxm, up to version 2.6, frees a connection of verbs and then posts there the buffers of its last messages. Those
// include its own, for credit, so no protocol of ours can tell when the last has come.
bool closes_safely(const fi_info& info) { return std::string_view(info.fabric_attr->prov_name) != "verbs;ofi_rxm"; }

std::vector<Info> find_providers() {
    const SignalActionsKept kept;
    fi_info* first = nullptr;
    if (const int error = library().getinfo(interface_version, nullptr, nullptr, 0, make_hints().get(), &first)) {
        throw std::runtime_error(
            text("no provider offers reliable datagrams and remote reads ({})", error_text(error)));
    }
    const Info list(first);
    std::vector<Info> found;
    for (const fi_info* info = first; info; info = info->next) {
        if (overstates_message_size(*info)) continue;
        if (!found.emplace_back(library().dupinfo(info))) throw std::bad_alloc();
        // efa does not need this mode and only echoes the hint, but then turns off its cache of registrations.
        if (core_provider(*info) == "efa") found.back()->domain_attr->mr_mode &= ~FI_MR_LOCAL;
    }
    return found;
}

// The key travels in the clear, so it is made from the job's number and not from its secret.
JobKey::JobKey(JobId job) {
    const std::string uuid = text("{:08x}-0000-4000-8000-4d696e694d50", job);
    std::string digits = uuid;
    std::erase(digits, '-');
    for (const auto& [name, key] : {std::pair("FI_OPX_UUID", digits), {"FI_PSM2_UUID", uuid}, {"FI_PSM3_UUID", uuid}}) {
        if (!std::getenv(name) && ::setenv(name, key.c_str(), 0) == 0) variables_.push_back(name);
    }
}

JobKey::~JobKey() {
    for (const char* name : variables_) ::unsetenv(name);
}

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

ProviderFilter::ProviderFilter(const Setup& setup)
    : on_one_host_(setup.on_one_host()), named_(setup.asks_for("ofi")), required_(named_ && !setup.asks_for("tcp")) {
    if (const char* list = std::getenv("FI_PROVIDER"); list && *list != '^') providers_named_ = list;
    // To name ofi, or openib, asks for RDMA. It does not ask to give up encryption for nothing.
    takes_software_ = (required_ && on_one_host_) || (named_ && !providers_named_.empty());
    if (!required_ && !on_one_host_) interfaces_ = setup.settings.tcp_interfaces;
}

bool ProviderFilter::worth_loading_libfabric() const {
    return required_ || takes_software_ || ((named_ || !on_one_host_) && host_has_rdma_hardware());
}

std::string ProviderFilter::objection(const fi_info& info) const {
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

bool ProviderFilter::on_admitted_interface(const fi_info& info) const {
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
void ProviderFilter::sort(std::vector<Info>& providers) const {
    std::ranges::stable_sort(providers, {}, [&](const Info& info) {
        return std::tuple(!drives_hardware(*info), stays_on_host(*info) != on_one_host_, core_provider(*info) != "tcp");
    });
}

}  // namespace minimpi::transports::ofi
