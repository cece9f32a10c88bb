// Another launcher than ours, as its ranks see it through PMI or PMIx: a store of words, a barrier, and a way out.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "oob/client.hpp"
#include "support/bytes.hpp"

namespace minimpi::oob::pmi {

struct Position {
    int rank = 0;
    int size = 1;
    int app_number = 0;
    int universe_size = 1;
};

/// Its user makes one call at a time, except for `abort`. Calls throw std::runtime_error.
class ProcessManager {
public:
    virtual ~ProcessManager() = default;

    /// The first call.
    virtual Position greet() = 0;

    virtual std::size_t longest_value() const = 0;

    /// A key is put once in a job. Keys and values have no spaces and no equals signs.
    virtual void put(const std::string& key, const std::string& value) = 0;

    /// Waits for all ranks. What they have put can then be read.
    virtual void fence() = 0;

    virtual std::string get(int owner, const std::string& key) = 0;

    /// Says that this process's exit will be no failure. Only `abort` may follow, and then does nothing.
    virtual void finalize() noexcept = 0;

    /// Asks for all ranks to be killed. Safe from any thread.
    virtual void abort(int status) noexcept = 0;
};

/// PMI 1.1 on the socket that PMI_FD names, as Slurm's pmi2 plugin, Flux and MPICH's mpiexec speak it.
std::unique_ptr<ProcessManager> open_wire_protocol();

/// Loads the system's PMIx library.
std::unique_ptr<ProcessManager> open_pmix();

// Bytes of any length in a process manager's store, which takes only short words.

/// `owner` is this rank. Each rank has its own `name`s.
void put_bytes(ProcessManager& manager, int owner, std::string_view name, ByteView bytes);

/// What `owner` put before the last fence. Throws std::runtime_error.
Bytes get_bytes(ProcessManager& manager, int owner, std::string_view name);

/// The name that the launcher's user knows this host by.
std::string node_name();

/// The same for two processes if they can reach each other's local sockets.
std::string machine_identity();

/// Called by all ranks. Hosts are numbered in the order of their first ranks. Throws std::runtime_error.
Job agree_on_job(ProcessManager& manager, const Position& position);

}  // namespace minimpi::oob::pmi
