#include "transports/tcp/peer.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace minimpi::transports::tcp {
namespace {

/// An eager message is copied for replay, which up to here costs less than waiting for its acknowledgement.
constexpr std::size_t longest_eager = 192 * KiB;
/// Beyond 512 KiB a round trip hardly counts. A pushed buffer stays on one lane.
constexpr Channel::Limits one_lane_limits{longest_frame, longest_eager, 512 * KiB};
constexpr Channel::Limits striped_limits{longest_frame, longest_eager, longest_eager};
constexpr Session::Sizes one_lane_sizes{2 * MiB, 1 * MiB};
constexpr Session::Sizes striped_sizes{2 * MiB, 256 * KiB};

/// Bounds the time in one call, during which nothing is read.
constexpr int writes_per_turn = 4;

// A write costs microseconds whatever its size. The first frames of a burst leave at once, as a header and its data
// must; the rest wait until a batch is full or the rank polls.
constexpr unsigned unbatched_frames = 2;
constexpr std::chrono::microseconds longest_gap_in_burst{20};
constexpr std::size_t full_batch = 32 * KiB;

enum TicketField { offer_id, is_pushed };

}  // namespace

Peer::Peer(Hub& hub, Backlog& backlog, ProcessName name, const std::vector<Route>& routes)
    : Owner(name, routes.size() > 1 ? striped_limits : one_lane_limits),
      hub_(hub),
      backlog_(backlog),
      session_(routes.size(), routes.size() > 1 ? striped_sizes : one_lane_sizes) {
    for (LaneId lane = 0; lane < routes.size(); ++lane) {
        links_.emplace_back(hub, *this, session_, lane, routes[lane], routes.size() > 1);
    }
}

// The mutex stays locked from `reserve` to `commit`, since the service thread appends to the same outbox.
std::byte* Peer::reserve(std::size_t size) {
    std::unique_lock lock(hub_.mutex);
    std::byte* frame = session_.reserve(size);
    if (frame) lock.release();
    return frame;
}

void Peer::commit() {
    const std::lock_guard lock(hub_.mutex, std::adopt_lock);
    session_.commit();
    send_or_batch();
    session_.release_pushed();
}

void Peer::send_or_batch() {
    if (backlog_.gathering()) return backlog_.send(*this);
    const bool in_burst =
        burst_.poll == backlog_.polls && std::chrono::steady_clock::now() - burst_.last_frame < longest_gap_in_burst;
    burst_.length = in_burst ? burst_.length + 1 : 1;
    if (burst_.length > unbatched_frames && session_.unsent(0) < full_batch) {
        backlog_.hold(*this);
    } else {
        backlog_.send(*this);
    }
    burst_.poll = backlog_.polls;
    burst_.last_frame = std::chrono::steady_clock::now();
}

std::optional<Ticket> Peer::offer(ByteView buffer, BulkTransfer& transfer) {
    const std::lock_guard lock(hub_.mutex);
    // Only chunks need the further lanes.
    for (Link& link : links_) link.demand();
    return Ticket{session_.offer(buffer, transfer)};
}

void Peer::withdraw(const Ticket& ticket) {
    const std::lock_guard lock(hub_.mutex);
    session_.withdraw(ticket[offer_id]);
}

bool Peer::fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) {
    const std::lock_guard lock(hub_.mutex);
    if (ticket[is_pushed] != 0) {
        session_.expect(ticket[offer_id], buffer, transfer);
    } else {
        session_.fetch(ticket[offer_id], buffer, transfer);
        send_or_batch();
    }
    return true;
}

Ticket Peer::push(ByteView buffer, BulkTransfer* transfer) { return {session_.push(buffer, transfer), 1}; }

bool Peer::ended() const {
    const std::lock_guard lock(hub_.mutex);
    return session_.closed();
}

std::string Peer::describe() const {
    const std::lock_guard lock(hub_.mutex);
    if (session_.closed()) return "tcp, closed";
    std::string description = "tcp";
    for (const Link& link : links_) description += ", " + link.describe();
    return description;
}

std::uint64_t Peer::reconnects() const {
    const std::lock_guard lock(hub_.mutex);
    std::uint64_t count = 0;
    for (const Link& link : links_) count += link.reconnects();
    return count;
}

bool Peer::flush() {
    if (session_.settle()) return true;
    backlog_.send(*this);
    return false;
}

void Peer::tick() {
    // Before anything is written, so that a healthy connection is found with nothing in flight.
    for (Link& link : links_) link.review();
    session_.acknowledge();
    backlog_.send(*this);
}

void Peer::say_goodbye() {
    session_.say_goodbye();
    backlog_.send(*this);
}

bool Peer::draining() const { return std::any_of(links_.begin(), links_.end(), std::mem_fn(&Link::draining)); }

void Peer::close_in_order() {
    for (Link& link : links_) link.close_in_order();
}

bool Peer::write() {
    int writes = 0;
    for (std::size_t idle = 0; idle < links_.size() && writes < writes_per_turn;) {
        next_link_ = next_link_ + 1 < links_.size() ? next_link_ + 1 : 0;
        const bool written = links_[next_link_].write();
        idle = written ? 0 : idle + 1;
        writes += written;
    }
    return writes != 0;
}

bool Peer::can_write() const { return std::any_of(links_.begin(), links_.end(), std::mem_fn(&Link::can_write)); }

bool Peer::backed_up() const { return std::any_of(links_.begin(), links_.end(), std::mem_fn(&Link::backed_up)); }

void Peer::retry_writing() {
    for (Link& link : links_) link.retry_writing();
}

void Peer::fail(const std::string& what) {
    if (session_.closed()) return;
    session_.close();
    // Posted, so that the directory is not called under the mutex.
    hub_.service.post([this, what] {
        Directory& directory = hub_.directory;
        directory.lose(peer(),
                       text("cannot reach rank {} on {} over TCP: {}", peer().rank, directory.host_of(peer()), what));
    });
}

}  // namespace minimpi::transports::tcp
