#include "support/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <utility>

#include "support/log.hpp"
#include "support/text.hpp"

namespace minimpi {
namespace {

bool parse_switch(std::string_view value) {
    if (value == "1" || value == "on" || value == "yes" || value == "true") return true;
    if (value == "0" || value == "off" || value == "no" || value == "false") return false;
    throw std::invalid_argument("on or off");
}

double parse_seconds(std::string_view value) {
    constexpr double one_year = 365 * 24 * 3600;
    // std::from_chars would make mpirun load libm, which takes a twentieth of a small job's time.
    static const locale_t c_locale = ::newlocale(LC_ALL_MASK, "C", nullptr);
    const std::string number(value);
    char* end = nullptr;
    const double seconds = ::strtod_l(number.c_str(), &end, c_locale);
    if (end == number.c_str() + number.size() && seconds > 0 && seconds <= one_year) return seconds;
    throw std::invalid_argument("a positive number of seconds, at most a year");
}

/// Intel MPI's options take -1 for none.
std::size_t parse_tree_width(std::string_view value) {
    const std::optional<std::int64_t> width = parse_integer(value);
    if (!width) throw std::invalid_argument("a number of hosts, or 0 for no tree");
    return static_cast<std::size_t>(std::max<std::int64_t>(*width, 0));
}

std::optional<int> parse_vcis(std::string_view value) {
    if (value.empty()) return std::nullopt;
    const std::int64_t count = parse_integer(value).value_or(-1);
    if (count < 0 || count > Settings::most_vcis) throw std::invalid_argument("a number from 0 to 16");
    return static_cast<int>(count);
}

std::vector<std::string> parse_list(std::string_view value) { return split(value, ", "); }

PortRange parse_ports(std::string_view value) {
    if (value.empty()) return {};
    const std::size_t dash = value.find('-');
    const std::int64_t low = parse_integer(value.substr(0, dash)).value_or(0);
    const std::int64_t high = dash == std::string_view::npos ? low : parse_integer(value.substr(dash + 1)).value_or(0);
    if (low < 1 || high < low || high > 65535) {
        throw std::invalid_argument("a range of ports from 1 to 65535, such as 50000-50100");
    }
    return {static_cast<std::uint16_t>(low), static_cast<std::uint16_t>(high)};
}

std::vector<std::string> parse_topics(std::string_view value) {
    std::vector<std::string> topics = parse_list(value);
    for (const std::string& topic : topics) {
        if (topic != "all" && std::ranges::find(topic_names, topic) == topic_names.end()) {
            throw std::invalid_argument("a list of launch, transport, connection and matching, or all");
        }
    }
    return topics;
}

template <auto member, auto parse>
void into(Settings& settings, std::string_view value) {
    settings.*member = parse(value);
}

void left_to_wrappers(Settings&, std::string_view) {}

constexpr std::array table{
    Setting{"MINIMPI_TRANSPORTS", "",
            "The transports to use, such as tcp,self, or those to leave out, such as ^shm. Empty: the best for each "
            "peer.",
            into<&Settings::transports, parse_list>},
    Setting{"MINIMPI_SINGLE_COPY", "on",
            "Copy large messages straight between the processes of one host, where the kernel allows it.",
            into<&Settings::single_copy, parse_switch>},
    Setting{"MINIMPI_PRECONNECT", "off", "Connect to every rank in MPI_Init rather than on first use.",
            into<&Settings::preconnect, parse_switch>},
    Setting{"MINIMPI_VCIS", "",
            "Under MPI_THREAD_MULTIPLE, on how many communicators within a host a rank's threads can send and receive "
            "at once, up to 16. Empty: four for each CPU of its share, and none where ranks outnumber CPUs.",
            into<&Settings::vcis, parse_vcis>},
    Setting{"MINIMPI_NETWORK_TIMEOUT", "30", "Seconds for which a host may be unreachable before the job is ended.",
            into<&Settings::network_timeout, parse_seconds>},
    Setting{"MINIMPI_CONNECT_TIMEOUT", "60", "Seconds for which MPI_Comm_connect waits for the server to accept.",
            into<&Settings::connect_timeout, parse_seconds>},
    Setting{"MINIMPI_JOIN_TIMEOUT", "120",
            "Under another launcher, such as srun: seconds for which MPI_Init waits for all ranks to call it.",
            into<&Settings::join_timeout, parse_seconds>},
    Setting{"MINIMPI_TCP_INTERFACES", "",
            "The interfaces or subnets to use between hosts, such as eth0,10.1.0.0/16, or those to leave out, such as "
            "^docker0. Empty: all.",
            into<&Settings::tcp_interfaces, parse_list>},
    Setting{"MINIMPI_TCP_PORTS", "",
            "The ports to listen on, such as 50000-50100; each rank of a host needs one. Empty: any.",
            into<&Settings::tcp_ports, parse_ports>},
    Setting{"MINIMPI_TCP_ENCRYPTION", "on",
            "Encrypt and authenticate TCP between hosts. A connection is plain only if both of its ends have this off.",
            into<&Settings::tcp_encryption, parse_switch>},
    Setting{"MINIMPI_END_DEADLOCKS", "on",
            "End a job that is proved to be deadlocked. Off: report it and leave it running, for a debugger.",
            into<&Settings::end_deadlocks, parse_switch>},
    Setting{"MINIMPI_HANG_WARNING", "60",
            "Seconds without progress after which a job that is likely to be deadlocked gets a warning.",
            into<&Settings::hang_warning, parse_seconds>},
    Setting{"MINIMPI_CHECK", "off",
            "End the job with a report if it misuses MPI, as mpirun --check does. It must be the same for all ranks.",
            into<&Settings::check, parse_switch>},
    Setting{"MINIMPI_SHUFFLE", "off", "Make at random the choices that MPI leaves open, as mpirun --shuffle does.",
            into<&Settings::shuffle, parse_switch>},
    Setting{"MINIMPI_TRANSLATE", "on",
            "Have mpirun run programs that were built for Open MPI, MPICH or Intel MPI on MiniMPI. Off: they fail in "
            "MPI_Init, unless the job has one rank.",
            into<&Settings::translate, parse_switch>},
    Setting{"MINIMPI_SHARE_CPUS", "on",
            "Have mpirun give the threads of each rank their share of the host: by OMP_NUM_THREADS if that is not set, "
            "and by binding a rank that pins its threads.",
            into<&Settings::share_cpus, parse_switch>},
    Setting{"MINIMPI_TREE_WIDTH", "32",
            "How many hosts mpirun logs in to, each of which logs in to as many more. 0: mpirun logs in to all.",
            into<&Settings::tree_width, parse_tree_width>},
    Setting{"MINIMPI_LOG", "", "Topics to log to standard error: launch, transport, connection, matching, or all.",
            into<&Settings::log, parse_topics>},
    Setting{"MINIMPI_CC", "cc", "The C compiler that mpicc runs.", left_to_wrappers},
    Setting{"MINIMPI_CXX", "c++", "The C++ compiler that mpicxx runs.", left_to_wrappers},
    Setting{"MINIMPI_FC", "gfortran", "The Fortran compiler that mpifort runs.", left_to_wrappers},
};

std::string_view value_in(const char* const* environment, const Setting& setting) {
    for (; *environment; ++environment) {
        const std::string_view entry = *environment;
        if (entry.starts_with(setting.name) && entry.substr(setting.name.size()).starts_with('=')) {
            return entry.substr(setting.name.size() + 1);
        }
    }
    return setting.default_value;
}

void parse_into(Settings& parsed, const Setting& setting, std::string_view value) {
    try {
        setting.parse(parsed, value);
    } catch (const std::invalid_argument& expected) {
        throw BadSetting(text("{} is {}, but it takes {}", setting.name, quote(value), expected.what()));
    }
}

/// By row. Null while the value is still up to the environment.
constinit std::array<const std::string*, table.size()> fixed_values{};
constinit bool settings_read = false;

void fix_value(const Setting& setting, std::string_view value) {
    delete std::exchange(fixed_values[&setting - table.data()], new std::string(value));
}

Settings read_settings() {
    Settings parsed;
    for (const Setting& setting : table) parse_into(parsed, setting, value_of(setting));
    for (const Setting& setting : table) fix_value(setting, value_of(setting));
    settings_read = true;
    return parsed;
}

}  // namespace

std::span<const Setting> setting_table() { return table; }

Settings parse_settings(const char* const* environment) {
    Settings parsed;
    for (const Setting& setting : table) parse_into(parsed, setting, value_in(environment, setting));
    return parsed;
}

const Settings& settings() {
    // Never destroyed: a program may call MPI from its own exit handlers.
    static const Settings* const current = new Settings(read_settings());
    return *current;
}

std::string_view value_of(const Setting& setting) {
    const std::string* fixed = fixed_values[&setting - table.data()];
    return fixed ? std::string_view(*fixed) : value_in(environ, setting);
}

bool override_setting(const Setting& setting, std::string_view value) {
    if (settings_read) return false;
    Settings trial;
    parse_into(trial, setting, value);
    fix_value(setting, value);
    return true;
}

}  // namespace minimpi
