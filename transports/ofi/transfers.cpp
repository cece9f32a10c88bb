#include "transports/ofi/transfers.hpp"

#include <algorithm>
#include <bit>

namespace minimpi::transports::ofi {
namespace {

/// Enough to keep a network busy, and few enough that packets do not queue behind them for long.
constexpr int most_reads_per_peer = 4;

}  // namespace

std::optional<Ticket> Transfers::offer(ByteView buffer, BulkTransfer& transfer) {
    if (buffer.size() < endpoint_.longest_packet()) return std::nullopt;
    std::optional<Region> region = endpoint_.expose(buffer);
    if (!region) return std::nullopt;
    const Source source{next_offer_++, region->address, region->key()};
    offers_.emplace(source.id, Offer{std::move(*region), &transfer});
    return std::bit_cast<Ticket>(source);
}

void Transfers::withdraw(const Ticket& ticket) { offers_.erase(std::bit_cast<Source>(ticket).id); }

BulkTransfer* Transfers::on_fetched(OfferId id) {
    const auto offer = offers_.extract(id);
    return offer ? offer.mapped().transfer : nullptr;
}

bool Transfers::fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) {
    std::optional<Region> region = endpoint_.prepare(buffer);
    if (!region) return false;
    const auto source = std::bit_cast<Source>(ticket);
    const auto entry = fetches_.emplace(source.id, Fetch{source, buffer, std::move(*region), &transfer}).first;
    unstarted_.push_back(&entry->second);
    return true;
}

bool Transfers::has_read_to_start() const { return !unstarted_.empty() && reads_under_way_ < most_reads_per_peer; }

ssize_t Transfers::start_read(Operation& operation, fi_addr_t from) {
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

BulkTransfer* Transfers::on_read(const Operation& operation) {
    --reads_under_way_;
    Fetch& fetch = fetches_.at(operation.offer);
    fetch.arrived += operation.size;
    return fetch.arrived == fetch.buffer.size() ? fetches_.extract(operation.offer).mapped().transfer : nullptr;
}

}  // namespace minimpi::transports::ofi
