#include "mpirun/coordinator/console.hpp"
#include "tests/harness/catch.hpp"

namespace minimpi::launcher {
namespace {

struct Merging {
    LineMerger merger{[](LineMerger::Source source) { return std::to_string(source.first) + ":"; }, 0};

    std::string add(int rank, std::string_view bytes) {
        merger.add({rank, Stream::output}, bytes);
        return merger.take();
    }

    std::string wait(int ticks) {
        while (ticks-- > 0 && merger.waiting()) merger.tick();
        return merger.take();
    }
};

}  // namespace

TEST_CASE_METHOD(Merging, "a line that comes in pieces stays whole") {
    CHECK(add(1, "a\nb") == "1:a\n");
    CHECK(add(2, "c\n") == "2:c\n");
    CHECK(add(1, "b\n\n") == "1:bb\n1:\n");
    CHECK(!merger.waiting());
}

TEST_CASE_METHOD(Merging, "one unfinished line is shown, and others wait for its end") {
    CHECK(add(1, "working").empty());
    CHECK(add(2, "working").empty());
    CHECK(wait(100) == "1:working");
    CHECK(add(1, ".") == ".");
    CHECK(add(2, " done\n").empty());
    CHECK(add(1, " done\n") == " done\n2:working done\n");
}

TEST_CASE_METHOD(Merging, "lines do not wait for ever behind a prompt") {
    add(1, "Name?");
    CHECK(wait(2) == "1:Name?");
    CHECK(add(2, "news\n").empty());
    CHECK(wait(10) == "\n2:news\n");
    CHECK(add(1, "Hello\n") == "1:Hello\n");
}

TEST_CASE_METHOD(Merging, "the reading rank's prompt does not wait for ever either") {
    add(1, "working");
    wait(2);
    add(0, "Name?");
    CHECK(wait(10) == "\n0:Name?");
}

TEST_CASE_METHOD(Merging, "a rank's errors do not wait for its own prompt") {
    add(0, "Name?");
    wait(2);
    merger.add({0, Stream::error}, "too long\n");
    CHECK(merger.take() == "\n0:too long\n");
}

TEST_CASE_METHOD(Merging, "an endless line takes bounded memory") {
    const std::string piece(MiB + 1, 'x');
    CHECK(add(1, piece).size() == piece.size() + 2);
    CHECK(add(2, piece + "\n").size() == piece.size() + 4);
}

TEST_CASE_METHOD(Merging, "last lines without a newline are kept apart") {
    add(1, "a");
    add(2, "b");
    merger.end_all();
    CHECK(merger.take() == "1:a\n2:b");
}

}  // namespace minimpi::launcher
