// Collective accesses by two-phase I/O, which turns the small runs of many ranks into few large system calls.
//
// Every choice of what to do next rests on numbers that all ranks share, so they send the same messages whatever fails
// in the file. If a message fails, they leave at the next step in which each hears from all.
#pragma once

#include "libmpi/io/agreement.hpp"
#include "libmpi/io/file.hpp"
#include "libmpi/io/independent.hpp"

namespace minimpi::io {

/// Every rank of `team` moves its own buffer, and sets `reached` to the position where that stopped. What fails in
/// the file goes to `outcome`, perhaps on another rank than the one whose data it was. All must outlive the task.
collectives::Task access_collectively(collectives::Team team, const PlacedBuffer& placed, const FileHints& hints,
                                      CallOutcome& outcome, Count& reached);

}  // namespace minimpi::io
