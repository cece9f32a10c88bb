#include "mpirun/plan/host_list.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

constexpr std::size_t longest_host_line = 4096;

bool is_ipv6_literal(std::string_view word) {
    in6_addr address{};
    return ::inet_pton(AF_INET6, std::string(word.substr(0, word.find('%'))).c_str(), &address) == 1;
}

/// Names become arguments of ssh, which must not take them for options.
std::string checked_name(std::string_view name, std::string_view what, std::string_view punctuation) {
    const auto allowed = [&](unsigned char c) { return std::isalnum(c) || punctuation.find(c) != punctuation.npos; };
    if (!name.empty() && name.size() <= 255 && name[0] != '-' && std::ranges::all_of(name, allowed)) {
        return std::string(name);
    }
    throw UsageError(text("{} is not a {} name", quote(name), what));
}

std::string user_name(std::string_view name) { return checked_name(name, "user", "-._@$\\"); }

void apply_host_attribute(HostEntry& host, std::string_view word) {
    const std::size_t equals = word.find('=');
    std::string key = lower_case(word.substr(0, equals));
    std::ranges::replace(key, '-', '_');
    const std::string_view value = equals == word.npos ? "" : word.substr(equals + 1);
    if (is_one_of(key, "slots count cpu")) {
        if (host.slots) throw UsageError("the slots are given twice");
        host.slots = parse_count(value, key, 0);
    } else if (is_one_of(key, "max_slots slots_max max_count count_max max_cpu cpu_max")) {
        host.max_slots = parse_count(value, key, 0);
    } else if (is_one_of(key, "user username user_name")) {
        host.user = user_name(value);
    } else if (key == "port") {
        const std::int64_t port = parse_integer(value).value_or(0);
        if (port < 1 || port > 65535) throw UsageError(text("port is {}, but must be from 1 to 65535", quote(value)));
        host.port = static_cast<int>(port);
    } else if (key == "binding") {
        throw UsageError("binding= is not supported. Use --bind-to for all hosts, or --rankfile");
    } else if (key == "ifhn") {
        throw UsageError("ifhn= is not supported. Choose the network with -iface");
    } else {
        throw UsageError(
            text("{} is none of slots=N, max_slots=N, port=N and user=NAME; a line names one host", quote(word)));
    }
}

HostEntry parse_host_line(const std::vector<std::string>& words) {
    // Open MPI takes a rank file for a host file too.
    if (words[0] == "rank" && words.size() > 1 && std::isdigit(static_cast<unsigned char>(words[1][0]))) {
        HostEntry host = parse_host(words[1].substr(words[1].find('=') + 1));
        host.slots = 1;
        return host;
    }
    HostEntry host = parse_host(words[0]);
    for (const std::string& word : std::span(words).subspan(1)) apply_host_attribute(host, word);
    if (!host.slots) host.slots = host.max_slots;
    if (host.max_slots && *host.slots > *host.max_slots) throw UsageError("slots is more than max_slots");
    return host;
}

/// Takes out what is between /* and */, which may be on different lines.
std::string without_block_comments(std::string_view line, bool& in_comment) {
    std::string kept;
    for (;;) {
        const std::size_t mark = line.find(in_comment ? "*/" : "/*");
        if (!in_comment) {
            const std::string_view before = line.substr(0, mark);
            kept.append(before).append(" ");
            if (before.find('#') != before.npos || before.find("//") != before.npos) return kept;
        }
        if (mark == line.npos) return kept;
        line.remove_prefix(mark + 2);
        in_comment = !in_comment;
    }
}

}  // namespace

HostEntry parse_host(std::string_view word) {
    if (word.starts_with('+')) {
        throw UsageError(
            text("only a rank file can name a host by its number, as {} does. Write its name", quote(word)));
    }
    if (word.starts_with('^') || word.starts_with('!')) {
        throw UsageError(text("only a host file can leave a host out, as {} does. List the others", quote(word)));
    }
    HostEntry host;
    if (const std::size_t at = word.rfind('@'); at != word.npos) {
        host.user = user_name(word.substr(0, at));
        word.remove_prefix(at + 1);
    }
    const std::size_t colon = word.rfind(':');
    if (colon != word.npos && !word.ends_with(']') && !is_ipv6_literal(word)) {
        const std::string_view slots = word.substr(colon + 1);
        host.all_slots = slots == "*" || slots == "auto";
        if (!host.all_slots) host.slots = parse_count(slots, "the number of slots", 0);
        word = word.substr(0, colon);
    }
    if (word.starts_with('[') && word.ends_with(']')) word = word.substr(1, word.size() - 2);
    host.name = checked_host_name(word);
    return host;
}

std::vector<std::string> words_of_host_line(std::string_view line) {
    const auto is_open = [](const std::string& word) {
        return word.ends_with('=') || (word.ends_with(':') && !is_ipv6_literal(word));
    };
    std::vector<std::string> words;
    for (const std::string& word : split(line.substr(0, std::min(line.find('#'), line.find("//"))), " \t")) {
        if (!words.empty() && (word.starts_with('=') || word.starts_with(':') || is_open(words.back()))) {
            words.back() += word;
        } else {
            words.push_back(word);
        }
    }
    return words;
}

std::vector<HostEntry> parse_host_list(std::string_view list) {
    std::vector<HostEntry> hosts;
    for (const std::string& word : split(list, ", \t\r\n")) hosts.push_back(parse_host(word));
    if (hosts.empty()) throw UsageError("the host list is empty");
    return hosts;
}

std::vector<HostEntry> parse_host_file(const TextFile& file) {
    std::vector<HostEntry> hosts;
    std::set<std::string> left_out;
    bool in_comment = false;
    for_each_line(file, longest_host_line, [&](std::string_view line) {
        std::vector<std::string> words = words_of_host_line(without_block_comments(line, in_comment));
        if (words.empty()) return;
        if (!words[0].starts_with('^')) return hosts.push_back(parse_host_line(words));
        words[0].erase(0, 1);
        left_out.insert(lower_case(parse_host_line(words).name));
    });
    if (in_comment) throw UsageError(text("{} {} has a /* without its */", file.kind, quote(file.name)));
    std::erase_if(hosts, [&](const HostEntry& host) { return left_out.contains(lower_case(host.name)); });
    if (hosts.empty()) throw UsageError(text("{} {} names no host", file.kind, quote(file.name)));
    return hosts;
}

std::vector<HostEntry> read_host_file(const std::string& path) {
    return parse_host_file(read_text_file("host file", path));
}

std::vector<HostEntry> line_by_line(std::vector<HostEntry> hosts) {
    for (HostEntry& host : hosts) {
        if (!host.all_slots) host.slots = host.slots.value_or(1);
        host.in_order = true;
    }
    return hosts;
}

std::string checked_host_name(std::string_view name) {
    return checked_name(name, "host", is_ipv6_literal(name) ? "-._:%" : "-._");
}

std::string short_host_name(std::string_view name) {
    const bool address = name.find_first_not_of("0123456789.") == name.npos || is_ipv6_literal(name);
    return lower_case(address ? name : name.substr(0, name.find('.')));
}

bool has_domain(std::string_view name) { return short_host_name(name).size() < name.size(); }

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
