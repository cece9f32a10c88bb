#include "mpirun/plan/command_line.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "mpirun/plan/peer_options.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

using Unread = std::span<const std::string>;

/// "np" for "--np=4".
std::string option_name_in(std::string_view word) {
    word.remove_prefix(word.starts_with("--") ? 2 : 1);
    return std::string(word.substr(0, word.find('=')));
}

/// Takes the option off `words`, with a value for each of `names`.
Values take_values(Unread& words, std::string_view names) {
    const std::string& option = words.front();
    words = words.subspan(1);
    const std::size_t count = split(names, " ").size();
    Values values;
    if (const std::size_t equals = option.find('='); equals != option.npos) values.push_back(option.substr(equals + 1));
    if (values.size() > count) throw UsageError(text("{} takes no value", quote(option)));
    while (values.size() < count) {
        const std::size_t equals = values.size() == 1 && names == "NAME VALUE" ? values[0].find('=') : option.npos;
        if (equals != option.npos) return {values[0].substr(0, equals), values[0].substr(equals + 1)};
        if (words.empty()) throw UsageError(text("{} is missing its {}. See mpirun --help", quote(option), names));
        values.push_back(words.front());
        words = words.subspan(1);
    }
    return values;
}

void check_same_for_all_programs(const Option& option, const Values& values, Draft& draft) {
    const std::size_t program = draft.request.programs.size();
    auto& [first_program, given] =
        draft.job_wide_options.try_emplace(option.spellings, program, std::set<Values>()).first->second;
    if (!given.insert(values).second || program == first_program) return;
    const std::string name = split(option.spellings, " ")[0];
    if (!is_one_of(name, "-ppn --map-by --bind-to")) {
        throw UsageError(
            text("{} holds for the whole job, so programs cannot differ in it. Use -host or --rankfile", name));
    }
    const std::string warning = text(
        "{} holds for the whole job, so the last one counts. For programs to differ, use -host or --rankfile", name);
    if (std::ranges::count(draft.request.warnings, warning) == 0) draft.request.warnings.push_back(warning);
}

[[noreturn]] void throw_unknown_option(const std::string& word) {
    std::map<std::string, std::string> shown;
    const auto add = [&](std::string_view spellings) {
        for (const std::string& spelling : split(spellings, " ")) shown.emplace(option_name_in(spelling), spelling);
    };
    for (const OptionGroup& group : option_groups()) {
        for (const Option& option : group.options) add(option.spellings);
    }
    for (const Synonym& synonym : synonyms()) add(synonym.spellings);
    std::vector<std::string_view> names;
    names.reserve(shown.size());
    for (const auto& entry : shown) names.push_back(entry.first);
    const std::string guess(nearest(option_name_in(word).substr(0, 64), names));
    throw UsageError(text("unknown option {}. {}", quote(word),
                          guess.empty() ? "See mpirun --help" : text("Did you mean {}?", shown.at(guess))));
}

void apply_first_option(Unread& words, Draft& draft) {
    const std::string& word = words.front();
    const std::string one_dash = "-" + option_name_in(word);
    const std::string two_dashes = "-" + one_dash;
    const auto is_spelt = [&](std::string_view spellings) {
        return is_one_of(one_dash, spellings) || is_one_of(two_dashes, spellings);
    };
    for (const OptionGroup& group : option_groups()) {
        for (const Option& option : group.options) {
            if (!is_spelt(option.spellings)) continue;
            const Values values = take_values(words, option.values);
            if (group.job_wide) check_same_for_all_programs(option, values, draft);
            return option.apply(draft, values);
        }
    }
    for (const Synonym& synonym : synonyms()) {
        if (!is_spelt(synonym.spellings)) continue;
        const Values values = take_values(words, synonym.values);
        std::vector<std::string> ours = split(synonym.stands_for, " ");
        try {
            if (values.size() < 2 || ours.empty())
                return apply_with_value(synonym.stands_for, values.empty() ? "" : values[0], draft);
            apply_options({ours[0], values[0], values[1]}, draft);
            return;
        } catch (const UsageError& error) {
            throw UsageError(text("{}: {}", quote(word), error.what()));
        }
    }
    for (const Refusal& refusal : refused_options()) {
        if (is_spelt(refusal.spellings)) throw UsageError(text("{} is not supported. {}", quote(word), refusal.advice));
    }
    throw_unknown_option(word);
}

}  // namespace

std::vector<std::string> apply_options(const std::vector<std::string>& words, Draft& draft) {
    Unread rest = words;
    while (!rest.empty() && rest[0].starts_with('-') && rest[0] != "--") apply_first_option(rest, draft);
    if (!rest.empty() && rest[0] == "--") rest = rest.subspan(1);
    return {rest.begin(), rest.end()};
}

void apply_with_value(std::string_view options, const std::string& value, Draft& draft) {
    std::vector<std::string> words = split(options, " ");
    for (std::string& word : words) {
        if (const std::size_t braces = word.find("{}"); braces != word.npos) word.replace(braces, 2, value);
    }
    apply_options(words, draft);
}

void apply_command_line(const std::vector<std::string>& words, Draft& draft) {
    for (auto first = words.begin();; ++first) {
        const auto last = std::find(first, words.end(), ":");
        std::vector<std::string> program = apply_options({first, last}, draft);
        draft.current().program.arguments = std::move(program);
        if (last == words.end()) return;
        first = last;
        draft.request.programs.emplace_back();
    }
}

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
