#include "mpirun/plan/host_list.hpp"

#include <arpa/inet.h>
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
namespace {

constexpr std::size_t largest_host_file = 16 * MiB;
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

/// [user@]host[:slots], where an IPv6 literal needs brackets only if slots follow.
HostEntry parse_host(std::string_view word) {
    HostEntry host;
    if (const std::size_t at = word.rfind('@'); at != word.npos) {
        host.user = user_name(word.substr(0, at));
        word.remove_prefix(at + 1);
    }
    const std::size_t colon = word.rfind(':');
    if (colon != word.npos && !word.ends_with(']') && !is_ipv6_literal(word)) {
        host.slots = parse_count(word.substr(colon + 1), "the number of slots", 0);
        word = word.substr(0, colon);
    }
    if (word.starts_with('[') && word.ends_with(']')) word = word.substr(1, word.size() - 2);
    host.name = checked_host_name(word);
    return host;
}

void apply_host_attribute(HostEntry& host, std::string_view word) {
    const std::size_t equals = word.find('=');
    const std::string key = lower_case(word.substr(0, equals));
    const std::string_view value = equals == word.npos ? "" : word.substr(equals + 1);
    if (key == "slots" || key == "count" || key == "cpu") {
        if (host.slots) throw UsageError("the slots are given twice");
        host.slots = parse_count(value, key, 0);
    } else if (key == "max_slots" || key == "max-slots") {
        host.max_slots = parse_count(value, key, 0);
    } else if (key == "user" || key == "username") {
        host.user = user_name(value);
    } else if (key == "port") {
        host.port = parse_count(value, key);
        if (host.port > 65535) throw UsageError("a port is at most 65535");
    } else {
        throw UsageError(
            text("{} is none of slots=N, max_slots=N, port=N and user=NAME; a line names one host", quote(word)));
    }
}

/// The words of a line, with `slots = 4` and `host : 4` put together again.
std::vector<std::string> words_of_host_line(std::string_view line) {
    std::vector<std::string> words;
    for (const std::string& word : split(line.substr(0, line.find('#')), " \t")) {
        const auto is_open = [](const std::string& w) {
            return w.ends_with('=') || (w.ends_with(':') && !is_ipv6_literal(w));
        };
        if (!words.empty() && (word.starts_with('=') || word.starts_with(':') || is_open(words.back()))) {
            words.back() += word;
        } else {
            words.push_back(word);
        }
    }
    return words;
}

void parse_host_line(std::string_view line, std::vector<HostEntry>& hosts) {
    if (line.size() > longest_host_line) throw UsageError(text("the line is over {} bytes long", longest_host_line));
    if (line.find('\0') != line.npos) throw UsageError("this is not plain text; save the file as ASCII or UTF-8");
    // Files that were joined have a byte-order mark on later lines too.
    if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
    const std::vector<std::string> words = words_of_host_line(line);
    if (words.empty()) return;
    HostEntry host = parse_host(words[0]);
    for (const std::string& word : std::span(words).subspan(1)) apply_host_attribute(host, word);
    if (!host.slots) host.slots = host.max_slots;
    if (host.max_slots && *host.slots > *host.max_slots) throw UsageError("slots is more than max_slots");
    hosts.push_back(std::move(host));
}

}  // namespace

std::vector<HostEntry> parse_host_list(std::string_view list) {
    std::vector<HostEntry> hosts;
    for (const std::string& word : split(list, ", \t\r\n")) hosts.push_back(parse_host(word));
    if (hosts.empty()) throw UsageError("the host list is empty");
    return hosts;
}

std::vector<HostEntry> parse_host_file(std::string_view content, std::string_view file_name) {
    std::vector<HostEntry> hosts;
    for (int number = 1; !content.empty(); ++number) {
        const std::string_view line = content.substr(0, content.find_first_of("\r\n"));
        content.remove_prefix(line.size());
        if (!content.empty()) content.remove_prefix(content.starts_with("\r\n") ? 2 : 1);
        try {
            parse_host_line(line, hosts);
        } catch (const UsageError& error) {
            throw UsageError(text("host file {}, line {}: {}", quote(file_name), number, error.what()));
        }
    }
    if (hosts.empty()) throw UsageError(text("host file {} names no host", quote(file_name)));
    return hosts;
}

std::vector<HostEntry> read_host_file(const std::string& path) {
    const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string content;
    std::array<char, 64 * KiB> block;
    for (;;) {
        const ssize_t size = file ? ::read(file.get(), block.data(), block.size()) : -1;
        if (size < 0) throw UsageError(text("cannot read host file {}: {}", quote(path), std::strerror(errno)));
        if (size == 0) return parse_host_file(content, path);
        content.append(block.data(), size);
        if (content.size() > largest_host_file) {
            throw UsageError(text("host file {} is over {} MiB long", quote(path), largest_host_file / MiB));
        }
    }
}

std::string checked_host_name(std::string_view name) {
    return checked_name(name, "host", is_ipv6_literal(name) ? "-._:%" : "-._");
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

}  // namespace minimpi::launcher
