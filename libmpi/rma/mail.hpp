// The messages of one window. Nobody waits for a single one: each is an errand that cleans up after itself.
#pragma once

#include <array>

#include "libmpi/comm/communicator.hpp"
#include "libmpi/engine/operations.hpp"
#include "support/function_ref.hpp"
#include "support/hash.hpp"
#include "support/pool.hpp"

namespace minimpi::rma {

/// Each has a context of its own.
enum class Lane { commands, data, replies, notices };

/// Whom a message goes to or comes from, and how it is matched.
struct Address {
    Lane lane;
    int rank;
    int tag;
};

/// Someone who wants to know when errands are over. Either member may be null.
struct Witness {
    engine::Completion* completion = nullptr;
    /// Set if a message has not the size that was expected.
    bool* refused = nullptr;
};

using Witnesses = std::array<Witness, 2>;

/// It must outlive its errands, as must their witnesses.
class Mail {
public:
    explicit Mail(Communicator& comm)
        : engine_(comm.engine()), group_(comm.local_group()), context_(mix(comm.context(), "window")) {}

    engine::Engine& engine() const { return engine_; }

    /// Sends `size` bytes that `write` fills in on the spot. Returns whether they have left already.
    bool send(const Address& to, std::size_t size, FunctionRef<void(ByteSpan)> write, const Witnesses& witnesses = {});
    void send_empty(const Address& to, const Witnesses& witnesses = {});

    /// Sends from `data`, which must stay as it is until the errand is over.
    void send_in_place(const Address& to, const datatypes::Buffer& data, const Witnesses& witnesses = {});

    /// Receives `size` bytes into the packed form of `into`, from `position` on.
    void receive(const Address& from, const datatypes::Buffer& into, std::size_t position, std::size_t size,
                 const Witnesses& witnesses);
    void receive_empty(const Address& from, const Witnesses& witnesses);

    engine::Envelope pattern(const Address& from) const { return {context(from.lane), from.rank, from.tag}; }

    /// About how many bytes the unfinished errands tie up. Zero only if there are none.
    std::size_t load() const { return load_; }

private:
    friend class Errand;

    engine::Context context(Lane lane) const { return context_ + static_cast<engine::Context>(lane); }
    engine::Envelope envelope(const Address& to) const { return {context(to.lane), group_.rank(), to.tag}; }

    engine::Engine& engine_;
    const Group& group_;
    const engine::Context context_;
    std::size_t load_ = 0;
};

/// Something that goes on during any MPI call, and then deletes itself. A subclass starts it against `completion`.
class Errand : public pool::Pooled, private engine::Continuation {
public:
    Errand(const Errand&) = delete;

    /// Follows construction, and may delete the errand. Returns whether it did.
    bool let_go();

protected:
    /// `bytes` is what it ties up besides itself.
    Errand(Mail& mail, std::size_t bytes, const Witnesses& witnesses);
    virtual ~Errand();

    /// Called once `completion` is done. Returns whether all went well.
    virtual bool conclude() { return true; }

    engine::Completion completion;

private:
    void resume() override;

    Mail& mail_;
    const std::size_t load_;
    const Witnesses witnesses_;
};

}  // namespace minimpi::rma
