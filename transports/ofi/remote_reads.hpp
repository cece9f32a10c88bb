// The large buffers between this process and one peer. The sender registers its buffer, the receiver reads it piece by
// piece, and then says so. Memory is registered for one transfer; providers for which that is costly keep a cache.
#pragma once

#include <algorithm>
#include <bit>
#include <deque>
#include <map>

#include "transports/ofi/endpoint.hpp"
#include "transports/transport.hpp"

namespace minimpi::transports::ofi {

class RemoteReads {
public:
    using OfferId = std::uint64_t;

    explicit RemoteReads(Endpoint& endpoint) : endpoint_(endpoint) {}

    // As in Channel.
    std::optional<Ticket> offer(ByteView buffer, BulkTransfer& transfer);
    void withdraw(const Ticket& ticket);
    bool fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer);

    /// Ends an offer that the peer has read. Null if there is no such offer.
    BulkTransfer* on_fetched(OfferId id);

    bool fetching() const { return !fetches_.empty(); }
    bool has_read_to_start() const;

    /// Starts the next piece as `operation`, and returns what `Endpoint::read` does.
    ssize_t start_read(Operation& operation, fi_addr_t from);

    /// Returns the transfer if this was its last piece.
    BulkTransfer* on_read(const Operation& operation);

private:
    /// Enough to keep a network busy, and few enough that packets do not queue behind them for long.
    static constexpr int most_reads_per_peer = 4;

    struct Offer {
        Region region;
        BulkTransfer* transfer;
    };

    /// What a ticket holds.
    struct Source {
        OfferId id;
        std::uint64_t address;
        std::uint64_t key;
        std::uint64_t unused;
    };

    struct Fetch {
        Source source;
        ByteSpan buffer;
        Region region;
        BulkTransfer* transfer;
        std::size_t started = 0;
        std::size_t arrived = 0;
    };

    Endpoint& endpoint_;
    OfferId next_offer_ = 0;
    std::map<OfferId, Offer> offers_;
    std::map<OfferId, Fetch> fetches_;
    /// Those with pieces left to start, oldest first.
    std::deque<Fetch*> unstarted_;
    int reads_under_way_ = 0;
};

inline std::optional<Ticket> RemoteReads::offer(ByteView buffer, BulkTransfer& transfer) {
    if (buffer.size() < endpoint_.longest_packet()) return std::nullopt;
    std::optional<Region> region = endpoint_.expose(buffer);
    if (!region) return std::nullopt;
    const Source source{next_offer_++, region->address, region->key()};
    offers_.emplace(source.id, Offer{std::move(*region), &transfer});
    return std::bit_cast<Ticket>(source);
}

inline void RemoteReads::withdraw(const Ticket& ticket) { offers_.erase(std::bit_cast<Source>(ticket).id); }

inline BulkTransfer* RemoteReads::on_fetched(OfferId id) {
    const auto offer = offers_.extract(id);
    return offer ? offer.mapped().transfer : nullptr;
}

inline bool RemoteReads::fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) {
    std::optional<Region> region = endpoint_.prepare(buffer);
    if (!region) return false;
    const auto source = std::bit_cast<Source>(ticket);
    const auto entry = fetches_.emplace(source.id, Fetch{source, buffer, std::move(*region), &transfer}).first;
    unstarted_.push_back(&entry->second);
    return true;
}

inline bool RemoteReads::has_read_to_start() const {
    return !unstarted_.empty() && reads_under_way_ < most_reads_per_peer;
}

inline ssize_t RemoteReads::start_read(Operation& operation, fi_addr_t from) {
    Fetch& fetch = *unstarted_.front();
    operation.offer = fetch.source.id;
    operation.size = std::min(fetch.buffer.size() - fetch.started, endpoint_.longest_read());
    const ssize_t error = endpoint_.read(operation, fetch.buffer.subspan(fetch.started, operation.size), fetch.region,
                                         from, fetch.source.address + fetch.started, fetch.source.key);
    if (error != 0) return error;
    ++reads_under_way_;
    fetch.started += operation.size;
    if (fetch.started == fetch.buffer.size()) unstarted_.pop_front();
    return 0;
}

inline BulkTransfer* RemoteReads::on_read(const Operation& operation) {
    --reads_under_way_;
    Fetch& fetch = fetches_.at(operation.offer);
    fetch.arrived += operation.size;
    return fetch.arrived == fetch.buffer.size() ? fetches_.extract(operation.offer).mapped().transfer : nullptr;
}

}  // namespace minimpi::transports::ofi
