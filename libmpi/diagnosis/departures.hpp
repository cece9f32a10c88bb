// Waits for processes of other jobs that have exited in good order. No launcher sees both sides of such a wait, so the
// waiting process judges it by itself.
#pragma once

#include <cstddef>

#include "libmpi/core/needs.hpp"

namespace minimpi {
class Process;
}

namespace minimpi::diagnosis {

/// Whether `peer`, of another job, is known to have exited, and all that it sent has been read. Where that is likely
/// but not known, this sets about finding out.
bool has_departed(Process& process, ProcessName peer);

/// It rises with each process that is found to have departed.
std::size_t count_departures(Process& process);

/// Ends the job if only departed processes could end the wait. No other thread may be able to.
void refuse_hopeless_wait(Process& process, Explanation explain);

}  // namespace minimpi::diagnosis
