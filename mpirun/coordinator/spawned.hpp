// How a spawned job's mpirun knows the hosts that the first mpirun was given, and how to reach them.
#pragma once

#include "mpirun/io/event_loop.hpp"
#include "mpirun/plan/placement.hpp"
#include "mpirun/plan/request.hpp"

namespace minimpi::launcher {

/// For a job that is started with `request`, and has `ranks`.
oob::Universe universe_of(const Request& request, const Cluster& cluster, int ranks);

/// For MPI_UNIVERSE_SIZE.
int universe_size_of(const Request& request, const Placement& placement);

/// Gives the programs of `request` that name no hosts those of `universe`. Throws wire::Malformed.
void enter_universe(const oob::Universe& universe, Request& request);

// mpirun as MPI_Comm_spawn starts it: it takes its request from the spawning process, and reports to that.

/// Reads the order from standard input. Throws std::runtime_error.
Request receive_spawn_request();

/// Ends the job as SIGTERM does when the spawning process is gone. The result keeps watch.
Descriptor watch_spawner(EventLoop& loop);

/// In place of printing `report` and exiting with `status`.
void report_to_spawner(int status, const std::string& report);

}  // namespace minimpi::launcher
