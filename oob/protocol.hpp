// What a rank and the agent of its host say to each other, as frames on a local stream socket.
//
// To add a message, add a structure and append it to one of the two variants.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "oob/client.hpp"
#include "oob/snapshot.hpp"
#include "oob/trace.hpp"

namespace minimpi::oob {

/// The agent's socket. Empty in the children of a rank, each of which is a job of its own.
inline constexpr const char* agent_variable = "MINIMPI_AGENT";
/// The slot that the process may claim there.
inline constexpr const char* rank_variable = "MINIMPI_RANK";

/// How the name of an agent's socket begins. The rest is random, since process ids repeat between containers.
inline std::string agent_address_prefix(pid_t agent) { return "minimpi-" + std::to_string(agent) + "-"; }

/// Changes whenever a message here or between agents does.
inline constexpr std::uint32_t protocol_version = 5;

inline constexpr std::size_t longest_frame_from_rank = 256 * MiB;
/// Of an abort's reason, or a memory map. A longer one is cut short.
inline constexpr std::size_t longest_text_from_rank = MiB;
inline constexpr std::size_t longest_note = 4 * KiB;

/// The first message. Answered by Welcome, SlotTaken or Refusal.
struct Join {
    std::uint32_t version = protocol_version;
    std::int32_t rank = 0;
    static auto fields(auto& self) { return std::tie(self.version, self.rank); }
};

struct Publish {
    Bytes contact;
    static auto fields(auto& self) { return std::tie(self.contact); }
};

/// Answered by Contacts, once the peer has published.
struct Lookup {
    ProcessName peer;
    static auto fields(auto& self) { return std::tie(self.peer); }
};

/// Answered by RelayOpened.
struct OpenRelay {};

/// Answered by Release, once every rank that still runs has sent it.
struct EnterBarrier {};

struct UsingMpi {
    bool value = false;
    static auto fields(auto& self) { return std::tie(self.value); }
};

struct BlamedCall {
    std::string function;
    /// In the user's code.
    std::uint64_t address = 0;
    static auto fields(auto& self) { return std::tie(self.function, self.address); }
};

struct Abort {
    std::int32_t code = 0;
    std::string reason;
    std::vector<BlamedCall> calls;
    /// As in /proc/PID/maps, if there are calls.
    std::string memory_map;
    static auto fields(auto& self) { return std::tie(self.code, self.reason, self.calls, self.memory_map); }
};

/// The process is about to die of a signal. crash.cpp encodes this by hand.
struct Crash {
    /// An address in each active function, the innermost first, and then zeros.
    std::array<std::uint64_t, 32> stack{};
    /// As in /proc/PID/maps.
    std::string memory_map;
    static auto fields(auto& self) { return std::tie(self.stack, self.memory_map); }
};

/// From a process that has not joined. Answered by RankEnvironment or Refusal.
struct RecoverEnvironment {};

/// A NameRequest is answered by a NameReply, also to a process that has not joined.
using FromRank = std::variant<Join, Publish, Lookup, OpenRelay, EnterBarrier, UsingMpi, Abort, Snapshot, Crash,
                              TraceBatch, NameRequest, RecoverEnvironment>;

struct Refusal {
    std::string reason;
    static auto fields(auto& self) { return std::tie(self.reason); }
};

/// Comes with the host's shared memory and then a lifeline for the process to hold.
struct Welcome {
    Job job;
    static auto fields(auto& self) { return std::tie(self.job); }
};

/// Another process has joined as this rank.
struct SlotTaken {};

struct Contact {
    ProcessName owner;
    Bytes data;
    static auto fields(auto& self) { return std::tie(self.owner, self.data); }
};

/// The contact that was asked for, and others that may save a later question.
struct Contacts {
    std::vector<Contact> list;
    static auto fields(auto& self) { return std::tie(self.list); }
};

/// Comes with the rank's end of its relay.
struct RelayOpened {};

struct Release {};

/// Answered by a Snapshot when the rank next waits. Numbers rise from 1.
struct Survey {
    std::uint64_t number = 0;
    static auto fields(auto& self) { return std::tie(self.number); }
};

/// The MINIMPI_* variables with which the asker's rank was started, as NAME=value entries.
struct RankEnvironment {
    std::vector<std::string> entries;
    static auto fields(auto& self) { return std::tie(self.entries); }
};

/// Refusal stays first, so that every version understands it.
using ToRank = std::variant<Refusal, Welcome, SlotTaken, Contacts, RelayOpened, Release, Survey, TraceWritten,
                            NameReply, RankEnvironment>;

/// The exit status of a job that fails a check of --check.
inline constexpr int check_status = 36;

/// The exit status of a job that is aborted with `code`. A status has eight bits, and must not read as success.
constexpr int abort_status(int code) { return code != 0 && (code & 0xff) == 0 ? 1 : code & 0xff; }

}  // namespace minimpi::oob
