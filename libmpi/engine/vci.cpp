#include "libmpi/engine/vci.hpp"

#include "libmpi/core/error.hpp"
#include "support/log.hpp"

namespace minimpi::engine {

Vci::Vci(lock::Scope number, ProcessName self, int job_size, const Backoff& backoff)
    : inbound_(scheduler_, outbound_, credit::pool(job_size)),
      backoff_(backoff),
      number_(number),
      self_(self),
      job_size_(job_size) {}

void Vci::add_transport(std::unique_ptr<transports::Transport> transport) {
    transports_.push_back(std::move(transport));
    lock::wake_sleepers();
}

Peer& Vci::peer(ProcessName name) {
    if (const auto known = peers_.find(name); known != peers_.end()) return known->second;
    for (const auto& transport : transports_) {
        if (transports::Channel* channel = transport->open(name)) return peer_on(*channel);
    }
    fail(MPI_ERR_OTHER, "no selected transport reaches rank {}; check --mca btl and MINIMPI_TRANSPORTS", name.rank);
}

Peer& Vci::peer_on(transports::Channel& channel) {
    const ProcessName name = channel.peer();
    // Both sides must assume the same window, and they know only their own job's size.
    const std::size_t window = name.job == self_.job ? credit::window(job_size_) : credit::smallest_window;
    const auto [entry, is_new] = peers_.try_emplace(name, channel, window, number_);
    if (is_new) {
        log(Topic::transport, "rank {} is reached by {}{}", name.rank, channel.describe(),
            number_ == lock::whole ? "" : text(" in VCI {}", int{number_}));
    }
    if (is_new && name.job != self_.job) foreign_peers_.push_back(&entry->second);
    channel.user = &entry->second;
    return entry->second;
}

void Vci::on_frame(transports::Channel& from, ByteView frame) {
    from.user ? inbound_.on_frame(*static_cast<Peer*>(from.user), frame) : on_first_frame(from, frame);
}

void Vci::on_piece(transports::Channel& from, const transports::Piece& piece) {
    inbound_.on_piece(from.user ? *static_cast<Peer*>(from.user) : peer_on(from), piece);
}

void Vci::on_first_frame(transports::Channel& from, ByteView frame) { inbound_.on_frame(peer_on(from), frame); }

void Vci::repost(Receive& receive, const Envelope& pattern) {
    inbound_.repost(receive, pattern);
    ++activity_;
}

}  // namespace minimpi::engine
