#include "libmpi/rma/remote.hpp"

#include <algorithm>

#include "libmpi/rma/stripes.hpp"

namespace minimpi::rma {

void Remote::start(const Transfer& transfer, const Buffer& target, Witness request) {
    if (!transfer.atomic && transfer.size > largest_update && target.contiguous()) {
        return stream(transfer, target, request);
    }
    const int rank = transfer.place.rank;
    for_each_piece(target, transfer.size, transfer.update.element_size(), [&](const Piece& piece) {
        limit_load();
        Command command{.kind = Command::Kind::update, .update = transfer.update};
        if (transfer.result) {
            command.tag = next_tag();
            mail_.receive({Lane::replies, rank, command.tag}, *transfer.result, piece.position, piece.size,
                          {targets_[rank].witness(), request});
        } else {
            targets_[rank].unconfirmed = true;
        }
        send(rank, command, piece.stripes, transfer.operand, piece.position, transfer.update.operand_size(piece.size));
    });
}

void Remote::stream(const Transfer& transfer, const Buffer& target, Witness request) {
    limit_load();
    const int rank = transfer.place.rank;
    const int tag = next_tag();
    const Witness witness = targets_[rank].witness();
    const Stripe run = single_run(target, transfer.size);
    targets_[rank].streaming = true;
    if (transfer.result) {
        mail_.receive({Lane::replies, rank, tag}, *transfer.result, 0, transfer.size, {witness, request});
        send(rank, {.kind = Command::Kind::read, .tag = tag}, {&run, 1});
    } else {
        mail_.receive_empty({Lane::replies, rank, tag}, {witness});
        send(rank, {.kind = Command::Kind::write, .tag = tag}, {&run, 1});
        mail_.send_in_place({Lane::data, rank, tag}, *transfer.operand, {witness, request});
    }
}

void Remote::start_lock(int rank, LockType type, engine::Completion& granted) {
    ask(rank, {.kind = Command::Kind::lock, .lock_type = type}, {&granted});
}

void Remote::start_flush(int rank) {
    Target& target = targets_[rank];
    if (std::exchange(target.unconfirmed, false)) ask(rank, {.kind = Command::Kind::confirm}, target.witness());
}

void Remote::start_unlock(int rank, LockType type) {
    Target& target = targets_[rank];
    if (target.streaming) finish(rank);
    target.unconfirmed = false;
    ask(rank, {.kind = Command::Kind::unlock, .lock_type = type}, target.witness());
}

bool Remote::finish(int rank) {
    Target& target = targets_[rank];
    const bool busy = !target.idle();
    if (busy) {
        const std::uint64_t both_over = target.generation + 2;
        mail_.engine().wait([&] { return target.reaches(both_over); },
                            [&](Needs& needs) { explain_service(needs, rank); });
    }
    if (target.idle()) target.streaming = false;
    return busy;
}

bool Remote::Target::reaches(std::uint64_t wanted) {
    while (generation < wanted && errands[(generation + 1) % 2].done()) ++generation;
    return generation >= wanted;
}

void Remote::report_refusal(int rank) {
    if (std::exchange(targets_[rank].refused, false)) throw_refusal(rank);
}

void Remote::report_refusals() {
    const auto first = std::ranges::find(targets_, true, &Target::refused);
    if (first == targets_.end()) return;
    for (Target& target : targets_) target.refused = false;
    throw_refusal(static_cast<int>(first - targets_.begin()));
}

void Remote::ask(int rank, Command command, Witness witness) {
    command.tag = next_tag();
    mail_.receive_empty({Lane::replies, rank, command.tag}, {witness});
    send(rank, command, {});
}

void Remote::send(int rank, Command command, std::span<const Stripe> stripes, const Buffer* operand,
                  std::size_t position, std::size_t operand_size) {
    command.stripes = static_cast<std::uint16_t>(stripes.size());
    const auto write = [&](ByteSpan message) {
        std::ranges::copy(std::as_bytes(stripes), store(message.data(), command));
        if (operand) datatypes::pack(*operand, position, message.last(operand_size));
    };
    const std::size_t size = sizeof command + stripes.size_bytes() + operand_size;
    // What holds a command up is mostly credit that has come back and not been read.
    if (!mail_.send({Lane::commands, rank, 0}, size, write, {targets_[rank].witness()})) mail_.engine().progress();
}

void Remote::limit_load() {
    constexpr std::size_t limit = 4 * MiB;
    if (mail_.load() < limit) return;
    mail_.engine().wait([&] { return mail_.load() < limit; },
                        [](Needs& needs) { needs.unknown("targets to serve earlier one-sided operations"); });
}

void explain_service(Needs& needs, int rank) {
    needs.unknown(text("rank {} of the window to serve one-sided operations, as it does inside MPI calls", rank));
}

void throw_refusal(int rank) {
    fail(MPI_ERR_RMA_RANGE, "rank {} refused an access to memory that is not attached to its window", rank);
}

}  // namespace minimpi::rma
