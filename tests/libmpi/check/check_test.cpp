#include "tests/harness/catch.hpp"
#include "tests/libmpi/check/subject.hpp"

namespace {

void expect_report(const std::string& program, const std::vector<std::string>& parts, const std::string& where = "") {
    const harness::Result result = run_subject("--check " + where, program);
    INFO(program << "\n" << result.err);
    CHECK(result.status == 36);
    CHECK(harness::occurrences(result.err, "failed a check") == 1);
    for (const std::string& part : parts) CHECK_THAT(result.err, ContainsSubstring(part));
}

}  // namespace

TEST_CASE("--check reports collectives that differ in kind, root or operation") {
    expect_report("kind", {"number 1 on MPI_COMM_WORLD", "rank 0: broadcast with root 0\n", "rank 2: barrier\n",
                           "MPI_Barrier at subject.c:"});
    expect_report("root", {"rank 0: broadcast with root 0\n", "rank 2: broadcast with root 2\n"}, on_two_hosts);
    expect_report("nonblocking_root", {"rank 2: nonblocking broadcast with root 1\n", "MPI_Ibcast at subject.c:"});
    expect_report("operation", {"rank 0: allreduce of MPI_SUM\n", "rank 2: allreduce of MPI_MAX\n"});
}

TEST_CASE("--check reports collectives that differ in size or type") {
    expect_report("size", {"rank 0: allreduce of MPI_SUM, 2 x int32", "rank 2: allreduce of MPI_SUM, 3 x int32"});
    expect_report("collective_type", {"2 x int32", "2 x float"});
    expect_report("own_block", {"rank 2 sends itself 1 x int32 (4 bytes) but receives 1 x float"});
    expect_report("pair_counts", {"to rank 1, 1 x int32", "from rank 2, 2 x int32"});
    expect_report("division", {"with other counts for the ranks"});
}

TEST_CASE("--check names the misuses that an ordinary run lets pass") {
    const std::vector<std::pair<std::string, std::string>> misuses{
        {"larger_receive", "scatter with root 0, 4 x int32"},
        {"alias", "sendbuf and recvbuf are the same memory"},
        {"local_alias", "inbuf and inoutbuf are the same buffer"},
        {"max_of_bytes", "MPI_MAX, which is not defined on"},
        {"accumulated_bytes", "MPI_MAX, which is not defined on"},
        {"constructor_order", "MPI_Comm_idup at subject.c:"},
        {"order", "rank 0: barrier\n  rank 2: nonblocking barrier"}};
    for (const auto& [program, name] : misuses) {
        CAPTURE(program);
        CHECK(run_subject("", program).status == 0);
        const harness::Result result = run_subject("--check", program);
        CHECK(result.status != 0);
        CHECK_THAT(result.err, ContainsSubstring(name));
    }
}

TEST_CASE("a blocking collective never meets a nonblocking one, and the deadlock report says so") {
    const harness::Result result = run_subject("", "form");
    CHECK(result.status == 35);
    CHECK_THAT(result.err, ContainsSubstring("rank 0 has called barrier, and rank 2 nonblocking barrier"));
}

TEST_CASE("--check reports a send and a receive whose type signatures differ") {
    expect_report("type", {R"(rank 0 sent 4 x int32 (16 bytes) with tag 7 on "two\nlines")", "received as 4 x float",
                           "MPI_Recv at subject.c:"});
    expect_report("struct_order", {"type signatures differ", "MPI_Mrecv at subject.c:"}, on_two_hosts);
}

TEST_CASE("--check reports a send buffer that changes in flight") {
    expect_report("changed", {"the send to rank 1 with tag 5 on MPI_COMM_WORLD was changed",
                              "MPI_Isend at subject.c:", "MPI_Wait at subject.c:"});
}

TEST_CASE("--check reports pending receives that overlap") {
    expect_report("overlap", {"from rank 2 with tag 2 on MPI_COMM_WORLD overlaps that of the receive from rank 1",
                              "MPI_Recv at subject.c:", "MPI_Irecv at subject.c:"});
}

TEST_CASE("--check reports requests that are left at MPI_Finalize") {
    expect_report("request_left", {"from rank 1 with tag 9 on MPI_COMM_WORLD is left", "MPI_Irecv at subject.c:"});
    expect_report("collective_request_left", {"a request is left at MPI_Finalize"});
    expect_report("freed_receive_left", {"whose request was freed, has got no message"});
}

TEST_CASE("--check reports messages that are left at MPI_Finalize") {
    expect_report("collective_left", {"rank 2 on", "rank 0 has called a collective that this rank has not"});
    for (const char* where : {on_one_host, "--mca btl tcp,self"}) {
        expect_report("message_left", {"rank 1 on", "rank 0 sent 2 x int32 (8 bytes) with tag 3 on MPI_COMM_WORLD"},
                      where);
    }
}

TEST_CASE("--check does not buffer standard sends") {
    CHECK(run_subject("", "needs_buffering").status == 0);
    const harness::Result result = run_subject("--check", "needs_buffering");
    CHECK(result.status == 35);
    CHECK_THAT(result.err, ContainsSubstring("MPI_Send"));
    CHECK_THAT(result.err, ContainsSubstring("With --check"));
}

TEST_CASE("--check says nothing about a correct program") {
    const harness::Result result =
        run_subject(std::string("--check ") + GENERATE(on_one_host, on_two_hosts), "correct");
    CHECK(result.err.empty());
    CHECK(result.status == 0);
}
