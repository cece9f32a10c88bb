// A stalled wait, written down for the launcher.
#pragma once

#include "libmpi/runtime/process.hpp"
#include "oob/snapshot.hpp"

namespace minimpi::diagnosis {

/// Describes the current call and its needs. The answer to a survey, which is any but 0, also has the parts that grow
/// with the number of peers.
oob::Snapshot take_snapshot(Process& process, Explanation explain, std::uint64_t survey);

/// Whether `peer`, of another job, is known to have exited, and all that it sent has been read. Where that is likely
/// but not known, this sets about finding out.
bool has_departed(Process& process, ProcessName peer);

/// It rises with each process that is found to have departed.
std::size_t count_departures(Process& process);

}  // namespace minimpi::diagnosis
