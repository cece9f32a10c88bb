#include "transports/liveness.hpp"

#include <thread>

#include "tests/harness/catch.hpp"

namespace minimpi::transports {
namespace {

using namespace std::chrono_literals;

TEST_CASE("A timer counts neither the time for which its process was stopped nor what is excused") {
    Settings settings;
    settings.network_timeout = 0.6;
    Liveness liveness(settings);
    Liveness::Timer timer(liveness);
    timer.start();

    std::this_thread::sleep_for(700ms);
    REQUIRE(liveness.tick());
    CHECK(timer.elapsed() == 500ms);
    CHECK_FALSE(timer.expired());

    timer.start();
    std::this_thread::sleep_for(Liveness::tick_interval);
    REQUIRE(liveness.tick());
    CHECK(timer.expired());

    timer.excuse(1h);
    CHECK(timer.elapsed() == 0ms);
    timer.stop();
    timer.start(1s);
    CHECK(timer.expired());
    timer.stop();
    CHECK_FALSE(timer.expired());
}

}  // namespace
}  // namespace minimpi::transports
