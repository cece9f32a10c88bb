// From the command line and host files to the place of each rank.
#include "mpirun/agent/binding.hpp"
#include "mpirun/plan/options.hpp"
#include "mpirun/plan/placement.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"
#include "tests/harness/catch.hpp"
#include "tests/harness/process.hpp"

namespace minimpi::launcher {
namespace {

using Words = std::vector<std::string>;

Request request_for(const std::string& line, const Words& variables = {}) {
    Environment environment;
    environment.overlay(variables);
    return parse_request(split(line, " "), environment);
}

/// The first letter of each rank's host. Every host has three CPUs, and FILE stands for a file with `file_content`.
std::string placed(std::string options, const std::string& file_content = "") {
    const harness::ScratchFolder folder;
    if (const std::size_t at = options.find("FILE"); at != std::string::npos) {
        options.replace(at, 4, folder.write("hosts", file_content));
    }
    const Request request = request_for(options + " program");
    Cluster cluster(request, {"self", "localhost"});
    for (Host& host : cluster.hosts) host.facts.cpus = 3;
    std::string letters;
    for (const std::uint32_t host : cluster.place().host_of_rank) letters += cluster.hosts[host].name[0];
    return letters;
}

std::string setting_from(const std::string& options, const std::string& name, const Words& variables = {}) {
    return request_for(options + " program", variables).environment.get("MINIMPI_" + name).value_or("unset");
}

}  // namespace

TEST_CASE("options take one dash or two, and end at the program") {
    for (const std::string ranks : {"-n 5", "--n 5", "-np 5", "--np=5", "-np=5", "-c 5"}) {
        const Request request =
            request_for(ranks + " --oversubscribe -allow-run-as-root --use-hwthread-cpus a -n 7 --help");
        CHECK(request.programs.at(0).program.ranks == 5);
        CHECK(request.programs.at(0).program.arguments == Words{"a", "-n", "7", "--help"});
    }
    CHECK(request_for("-- -odd x").programs[0].program.arguments == Words{"-odd", "x"});
    CHECK(request_for("-env n host -env O -x a").programs[0].program.environment == Words{"n=host", "O=-x"});
    CHECK(request_for("-genvlist A -genvall a").forwarding.kind == Forwarding::Kind::all);
}

TEST_CASE("a bad command line is refused with its cause") {
    const auto [line, cause] = GENERATE(table<std::string, std::string>({
        {"", "no program"},
        {"-n 2 a :", "no program"},
        {"-n", "missing"},
        {"--mca btl", "missing"},
        {"-n 0 a", "from 1 to"},
        {"-n -1 a", "from 1 to"},
        {"-n 99999999999999999999 a", "1048576"},
        {"-n two a", "\"two\""},
        {"--bindto core a", "Did you mean --bind-to?"},
        {"--hlep", "Did you mean --help?"},
        {"--bind-to board a", "board"},
        {"--map-by ppr:2:rack a", "ppr:N:node"},
        {"--map-by node:SPAN a", "span"},
        {"--mca btl tpc,self a", "tpc"},
        {"--mca btl_tcp_port_min_v4 70000 a", "65535"},
        {"-iface a --mca btl_tcp_if_exclude b a", "only one"},
        {"--timeout soon a", "soon"},
        {"-launcher pbs a", "pbs"},
        {"-H -oProxyCommand=x a", "not a host name"},
        {"-hostfile /no/such a", "No such file"},
    }));
    CHECK_THROWS_WITH(request_for(line), ContainsSubstring(cause));
}

TEST_CASE("the parameters of other MPIs become settings") {
    CHECK(setting_from("--mca btl vader,openib,tcp,self", "TRANSPORTS") == "shm,ofi,tcp,self");
    CHECK(setting_from("-mca btl ^uct,sm,ofi", "TRANSPORTS") == "^shm,ofi");
    CHECK(setting_from("--mca btl ^openib", "TRANSPORTS") == "^ofi");
    CHECK(setting_from("--mca btl ^uct --mca pml ob1", "TRANSPORTS").empty());
    CHECK(setting_from("--mca btl_tcp_if_include eth0,10.0.0.0/8", "TCP_INTERFACES") == "eth0,10.0.0.0/8");
    CHECK(setting_from("--mca btl_tcp_if_exclude lo,docker0", "TCP_INTERFACES") == "^lo,docker0");
    CHECK(setting_from("-iface ib0", "TCP_INTERFACES") == "ib0");
    CHECK(setting_from("--mca mpi_preconnect_all 1", "PRECONNECT") == "1");
    CHECK(setting_from("--mca btl_vader_single_copy_mechanism none", "SINGLE_COPY") == "off");
    CHECK(setting_from("--mca btl_tcp_port_min_v4 5000 --mca btl_tcp_port_range_v4 10", "TCP_PORTS") == "5000-5009");
    CHECK(setting_from("--mca btl_tcp_port_range_v4 10", "TCP_PORTS", {"OMPI_MCA_btl_tcp_port_min_v4=5000"}) ==
          "5000-5009");
    CHECK(setting_from("", "TCP_PORTS", {"MPIEXEC_PORT_RANGE=6000:6100"}) == "6000-6100");

    CHECK(setting_from("", "TRANSPORTS", {"OMPI_MCA_btl=tcp"}) == "tcp");
    CHECK(setting_from("", "TRANSPORTS", {"OMPI_MCA_btl=tcp", "MINIMPI_TRANSPORTS=shm"}) == "unset");
    CHECK(setting_from("--mca btl sm", "TRANSPORTS", {"OMPI_MCA_btl=tcp", "MINIMPI_TRANSPORTS=tcp"}) == "shm");
    CHECK(request_for("a", {"PRTE_MCA_x=1", "MPIR_CVAR_X=1", "OMPI_MCA_x=1", "MINIMPI_CC=cc"}).warnings.empty());
}

TEST_CASE("host files read the same however they were saved") {
    const std::vector<HostEntry> hosts{{"a", "", 4}, {"b", "ann", 2, 8}, {"c"}};
    CHECK(parse_host_file("a slots=4\nann@b slots=2 max_slots=8\nc\n", "f") == hosts);
    CHECK(parse_host_file("a:4\nb:2 user=ann max-slots=8\nc", "f") == hosts);
    CHECK(parse_host_file("\xef\xbb\xbf# all\r\n\r\n a\tSLOTS = 4 # big\r\nann@b : 2 max_slots= 8 \r\nc\t", "f") ==
          hosts);
    CHECK(parse_host_file("a:4\rann@b:2 max_slots=8\rc\r", "f") == hosts);
    CHECK(parse_host_file("fd00::1\nfd00::2 slots=2\n[fe80::1%eth0]:3\n::1", "f") ==
          std::vector<HostEntry>{{"fd00::1"}, {"fd00::2", "", 2}, {"fe80::1%eth0", "", 3}, {"::1"}});
}

TEST_CASE("a bad host file is refused with its line and cause") {
    const auto [line, cause] = GENERATE(table<std::string, std::string>({
        {"b slots=x", "\"x\""},
        {"b slots=99999999999", "1048576"},
        {"b slot=4", "slot=4"},
        {"b:2 slots=3", "twice"},
        {"b slots=3 max_slots=2", "more than"},
        {"b c", "one host"},
        {"b;reboot", "not a host name"},
        {std::string("b\0", 2), "not plain text"},
        {std::string(5000, 'b'), "4096"},
    }));
    CHECK_THROWS_WITH(parse_host_file("a\r\n" + line, "f"),
                      ContainsSubstring("\"f\", line 2") && ContainsSubstring(cause));
    CHECK_THROWS_WITH(parse_host_file("# nothing", "f"), ContainsSubstring("names no host"));
}

TEST_CASE("ranks fill the slots, and then go round again") {
    CHECK(placed("") == "sss");
    CHECK(placed("-H a,b:2") == "abb");
    CHECK(placed("-host a,b,A") == "aab");
    CHECK(placed("-hosts a:2,b -n 7") == "aabaaba");
    CHECK(placed("-H localhost,SELF") == "ll");
    CHECK(placed("-hostfile FILE", "a\nb slots=1\nc slots=0") == "aaab");
    CHECK(placed("-machinefile FILE -H b", "a\nb") == "bbb");
    CHECK(placed("-f FILE", "a\nb:2") == "abb");
    CHECK(placed("-hostfile FILE -n 5", "a slots=1 max_slots=1\nb slots=1") == "abbbb");
    CHECK(placed("-H a:2,b:2 -n 1 first : -n 2") == "aab");
    CHECK(placed("-H a -n 2 first : -H b") == "aab");
    CHECK_THROWS_WITH(placed("-hostfile FILE -n 3", "a max_slots=2"), ContainsSubstring("max_slots"));
    CHECK_THROWS_WITH(placed("-hostfile FILE -H c", "a"), ContainsSubstring("not in the host file"));
    CHECK_THROWS_WITH(placed("-H a:1048576,b:1048576"), ContainsSubstring("at most"));
}

TEST_CASE("placement options change the order") {
    for (const std::string option : {"-ppn 2", "-N 2", "-npernode 2", "--map-by ppr:2:node"}) {
        CHECK(placed("-H a,b:8 " + option) == "aabb");
    }
    for (const std::string policy : {"slot", "core", "socket", ":OVERSUBSCRIBE"}) {
        CHECK(placed("-H a:2,b:2 --map-by " + policy) == "aabb");
    }
    CHECK(placed("-H a:3,b --map-by node:OVERSUBSCRIBE -n 6") == "abaaab");
    CHECK(placed("-H a:4,b:2 --map-by slot:PE=2") == "aab");
}

TEST_CASE("ranks are bound to consecutive parts of the machine") {
    // Two sockets of two cores, whose second threads are numbered last.
    std::vector<Cpu> machine;
    for (int core = 0; core < 4; ++core) {
        for (const int thread : {core, core + 4}) machine.push_back({thread, core, core / 2, core / 2});
    }
    const auto bound = [&](const std::string& options, int ranks) {
        std::string all;
        for (const CpuList& cpus : assign_cpus(machine, request_for(options + " a").binding, ranks))
            all += describe_cpus(cpus) + " ";
        return all;
    };
    CHECK(bound("--bind-to hwthread", 3) == "0 4 1 ");
    CHECK(bound("--bind-to core", 5) == "0,4 1,5 2,6 3,7 0,4 ");
    CHECK(bound("--bind-to socket", 2) == "0-1,4-5 2-3,6-7 ");
    CHECK(bound("--bind-to core --map-by socket", 3) == "0,4 2,6 1,5 ");
    CHECK(bound("--map-by slot:PE=2", 2) == "0-1,4-5 2-3,6-7 ");
    CHECK(request_for("--bind-to none --map-by slot:PE=2 a").binding.unit == BindTo::none);
    CHECK_THROWS_WITH(bound("--map-by slot:PE=5", 1), ContainsSubstring("PE=5"));
}

TEST_CASE("the manual has every setting and option") {
    const std::string settings = harness::read_file(DOCS "/settings.md");
    for (const Setting& setting : setting_table()) {
        const std::string shown = setting.default_value.empty() ? "empty" : text("`{}`", setting.default_value);
        CHECK_THAT(settings, ContainsSubstring(text("| `{}` | {} | {} |\n", setting.name, shown, setting.meaning)));
    }
    CHECK(harness::occurrences(settings, "\n| `MINIMPI_") == std::ssize(setting_table()));

    const std::string page = harness::read_file(DOCS "/mpirun.md");
    std::string man_page = harness::read_file(DOCS "/man/mpirun.1");
    std::erase(man_page, '\\');
    for (const OptionGroup& group : option_groups()) {
        for (const Option& option : group.options) {
            for (const std::string& spelling : split(option.spellings, " ")) {
                CHECK_THAT(page, ContainsSubstring("`" + spelling + "`") || ContainsSubstring("`" + spelling + " "));
                CHECK_THAT(man_page,
                           ContainsSubstring(" " + spelling + " ") || ContainsSubstring(" " + spelling + "\n"));
            }
        }
    }
}

}  // namespace minimpi::launcher
