// When a channel writes: at once for a lone frame, in batches for a burst, and within 4 ms if the rank stops calling.
#include "transports/tcp/channel.hpp"

#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>

#include "support/text.hpp"

namespace minimpi::transports::tcp {
namespace {

/// Long enough that a rank which streams without pause loses under 1% to the service thread's waking.
constexpr itimerspec timer_delay{{}, {0, 4'000'000}};

}  // namespace

Backlog::Backlog(ServiceThread& service)
    : service_(service),
      timer_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC), "timerfd_create")) {
    await_timer();
}

void Backlog::send(Entry& entry) {
    if (gathering_) return list(entry);
    entry.write();
    if (entry.backed_up()) hold(entry);
}

void Backlog::hold(Entry& entry) {
    list(entry);
    set_timer();
}

bool Backlog::write() {
    gathering_ = false;
    if (entries_.empty()) return false;
    const bool written = write_entries();
    // Sockets that take nothing are left to the tick.
    if (written && !entries_.empty()) set_timer();
    return written;
}

bool Backlog::can_write() const {
    return std::any_of(entries_.begin(), entries_.end(), [](const Entry* entry) { return entry->can_write(); });
}

void Backlog::retry() {
    for (Entry* entry : entries_) entry->retry_writing();
    write();
}

void Backlog::list(Entry& entry) {
    if (!std::exchange(entry.listed_, true)) entries_.push_back(&entry);
}

bool Backlog::write_entries() {
    bool written = false;
    for (Entry* entry : entries_) {
        written |= entry->write();
        entry->listed_ = entry->backed_up();
    }
    std::erase_if(entries_, [](const Entry* entry) { return !entry->listed_; });
    return written;
}

void Backlog::set_timer() {
    if (!std::exchange(timer_set_, true)) timerfd_settime(timer_.get(), 0, &timer_delay, nullptr);
}

void Backlog::await_timer() {
    timer_wait_ = service_.when_readable(timer_.get(), [this] {
        std::uint64_t expirations = 0;
        if (::read(timer_.get(), &expirations, sizeof expirations) > 0) timer_set_ = false;
        await_timer();
        retry();
    });
}

bool ActiveChannels::flush() {
    bool flushed = true;
    for (TcpChannel* channel : channels_) flushed &= channel->flush();
    return flushed;
}

void ActiveChannels::tick() {
    for (TcpChannel* channel : channels_) channel->tick();
    std::erase_if(channels_, [](const TcpChannel* channel) { return !channel->is_active_; });
}

namespace {

/// An eager message is copied for replay, which up to here costs less than waiting for its acknowledgement.
constexpr std::size_t longest_eager = 192 * KiB;
/// Without push, a ping-pong of 256 KiB takes over a quarter longer; beyond 512 KiB a round trip hardly counts. A
/// pushed buffer stays on one lane.
constexpr Channel::Limits one_lane_limits{longest_frame, longest_eager, 512 * KiB};
constexpr Channel::Limits striped_limits{longest_frame, longest_eager, longest_eager};
constexpr Session::Sizes one_lane_sizes{2 * MiB, 1 * MiB};
constexpr Session::Sizes striped_sizes{2 * MiB, 256 * KiB};

/// Bounds the time in one call, during which nothing is read.
constexpr int writes_per_turn = 4;

enum TicketField { offer_id, is_pushed };

}  // namespace

TcpChannel::TcpChannel(SharedState& shared, Backlog& backlog, ActiveChannels& active, ProcessName name,
                       const std::vector<Route>& routes)
    : Owner(name, routes.size() > 1 ? striped_limits : one_lane_limits),
      shared_(shared),
      backlog_(backlog),
      active_(active),
      session_(routes.size(), routes.size() > 1 ? striped_sizes : one_lane_sizes) {
    for (LaneId lane = 0; lane < routes.size(); ++lane) {
        drivers_.emplace_back(shared, *this, session_, lane, routes[lane]);
    }
}

// The mutex stays locked from `reserve` to `commit`, since the service thread appends to the same outbox.
std::byte* TcpChannel::reserve(std::size_t size) {
    std::unique_lock lock(shared_.mutex);
    std::byte* frame = session_.reserve(size);
    if (frame) lock.release();
    return frame;
}

void TcpChannel::commit() {
    const std::lock_guard lock(shared_.mutex, std::adopt_lock);
    session_.commit();
    send_or_batch();
    session_.release_pushed();
}

void TcpChannel::note_reply_follows() {
    const std::lock_guard lock(shared_.mutex);
    batching_.note_reply_follows();
}

void TcpChannel::mark_active() {
    if (!is_active_) active_.channels_.push_back(this);
    is_active_ = marked_ = true;
}

void TcpChannel::send_or_batch() {
    mark_active();
    if (backlog_.gathering()) return backlog_.send(*this);
    if (batching_.holds_frame(backlog_.polls, Batching::Clock::now(), session_.unsent(0))) {
        backlog_.hold(*this);
    } else {
        backlog_.send(*this);
    }
    batching_.note_done(Batching::Clock::now());
}

std::optional<Ticket> TcpChannel::offer(ByteView buffer, BulkTransfer& transfer) {
    const std::lock_guard lock(shared_.mutex);
    mark_active();
    // Only chunks need the further lanes.
    for (LaneDriver& driver : drivers_) driver.want_connection();
    return Ticket{session_.offer(buffer, transfer)};
}

void TcpChannel::withdraw(const Ticket& ticket) {
    const std::lock_guard lock(shared_.mutex);
    session_.withdraw(ticket[offer_id]);
}

bool TcpChannel::fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) {
    const std::lock_guard lock(shared_.mutex);
    if (ticket[is_pushed] != 0) {
        session_.expect(ticket[offer_id], buffer, transfer);
    } else {
        session_.fetch(ticket[offer_id], buffer, transfer);
        send_or_batch();
    }
    return true;
}

Ticket TcpChannel::push(ByteView buffer, BulkTransfer* transfer) { return {session_.push(buffer, transfer), 1}; }

bool TcpChannel::ended() const {
    const std::lock_guard lock(shared_.mutex);
    return session_.ended();
}

std::string TcpChannel::describe() const {
    const std::lock_guard lock(shared_.mutex);
    if (session_.closed()) return "tcp, closed";
    std::string description = "tcp";
    for (const LaneDriver& driver : drivers_) description += ", " + driver.describe();
    return description;
}

std::uint64_t TcpChannel::reconnects() const {
    const std::lock_guard lock(shared_.mutex);
    std::uint64_t count = 0;
    for (const LaneDriver& driver : drivers_) count += driver.reconnects();
    return count;
}

bool TcpChannel::flush() {
    if (session_.settle()) return true;
    backlog_.send(*this);
    return false;
}

void TcpChannel::tick() {
    // Before anything is written, so that a healthy connection is found with nothing in flight.
    for (LaneDriver& driver : drivers_) driver.review();
    session_.acknowledge();
    backlog_.send(*this);
    is_active_ = std::exchange(marked_, false) || !std::ranges::all_of(drivers_, &LaneDriver::at_rest);
    if (!is_active_) session_.shrink();
}

void TcpChannel::on_connected() {
    mark_active();
    backlog_.send(*this);
}

void TcpChannel::on_frame(ByteView frame) {
    batching_.note_frame_read(backlog_.polls);
    shared_.listener.on_frame(*this, frame);
}

void TcpChannel::say_goodbye() {
    session_.say_goodbye();
    backlog_.send(*this);
}

bool TcpChannel::draining() const {
    return std::any_of(drivers_.begin(), drivers_.end(), std::mem_fn(&LaneDriver::draining));
}

void TcpChannel::close_in_order() {
    for (LaneDriver& driver : drivers_) driver.close_in_order();
}

bool TcpChannel::write() {
    if (batching_.holds_reply()) batching_.note_write(Batching::Clock::now());
    int writes = 0;
    for (std::size_t idle = 0; idle < drivers_.size() && writes < writes_per_turn;) {
        next_driver_ = next_driver_ + 1 < drivers_.size() ? next_driver_ + 1 : 0;
        const bool written = drivers_[next_driver_].write();
        idle = written ? 0 : idle + 1;
        writes += written;
    }
    return writes != 0;
}

bool TcpChannel::can_write() const {
    return std::any_of(drivers_.begin(), drivers_.end(), std::mem_fn(&LaneDriver::can_write));
}

bool TcpChannel::backed_up() const {
    return std::any_of(drivers_.begin(), drivers_.end(), std::mem_fn(&LaneDriver::backed_up));
}

void TcpChannel::retry_writing() {
    for (LaneDriver& driver : drivers_) driver.retry_writing();
}

void TcpChannel::fail(const std::string& what) {
    mark_active();
    const bool was_closed = session_.closed();
    session_.end();
    if (was_closed) return;
    // Posted, so that the directory is not called under the mutex.
    shared_.service.post([this, what] {
        Directory& directory = shared_.directory;
        directory.lose(peer(),
                       text("cannot reach rank {} on {} over TCP: {}", peer().rank, directory.host_of(peer()), what));
    });
}

}  // namespace minimpi::transports::tcp
