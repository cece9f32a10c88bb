#include "libmpi/io/transfer.hpp"

#include <algorithm>

#include "libmpi/io/pattern.hpp"
#include "libmpi/io/workspace.hpp"

namespace minimpi::io {
namespace {

/// Large enough to hide the cost of a system call, and small enough to stay in the cache.
constexpr Count staging_size = 512 * KiB;

/// A system call takes about as long as copying this much from the page cache.
constexpr Count bytes_worth_a_call = 4 * KiB;
/// And a request to a server as long as fetching this much.
constexpr Count bytes_worth_a_request = 64 * KiB;

std::size_t read_each_run(const PosixFile& file, const View& view, Count position, ByteSpan to) {
    std::size_t done = 0;
    bool at_end = false;
    view.for_each_run(position, to.size(), [&](datatypes::Run run) {
        if (at_end) return;
        const std::size_t count = file.read(run.offset, to.subspan(done, run.size));
        done += count;
        at_end = count < run.size;
    });
    return done;
}

/// Reads the gaps too, and picks the data out.
std::size_t read_through_sieve(const PosixFile& file, const View& view, Count position, ByteSpan to) {
    const Count end = position + static_cast<Count>(to.size());
    Workspace workspace;
    std::vector<Comb> pattern;
    for (Count next = position; next < end;) {
        const Count start = view.offset_of(next);
        const Count last = view.first_position_at(start + staging_size, next, end) - 1;
        const ByteSpan window = workspace.take(view.offset_of(last) + 1 - start);
        const std::size_t count = file.read(start, window);
        const Count stop = view.first_position_at(start + static_cast<Count>(count), next, last + 1);
        pattern.clear();
        append_pattern(view, next, stop, start, pattern);
        gather(window.data(), pattern, &to[next - position]);
        if (count < window.size()) return stop - position;
        next = stop;
    }
    return to.size();
}

std::size_t read_packed(const PosixFile& file, const View& view, Count position, ByteSpan to) {
    const Count runs = view.estimate_runs(to.size());
    const bool close_together =
        runs > 1 && view.ascending() &&
        (view.offset_of(position + static_cast<Count>(to.size()) - 1) - view.offset_of(position)) / runs <
            (file.bypasses_cache() ? bytes_worth_a_request : bytes_worth_a_call);
    return close_together ? read_through_sieve(file, view, position, to) : read_each_run(file, view, position, to);
}

/// Writing the gaps back with the data would undo what others write there, unless every write took a lock.
std::size_t write_packed(const PosixFile& file, const View& view, Count position, ByteView from) {
    std::size_t done = 0;
    view.for_each_run(position, from.size(), [&](datatypes::Run run) {
        file.write(run.offset, from.subspan(done, run.size));
        done += run.size;
    });
    return done;
}

/// The least that holds the positions from `begin` to `end`, or else the whole file.
ByteRange range_in_file(const View& view, Count begin, Count end) {
    if (!view.ascending()) return {};
    const Count first = view.offset_of(begin);
    return {first, view.offset_of(end - 1) + 1 - first};
}

Count move_bytes(const Transfer& transfer, Count begin, Count end) {
    const datatypes::Buffer& data = transfer.data;
    const bool staged = !data.contiguous();
    Workspace staging;
    while (begin < end) {
        const std::size_t done = begin - transfer.position;
        const ByteSpan packed =
            staged ? staging.take(std::min(end - begin, staging_size)) : ByteSpan(data.data() + done, end - begin);
        std::size_t count = 0;
        if (transfer.direction == Direction::write) {
            if (staged) pack(data, done, packed);
            count = write_packed(transfer.file, transfer.view, begin, packed);
        } else {
            count = read_packed(transfer.file, transfer.view, begin, packed);
            if (staged) unpack(packed.first(count), data, done);
        }
        begin += static_cast<Count>(count);
        if (count < packed.size()) break;
    }
    return begin;
}

}  // namespace

Count transfer_directly(const Transfer& transfer, Count begin, Count end) {
    if (transfer.direction == Direction::read || begin == end || !transfer.file.locks_pages())
        return move_bytes(transfer, begin, end);
    transfer.file.guard_writes(range_in_file(transfer.view, begin, end), [&] { move_bytes(transfer, begin, end); });
    return end;
}

Count transfer_atomically(const Transfer& transfer) {
    Count reached = transfer.position;
    if (transfer.data.size() == 0) return reached;
    transfer.file.atomically(transfer.direction, range_in_file(transfer.view, transfer.position, transfer.end()),
                             [&] { reached = move_bytes(transfer, transfer.position, transfer.end()); });
    return reached;
}

}  // namespace minimpi::io
