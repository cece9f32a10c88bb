#include "libmpi/rma/origin.hpp"

#include <algorithm>
#include <array>

#include "datatypes/runs.hpp"

namespace minimpi::rma {
namespace {

using datatypes::Count;

/// As much of a target's memory as one command can name.
struct Fragment {
    /// In the packed form of the whole.
    std::size_t position;
    std::size_t size;
    std::span<const StridedBlock> blocks;
};

/// The first `size` bytes of a contiguous `target`.
StridedBlock single_run(const datatypes::Buffer& target, std::size_t size) {
    return {.offset = reinterpret_cast<std::intptr_t>(target.data()), .stride = 0, .size = size, .count = 1};
}

/// Collects the runs that a Walk finds into fragments.
class FragmentCutter {
public:
    FragmentCutter(Count base, std::size_t element_size, FunctionRef<void(const Fragment&)> visit)
        : base_(base),
          element_size_(element_size),
          largest_(largest_update / element_size * element_size),
          visit_(visit) {}

    void run(Count offset, std::size_t size) {
        while (size > 0) {
            const std::size_t taken = std::min(size, make_room());
            append({base_ + offset, 0, taken, 1});
            offset += static_cast<Count>(taken);
            size -= taken;
        }
    }

    void runs(Count offset, Count stride, std::size_t count, std::size_t size) {
        while (count > 0) {
            const std::size_t fitting = std::min(count, make_room() / size);
            fitting > 0 ? append({base_ + offset, stride, size, fitting}) : run(offset, size);
            const std::size_t taken = std::max<std::size_t>(fitting, 1);
            offset += static_cast<Count>(taken) * stride;
            count -= taken;
        }
    }

    static bool records(const datatypes::Layout&, Count, Count, std::size_t) { return false; }

    void finish_fragment() {
        visit_({position_, size_, {blocks_.data(), used_}});
        position_ += size_;
        size_ = used_ = 0;
    }

private:
    /// Returns how many bytes the next block may hold. An element has two runs at most, so with two blocks to spare
    /// the fragment can always go on to the end of one.
    std::size_t make_room() {
        const bool few_blocks_left = used_ + 2 >= most_blocks;
        if (few_blocks_left && size_ % element_size_ != 0) return element_size_ - size_ % element_size_;
        if (few_blocks_left || size_ == largest_) finish_fragment();
        return largest_ - size_;
    }

    void append(const StridedBlock& next) {
        size_ += next.size * next.count;
        if (used_ > 0 && next.count == 1 && extend(blocks_[used_ - 1], next)) return;
        blocks_[used_++] = next;
    }

    static bool extend(StridedBlock& last, const StridedBlock& run) {
        const Count distance = run.offset - last.offset;
        if (last.count == 1 && distance == static_cast<Count>(last.size)) {
            last.size += run.size;
            return true;
        }
        if (run.size != last.size) return false;
        if (last.count == 1) last.stride = distance;
        if (distance != last.stride * static_cast<Count>(last.count)) return false;
        ++last.count;
        return true;
    }

    const Count base_;
    const std::size_t element_size_;
    const std::size_t largest_;
    const FunctionRef<void(const Fragment&)> visit_;
    std::size_t position_ = 0;
    std::size_t size_ = 0;
    std::size_t used_ = 0;
    std::array<StridedBlock, most_blocks> blocks_;
};

/// Cuts the first `size` packed bytes of `target`, whose addresses are offsets, between elements of `element_size`.
void for_each_fragment(const datatypes::Buffer& target, std::size_t size, std::size_t element_size,
                       FunctionRef<void(const Fragment&)> visit) {
    if (target.contiguous() && size <= largest_update) {
        const StridedBlock run = single_run(target, size);
        return visit({0, size, {&run, 1}});
    }
    FragmentCutter cutter(reinterpret_cast<std::intptr_t>(target.base), element_size, visit);
    datatypes::Walk(cutter).visit(*target.layout, 0, size);
    cutter.finish_fragment();
}

}  // namespace

void Origin::start(const RmaOperation& operation, const Buffer& target, engine::Completion* request) {
    if (!operation.atomic && operation.size > largest_update && target.contiguous()) {
        return stream(operation, target, request);
    }
    const int rank = operation.place.rank;
    for_each_fragment(target, operation.size, operation.update.element_size(), [&](const Fragment& fragment) {
        limit_load();
        RmaCommand command{.kind = RmaCommand::Kind::update, .update = operation.update};
        if (operation.result) {
            command.tag = next_tag();
            messenger_.receive({MessageClass::replies, rank, command.tag}, *operation.result, fragment.position,
                               fragment.size, {targets_[rank].waiter(), request});
        } else {
            targets_[rank].unconfirmed = true;
        }
        send(rank, command, fragment.blocks, operation.operand, fragment.position,
             operation.update.operand_size(fragment.size));
    });
}

void Origin::stream(const RmaOperation& operation, const Buffer& target, engine::Completion* request) {
    limit_load();
    const int rank = operation.place.rank;
    const int tag = next_tag();
    engine::Completion* const waiter = targets_[rank].waiter();
    const StridedBlock run = single_run(target, operation.size);
    targets_[rank].streaming = true;
    if (operation.result) {
        messenger_.receive({MessageClass::replies, rank, tag}, *operation.result, 0, operation.size, {waiter, request});
        send(rank, {.kind = RmaCommand::Kind::read, .tag = tag}, {&run, 1});
    } else {
        messenger_.receive_empty({MessageClass::replies, rank, tag}, {waiter});
        send(rank, {.kind = RmaCommand::Kind::write, .tag = tag}, {&run, 1});
        messenger_.send_in_place({MessageClass::data, rank, tag}, *operation.operand, {waiter, request});
    }
}

void Origin::start_lock(int rank, LockType type, engine::Completion& granted) {
    ask(rank, {.kind = RmaCommand::Kind::lock, .lock_type = type}, &granted);
}

void Origin::start_flush(int rank) {
    Outstanding& target = targets_[rank];
    if (std::exchange(target.unconfirmed, false)) ask(rank, {.kind = RmaCommand::Kind::confirm}, target.waiter());
}

void Origin::start_unlock(int rank, LockType type) {
    Outstanding& target = targets_[rank];
    if (target.streaming) finish(rank);
    target.unconfirmed = false;
    ask(rank, {.kind = RmaCommand::Kind::unlock, .lock_type = type}, target.waiter());
}

bool Origin::finish(int rank) {
    Outstanding& target = targets_[rank];
    const bool busy = !target.idle();
    if (busy) {
        const std::uint64_t both_over = target.generation + 2;
        messenger_.engine().wait([&] { return target.reaches(both_over); },
                                 [&](Needs& needs) { explain_service(needs, rank); });
    }
    if (target.idle()) target.streaming = false;
    return busy;
}

bool Origin::Outstanding::reaches(std::uint64_t wanted) {
    while (generation < wanted && tasks[(generation + 1) % 2].done()) ++generation;
    return generation >= wanted;
}

const Error* Origin::Outstanding::take_error(Epoch epoch) {
    const Error* first = tasks[0].error ? tasks[0].error : tasks[1].error;
    for (engine::Completion& task : tasks) {
        if (epoch == Epoch::closes || task.error == &refusal()) task.error = nullptr;
    }
    return first;
}

void Origin::report_error(int rank, Epoch epoch) {
    if (const Error* error = targets_[rank].take_error(epoch)) fail_at_target(rank, *error);
}

void Origin::report_errors(Epoch epoch) {
    for (int rank = 0; rank < std::ssize(targets_); ++rank) {
        const Error* error = targets_[rank].take_error(epoch);
        if (!error) continue;
        for (Outstanding& other : targets_) other.take_error(epoch);
        fail_at_target(rank, *error);
    }
}

void Origin::ask(int rank, RmaCommand command, engine::Completion* waiter) {
    command.tag = next_tag();
    messenger_.receive_empty({MessageClass::replies, rank, command.tag}, {waiter});
    send(rank, command, {});
}

void Origin::send(int rank, RmaCommand command, std::span<const StridedBlock> blocks, const Buffer* operand,
                  std::size_t position, std::size_t operand_size) {
    command.blocks = static_cast<std::uint16_t>(blocks.size());
    const auto write = [&](ByteSpan message) {
        std::ranges::copy(std::as_bytes(blocks), store(message.data(), command));
        if (operand) datatypes::pack(*operand, position, message.last(operand_size));
    };
    const std::size_t size = sizeof command + blocks.size_bytes() + operand_size;
    // What holds a command up is mostly credit that has come back and not been read.
    if (!messenger_.send({MessageClass::commands, rank, 0}, size, write, {targets_[rank].waiter()}))
        messenger_.engine().progress();
}

void Origin::limit_load() {
    constexpr std::size_t limit = 4 * MiB;
    if (messenger_.load() < limit) return;
    messenger_.engine().wait([&] { return messenger_.load() < limit; },
                             [](Needs& needs) { needs.unknown("targets to serve earlier one-sided operations"); });
}

void explain_service(Needs& needs, int rank) {
    needs.unknown(text("rank {} of the window to serve one-sided operations, as it does inside MPI calls", rank));
}

void fail_at_target(int rank, const Error& error) {
    if (&error != &refusal()) throw_error(error);
    fail(MPI_ERR_RMA_RANGE, "rank {} refused an access to memory that is not attached to its window", rank);
}

}  // namespace minimpi::rma
