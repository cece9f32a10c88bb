// Other launchers' options, variables and files.
#include "mpirun/plan/peer_options.hpp"

#include "mpirun/plan/options.hpp"
#include "tests/mpirun/planning.hpp"

namespace minimpi::launcher {

TEST_CASE("every option of another launcher has one meaning, and works or is refused by name") {
    std::set<std::string> names;
    const auto spellings_of = [&](std::string_view spellings) {
        Words words = split(spellings, " ");
        for (const std::string& word : words) {
            INFO(word);
            CHECK(names.insert(word.substr(word.find_first_not_of('-'))).second);
        }
        return words;
    };
    for (const OptionGroup& group : option_groups()) {
        for (const Option& option : group.options) spellings_of(option.spellings);
    }
    const std::map<std::string_view, std::string> samples{{"", ""},
                                                          {"N", "1"},
                                                          {"LIST", "1"},
                                                          {"N:PART", "1:core"},
                                                          {"POLICY", "slot"},
                                                          {"UNIT", "core"},
                                                          {"KIND", "ssh"},
                                                          {"FILE", "FILE"},
                                                          {"FILES", "/dev/null"},
                                                          {"KEY VALUE", "k v"},
                                                          {"NAME=VALUE", "A=1"}};
    for (const Synonym& synonym : synonyms()) {
        for (const std::string& spelling : spellings_of(synonym.spellings)) {
            INFO(spelling);
            const std::string values = samples.contains(synonym.values) ? samples.at(synonym.values) : "x";
            const Request request = request_for(text("{} {} program", spelling, values), {}, "rank 0=a");
            CHECK(request.programs.at(0).program.arguments == Words{"program"});
        }
    }
    for (const Refusal& refusal : refused_options()) {
        for (const std::string& spelling : spellings_of(refusal.spellings)) {
            CHECK_THROWS_WITH(request_for(spelling + " x program"),
                              ContainsSubstring(spelling + "\" is not supported"));
        }
    }
}

TEST_CASE("a variable's name and value can be one word") {
    const Request request = request_for("-genv A=1=2 -env B= -env C 3 -x D* a", {"D1=4", "E=5"});
    CHECK(request.environment.entries() == Words{"A=1=2", "D1=4"});
    CHECK(request.programs[0].program.environment == Words{"B=", "C=3"});
    CHECK(request.programs[0].program.arguments == Words{"a"});
    CHECK(request_for("-x OMPI_MCA_btl=tcp a").environment.get("MINIMPI_TRANSPORTS") == "tcp");
}

TEST_CASE("variables and MCA keys place ranks, and yield to options") {
    const auto with = [](const std::string& variable, const std::string& options = "") {
        return placed("-H a:2,b:2 " + options, "", {variable});
    };
    CHECK(with("OMPI_MCA_rmaps_base_mapping_policy=node") == "abab");
    CHECK(with("OMPI_MCA_rmaps_base_mapping_policy=ppr:1:node", "--map-by node") == "abab");
    CHECK(with("OMPI_MCA_rmaps_base_mapping_policy=node", "-ppn 1 -n 3") == "aba");
    CHECK(with("OMPI_MCA_rmaps_base_bynode=0") == "aabb");
    CHECK(with("OMPI_MCA_rmaps_base_no_oversubscribe=true", "--oversubscribe -n 5") == "aabba");
    CHECK(with("PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe", "-n 5") == "aabba");
    CHECK(with("I_MPI_PERHOST=1") == "ab");
    CHECK(with("I_MPI_PERHOST=1", "-ppn 3") == "aaabbb");
    CHECK(with("A=1", "--mca rmaps_ppr_n_pernode 1") == "ab");
    CHECK(placed("", "a\nb\na", {"HYDRA_HOST_FILE=FILE"}) == "aba");
    CHECK(placed("-H c", "a", {"I_MPI_HYDRA_HOST_FILE=FILE"}) == "c");
    CHECK(placed("", "a", {"OMPI_MCA_orte_default_hostfile=FILE"}) == "aaa");
    const Request in_slurm =
        request_for("a", {"HYDRA_BOOTSTRAP=slurm", "HYDRA_BOOTSTRAP_EXEC=srun", "HYDRA_LAUNCHER_EXTRA_ARGS=-x"});
    CHECK(in_slurm.remote.command.empty());
    CHECK(in_slurm.remote.options.empty());
}

TEST_CASE("options win over MCA keys, and those over variables, in any order") {
    const std::string hosts = "-H a:2,b:2 ";
    CHECK(placed(hosts + "--map-by node --mca rmaps_base_mapping_policy slot") == "abab");
    CHECK(placed(hosts + "--mca mapby slot --map-by node") == "abab");
    CHECK(placed(hosts + "--map-by node --tune FILE", "mapby = slot") == "abab");
    CHECK(placed(hosts + "-ppn 1 --mca rmaps_ppr_n_pernode 2") == "ab");
    CHECK(placed(hosts + "--rank-by node --mca rankby slot") == "abab");
    CHECK(placed(hosts + "--oversubscribe --mca rmaps_base_no_oversubscribe 1 -n 5") == "aabba");
    CHECK(placed(hosts + "--mca mapby node", "", {"HYDRA_MAPPING=slot"}) == "abab");
    CHECK(placed("--default-hostfile FILE --mca orte_default_hostfile /no/such", "a:1") == "a");
    CHECK(request_for("-l --mca orte_tag_output 1 a").output.label == "[%r] ");
    const Request remote = request_for("-launcher fork -launcher-exec x --mca plm rsh --mca plm_rsh_agent y a");
    CHECK(remote.remote.launcher == RemoteStart::Launcher::fork);
    CHECK(remote.remote.command == Words{"x"});

    for (const char* variable : {"I_MPI_PERHOST=1", "OMPI_MCA_rankby=node", "OMPI_MCA_rmaps_base_cpus_per_proc=2",
                                 "OMPI_MCA_rmaps_base_no_schedule_local=1", "OMPI_MCA_bindto=none"}) {
        INFO(variable);
        const Request request = request_for("--rankfile FILE a", {variable}, "rank 0=b slot=0\nrank 1=b\nrank 2=a");
        CHECK(placed(request) == "bba");
        CHECK(request.cpus_of_rank.size() == 3);
        CHECK(request.warnings.empty());
    }
    CHECK(placed(hosts, "rank 0=b", {"OMPI_MCA_orte_rankfile=FILE"}) == "b");
    CHECK(placed(hosts + "-ppn 1", "rank 0=b", {"OMPI_MCA_orte_rankfile=FILE"}) == "ab");
    CHECK(placed("-hostfile FILE --map-by seq", "a\na\nb", {"I_MPI_PERHOST=1"}) == "aab");
}

TEST_CASE("a variable that cannot be followed gets one warning, and the job runs") {
    const std::string variable = GENERATE(
        "I_MPI_PIN_DOMAIN=auto:scatter", "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST=0", "I_MPI_PIN_PROCESSOR_LIST=all:shift=2",
        "OMPI_MCA_hwloc_base_mem_alloc_policy=local_only", "OMPI_MCA_orte_set_default_slots=sockets",
        "HYDRA_BINDING=gpu", "HYDRA_BINDING=core:odd", "HYDRA_RMK=other", "HYDRA_HOST_FILE=/no/such",
        "HYDRA_CONFIG_FILE=/no/such", "OMPI_MCA_orte_default_hostfile=/no/such", "OMPI_MCA_orte_rankfile=/no/such",
        "OMPI_MCA_rmaps_base_no_schedule_local=1", "OMPI_MCA_plm=slurm", "OMPI_MCA_btl=gm", "MPICH_PORT_RANGE=x",
        "OMPI_MCA_mpi_preconnect_all=maybe", "I_MPI_JOB_TIMEOUT=-1");
    INFO(variable);
    const Request request = request_for("a", {variable});
    CHECK(placed(request) == "sss");
    CHECK(!request.binding.binds());
    CHECK(request.environment.entries().empty());
    REQUIRE(request.warnings.size() == 1);
    CHECK_THAT(request.warnings[0], ContainsSubstring(variable.substr(0, variable.find('='))));
}

TEST_CASE("what a variable is forgiven is refused as an option") {
    CHECK_THROWS_WITH(placed("--mca orte_set_default_slots sockets"),
                      ContainsSubstring("orte_set_default_slots") && ContainsSubstring("-ppn"));
    CHECK_THROWS_WITH(placed("-genv I_MPI_PIN_DOMAIN auto:scatter"), ContainsSubstring("I_MPI_PIN_DOMAIN"));
    CHECK_THROWS_WITH(placed("--rankfile /no/such", "", {"I_MPI_PERHOST=1"}), ContainsSubstring("/no/such"));
}

TEST_CASE("a rank file gives each rank its host") {
    CHECK(placed("--rankfile FILE", "rank 2=b slot=0\r\n# c\r\nRANK 0 = b slot = 1:0, 1\r\nrank 1=ann@a") == "bab");
    CHECK(placed("-H a,b --map-by rankfile:file=FILE -n 1 first : -n 1", "rank 0=+n1\nrank 1=+n0\nrank 2=c") == "ba");
    const auto [options, content, cause] = GENERATE(table<std::string, std::string, std::string>({
        {"", "rank 0=a\nrank 0=b", "line 2: rank 0 has a line already"},
        {"", "rank 0=a\nrank 2=b", "no line for rank 1"},
        {"", "", "no line for rank 0"},
        {"-n 2", "rank 0=a", "no line for rank 1"},
        {"", "a slots=2", "line 1: a line reads like"},
        {"", "rank 0=a slot=3-1", "\"3-1\""},
        {"", "rank 0=a slot=1 2", "\"2\""},
        {"", "rank 0=a slot=0-99999999999", "8192"},
        {"", "rank 0=-oProxyCommand=x", "not a host name"},
        {"", "rank 0=+n1", "+n1"},
        {"-ppn 2", "rank 0=a", "Leave out"},
    }));
    CHECK_THROWS_WITH(placed(options + " -rf FILE", content), ContainsSubstring(cause));
}

TEST_CASE("an app file has a program on each line") {
    const Request request = request_for("-wdir /w --app FILE -H a:2,b:2", {},
                                        "\xef\xbb\xbf# job\r\n-genv G=1\r\n-np 1 -host b -x A=1 one \"x y\" $z it's # "
                                        "why\r\n\r\n-n 2 -host a \\\n two : -n 1 -host b three :\n");
    REQUIRE(request.programs.size() == 3);
    CHECK(request.programs[0].program.arguments == Words{"one", "x y", "$z", "it's"});
    CHECK(request.programs[0].program.environment == Words{"A=1"});
    CHECK(request.environment.entries() == Words{"G=1"});
    CHECK(request.programs[2].program.directory == "/w");
    CHECK(placed(request) == "baab");
    CHECK(placed("-configfile FILE", "-hosts a,b\n-ppn 2") == "aabb");

    const auto [content, cause] = GENERATE(table<std::string, std::string>({
        {"a\n-n x b", "line 2: the number of ranks"},
        {"a \"b", "line 1: a quote is not closed"},
        {"--app other", "cannot name another"},
        {"a\n-n 2", "does not end with a program"},
        {"a \\", "ends in \\"},
        {std::string(200'000, 'a'), "131072"},
    }));
    CHECK_THROWS_WITH(request_for("--app FILE", {}, content), ContainsSubstring(cause));
}

TEST_CASE("an app file has a limit on its programs") {
    std::string content;
    for (int line = 0; line <= 16384; ++line) content += "a\n";
    CHECK_THROWS_WITH(request_for("--app FILE", {}, content), ContainsSubstring("line 16385"));
}

TEST_CASE("a tune file sets variables and parameters, below the command line") {
    const Request request = request_for("-x B=3 --tune FILE -H a:2,b:2 a", {},
                                        "-x A=1 -x B=2 --mca btl tcp,self\n# c\nrmaps_base_mapping_policy = node\n");
    CHECK(request.environment.entries() == Words{"A=1", "B=3", "MINIMPI_TRANSPORTS=tcp,self"});
    CHECK(placed(request) == "abab");
    CHECK_THROWS_WITH(request_for("--tune FILE a", {}, "\n--tune again"), ContainsSubstring("line 2"));
    CHECK_THROWS_WITH(request_for("--tune FILE a", {}, "--mca btl"), ContainsSubstring("missing"));
}

}  // namespace minimpi::launcher
