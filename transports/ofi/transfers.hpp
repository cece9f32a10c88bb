// The large buffers between this process and one peer. The sender registers its buffer, the receiver reads it piece by
// piece, and then says so. Memory is registered for one transfer; providers for which that is costly keep a cache.
#pragma once

#include <deque>
#include <map>

#include "transports/ofi/endpoint.hpp"
#include "transports/transport.hpp"

namespace minimpi::transports::ofi {

class Transfers {
public:
    using OfferId = std::uint64_t;

    explicit Transfers(Endpoint& endpoint) : endpoint_(endpoint) {}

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

}  // namespace minimpi::transports::ofi
