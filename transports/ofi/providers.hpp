// Loads libfabric, finds the providers that suit this transport, and says which of them a job may use.
#pragma once

#include <rdma/fabric.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/process_name.hpp"
#include "transports/setup.hpp"

namespace minimpi::transports::ofi {

/// The functions that libfabric exports. The rest of its interface is inline, and calls through its objects.
struct Library {
    decltype(&fi_getinfo) getinfo;
    decltype(&fi_dupinfo) dupinfo;
    decltype(&fi_freeinfo) freeinfo;
    decltype(&fi_fabric) fabric;
    decltype(&fi_strerror) strerror;
};

/// Loads it for good on the first call, which can take a fifth of a second. Throws std::runtime_error.
const Library& library();

/// For a libfabric error number of either sign.
std::string error_text(ssize_t error);

struct FreeInfo {
    void operator()(fi_info* info) const { library().freeinfo(info); }
};

/// One provider on one network interface.
using Info = std::unique_ptr<fi_info, FreeInfo>;

/// The "tcp" of "tcp;ofi_rxm".
std::string_view core_provider(const fi_info& info);

/// Whether the network itself signals the provider's wait object, if it has one.
bool can_wake_a_sleeper(const fi_info& info);

/// Whether an endpoint can be closed while its peers may still send.
bool closes_safely(const fi_info& info);

/// In libfabric's order. Its variables, such as FI_PROVIDER, narrow the list. Throws std::runtime_error if it is empty.
std::vector<Info> find_providers();

/// Omni-Path's providers tell jobs apart by a key that only the environment can give them. While this lives, that holds
/// one for `job`, unless the user has set their own. It must not reach the jobs that this process starts.
class JobKey {
public:
    explicit JobKey(JobId job);
    JobKey(const JobKey&) = delete;
    ~JobKey();

private:
    std::vector<const char*> variables_;
};

/// Which of libfabric's providers a job may use.
///
/// Nothing is encrypted here, unlike over TCP. RDMA hardware is worth that. Software that imitates it over an IP
/// network is not, so it carries a job's data only if the user says so.
class ProviderFilter {
public:
    explicit ProviderFilter(const Setup& setup);

    /// Whether the user has left no other way between hosts, so that the job cannot do without this transport.
    bool required() const { return required_; }

    /// Asks the kernel, which takes microseconds, and not libfabric.
    bool worth_loading_libfabric() const;

    /// Why the provider is not to be used; empty if it is.
    std::string objection(const fi_info& info) const;

    /// The best first: RDMA hardware, then loopback for a job on one host and other interfaces for the rest.
    void sort(std::vector<Info>& providers) const;

private:
    bool on_admitted_interface(const fi_info& info) const;

    bool on_one_host_;
    bool named_;
    bool required_;
    /// FI_PROVIDER, unless that only leaves some out.
    std::string providers_named_;
    bool takes_software_;
    /// MINIMPI_TCP_INTERFACES, where it applies.
    std::vector<std::string> interfaces_;
};

}  // namespace minimpi::transports::ofi
