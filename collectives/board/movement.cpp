// Collectives on a board that move data and compute nothing. Data is posted in its packed form.
#include "collectives/board/algorithms.hpp"
#include "collectives/board/board.hpp"

namespace minimpi::collectives {
namespace {

/// The part of a packed form that one round carries.
struct Piece {
    std::size_t offset;
    std::size_t most;

    std::size_t length_in(std::size_t size) const { return std::min(most, size - std::min(size, offset)); }
    void pack(const Buffer& from, std::byte* to) const { datatypes::pack(from, offset, {to, length_in(from.size())}); }
    void unpack(const std::byte* from, const Buffer& to) const {
        datatypes::unpack({from, length_in(to.size())}, to, offset);
    }
};

/// A short copy is over before the processor has learnt to fetch ahead, so the next one's start is asked for early.
void fetch_ahead(const std::byte* start, std::size_t size) {
    for (std::size_t offset = 0; offset < std::min(size, 1 * KiB); offset += cache_line) {
        __builtin_prefetch(start + offset);
    }
}

}  // namespace

// w, and p cache lines read by each rank.
Task barrier_on_board(Team team) {
    const Round round(team);
    co_await round.room(0);
    round.post(0, everyone);
    co_await round.all_posted();
    for (int step = 1; step < team.size(); ++step) round.check(team.after(step), 0);
    round.finish(everyone);
}

// 2 w, and p cache lines read by the root alone.
Task barrier_through_root_on_board(Team team) {
    const Round round(team);
    co_await round.room(0);
    if (team.rank() == 0) {
        co_await round.all_posted();
        for (int rank = 1; rank < team.size(); ++rank) round.check(rank, 0);
        round.post(0, everyone);
        round.finish(everyone);
    } else {
        round.post(0, 0);
        co_await round.posted(0);
        round.check(0, 0);
        round.finish(0);
    }
}

// w + n b: the root fills one tray while the others empty the one before. Between two ranks a message is faster for
// large data, and the root says so by posting nothing.
Task broadcast_on_board(Team team, Buffer data, int root) {
    constexpr std::size_t largest_between_two = 16 * KiB;
    std::size_t size = data.size();
    if (team.rank() == root && team.size() == 2 && size > largest_between_two) size = 0;
    Piece piece{0, team.board()->capacity()};
    do {
        const Round round(team);
        if (team.rank() == root) {
            co_await round.room(size);
            if (size > 0) piece.pack(data, round.area(root, size));
            round.post(size, everyone);
            round.finish(nobody);
        } else {
            co_await round.posted(root);
            // Going by the root's size keeps the ranks in the same round, even if they disagree.
            size = round.check(root, round.size_posted_by(root) == 0 ? 0 : size);
            if (size <= data.size())
                datatypes::unpack({round.area(root, size), piece.length_in(size)}, data, piece.offset);
            round.finish(root);
        }
        piece.offset += piece.most;
    } while (piece.offset < size);

    if (size > 0) {
        team.check_size(root, size, data);
    } else if (team.rank() == root) {
        co_await team.send_and_wait(data, team.after(1));
    } else if (const auto& fault = team.execution().fault(); !fault || fault->kind != Fault::Kind::call) {
        co_await team.receive_and_wait(data, root);
    }
}

// w for each tray of the largest block, and n b for all blocks together.
Task allgather_on_board(Team team, Blocks all) {
    const Buffer mine = all[team.rank()];
    const std::size_t largest = all.largest().size();
    for (Piece piece{0, team.board()->capacity()}; piece.offset < largest; piece.offset += piece.most) {
        const Round round(team);
        co_await round.room(mine.size());
        piece.pack(mine, round.area(team.rank(), mine.size()));
        round.post(mine.size(), everyone);
        co_await round.all_posted();
        for (int step = 1; step < team.size(); ++step) {
            const int writer = team.after(step);
            const Buffer block = all[writer];
            round.check(writer, block.size());
            if (!team.execution().fault()) piece.unpack(round.area(writer, block.size()), block);
        }
        round.finish(everyone);
        // The ranks may disagree on the number of rounds.
        if (team.execution().fault()) break;
    }
}

// w for each tray, and 2 n b for all blocks of one rank. A round carries a piece of every block.
Task alltoall_on_board(Team team, Blocks out, Blocks in) {
    const std::size_t block = out[0].size();
    const std::size_t size = block * team.size();
    team.copy(out[team.rank()], in[team.rank()]);
    for (Piece piece{0, std::min(block, team.board()->capacity() / team.size())}; piece.offset < block;
         piece.offset += piece.most) {
        const Round round(team);
        co_await round.room(size);
        for (int step = 1; step < team.size(); ++step) {
            const int reader = team.after(step);
            piece.pack(out[reader], round.area(team.rank(), size) + reader * piece.most);
        }
        round.post(size, everyone);
        co_await round.all_posted();
        for (int step = 1; step < team.size(); ++step) round.check(team.after(step), size);
        for (int step = 1; step < team.size() && !team.execution().fault(); ++step) {
            const int writer = team.after(step);
            fetch_ahead(round.area(team.after(step + 1), size) + team.rank() * piece.most, piece.most);
            piece.unpack(round.area(writer, size) + team.rank() * piece.most, in[writer]);
        }
        round.finish(everyone);
        // The ranks may disagree on the number of rounds.
        if (team.execution().fault()) break;
    }
}

}  // namespace minimpi::collectives
