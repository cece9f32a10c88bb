#pragma once

#include <cstddef>

#include "libmpi/engine/observer.hpp"
#include "oob/snapshot.hpp"

namespace minimpi {

class Process;

namespace diagnosis {

/// From now on `process` tells its launcher what it waits for: when a wait has stalled, and when it is asked while it
/// waits. It also gives up waits for processes of other jobs that have exited. Later calls do nothing.
void report_stalls(Process& process);

}  // namespace diagnosis

class Process;

namespace diagnosis {

/// Describes the current call and its needs. The answer to a survey, which is any but 0, also has the parts that grow
/// with the number of peers.
oob::Snapshot take_snapshot(Process& process, Explanation explain, std::uint64_t survey);

}  // namespace diagnosis

// Waits for processes of other jobs that have exited in good order. No launcher sees both sides of such a wait, so the
// waiting process judges it by itself.

class Process;
}  // namespace minimpi

namespace minimpi::diagnosis {

/// Whether `peer`, of another job, is known to have exited, and all that it sent has been read. Where that is likely
/// but not known, this sets about finding out.
bool has_departed(Process& process, ProcessName peer);

/// It rises with each process that is found to have departed.
std::size_t count_departures(Process& process);

/// Ends the job if only departed processes could end the wait. No other thread may be able to.
void refuse_hopeless_wait(Process& process, Explanation explain);

}  // namespace minimpi::diagnosis
