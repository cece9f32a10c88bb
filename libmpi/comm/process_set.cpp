#include "libmpi/comm/process_set.hpp"

#include <strings.h>

#include "libmpi/runtime/process.hpp"

namespace minimpi {

std::optional<ProcessSet> find_process_set(std::string_view name) {
    for (std::size_t index = 0; index < process_set_names.size(); ++index) {
        const std::string_view known = process_set_names[index];
        if (name.size() == known.size() && ::strncasecmp(name.data(), known.data(), known.size()) == 0) {
            return static_cast<ProcessSet>(index);
        }
    }
    return std::nullopt;
}

Ref<Group> group_of(Process& process, ProcessSet set, Session* session) {
    const oob::Job& job = process.job();
    if (set == ProcessSet::self) return make_ref<Group>(process, std::vector{job.self}, session);
    std::vector<ProcessName> members(job.size);
    for (int rank = 0; rank < job.size; ++rank) members[rank] = {job.self.job, rank};
    return make_ref<Group>(process, std::move(members), session);
}

}  // namespace minimpi
