// Standard input, output and error.
#include "tests/mpirun/launching.hpp"

namespace harness {

TEST_CASE("lines of many ranks stay whole and in order") {
    const std::string mpirun = "mpirun -n 4 " + GENERATE(from_range(here_and_remote));
    // seq writes blocks that end in the middle of lines, and all of it is several times the window.
    CHECK(lines_of(mpirun + R"sh( sh -c 'seq -f "$PMI_RANK %g" 50000 >&$((PMI_RANK % 2 + 1))' 2>&1 |
                   awk '$2 == ++next_of[$1] && NF == 2 { ++good } END { print good, NR }')sh") ==
          Lines{"200000 200000"});
}

TEST_CASE("a prompt appears without a newline") {
    Sandbox sandbox;
    Process job(sandbox.command("exec mpirun -n 2 sh -c '[ $PMI_RANK = 1 ] || printf Name?; sleep 100'"));
    job.await_output("Name?");
    CHECK(job.out() == "Name?");
}

TEST_CASE("what a rank has printed survives the end of the job") {
    const std::string mpirun = "mpirun -n 4 " + GENERATE(from_range(here_and_remote));
    const Lines lines =
        sorted_lines(launch(mpirun + " probe say=early init say=late barrier 1:print=last 1:abort=1 hang").out);
    CHECK(lines == Lines{"early", "early", "early", "early", "last", "late", "late", "late", "late"});
}

TEST_CASE("the reading rank gets every byte, and a single rank's output is unchanged") {
    const std::string mpirun = "mpirun -n 4 " + GENERATE(from_range(here_and_remote));
    const std::string data = "head -c 3000001 /dev/urandom >in; ";
    CHECK(lines_of(data + mpirun + " cat <in | cmp - in && echo same") == Lines{"same"});
    CHECK(lines_of("echo hi | " + mpirun + " -l --stdin 3 cat") == Lines{"[3] hi"});
    CHECK(lines_of("echo hi | " + mpirun + " --stdin none cat").empty());
    CHECK(lines_of("yes | " + mpirun + " head -n 1") == Lines{"y"});
    CHECK(lines_of(mpirun + " cat <&-").empty());
}

TEST_CASE("unread input stays unread, and descriptors keep their flags") {
    CHECK(lines_of("seq 3 | while read n; do mpirun -n 1 echo $n; done") == Lines{"1", "2", "3"});
    const Lines flags = lines_of(R"sh(flags() { grep -h ^flags /proc/self/fdinfo/0 /proc/self/fdinfo/1; }
                                      echo | { flags; mpirun -H localhost,a --stdin 1 echo; flags; } | grep . | uniq -c)sh");
    REQUIRE(flags.size() == 4);
    CHECK(flags[0] == flags[1]);
    CHECK(flags[2] == flags[3]);
}

TEST_CASE("rank 0 reads the terminal, where Ctrl-C reaches each rank once") {
    const std::string mpirun = "exec mpirun -n 2 " + GENERATE(from_range(here_and_remote));
    Sandbox sandbox;
    sandbox.write("rank", R"sh(#!/bin/bash
        trap 'echo interrupted' INT
        [ $PMI_RANK = 1 ] || { read word; echo "got $word"; }
        sleep 100 & touch ready$PMI_RANK; until [ -e ready0 -a -e ready1 ]; do sleep 0.01; done; touch armed$PMI_RANK
        wait; sleep 0.2)sh");
    const Result result = sandbox(R"sh({ echo hello; until [ -e armed0 -a -e armed1 ]; do sleep 0.01; done; sleep 0.2
        printf '\003'; until [ -e over ]; do sleep 0.01; done; } | { SHELL=/bin/sh script -qec ')sh" +
                                  mpirun + " rank' /dev/null; echo status $?; touch over; }");
    CHECK_THAT(result.out, ContainsSubstring("got hello") && ContainsSubstring("status 130"));
    CHECK(occurrences(result.out, "interrupted") == 2);
}

TEST_CASE("a job in the background of a terminal runs on") {
    const std::string mpirun = "mpirun -n 2 " + GENERATE(from_range(here_and_remote));
    const Result result =
        launch("SHELL=/bin/sh script -qec 'set -m; " + mpirun + " sleep 0.1 & wait $!; echo status $?' /dev/null");
    CHECK_THAT(result.out, ContainsSubstring("status 0"));
}

TEST_CASE("output that cannot be written ends the job") {
    const std::string mpirun = "mpirun -n 4 " + GENERATE(from_range(here_and_remote));
    CHECK(lines_of("{ " + mpirun + " yes; echo $? >status; } | head -n 1; cat status") == Lines{"141", "y"});
    check_failure(mpirun + " echo x >/dev/full", 1, {"standard output", "No space"});
}

TEST_CASE("a reader that pauses holds up neither the other stream nor a failure") {
    const std::string mpirun = "mpirun -n 4 " + GENERATE(from_range(here_and_remote));
    CHECK(lines_of(mpirun +
                   R"sh( sh -c '[ $PMI_RANK = 0 ] && exec yes; sleep 0.1; [ $PMI_RANK = 1 ] && seq 200000 >&2 && exit 3
                                 sleep 100' 2>err | until grep -qs "status 3" err; do sleep 0.02; done; wc -l <err)sh") ==
          Lines{"200001"});
}

TEST_CASE("output can be labelled, merged and filed") {
    const std::string both = " sh -c 'echo out; echo err >&2'";
    CHECK(lines_of("mpirun -n 1 --tag-output" + both + " 2>&1") == Lines{"[1,0]<stderr>:err", "[1,0]<stdout>:out"});
    CHECK(lines_of("mpirun -n 2 -l echo a") == Lines{"[0] a", "[1] a"});
    CHECK(lines_of("mpirun -n 1 -prepend-rank printf 'a\\nb'") == Lines{"[0] a", "[0] b"});
    CHECK(launch("mpirun -n 1 --merge-stderr-to-stdout" + both).out == "out\nerr\n");
    CHECK(lines_of("mpirun -n 2 --output-filename logs echo a; cat logs/1/rank.1/stdout") == Lines(3, "a"));
    CHECK(lines_of("mpirun -H a --output-filename logs:nocopy" + both + "; cat logs/1/rank.0/stderr") == Lines{"err"});
    CHECK(lines_of("mpirun -n 1 --output dir=100%:nocopy echo a; cat 100%/1/rank.0/stdout") == Lines{"a"});
    CHECK(lines_of("mpirun -n 1 --output tag,file=log echo a; cat log.1.0.out") == Lines{"[1,0]<stdout>:a", "a"});
    CHECK(lines_of("mpirun -H a,b -outfile-pattern o.%r -errfile-pattern e.%h" + both + "; grep . o.1 e.a") ==
          Lines{"e.a:err", "o.1:out"});
    CHECK(lines_of("echo old >all; mpirun -n 2 -l -outfile all sh -c 'printf a; sleep 0.1; echo b'; cat all") ==
          Lines{"[0] ab", "[1] ab"});
    CHECK(lines_of("mpirun -H a,b -prepend-pattern '%h %r%%' -output-from 1 echo a") == Lines{"b 1%a"});
    CHECK(lines_of("mpirun -n 1 --timestamp-output echo a | grep -c ':.* 2[0-9]*<stdout>:a$'") == Lines{"1"});
    check_failure("mpirun -prepend-pattern %x true", 1, {"%x"});
    check_failure("mpirun -n 2 --output-filename /dev/null/logs echo a", 1, {"/dev/null/logs"});
    CHECK(lines_of("mpirun -q -n 2 false; echo $?") == Lines{"1"});
}

}  // namespace harness
