// Which of libfabric's providers a job may use.
//
// Nothing is encrypted here, unlike over TCP. RDMA hardware is worth that. Software that imitates it over an IP network
// is not, so it carries a job's data only if the user says so.
#pragma once

#include "transports/ofi/providers.hpp"
#include "transports/setup.hpp"

namespace minimpi::transports::ofi {

class Choice {
public:
    explicit Choice(const Setup& setup);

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
