#include "mpirun/plan/mca.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

std::string translate_btl(std::string_view list) {
    const std::vector<std::string> ours = split(MINIMPI_TRANSPORT_NAMES, ", ");
    constexpr std::array<std::string_view, 5> only_theirs{"portals4", "smcuda", "uct", "ugni", "usnic"};
    const bool excluding = list.starts_with('^');
    std::string translated;
    for (std::string name : split(list, ", ^")) {
        if (name == "sm" || name == "vader") name = "shm";
        if (name == "openib") name = "ofi";
        if (std::ranges::find(ours, name) != ours.end()) {
            translated += (!translated.empty() ? "," : excluding ? "^" : "") + name;
        } else if (!excluding && std::ranges::find(only_theirs, name) == only_theirs.end()) {
            throw UsageError(
                text("--mca btl takes {}, sm, vader and openib, not {}", MINIMPI_TRANSPORT_NAMES, quote(name)));
        }
    }
    return translated;
}

int parse_port_number(const std::string& word, std::string_view key) {
    const std::int64_t number = parse_integer(word).value_or(0);
    if (number >= 1 && number <= 65535) return static_cast<int>(number);
    throw UsageError(text("--mca {} takes a number from 1 to 65535, not {}", key, quote(word)));
}

std::string translate_ports(const McaParameters& parameters) {
    const auto number = [&](const char* key, int otherwise) {
        return parameters.contains(key) ? parse_port_number(parameters.at(key), key) : otherwise;
    };
    const int lowest = number("btl_tcp_port_min_v4", 1024);
    return text("{}-{}", lowest, std::min(65535, lowest + number("btl_tcp_port_range_v4", 65535) - 1));
}

}  // namespace

McaParameters mca_parameters_in(const Environment& environment) {
    McaParameters parameters;
    for (const auto& [name, value] : environment) {
        const bool is_parameter = name.starts_with("OMPI_MCA_") || name.starts_with("PRTE_MCA_");
        if (is_parameter && !value.empty()) parameters[name.substr(name.find("MCA_") + 4)] = value;
    }
    return parameters;
}

void translate_mca(const McaParameters& parameters, Environment& settings, RemoteStart& remote) {
    if (parameters.contains("btl_tcp_if_include") && parameters.contains("btl_tcp_if_exclude")) {
        throw UsageError("give only one of btl_tcp_if_include (or -iface) and btl_tcp_if_exclude");
    }
    for (const auto& [key, value] : parameters) {
        if (key == "btl") {
            settings.set("MINIMPI_TRANSPORTS", translate_btl(value));
        } else if (key == "btl_tcp_if_include") {
            settings.set("MINIMPI_TCP_INTERFACES", value);
        } else if (key == "btl_tcp_if_exclude") {
            settings.set("MINIMPI_TCP_INTERFACES", "^" + value);
        } else if (key == "btl_tcp_port_min_v4" || key == "btl_tcp_port_range_v4") {
            settings.set("MINIMPI_TCP_PORTS", translate_ports(parameters));
        } else if (key == "mpi_preconnect_all" || key == "mpi_preconnect_mpi") {
            settings.set("MINIMPI_PRECONNECT", value);
        } else if (key == "btl_vader_single_copy_mechanism") {
            settings.set("MINIMPI_SINGLE_COPY", value == "none" ? "off" : "on");
        } else if (key == "plm" && value == "slurm") {
            remote.launcher = RemoteStart::Launcher::slurm;
        } else if (key == "plm" && (value == "rsh" || value == "ssh" || value == "^slurm")) {
            remote.launcher = RemoteStart::Launcher::ssh;
        } else if (is_one_of(key, "plm_rsh_args plm_ssh_args")) {
            remote.options = split(value, " \t");
        } else if (is_one_of(key, "plm_rsh_agent plm_ssh_agent orte_rsh_agent")) {
            // Open MPI's own default, "ssh : rsh", lists alternatives.
            remote.command = split(value.substr(0, value.find(" : ")), " \t");
            if (remote.command.empty()) throw UsageError(text("--mca {} names no program", key));
        }
    }
}

}  // namespace minimpi::launcher
