// Moves a lane's bytes between its session and its connection. The session sees only bytes of records that are intact.
#include "transports/tcp/lane_driver.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <cerrno>

#include "support/log.hpp"

namespace minimpi::transports::tcp {
namespace {

/// Keeps one busy peer from starving the others.
constexpr int reads_per_turn = 8;

std::size_t total_size(std::span<const iovec> vectors) {
    std::size_t size = 0;
    for (const iovec& vector : vectors) size += vector.iov_len;
    return size;
}

/// Copies as much as fits, and returns how much that is.
std::size_t scatter(ByteView bytes, std::span<const iovec> vectors) {
    std::size_t copied = 0;
    for (const iovec& vector : vectors) {
        const std::size_t part = std::min(vector.iov_len, bytes.size() - copied);
        std::memcpy(vector.iov_base, bytes.data() + copied, part);
        copied += part;
    }
    return copied;
}

}  // namespace

LaneDriver::LaneDriver(SharedState& shared, Owner& owner, Session& session, LaneId lane, Route route)
    : shared_(shared), owner_(owner), session_(session), lane_(lane), route_(std::move(route)) {}

void LaneDriver::want_connection() {
    if (connected() || wanted_ || session_.closed()) return;
    wanted_ = true;
    shared_.service.post([this] {
        const std::lock_guard lock(shared_.mutex);
        review();
    });
}

bool LaneDriver::write() {
    if (!can_write()) {
        if (session_.unsent(lane_) != 0) want_connection();
        return false;
    }
    const Moved written = protection_ ? write_sealed(protection_->sealer) : write_plain();
    written_ += written.size;
    if (state_ == State::idle) state_ = State::sending;
    if (written.error != 0) on_broken(written.error);
    return written.size != 0;
}

Moved LaneDriver::write_plain() {
    std::array<iovec, 64> storage;
    const std::span<iovec> vectors = session_.output(lane_, storage);
    const std::size_t size = total_size(vectors);
    const bool splice = size >= Splicer::worthwhile_size && session_.output_is_stable();
    const Moved written = splice ? shared_.splicer.write(socket_, vectors) : socket_.write(vectors);
    session_.mark_sent(lane_, written.size);
    if (written.error == 0 && written.size < size) set_full(true);
    return written;
}

// Each record is written as soon as it is sealed, so that the peer opens one while this side seals the next. For the
// session, sealed is sent: if the connection ends first, the peer asks for those bytes again.
Moved LaneDriver::write_sealed(crypto::Sealer& sealer) {
    std::array<iovec, 64> storage;
    std::span<iovec> vectors = sealer.unsent().empty() ? session_.output(lane_, storage) : std::span<iovec>();
    Moved total;
    while (!full_ && total.error == 0) {
        if (sealer.unsent().empty()) {
            if (vectors.empty()) break;
            const std::size_t size = sealer.seal(vectors);
            session_.mark_sent(lane_, size);
            vectors = skip_bytes(vectors, size);
        }
        iovec record{sealer.unsent().data(), sealer.unsent().size()};
        const Moved written = socket_.write({&record, 1});
        sealer.mark_sent(written.size);
        total = {total.size + written.size, written.error};
        if (written.error == 0 && written.size < record.iov_len) set_full(true);
    }
    return total;
}

void LaneDriver::retry_writing() { set_full(false); }

bool LaneDriver::read() {
    const bool happened = read_socket();
    if (!exit_notice_) return happened;
    take_exit_notice();
    return true;
}

bool LaneDriver::read_socket() {
    bool happened = false;
    try {
        for (int turn = 0; socket_ && turn < reads_per_turn; ++turn) {
            const Intake intake = protection_ ? read_sealed(*protection_) : read_plain();
            if (intake.moved.error != 0) {
                on_broken(intake.moved.error);
                detach();
                return true;
            }
            if (intake.moved.size == 0) break;
            happened = true;
            // Asking again would only delay the answer.
            if (intake.exhausted && !session_.inside_chunk(lane_)) break;
        }
        return happened;
    } catch (const crypto::Damaged& damage) {
        // The session has seen nothing of the record, so the next connection starts with it.
        note_damage(damage.what());
        detach();
        want_connection();
    } catch (const ProtocolError& error) {
        detach();
        owner_.fail(error.what());
    }
    return true;
}

LaneDriver::Intake LaneDriver::read_plain() {
    std::array<iovec, 2> storage;
    const std::span<iovec> vectors = session_.input(lane_, storage);
    const Moved read = socket_.read(vectors);
    if (read.size != 0) receive(read.size);
    return {read, read.size < total_size(vectors)};
}

// Every whole record is passed on, since the epoll set knows only of what is still in the socket.
LaneDriver::Intake LaneDriver::read_sealed(Protection& protection) {
    const ByteSpan space = protection.opener.space();
    iovec vector{space.data(), space.size()};
    const Moved read = socket_.read({&vector, 1});
    if (read.size == 0) return {read, true};
    protection.starved.stop();
    protection.cut_short = false;
    protection.opener.fill(read.size);
    while (const std::optional<ByteView> record = protection.opener.next()) {
        damaged_.stop();
        for (ByteView rest = *record; !rest.empty();) {
            std::array<iovec, 2> storage;
            const std::size_t size = scatter(rest, session_.input(lane_, storage));
            rest = rest.subspan(size);
            receive(size);
        }
    }
    return {read, read.size < space.size()};
}

void LaneDriver::receive(std::size_t size) {
    session_.receive(lane_, size, [this](ByteView frame) { owner_.on_frame(frame); });
}

bool LaneDriver::draining() const {
    return connected() && !session_.closed() && (backed_up() || socket_.has_unsent()) && socket_.health().established;
}

void LaneDriver::close_in_order() { socket_.close_in_order(); }

std::string LaneDriver::describe() const {
    if (!connected()) return dialer_ ? "calling " + dialer_->report() : "not connected";
    return text("{} {}{}", state_ == State::silent ? "no answer from" : "connected to", remote_.to_string(),
                protection_ ? text(" with {}", crypto::name_of(protection_->cipher)) : "");
}

void LaneDriver::set_busy_polled(bool outright) {
    busy_polled_ = outright;
    update_epoll();
}

void LaneDriver::set_full(bool full) {
    full_ = full;
    update_epoll();
}

void LaneDriver::update_epoll() { watch_for(socket_ && !busy_polled_ ? EPOLLIN | (full_ ? EPOLLOUT : 0U) : 0U); }

void LaneDriver::watch_for(std::uint32_t events) {
    const std::uint32_t before = std::exchange(watched_events_, events);
    if (events == before) return;
    const int operation = before == 0 ? EPOLL_CTL_ADD : events == 0 ? EPOLL_CTL_DEL : EPOLL_CTL_MOD;
    epoll_event event{events, {this}};
    if (epoll_ctl(shared_.epoll.get(), operation, socket_.fd(), &event) != 0) {
        owner_.fail("epoll_ctl failed: " + describe_error(errno));
    }
}

void LaneDriver::on_broken(int error) {
    if (std::exchange(state_, State::broken) == State::broken || session_.closed()) return;
    fault_ = error == ECONNRESET || error == EPIPE || error == ECONNABORTED ? Fault::reset : Fault::path;
    last_error_ = text("the connection to {} ended: {}", remote_.to_string(), describe_error(error));
    log(Topic::connection, "rank {}: {}", owner_.peer().rank, last_error_);
    // Even an acknowledgement is worth a new connection: a send may be waiting for it.
    const Outbox& outbox = session_.outbox(lane_);
    if (outbox.acknowledged() != outbox.end() || watches_peer()) want_connection();
}

// Only the rank's own thread may end transfers, so it is woken to do that.
void LaneDriver::on_peer_gone() {
    if (session_.closed()) return;
    log(Topic::connection, "rank {} has exited", owner_.peer().rank);
    exit_notice_.reset(eventfd(1, EFD_CLOEXEC));
    epoll_event event{EPOLLIN, {this}};
    if (!exit_notice_ || epoll_ctl(shared_.epoll.get(), EPOLL_CTL_ADD, exit_notice_.get(), &event) != 0) {
        return owner_.fail("cannot close the session: " + describe_error(errno));
    }
    session_.close();
}

void LaneDriver::take_exit_notice() {
    epoll_ctl(shared_.epoll.get(), EPOLL_CTL_DEL, exit_notice_.get(), nullptr);
    exit_notice_.reset();
    session_.on_peer_gone();
}

void LaneDriver::detach() {
    // Closing would not do it if a forked child shared the socket.
    watch_for(0);
    socket_ = {};
    protection_.reset();
    state_ = State::none;
    full_ = false;
}

}  // namespace minimpi::transports::tcp
