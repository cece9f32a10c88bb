#include "mpirun/plan/option_files.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "mpirun/plan/command_line.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

constexpr std::size_t longest_option_line = 128 * KiB;
constexpr std::size_t most_programs = 16384;

std::vector<std::string> words_of_option_line(std::string_view line) {
    std::istringstream stream{std::string(line)};
    std::vector<std::string> words;
    while (!(stream >> std::ws).eof() && stream.peek() != '#') {
        if (!(stream >> std::quoted(words.emplace_back()))) throw UsageError("a quote is not closed");
    }
    if (!words.empty() && words[0].starts_with("//")) words.clear();
    return words;
}

void for_each_command(const TextFile& file, const std::function<void(const std::vector<std::string>&)>& apply) {
    std::vector<std::string> words;
    for_each_line(file, longest_option_line, [&](std::string_view line) {
        const std::vector<std::string> more = words_of_option_line(line);
        words.insert(words.end(), more.begin(), more.end());
        if (!more.empty() && more.back() == "\\") return words.pop_back();
        if (!words.empty()) apply(std::exchange(words, {}));
    });
    if (!words.empty()) throw UsageError(text("the last line of {} {} ends in \\", file.kind, quote(file.name)));
}

/// `key = value`, with or without the spaces.
std::vector<std::string> as_mca_option(const std::vector<std::string>& words) {
    std::string line;
    for (const std::string& word : words)
        line += (line.empty() || line.ends_with('=') || word.starts_with('=') ? "" : " ") + word;
    const std::size_t equals = line.find('=');
    if (equals == line.npos || line.find(' ') < equals)
        throw UsageError("a line has -x and --mca options, or reads key = value");
    return {"--mca", line.substr(0, equals), line.substr(equals + 1)};
}

}  // namespace

void apply_app_file(const TextFile& file, Draft& draft) {
    std::vector<ProgramRequest>& programs = draft.request.programs;
    const bool only_options = !draft.current().program.arguments.empty();
    // The command line's hosts are the job's, from which a line's own pick.
    if (!only_options && programs[0].host_file.empty()) {
        programs[0].host_file = std::exchange(programs[0].host_list, {});
        for (HostEntry& host : programs[0].host_file) {
            if (!host.all_slots) host.slots = host.slots.value_or(1);
        }
    }
    const ProgramRequest common{.program = draft.current().program, .forwarding = draft.current().forwarding};
    draft.in_app_file = !only_options;
    for_each_command(file, [&](const std::vector<std::string>& words) {
        for (auto first = words.begin(); first != words.end();) {
            const auto last = std::find(first, words.end(), ":");
            if (!only_options && !draft.current().program.arguments.empty()) programs.push_back(common);
            if (programs.size() > most_programs) throw UsageError(text("that is more than {} programs", most_programs));
            // Options without a program go with the next one.
            std::vector<std::string> program = apply_options({first, last}, draft);
            if (only_options && !program.empty()) throw UsageError("the command line names a program too");
            if (!only_options) draft.current().program.arguments = std::move(program);
            first = last == words.end() ? last : last + 1;
        }
    });
    if (draft.current().program.arguments.empty()) {
        throw UsageError(text("{} {} does not end with a program", file.kind, quote(file.name)));
    }
}

void apply_tune_file(const TextFile& file, Draft& draft) {
    for_each_command(file, [&](const std::vector<std::string>& line) {
        const std::vector<std::string> words = line[0].starts_with('-') ? line : as_mca_option(line);
        for (auto option = words.begin(); option != words.end();) {
            const std::string_view name = std::string_view(*option).substr(option->starts_with("--") ? 1 : 0);
            const int values = name == "-x" ? 1 : is_one_of(name, "-mca -gmca -omca -prtemca -pmixmca") ? 2 : 0;
            if (values == 0) throw UsageError(text("{} is neither -x nor --mca", quote(*option)));
            const auto end = option + std::min<std::ptrdiff_t>(1 + values, words.end() - option);
            apply_options({option, end}, draft);
            option = end;
        }
    });
}

}  // namespace minimpi::launcher
