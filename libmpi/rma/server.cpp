#include "libmpi/rma/server.hpp"

#include <algorithm>

#include "datatypes/runs.hpp"
#include "support/wire.hpp"

namespace minimpi::rma {
namespace {

void require_of_command(bool holds) {
    if (!holds) throw wire::Malformed("a command that breaks the one-sided protocol");
}

/// Sends a reply that is due to be empty, or the refusal in its place.
void acknowledge(Mail& mail, const Address& reply, bool accepted) {
    mail.send(reply, accepted ? 0 : 1, [](ByteSpan refusal) { std::ranges::fill(refusal, std::byte{}); });
}

/// Receives the data of a `write` straight into the window, or drops it.
class Writing final : public Errand {
public:
    Writing(Mail& mail, const Address& reply, ByteSpan run)
        : Errand(mail, 0, {}),
          mail_(mail),
          reply_(reply),
          receive_(datatypes::raw_buffer(run), mail.pattern({Lane::data, reply.rank, reply.tag})) {
        mail.engine().start(receive_, completion);
    }

private:
    bool conclude() override {
        acknowledge(mail_, reply_, receive_.data.size() > 0);
        return true;
    }

    Mail& mail_;
    const Address reply_;
    engine::Receive receive_;
};

/// Competes for this rank's lock on an origin's behalf.
class Locking final : public Errand {
public:
    Locking(Mail& mail, const Address& reply, const LockAttempt& attempt)
        : Errand(mail, 0, {}), mail_(mail), reply_(reply), attempt_(attempt) {
        if (!attempt_.holds()) mail.engine().start(attempt_, completion);
    }

private:
    bool conclude() override {
        acknowledge(mail_, reply_, true);
        return true;
    }

    Mail& mail_;
    const Address reply_;
    LockAttempt attempt_;
};

bool exposes_stripe(const Memory& memory, const Stripe& stripe) {
    Count reach = 0;
    Count last = 0;
    if (__builtin_mul_overflow(stripe.count - 1, stripe.stride, &reach) ||
        __builtin_add_overflow(stripe.offset, reach, &last) || std::min(stripe.offset, last) < 0) {
        return false;
    }
    if (memory.exposes(std::min(stripe.offset, last), static_cast<std::size_t>(std::abs(reach)) + stripe.size)) {
        return true;
    }
    // In a dynamic window the runs may lie in different regions.
    for (Count run = 0; run < static_cast<Count>(stripe.count); ++run) {
        if (!memory.exposes(stripe.offset + run * stripe.stride, stripe.size)) return false;
    }
    return true;
}

}  // namespace

Server::Server(const Memory& memory, Mail& mail, int rank)
    : memory_(memory),
      mail_(mail),
      rank_(rank),
      inbox_(new std::byte[largest_command]),
      receive_(datatypes::raw_buffer({inbox_.get(), largest_command}),
               mail.pattern({Lane::commands, MPI_ANY_SOURCE, 0})) {
    listen();
}

Server::~Server() {
    completion_.then = nullptr;
    mail_.engine().cancel(receive_);
}

void Server::listen() {
    completion_.then = this;
    mail_.engine().start(receive_, completion_);
}

void Server::resume() {
    require_of_command(!receive_.truncated());
    serve(receive_.envelope().source, {inbox_.get(), receive_.received()});
    listen();
}

void Server::serve(int origin, ByteView message) {
    require_of_command(message.size() >= sizeof(Command));
    const auto command = load<Command>(message.data());
    const std::size_t header_size = sizeof(Command) + command.stripes * sizeof(Stripe);
    require_of_command(command.stripes <= most_stripes && message.size() >= header_size);
    stripes_.resize(command.stripes);
    std::ranges::copy(message.first(header_size).subspan(sizeof(Command)),
                      reinterpret_cast<std::byte*>(stripes_.data()));

    const Address reply{Lane::replies, origin, command.tag};
    switch (command.kind) {
        case Command::Kind::update: return update(command, reply, message.subspan(header_size));
        case Command::Kind::write: return write(reply);
        case Command::Kind::read: return read(reply);
        case Command::Kind::confirm: return confirm(reply);
        case Command::Kind::lock:
            (new Locking(mail_, reply, memory_.attempt_lock(rank_, command.lock_type)))->let_go();
            return;
        case Command::Kind::unlock: memory_.unlock(rank_, command.lock_type); return confirm(reply);
    }
    require_of_command(false);
}

void Server::update(const Command& command, const Address& reply, ByteView operand) {
    const std::size_t size = checked_size();
    require_of_command(command.update.valid_for(size) && operand.size() == command.update.operand_size(size));
    const bool fetches = command.tag != Command::no_reply;
    if (!exposed()) {
        if (fetches) return mail_.send_empty(reply);
        refused_.insert(reply.rank);
    } else if (fetches) {
        mail_.send(reply, size, [&](ByteSpan old_values) {
            const UpdateLock::Held held(memory_.own().locks->update);
            gather(old_values.data());
            change_values(command.update, operand, size);
        });
    } else {
        const UpdateLock::Held held(memory_.own().locks->update);
        change_values(command.update, operand, size);
    }
}

void Server::change_values(const Update& update, ByteView operand, std::size_t size) {
    if (update.kind == Update::Kind::keep) return;
    if (stripes_.front().size == size) return update.apply(operand.data(), only_run());
    if (update.kind == Update::Kind::replace) return scatter(operand.data());
    Bytes values(size);
    gather(values.data());
    update.apply(operand.data(), values);
    scatter(values.data());
}

void Server::write(const Address& reply) { (new Writing(mail_, reply, only_run()))->let_go(); }

void Server::read(const Address& reply) { mail_.send_in_place(reply, datatypes::raw_buffer(only_run())); }

void Server::confirm(const Address& reply) { acknowledge(mail_, reply, refused_.erase(reply.rank) == 0); }

std::size_t Server::checked_size() const {
    const auto in_range = [](std::size_t value) { return value >= 1 && value <= largest_update; };
    std::size_t size = 0;
    for (const Stripe& stripe : stripes_) {
        require_of_command(in_range(stripe.size) && in_range(stripe.count));
        size += stripe.size * stripe.count;
    }
    require_of_command(in_range(size));
    return size;
}

bool Server::exposed() const {
    return std::ranges::all_of(stripes_, [&](const Stripe& stripe) { return exposes_stripe(memory_, stripe); });
}

/// Empty if it is not exposed.
ByteSpan Server::only_run() const {
    require_of_command(stripes_.size() == 1 && stripes_.front().count == 1);
    const Stripe& run = stripes_.front();
    if (!memory_.exposes(run.offset, run.size)) return {};
    return {datatypes::displace(memory_.own().base, run.offset), run.size};
}

void Server::gather(std::byte* packed) const {
    for (const Stripe& stripe : stripes_) {
        datatypes::copy_strided({packed, static_cast<Count>(stripe.size)},
                                {datatypes::displace(memory_.own().base, stripe.offset), stripe.stride}, stripe.count,
                                stripe.size);
        packed += stripe.count * stripe.size;
    }
}

void Server::scatter(const std::byte* packed) const {
    for (const Stripe& stripe : stripes_) {
        datatypes::copy_strided({datatypes::displace(memory_.own().base, stripe.offset), stripe.stride},
                                {const_cast<std::byte*>(packed), static_cast<Count>(stripe.size)}, stripe.count,
                                stripe.size);
        packed += stripe.count * stripe.size;
    }
}

}  // namespace minimpi::rma
