#include "transports/ofi/providers.hpp"

#include <dlfcn.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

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

}  // namespace minimpi::transports::ofi
