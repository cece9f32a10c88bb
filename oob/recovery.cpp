#include "oob/recovery.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "oob/agent_client.hpp"
#include "oob/framing.hpp"
#include "oob/lifeline.hpp"
#include "oob/local_socket.hpp"
#include "oob/protocol.hpp"
#include "support/processes.hpp"
#include "support/text.hpp"

namespace minimpi::oob {
namespace {

bool holds_a_lifeline() { return std::ranges::any_of(numbers_in("/proc/self/fd"), is_armed_lifeline); }

/// The address of the nearest agent among this process's ancestors; empty if there is none.
std::string find_agent(bool certainly_a_rank) {
    for (const ProcessStatus& ancestor : lineage_of(::getppid())) {
        // Listing a host's sockets is too slow for each ancestor of each program that runs without mpirun.
        if (!certainly_a_rank && !ancestor.name.starts_with("mpi")) continue;
        const std::vector<Listener> found = listeners_beside(ancestor.pid, agent_address_prefix(ancestor.pid));
        if (!found.empty()) return found.front().name;
    }
    return "";
}

std::vector<std::string> ask_for_environment(const std::string& address) {
    const UniqueFd socket = connect_to_agent(address);
    send_frame(socket.get(), FromRank(RecoverEnvironment{}));
    std::optional<ToRank> answer = receive_frame<ToRank>(socket.get());
    if (auto* environment = answer ? std::get_if<RankEnvironment>(&*answer) : nullptr) return environment->entries;
    throw std::runtime_error(
        text("this process descends from mpirun, which does not know it as a rank. A wrapper must pass on {} and {}",
             agent_variable, rank_variable));
}

}  // namespace

void recover_environment() {
    const bool certainly_a_rank = holds_a_lifeline();
    const std::string address = find_agent(certainly_a_rank);
    if (address.empty() && certainly_a_rank) {
        throw std::runtime_error(
            text("mpirun started this process, but a wrapper has removed {0} and {1} from its environment and hidden "
                 "mpirun from it, as a container does. Pass them on, or set {0} to the empty string to run it as a "
                 "job of one rank",
                 agent_variable, rank_variable));
    }
    if (address.empty()) return;
    for (const std::string& entry : ask_for_environment(address)) {
        const std::size_t equals = entry.find('=');
        ::setenv(entry.substr(0, equals).c_str(), entry.substr(equals + 1).c_str(), /*overwrite=*/0);
    }
}

}  // namespace minimpi::oob
