// When a transport gives a peer up: after MINIMPI_NETWORK_TIMEOUT without a sign of progress.
//
// Only time for which this process has run is counted, so a job that is stopped and continued loses nobody. What a sign
// of progress is, each transport says for itself.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "support/settings.hpp"
#include "support/text.hpp"

namespace minimpi::transports {

/// A transport has one, under its mutex.
class Liveness {
public:
    using Clock = std::chrono::steady_clock;
    using Duration = Clock::duration;

    static constexpr std::chrono::milliseconds tick_interval{125};

    /// How long a transport that closes waits for its peers to have its goodbyes.
    static constexpr std::chrono::seconds time_for_goodbyes{1};

    /// How long something has been awaited from a peer in vain.
    class Timer {
    public:
        explicit Timer(const Liveness& liveness) : liveness_(liveness) {}

        /// Unless it runs already. `ago` dates the start back.
        void start(Duration ago = {}) { since_ = since_.value_or(liveness_.now() - ago); }
        /// On a sign of progress, or when nothing is awaited any more.
        void stop() { since_.reset(); }
        /// Takes off time that is not the network's fault.
        void excuse(Duration time) {
            if (since_) since_ = std::min(*since_ + time, liveness_.now());
        }

        Duration elapsed() const { return since_ ? liveness_.now() - *since_ : Duration{}; }
        /// Whether it is time to give the peer up.
        bool expired() const { return since_ && elapsed() >= liveness_.timeout(); }

    private:
        const Liveness& liveness_;
        std::optional<Duration> since_;
    };

    explicit Liveness(const Settings& settings)
        : timeout_(std::chrono::duration_cast<Duration>(std::chrono::duration<double>(settings.network_timeout))) {}

    /// Advances `now` if a tick is due, and returns whether it was. The transport then reviews its channels.
    bool tick() {
        const Clock::time_point time = Clock::now();
        if (time - last_tick_ < tick_interval) return false;
        now_ += std::min(time - std::exchange(last_tick_, time), longest_tick);
        return true;
    }

    /// Advances in ticks, and stands still while this process is stopped.
    Duration now() const { return now_; }
    Duration timeout() const { return timeout_; }

    /// The reason for a report of a timer that has expired.
    std::string timed_out(std::string_view what = "nothing has got through") const {
        return text("{} for {:g} s (MINIMPI_NETWORK_TIMEOUT)", what, std::chrono::duration<double>(timeout_).count());
    }

private:
    /// A longer gap between ticks means that this process was stopped.
    static constexpr Duration longest_tick = std::chrono::milliseconds(500);

    Duration timeout_;
    Duration now_{};
    Clock::time_point last_tick_ = Clock::now();
};

}  // namespace minimpi::transports
