#include "mpirun/plan/help.hpp"

#include "mpirun/plan/options.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {

std::string help_text() {
    constexpr std::size_t column = 30;
    std::string help =
        "Usage: mpirun [OPTIONS] PROGRAM [ARGUMENTS] [: [OPTIONS] PROGRAM [ARGUMENTS]]...\n"
        "Runs an MPI job. Options take one dash or two. See man mpirun for more.\n";
    for (const OptionGroup& group : option_groups()) {
        if (!group.in_help) continue;
        help += text("\n{}:\n", group.purpose);
        for (const Option& option : group.options) {
            std::string usage;
            for (const std::string& spelling : split(option.spellings, " "))
                usage += (usage.empty() ? "  " : ", ") + spelling;
            if (!option.values.empty()) usage += text(" {}", option.values);
            if (usage.size() >= column) {
                help += usage + "\n";
                usage.clear();
            }
            help += text("{:{}}{}\n", usage, column, option.meaning);
        }
    }
    return help;
}

std::string settings_text(const Environment& environment) {
    std::string list;
    for (const Setting& setting : setting_table()) {
        const std::optional<std::string> value = environment.get(std::string(setting.name));
        list += text("{}={}{}\n    {}\n", setting.name, value.value_or(std::string(setting.default_value)),
                     value ? "" : "  (default)", setting.meaning);
    }
    return list;
}

}  // namespace minimpi::launcher
