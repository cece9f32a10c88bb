#include "mpirun/plan/options.hpp"

#include <array>
#include <limits>

#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

void do_nothing(Draft&, const Values&) {}

template <Request::Action action>
void choose_action(Draft& draft, const Values&) {
    draft.request.action = action;
}

void append_hosts(std::vector<HostEntry>& to, const std::vector<HostEntry>& hosts) {
    to.insert(to.end(), hosts.begin(), hosts.end());
}

void read_mpich_host_file(Draft& draft, const Values& values) {
    std::vector<HostEntry> hosts = read_host_file(values[0]);
    for (HostEntry& host : hosts) host.slots = host.slots.value_or(1);
    append_hosts(draft.current().host_file, hosts);
}

void map_by(Draft& draft, const Values& values) {
    Request& request = draft.request;
    std::vector<std::string> words = split(lower_case(values[0]), ":,");
    const std::string unit = words.empty() ? "" : words[0];
    std::size_t first_modifier = 1;
    if (unit == "ppr" && words.size() >= 3 && words[2] == "node") {
        request.distribution.ranks_per_host = parse_count(words[1], "the number of ranks per node");
        first_modifier = 3;
    } else if (unit == "node") {
        request.distribution.by_host = true;
    } else if (unit == "socket" || unit == "package") {
        request.binding.alternate_sockets = true;
    } else if (values[0].starts_with(':')) {
        first_modifier = 0;
    } else if (unit != "slot" && unit != "core" && unit != "hwthread") {
        throw UsageError(text("--map-by takes slot, node, core, socket or ppr:N:node, not {}", quote(values[0])));
    }
    for (const std::string& modifier : std::span(words).subspan(first_modifier)) {
        if (modifier.starts_with("pe=")) {
            request.binding.units_per_rank = request.distribution.slots_per_rank =
                parse_count(modifier.substr(3), "PE");
            draft.bind_to = draft.bind_to.value_or(BindTo::core);
        } else if (modifier != "oversubscribe") {
            throw UsageError(text("--map-by takes the modifiers PE=N and OVERSUBSCRIBE, not {}", quote(modifier)));
        }
    }
}

void bind_to(Draft& draft, const Values& values) {
    const std::map<std::string, BindTo> units{{"none", BindTo::none},     {"hwthread", BindTo::hwthread},
                                              {"core", BindTo::core},     {"numa", BindTo::numa},
                                              {"socket", BindTo::socket}, {"package", BindTo::socket}};
    std::string unit = lower_case(values[0]);
    if (unit.ends_with(":overload-allowed")) unit.erase(unit.rfind(':'));
    if (!units.contains(unit)) {
        throw UsageError(text("--bind-to takes none, core, hwthread, socket or numa, not {}", quote(values[0])));
    }
    draft.bind_to = units.at(unit);
}

const std::string& variable_name(const std::string& name) {
    if (!name.empty() && name.find('=') == std::string::npos) return name;
    throw UsageError(text("{} is not the name of an environment variable", quote(name)));
}

void set_for_program(Draft& draft, const Values& values) {
    draft.current().program.environment.push_back(text("{}={}", variable_name(values[0]), values[1]));
}

void set_for_job(Draft& draft, const Values& values) {
    draft.request.environment.set(variable_name(values[0]), values[1]);
}

void export_variable(Draft& draft, const Values& values) {
    const std::size_t equals = values[0].find('=');
    const std::string name = values[0].substr(0, equals);
    const auto value = equals == std::string::npos ? draft.inherited.get(name) : values[0].substr(equals + 1);
    if (!value) return draft.request.warnings.push_back(text("-x names {}, which is not set", quote(name)));
    (draft.request.programs.size() == 1 ? set_for_job : set_for_program)(draft, {name, *value});
}

void output_to_files(Draft& draft, const Values& values) {
    OutputStyle& output = draft.request.output;
    output.folder = values[0];
    output.to_files_only = lower_case(output.folder).ends_with(":nocopy");
    if (output.to_files_only) output.folder.erase(output.folder.rfind(':'));
    if (output.folder.empty()) throw UsageError("--output-filename needs the name of a folder");
}

void choose_launcher(Draft& draft, const Values& values) {
    using Launcher = RemoteStart::Launcher;
    const std::map<std::string, Launcher> launchers{
        {"ssh", Launcher::ssh}, {"slurm", Launcher::slurm}, {"fork", Launcher::fork}};
    if (!launchers.contains(values[0])) {
        throw UsageError(text("-launcher takes ssh, slurm or fork, not {}", quote(values[0])));
    }
    draft.request.remote.launcher = launchers.at(values[0]);
}

constexpr std::array rank_options{
    Option{"-n -np -c", "N", "Run N ranks. Default: one in each slot",
           [](Draft& d, const Values& v) { d.current().program.ranks = parse_count(v[0], "the number of ranks"); }},
    Option{"-H -host -hosts", "LIST", "Run on these hosts, such as a,b:2",
           [](Draft& d, const Values& v) { append_hosts(d.current().host_list, parse_host_list(v[0])); }},
    Option{"-hostfile -machinefile", "FILE", "Read hosts; a bare name has a slot for each CPU",
           [](Draft& d, const Values& v) { append_hosts(d.current().host_file, read_host_file(v[0])); }},
    Option{"-f", "FILE", "Read hosts; a bare name has one slot", read_mpich_host_file},
};

constexpr std::array placement_options{
    Option{"-ppn -N -npernode", "N", "Place N ranks on each host",
           [](Draft& d, const Values& v) {
               d.request.distribution.ranks_per_host = parse_count(v[0], "the number of ranks per node");
           }},
    Option{"--map-by", "POLICY", "slot, node, core, socket or ppr:N:node, then :PE=N", map_by},
    Option{"--bind-to", "UNIT", "none (default), hwthread, core, numa or socket", bind_to},
    Option{"--report-bindings", "", "Print the CPUs of each rank",
           [](Draft& d, const Values&) { d.request.binding.report = true; }},
};

constexpr std::array environment_options{
    Option{"-x", "NAME[=VALUE]", "Set or forward a variable", export_variable},
    Option{"-genv", "NAME VALUE", "Set a variable for all programs", set_for_job},
    Option{"-env", "NAME VALUE", "Set a variable for this program", set_for_program},
    Option{"-genvlist", "NAMES", "Forward only these variables to other hosts",
           [](Draft& d, const Values& v) {
               d.request.forwarding = {Forwarding::Kind::listed, split(v[0], ",")};
           }},
    Option{"-genvall", "", "Forward all variables (default)",
           [](Draft& d, const Values&) { d.request.forwarding = {Forwarding::Kind::all}; }},
    Option{"-wdir -wd", "FOLDER", "Run in this folder",
           [](Draft& d, const Values& v) { d.current().program.directory = v[0]; }},
};

constexpr std::array stream_options{
    Option{"--tag-output", "", "Start each line with [1,RANK]<stdout>:",
           [](Draft& d, const Values&) { d.request.output.label = OutputStyle::Label::open_mpi; }},
    Option{"-l -prepend-rank", "", "Start each line with [RANK]",
           [](Draft& d, const Values&) { d.request.output.label = OutputStyle::Label::mpich; }},
    Option{"--output-filename", "FOLDER", "Also write to FOLDER/1/rank.N/stdout and stderr", output_to_files},
    Option{"--merge-stderr-to-stdout", "", "Send the ranks' errors to standard output",
           [](Draft& d, const Values&) { d.request.merge_streams = true; }},
    Option{"--stdin", "RANK", "The rank that reads standard input (0), or none",
           [](Draft& d, const Values& v) {
               d.request.input_rank = v[0] == "none" ? -1 : parse_count(v[0], "the rank for --stdin", 0);
           }},
    Option{"-q --quiet", "", "Say nothing about a rank that fails",
           [](Draft& d, const Values&) { d.request.output.quiet = true; }},
};

constexpr std::array network_options{
    Option{"--mca --gmca --prtemca", "KEY VALUE", "Such as btl tcp,self or btl_tcp_if_include eth0",
           [](Draft& d, const Values& v) { d.mca[v[0]] = v[1]; }},
    Option{"-iface", "NAME", "Use this network interface",
           [](Draft& d, const Values& v) { d.mca["btl_tcp_if_include"] = v[0]; }},
    Option{"-launcher", "ssh|slurm|fork", "Reach hosts by ssh or srun, or simulate them here", choose_launcher},
    Option{"-launcher-exec", "PROGRAM", "Use this instead of ssh or srun",
           [](Draft& d, const Values& v) { d.request.remote.command = {v[0]}; }},
    Option{"--prefix", "FOLDER", "Where MiniMPI is installed on other hosts",
           [](Draft& d, const Values& v) { d.request.remote.prefix = v[0]; }},
};

constexpr std::array debugging_options{
    Option{"--check", "", "End the job with a report if it misuses MPI",
           [](Draft& d, const Values&) { d.request.environment.set("MINIMPI_CHECK", "on"); }},
    Option{"--trace", "FILE", "Write a timeline of all MPI calls, for Perfetto",
           [](Draft& d, const Values& v) { d.request.trace_file = v[0]; }},
    Option{"--list", "", "List your jobs whose mpirun runs on this host", choose_action<Request::Action::list>},
    Option{"--inspect", "", "Show what a job waits for; a PID may follow", choose_action<Request::Action::inspect>},
    Option{"--json", "", "Print either of these as JSON", [](Draft& d, const Values&) { d.request.json = true; }},
};

constexpr std::array other_options{
    Option{"--timeout", "SECONDS", "End the job after this time, with status 110",
           [](Draft& d, const Values& v) { d.request.time_limit = parse_time_limit(v[0], "--timeout"); }},
    Option{"--settings", "", "List the MINIMPI_* settings and their values", choose_action<Request::Action::settings>},
    Option{"-V --version", "", "Print the version", choose_action<Request::Action::version>},
    Option{"-h --help", "", "Print this help", choose_action<Request::Action::help>},
    Option{"--oversubscribe --allow-run-as-root --use-hwthread-cpus", "", "Accepted; never needed", do_nothing},
};

constexpr std::array all_option_groups{
    OptionGroup{"Ranks and hosts", rank_options},
    OptionGroup{"Placement", placement_options},
    OptionGroup{"Environment", environment_options},
    OptionGroup{"Input and output", stream_options},
    OptionGroup{"Network", network_options},
    OptionGroup{"Debugging", debugging_options},
    OptionGroup{"Other", other_options},
};

}  // namespace

std::span<const OptionGroup> option_groups() { return all_option_groups; }

int parse_time_limit(std::string_view seconds, std::string_view what) {
    const std::int64_t limit = parse_integer(seconds).value_or(-1);
    if (limit >= 0 && limit <= std::numeric_limits<int>::max()) return static_cast<int>(limit);
    throw UsageError(text("{} is {}, but it takes a whole number of seconds", what, quote(seconds)));
}

}  // namespace minimpi::launcher
