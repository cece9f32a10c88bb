// Published names.
//
// A name is an abstract socket that tells the processes of its user the port. So it is known throughout the host, and
// ends with the process that holds it, however that ends.
//
// The same requests reach a job's counters, which its ranks can thus change while all the others compute.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

namespace minimpi::oob {

struct NameRequest {
    /// `add` adds `amount` to the counter that `service` names. All counters start at 0.
    enum class Kind : std::uint8_t { publish, unpublish, look_up, add };

    Kind kind{};
    std::string service;
    std::string port;
    std::int64_t amount = 0;
    static auto fields(auto& self) { return std::tie(self.kind, self.service, self.port, self.amount); }
};

struct NameReply {
    /// Empty on success. Otherwise it completes "the service name 'x' ".
    std::string refusal;
    std::string port;
    /// What the counter was.
    std::int64_t count = 0;
    static auto fields(auto& self) { return std::tie(self.refusal, self.port, self.count); }
};

/// Holds the names of one job and of the jobs that it spawns. They hide those of other jobs, so that two runs of one
/// program do not get in each other's way.
class NameTable {
public:
    NameTable();
    ~NameTable();

    NameReply serve(const NameRequest& request);

private:
    class Publication;

    std::map<std::string, std::unique_ptr<Publication>> publications_;
    /// Those that are not 0. Unsigned, so that any amount may be added.
    std::map<std::string, std::uint64_t> counters_;
};

}  // namespace minimpi::oob
