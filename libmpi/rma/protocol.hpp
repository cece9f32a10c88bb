// The messages between an origin and a target that it cannot reach with loads and stores.
//
// A command is one message: an RmaCommand, its StridedBlocks, and its operand. Each can be carried out by itself and at
// once, so a target keeps no half-done operations, and the engine's order of messages is the order of accumulates. An
// origin cuts what is too large for one command into several, unless it is a put or get of one run of memory.
//
//   put, accumulate      update ->                      and when the origin flushes:  confirm ->  <- reply
//   get, fetch and op    update ->  <- reply with the old values
//   large put            write ->  data ->  <- reply
//   large get            read ->  <- reply with the data
//   lock                 lock ->  <- reply once it is held  ...  unlock ->  <- reply
//
// `confirm` and `unlock` are the Sequel of a command: of the last update if the origin still has that, or else of one
// that does nothing. Any reply shows that the updates before its command have been carried out.
//
// A reply of another size than the origin expects means that the target has refused access to memory that it does not
// expose. What had no reply of its own is refused in the reply to the next `confirm` or `unlock`. A target that
// has exited sends no reply, and the engine fails the receive of it.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "libmpi/comm/communicator.hpp"
#include "libmpi/engine/operations.hpp"
#include "libmpi/rma/locks.hpp"
#include "libmpi/rma/operation.hpp"
#include "support/hash.hpp"
#include "support/pool.hpp"

namespace minimpi::rma {

struct RmaCommand {
    enum class Kind : std::uint8_t { update, write, read, lock, nothing };
    /// What the target does next. The reply is then that of the sequel.
    enum class Sequel : std::uint8_t { none, confirm, unlock };
    static constexpr std::int32_t no_reply = -1;

    Kind kind;
    Update update{};
    LockType lock_type{};
    Sequel sequel = Sequel::none;
    std::uint16_t blocks = 0;
    /// Of the reply, and of the data of a `write`.
    std::int32_t tag = no_reply;
};

/// `count` runs of `size` bytes, `stride` apart, the first at `offset` in the target's segment.
struct StridedBlock {
    std::int64_t offset;
    std::int64_t stride;
    std::uint64_t size;
    std::uint64_t count;
};

static_assert(std::has_unique_object_representations_v<RmaCommand>, "padding would go out uninitialised");

inline constexpr std::size_t most_blocks = 256;
/// How many bytes of the target an `update` may concern.
inline constexpr std::size_t largest_update = 24 * KiB;
inline constexpr std::size_t largest_command = sizeof(RmaCommand) + most_blocks * sizeof(StridedBlock) + largest_update;

/// Each has a context of its own.
enum class MessageClass {
    commands,
    data,
    replies,
    synchronisation,
    /// Nobody sends these, so a receive of one ends only if its sender exits.
    none,
};

/// Whom a message goes to or comes from, and how it is matched.
struct MessageAddress {
    MessageClass kind;
    int rank;
    int tag;
};

/// Where a task counts as pending, and leaves its error. Either may be null.
using Waiters = std::array<engine::Completion*, 2>;

/// The error of a task whose reply has not the size that was expected.
const Error& refusal();

/// Uninitialised at first.
class PooledBytes {
public:
    explicit PooledBytes(std::size_t size = 0)
        : bytes_(size == 0 ? nullptr : static_cast<std::byte*>(pool::allocate(size)), size) {}
    PooledBytes(PooledBytes&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
    PooledBytes& operator=(PooledBytes&& other) noexcept {
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    ~PooledBytes() {
        if (!bytes_.empty()) pool::deallocate(bytes_.data(), bytes_.size());
    }

    ByteSpan span() const { return bytes_; }

private:
    ByteSpan bytes_;
};

/// Sends and receives the messages of one window. Nobody waits for a single one: each is a task that cleans up after
/// itself. It must outlive its tasks, as must their waiters.
class Messenger {
public:
    explicit Messenger(Communicator& comm)
        : engine_(comm.engine()), group_(comm.local_group()), context_(mix(comm.context(), "window")) {}

    engine::Engine& engine() const { return engine_; }

    /// Finds the way to `rank`, after which a send to it neither waits nor throws an Error.
    void reach(int rank) const { group_.peer(rank); }

    /// Returns whether the message has left already.
    bool send(const MessageAddress& to, PooledBytes message, const Waiters& waiters = {});
    void send_empty(const MessageAddress& to, const Waiters& waiters = {});

    /// Sends from `data`, which must stay as it is until the task is over.
    void send_in_place(const MessageAddress& to, const datatypes::Buffer& data, const Waiters& waiters = {});

    /// Receives `size` bytes into the packed form of `into`, from `position` on.
    void receive(const MessageAddress& from, const datatypes::Buffer& into, std::size_t position, std::size_t size,
                 const Waiters& waiters);
    void receive_empty(const MessageAddress& from, const Waiters& waiters);

    /// One that fails if its sender exits.
    engine::Receive make_receive(const MessageAddress& from, const datatypes::Buffer& into) const {
        const ProcessName* sender = from.rank == MPI_ANY_SOURCE ? nullptr : &group_.members()[from.rank];
        return {into, {context(from.kind), from.rank, from.tag}, sender};
    }

    bool is_of_another_job(int rank) const { return group_.members()[rank].job != group_.members()[group_.rank()].job; }

    /// About how many bytes the unfinished tasks tie up. Zero only if there are none.
    std::size_t load() const { return load_; }

private:
    friend class BackgroundTask;

    /// Comes right before a send.
    engine::Peer& prepare(const MessageAddress& to) const;
    engine::Context context(MessageClass kind) const { return context_ + static_cast<engine::Context>(kind); }
    engine::Envelope envelope(const MessageAddress& to) const { return {context(to.kind), group_.rank(), to.tag}; }

    engine::Engine& engine_;
    const Group& group_;
    const engine::Context context_;
    std::size_t load_ = 0;
};

/// Something that goes on during any MPI call, and then deletes itself. A subclass starts it against `completion`.
class BackgroundTask : public pool::Pooled, private engine::Continuation {
public:
    BackgroundTask(const BackgroundTask&) = delete;

    /// Follows construction, and may delete the task. Returns whether it did.
    bool detach();

protected:
    /// `bytes` is what it ties up besides itself.
    BackgroundTask(Messenger& messenger, std::size_t bytes, const Waiters& waiters);
    virtual ~BackgroundTask();

    /// Called once `completion` is done, also if it has an error. May give it one.
    virtual void conclude() {}

    engine::Completion completion;

private:
    void resume() override;

    Messenger& messenger_;
    const std::size_t load_;
    const Waiters waiters_;
};

}  // namespace minimpi::rma
