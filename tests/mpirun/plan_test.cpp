// From the command line and host files to the place of each rank.
#include "mpirun/plan/options.hpp"
#include "mpirun/plan/peer_options.hpp"
#include "support/settings.hpp"
#include "tests/mpirun/planning.hpp"

namespace minimpi::launcher {
namespace {

std::vector<HostEntry> hosts_in(const std::string& content) { return parse_host_file({"host file", "f", content}); }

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
        {"--bind-to gpu a", "gpu"},
        {"--map-by ppr:2:rack a", "ppr:N:node"},
        {"--map-by node:SPIN a", "SPIN"},
        {"-trace -n 4 a", "file to write"},
        {"-n 4 -trace /proc/self/exe input", "file to write"},
        {"--quiet=1 a", "takes no value"},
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
    CHECK(setting_from("", "TCP_INTERFACES", {"OMPI_MCA_btl_tcp_if_exclude=a", "OMPI_MCA_btl_tcp_if_include=b"}) ==
          "b");
    CHECK(setting_from("", "TRANSPORTS", {"OMPI_MCA_btl=tcp", "MINIMPI_TRANSPORTS=shm"}) == "unset");
    CHECK(setting_from("--mca btl sm", "TRANSPORTS", {"OMPI_MCA_btl=tcp", "MINIMPI_TRANSPORTS=tcp"}) == "shm");
    CHECK(request_for("a", {"PRTE_MCA_x=1", "MPIR_CVAR_X=1", "OMPI_MCA_x=1", "MINIMPI_CC=cc"}).warnings.empty());
}

TEST_CASE("host files read the same however they were saved") {
    const std::vector<HostEntry> hosts{{"a", "", 4}, {"b", "ann", 2, 8}, {"c"}};
    CHECK(hosts_in("a slots=4\nann@b slots=2 max_slots=8\nc\n") == hosts);
    CHECK(hosts_in("a:4\nb:2 user=ann max-slots=8\nc") == hosts);
    CHECK(hosts_in("\xef\xbb\xbf# all\r\n\r\n a\tSLOTS = 4 # big\r\nann@b : 2 max_slots= 8 \r\nc\t") == hosts);
    CHECK(hosts_in("a cpu=4 // b\n/* x\ny */ b count=2 /**/ user-name=ann cpu_max=8 # /*\nd\nc\n^D") == hosts);
    CHECK(hosts_in("rank 0=a slot=1") == std::vector<HostEntry>{{"a", "", 1}});
    CHECK(hosts_in("a:4\rann@b:2 max_slots=8\rc\r") == hosts);
    CHECK(hosts_in("fd00::1\nfd00::2 slots=2\n[fe80::1%eth0]:3\n::1") ==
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
        {"b port=65536", "65535"},
        {"b:2 binding=core", "--bind-to"},
        {"+n1", "rank file"},
        {"b;reboot", "not a host name"},
        {std::string("b\0", 2), "not plain text"},
        {std::string(5000, 'b'), "4096"},
    }));
    CHECK_THROWS_WITH(hosts_in("a\r\n" + line), ContainsSubstring("\"f\", line 2") && ContainsSubstring(cause));
    CHECK_THROWS_WITH(hosts_in("# nothing"), ContainsSubstring("names no host"));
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

TEST_CASE("a repeated name has a slot for each line, and Hydra's lines keep their order") {
    CHECK(placed("-hostfile FILE -n 4", "a\na\nb\nb") == "aabb");
    CHECK(placed("-machinefile FILE", "a\nb\nA\nb\nc") == "aabbccc");
    CHECK(placed("-hostfile FILE", "a slots=2\na") == "aaa");
    CHECK(placed("-f FILE -n 9", "a\nb:2\na\nc") == "abbacabba");
    CHECK(placed("-f FILE -n 1 first : -n 3", "a\nb\na\nb") == "abab");
    CHECK(placed("-f FILE -ppn 2", "a\nb\na\nb") == "aabb");
    CHECK(placed("-f FILE --map-by :PE=2", "a\nb\na\nb") == "ab");
    CHECK(placed("-hosts a,b,a") == "aba");
    CHECK(placed("-H a:*,b") == "aaab");
    CHECK(placed("-hostfile FILE --map-by seq", "b\na slots=4\nb") == "bab");
    CHECK(placed("--map-by seq:PE=2:file=FILE", "b\na\nb") == "bab");
}

TEST_CASE("hosts can be kept from oversubscription, or free") {
    CHECK(placed("-H a,b:2 --nooversubscribe") == "abb");
    CHECK_THROWS_WITH(placed("-H a,b:2 --nooversubscribe -n 4"), ContainsSubstring("oversubscribed"));
    CHECK_THROWS_WITH(placed("-H a,b:2 --map-by ppr:2:node:NOOVERSUBSCRIBE"), ContainsSubstring("host a"));
    CHECK(placed("-H localhost,a --nolocal -n 2") == "aa");
    CHECK_THROWS_WITH(placed("--nolocal"), ContainsSubstring("no other"));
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
    CHECK(placed("-H a:4,b:2 --cpus-per-proc 2 --bynode") == "aba");
    CHECK(placed("-H a,b --map-by ppr:2:socket") == "aaaabbbb");
    CHECK(placed("-H a,b --npersocket 1 --rank-by node") == "abab");
    CHECK(placed("-H a:8,b:8 --map-by socket:SPAN -n 6") == "aabbaa");
    CHECK(placed("-H a:8,b:8 --map-by ppr:2:socket --rank-by span") == "aabbaabb");
    CHECK(placed("-H a:4,b:4 --map-by node --rank-by slot -n 5") == "aaabb");
    CHECK(placed("-hosts a:4,b:4 -rr -n 3") == "aba");
    CHECK(placed("-hosts-group a[1-2],b -perhost 2") == "aaaabb");
    CHECK(placed("-H a:2,b:2 --bynode -n 2 first : --map-by node -n 2") == "abab");
    CHECK(placed("-H a:2,b:2 --map-by node -n 1 first : -n 2") == "aba");
    CHECK_THROWS_WITH(placed("--npersocket 1 --bycore"), ContainsSubstring("one --map-by"));
}

TEST_CASE("placement options hold for the whole job, wherever they stand") {
    CHECK(placed("-H a,b -n 1 first : -N 2 -n 3") == "aabb");
    CHECK(placed("-H a:2,b:2 -n 2 first : --map-by node -n 2") == "abab");
    CHECK(request_for("a : --bind-to core b").binding.unit == CpuLevel::core);
    CHECK(request_for("-N 2 a : -ppn 2 b").warnings.empty());
    const Request differing = request_for("-H a,b -n 1 -N 1 first : -n 3 -N 2 second");
    CHECK(placed(differing) == "aabb");
    REQUIRE(differing.warnings.size() == 1);
    CHECK_THAT(differing.warnings[0], ContainsSubstring("whole job"));
    CHECK(request_for("--bind-to none a : --bind-to core b").binding.unit == CpuLevel::core);
    CHECK_THROWS_WITH(placed("--cpu-set 0 first : --cpu-set 1"), ContainsSubstring("whole job"));
}

TEST_CASE("a name that a list repeats picks one slot from the file for each mention") {
    const std::string file = "a slots=4\nb slots=4";
    CHECK(placed("-hostfile FILE -H a,a,b -n 3", file) == "aab");
    CHECK(placed("-hostfile FILE -H a,A,b", file) == "aabbbb");
    CHECK(placed("-hostfile FILE -hosts a,b:1,a", file) == "aba");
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
    const std::string peers_page = harness::read_file(DOCS "/peer-options.md");
    const auto check_names = [](const std::string& manual, std::string_view spellings) {
        for (const std::string& spelling : split(spellings, " ")) {
            CHECK_THAT(manual, ContainsSubstring("`" + spelling + "`") || ContainsSubstring("`" + spelling + " "));
        }
    };
    for (const OptionGroup& group : option_groups()) {
        for (const Option& option : group.options) {
            check_names(group.in_help ? page : page + peers_page, option.spellings);
            for (const std::string& spelling : split(group.in_help ? option.spellings : "", " ")) {
                CHECK_THAT(man_page,
                           ContainsSubstring(" " + spelling + " ") || ContainsSubstring(" " + spelling + "\n"));
            }
        }
    }
    for (const Synonym& synonym : synonyms()) check_names(peers_page, synonym.spellings);
    for (const Refusal& refusal : refused_options()) check_names(peers_page, refusal.spellings);
}

}  // namespace minimpi::launcher
