// The formats are in cgroups(7), proc_pid_mountinfo(5) and the kernel's admin-guide/cgroup-v2.
#include "support/cgroup.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <string_view>
#include <vector>

#include "support/posix.hpp"
#include "support/text.hpp"

namespace minimpi::cgroup {
namespace {

constexpr std::uint64_t unlimited = std::numeric_limits<std::int64_t>::max();

struct Group {
    int version = 2;
    /// Within its hierarchy, without a slash at the end.
    std::string path;
};

bool lists(std::string_view list, std::string_view word) { return std::ranges::count(split(list, ","), word) > 0; }

std::string without_last_slash(std::string path) {
    if (path.ends_with('/')) path.pop_back();
    return path;
}

/// A controller that no hierarchy of version 1 names belongs to the one of version 2.
Group group_for(std::string_view controller, const std::string& root) {
    Group group;
    for (const std::string& line : split(read_small_file(root + "/proc/self/cgroup"), "\n")) {
        const std::size_t start = line.find(':') + 1;
        const std::size_t end = line.find(':', start);
        const std::string controllers = line.substr(start, end - start);
        if (lists(controllers, controller)) return {1, without_last_slash(line.substr(end + 1))};
        if (controllers.empty()) group.path = without_last_slash(line.substr(end + 1));
    }
    return group;
}

/// The kernel writes white space and backslashes in a mount's paths as a backslash and three octal digits.
std::string mount_path(std::string field) {
    for (std::size_t at = 0; (at = field.find('\\', at)) != std::string::npos && at + 4 <= field.size(); ++at) {
        field.replace(at, 4, 1, static_cast<char>(std::strtol(field.substr(at + 1, 3).c_str(), nullptr, 8)));
    }
    return without_last_slash(field);
}

/// The folders of `group` and of the groups above it, as far as any mount shows them. Each ends with a slash.
std::vector<std::string> folders_of(const Group& group, std::string_view controller, const std::string& root) {
    std::vector<std::string> folders;
    // Such a group lies outside this process's namespace, and so outside all that is mounted in it.
    if ((group.path + '/').starts_with("/../")) return folders;
    for (const std::string& line : split(read_small_file(root + "/proc/self/mountinfo"), "\n")) {
        if (line.find(group.version == 1 ? " - cgroup " : " - cgroup2 ") == std::string::npos) continue;
        const std::vector<std::string> fields = split(line, " ");
        if (fields.size() < 5 || (group.version == 1 && !lists(fields.back(), controller))) continue;
        const std::string top = mount_path(fields[3]);
        if (!(group.path + '/').starts_with(top + '/')) continue;
        folders.push_back(root + mount_path(fields[4]) + '/');
        for (const std::string& name : split(group.path.substr(top.size()), "/")) {
            folders.push_back(folders.back() + name + '/');
        }
    }
    return folders;
}

std::vector<std::string> words_in(const std::string& file) { return split(read_small_file(file), " \n"); }

/// "No limit" is written as "max", as -1 or as a huge number.
std::uint64_t limit_at(const std::vector<std::string>& words, std::size_t index) {
    const std::int64_t number = index < words.size() ? parse_integer(words[index]).value_or(-1) : -1;
    return number < 0 ? unlimited : number;
}

std::uint64_t limit_in(const std::string& file) { return limit_at(words_in(file), 0); }

std::uint64_t limit_named(const std::vector<std::string>& words, std::string_view name) {
    return limit_at(words, std::ranges::find(words, name) - words.begin() + 1);
}

}  // namespace

std::optional<int> cpu_quota(const std::string& root) {
    const Group group = group_for("cpu", root);
    std::uint64_t cpus = unlimited;
    for (const std::string& folder : folders_of(group, "cpu", root)) {
        const std::vector<std::string> words = words_in(folder + (group.version == 1 ? "cpu.cfs_quota_us" : "cpu.max"));
        const std::uint64_t quota = limit_at(words, 0);
        if (quota == unlimited) continue;
        const std::uint64_t period = group.version == 1 ? limit_in(folder + "cpu.cfs_period_us") : limit_at(words, 1);
        if (period != unlimited && period != 0) cpus = std::min(cpus, (quota + period - 1) / period);
    }
    if (cpus == unlimited) return std::nullopt;
    return static_cast<int>(std::clamp<std::uint64_t>(cpus, 1, std::numeric_limits<int>::max()));
}

std::uint64_t usable_memory(std::uint64_t ram, std::uint64_t swap, const std::string& root) {
    const Group group = group_for("memory", root);
    const std::vector<std::string> folders = folders_of(group, "memory", root);
    if (group.version == 1 && !folders.empty()) {
        // These figures take in the groups above, also those that a container does not mount.
        const std::vector<std::string> figures = words_in(folders.back() + "memory.stat");
        return std::min(std::min(ram, limit_named(figures, "hierarchical_memory_limit")) + swap,
                        limit_named(figures, "hierarchical_memsw_limit"));
    }
    for (const std::string& folder : folders) {
        ram = std::min(ram, limit_in(folder + "memory.max"));
        swap = std::min(swap, limit_in(folder + "memory.swap.max"));
    }
    return ram + swap;
}

}  // namespace minimpi::cgroup
