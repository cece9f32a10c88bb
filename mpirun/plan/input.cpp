#include "mpirun/plan/input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "support/bytes.hpp"
#include "support/posix.hpp"
#include "support/process_name.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {

TextFile read_text_file(std::string_view kind, const std::string& path) {
    constexpr std::size_t largest_file = 16 * MiB;
    const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    TextFile file{kind, path};
    std::array<char, 64 * KiB> block;
    for (;;) {
        const ssize_t size = fd ? ::read(fd.get(), block.data(), block.size()) : -1;
        if (size < 0) throw UsageError(text("cannot read {} {}: {}", kind, quote(path), std::strerror(errno)));
        if (size == 0) return file;
        file.content.append(block.data(), size);
        if (file.content.size() > largest_file) {
            throw UsageError(text("{} {} is over {} MiB long", kind, quote(path), largest_file / MiB));
        }
    }
}

void for_each_line(const TextFile& file, std::size_t longest_line, const std::function<void(std::string_view)>& parse) {
    std::string_view rest = file.content;
    for (int number = 1; !rest.empty(); ++number) {
        std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
        rest.remove_prefix(line.size());
        if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
        // Files that were joined have a byte-order mark on later lines too.
        if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
        try {
            if (line.size() > longest_line) throw UsageError(text("the line is over {} bytes long", longest_line));
            if (line.find('\0') != line.npos) {
                throw UsageError("this is not plain text; save the file as ASCII or UTF-8");
            }
            parse(line);
        } catch (const UsageError& error) {
            throw UsageError(text("{} {}, line {}: {}", file.kind, quote(file.name), number, error.what()));
        }
    }
}

int parse_count(std::string_view word, std::string_view what, int least) {
    const std::int64_t count = parse_integer(word).value_or(-1);
    if (count >= least && count <= max_job_size) return static_cast<int>(count);
    throw UsageError(
        text("{} is {}, but must be a whole number from {} to {}", what, quote(word), least, max_job_size));
}

std::string lower_case(std::string_view word) {
    std::string lower(word);
    for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return lower;
}

bool is_one_of(std::string_view word, std::string_view words) {
    while (!words.empty()) {
        const std::string_view first = words.substr(0, words.find(' '));
        if (first == word) return true;
        words.remove_prefix(std::min(first.size() + 1, words.size()));
    }
    return false;
}

bool means_no(std::string_view value) {
    return is_one_of(lower_case(value), "0 f false n no off none disable disabled");
}

namespace {

std::string date_and_time() {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::array<char, 64> date{};
    std::strftime(date.data(), date.size(), "%a %b %e %T %Y", ::localtime_r(&now, &local));
    return date.data();
}

}  // namespace

std::string expand_output_pattern(std::string_view pattern, const OutputOrigin& origin) {
    std::string expanded;
    for (std::size_t at = 0; at < pattern.size(); ++at) {
        if (pattern[at] != '%') {
            expanded += pattern[at];
            continue;
        }
        switch (++at < pattern.size() ? pattern[at] : '\0') {
            case 'r': expanded += std::to_string(origin.rank); break;
            case 'h': expanded += origin.host; break;
            case 'p': expanded += std::to_string(origin.host_number); break;
            case 'g': expanded += '0'; break;
            case 't': expanded += std::to_string(std::time(nullptr) - origin.job_start); break;
            case 's': expanded += origin.stream == Stream::error ? "stderr" : "stdout"; break;
            case 'T': expanded += date_and_time(); break;
            case '%': expanded += '%'; break;
            default:
                throw UsageError(text("a pattern takes %r, %h, %p, %g, %t, %s, %T and %%, unlike {}", quote(pattern)));
        }
    }
    return expanded;
}

std::string escape_output_pattern(std::string_view literal) {
    std::string pattern;
    for (const char c : literal) pattern.append(c == '%' ? 2 : 1, c);
    return pattern;
}

}  // namespace minimpi::launcher
