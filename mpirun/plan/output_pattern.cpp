#include "mpirun/plan/output_pattern.hpp"

#include <array>

#include "mpirun/plan/input.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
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
