#include "mpirun/spawned/spawned.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "mpirun/spawned/universe.hpp"
#include "oob/framing.hpp"
#include "support/portable.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

ProgramRequest request_for(const oob::SpawnedProgram& spawned, const Environment& inherited) {
    ProgramRequest request{{.arguments = spawned.arguments,
                            .environment = spawned.environment,
                            .directory = spawned.directory,
                            .ranks = spawned.ranks,
                            .app_number = spawned.app_number}};
    if (!spawned.path.empty()) {
        request.program.environment.push_back(text("PATH={}:{}", spawned.path, inherited.get("PATH").value_or(".")));
    }
    if (!spawned.hosts.empty()) request.host_list = parse_host_list(spawned.hosts);
    if (!spawned.host_file.empty()) request.host_file = read_host_file(spawned.host_file);
    return request;
}

}  // namespace

Request receive_spawn_request() {
    // The spawning program's files and sockets must close when it closes them.
    close_from(STDERR_FILENO + 1);
    std::optional<oob::SpawnOrder> order = oob::receive_frame<oob::SpawnOrder>(STDIN_FILENO);
    if (!order) throw UsageError(text("{} is for MPI_Comm_spawn alone", oob::spawned_argument));
    if (order->version != oob::protocol_version) {
        throw UsageError("mpirun and the program's library are from different releases of MiniMPI");
    }
    const Environment inherited = Environment::of_this_process();
    Request request{.input_rank = -1};
    request.own_node = inherited.get("SLURMD_NODENAME").value_or("");
    for (const oob::SpawnedProgram& program : order->programs) {
        request.programs.push_back(request_for(program, inherited));
        complete_program(request.programs.back().program, inherited, request);
    }
    // The parent's mpirun has given them.
    request.warnings.clear();
    enter_universe(order->universe, request);
    request.parent = std::move(order);
    return request;
}

Descriptor watch_spawner(EventLoop& loop) {
    Descriptor socket(loop, UniqueFd(checked(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "cannot watch the parent")));
    socket.when_readable([] { ::kill(::getpid(), SIGTERM); });
    return socket;
}

void report_to_spawner(int status, const std::string& report) {
    // The socket does not block, and takes this much at once.
    constexpr std::size_t longest_report = 32 * KiB;
    oob::send_frame(STDIN_FILENO, oob::SpawnOutcome{status, report.substr(0, longest_report)});
}

}  // namespace minimpi::launcher
