#include "mpirun/plan/rank_file.hpp"

#include <map>

#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

constexpr std::size_t longest_rank_line = 4096;

/// One of "3", "3-5" and "*". Open MPI lets a letter say what is counted, as in "S0:C1".
CpuRange parse_cpu_range(std::string_view word, char letter) {
    if (word == "*") return {.first = 0, .last = CpuRange::all};
    std::string_view digits = word;
    if (!digits.empty() && std::tolower(static_cast<unsigned char>(digits[0])) == letter) digits.remove_prefix(1);
    const std::size_t dash = digits.find('-');
    const std::int64_t first = parse_integer(digits.substr(0, dash)).value_or(-1);
    const std::int64_t last = dash == digits.npos ? first : parse_integer(digits.substr(dash + 1)).value_or(-1);
    if (first < 0 || last < first || last >= most_cpus) {
        throw UsageError(text("{} is not a number below {}, or a range such as 0-3", quote(word), most_cpus));
    }
    return {.first = static_cast<int>(first), .last = static_cast<int>(last)};
}

/// `words` are "rank", "N=host" and perhaps "slot=list", where the list may have spaces in it.
std::pair<int, RankPlace> parse_rank_line(const std::vector<std::string>& words) {
    const std::size_t equals = words.size() > 1 ? words[1].find('=') : std::string::npos;
    if (lower_case(words[0]) != "rank" || equals == std::string::npos) {
        throw UsageError("a line reads like rank 0=HOST slot=0-3");
    }
    RankPlace place;
    const std::string host = words[1].substr(equals + 1);
    if (lower_case(host).starts_with("+n")) {
        place.host_number = parse_count(host.substr(2), "the number after +n", 0);
    } else {
        place.host = parse_host(host);
        if (place.host.slots || place.host.all_slots) throw UsageError("a rank's host has no number of slots");
    }
    if (words.size() > 2) {
        const std::string key = lower_case(words[2].substr(0, words[2].find('=') + 1));
        if (key != "slot=" && key != "slots=") throw UsageError(text("{} is not slot=CPUS", quote(words[2])));
        std::string list = words[2].substr(key.size());
        for (std::size_t word = 3; word < words.size(); ++word) {
            const bool joined = words[word].find_first_of(",;") == 0 || list.ends_with(',') || list.ends_with(';');
            if (!joined) throw UsageError(text("{} follows the rank's CPUs", quote(words[word])));
            list += words[word];
        }
        place.cpus = parse_cpu_list(list);
    }
    return {parse_count(words[1].substr(0, equals), "the rank", 0), std::move(place)};
}

}  // namespace

std::vector<CpuRange> parse_cpu_list(std::string_view list) {
    std::vector<CpuRange> ranges;
    for (const std::string& group : split(list, ";")) {
        std::optional<int> socket;
        for (const std::string& item : split(group, ",")) {
            const std::size_t colon = item.find(':');
            if (colon != item.npos) {
                const CpuRange sockets = parse_cpu_range(item.substr(0, colon), 's');
                if (sockets.first != sockets.last) throw UsageError("name one socket at a time, as in 0:1;1:1");
                socket = sockets.first;
            }
            ranges.push_back(parse_cpu_range(item.substr(colon + 1), 'c'));
            ranges.back().socket = socket;
        }
    }
    if (ranges.empty()) throw UsageError("the list of CPUs is empty");
    return ranges;
}

std::vector<RankPlace> parse_rank_file(const TextFile& file) {
    std::map<int, RankPlace> by_rank;
    for_each_line(file, longest_rank_line, [&](std::string_view line) {
        const std::vector<std::string> words = words_of_host_line(line);
        if (words.empty()) return;
        const auto [entry, is_new] = by_rank.insert(parse_rank_line(words));
        if (!is_new) throw UsageError(text("rank {} has a line already", entry->first));
    });
    std::vector<RankPlace> places;
    for (auto& [rank, place] : by_rank) {
        if (rank == std::ssize(places)) places.push_back(std::move(place));
    }
    if (places.empty() || places.size() < by_rank.size()) {
        throw UsageError(text("{} {} has no line for rank {}", file.kind, quote(file.name), places.size()));
    }
    return places;
}

}  // namespace minimpi::launcher
