// The MINIMPI_* environment variables. One table drives parsing, `mpirun --settings` and the manual.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace minimpi {

/// Both ends are included. 0 to 0 leaves the choice to the kernel.
struct PortRange {
    std::uint16_t low = 0;
    std::uint16_t high = 0;
};

/// Each member is described by its row in `setting_table()`.
struct Settings {
    static constexpr int most_vcis = 16;

    std::vector<std::string> transports;
    bool single_copy{};
    bool preconnect{};
    std::optional<int> vcis;
    double network_timeout{};
    double connect_timeout{};
    double join_timeout{};
    std::vector<std::string> tcp_interfaces;
    PortRange tcp_ports;
    bool tcp_encryption{};
    bool end_deadlocks{};
    double hang_warning{};
    bool check{};
    bool shuffle{};
    bool translate{};
    bool share_cpus{};
    std::size_t tree_width{};
    std::vector<std::string> log;
};

struct Setting {
    std::string_view name;
    std::string_view default_value;
    std::string_view meaning;
    /// Stores `value`, or throws std::invalid_argument that says what the setting takes.
    void (*parse)(Settings& into, std::string_view value);
};

/// A variable has a value that its setting does not take. The message names both.
struct BadSetting : std::runtime_error {
    using std::runtime_error::runtime_error;
};

std::span<const Setting> setting_table();

/// Reads settings from a null-terminated list of NAME=value entries. Throws BadSetting.
Settings parse_settings(const char* const* environment);

/// The settings of this process, read from its environment on first use. Throws BadSetting.
const Settings& settings();

// The setting is a row of `setting_table()`. Calls of these two and the first of `settings()` must not overlap.

/// The text that `settings()` has read, or would read now. Valid until the next call of either function.
std::string_view value_of(const Setting& setting);

/// Puts `value` in the place of the environment's, unless it is too late, and returns whether it did. Throws
/// BadSetting.
bool override_setting(const Setting& setting, std::string_view value);

}  // namespace minimpi
