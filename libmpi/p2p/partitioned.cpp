#include "libmpi/p2p/partitioned.hpp"

#include <algorithm>
#include <map>

#include "libmpi/runtime/process.hpp"
#include "support/hash.hpp"

namespace minimpi::p2p {
namespace {

constexpr std::size_t largest_header = 8 * KiB;

/// So many calls of a round send at once, however little they make ready. Later ones gather `bytes_worth_a_message`, or
/// that share of the buffer if it is less. So a loop over tiny partitions does not send a message for each.
constexpr std::size_t prompt_headers = 256;
constexpr std::size_t bytes_worth_a_message = 16 * KiB;

/// Observers keep few loans, so neighbouring partitions share one. It ends when the first of them is known to be there.
constexpr std::size_t most_loans_per_receive = 16;

/// How many partitioned requests have been made on a communicator, by peer and tag.
struct PairCounts final : CommunicatorPart {
    static constexpr Owner owner = Owner::partitioned;

    explicit PairCounts(Communicator& /*comm*/) {}

    std::map<std::pair<int, int>, std::uint64_t> sends;
    std::map<std::pair<int, int>, std::uint64_t> receives;
};

/// The two sides pair up in the order of their initialisation, not of their starts. So each pair gets a context of its
/// own, from a number that both sides count.
engine::Envelope paired(engine::Envelope envelope, std::uint64_t& pairs_so_far) {
    envelope.context = mix(mix(envelope.context, "partitioned"), pairs_so_far++);
    return envelope;
}

/// Long ranges are sent and received in the order in which headers list them, so one envelope serves for all.
engine::Envelope for_long_ranges(engine::Envelope of_headers) {
    of_headers.context = mix(of_headers.context, "ranges");
    return of_headers;
}

/// Makes `range` take in `other`, if they are neighbours.
bool absorb(PackedRange& range, PackedRange other) {
    if (range.end() != other.offset && other.end() != range.offset) return false;
    range = {std::min(range.offset, other.offset), range.size + other.size};
    return true;
}

void join_neighbours(std::vector<PackedRange>& ranges) {
    std::ranges::sort(ranges, {}, &PackedRange::offset);
    std::size_t kept = 0;
    for (const PackedRange range : ranges) {
        if (kept == 0 || !absorb(ranges[kept - 1], range)) ranges[kept++] = range;
    }
    ranges.resize(kept);
}

/// Nothing if no buffer describes that part of `data`. A sender's ranges are whole elements.
std::optional<datatypes::Buffer> part_of(const datatypes::Buffer& data, PackedRange range) {
    if (range.size == 0) return datatypes::raw_buffer({});
    if (data.contiguous()) return datatypes::raw_buffer({data.data() + range.offset, range.size});
    const std::size_t element = data.layout->size();
    if (range.offset % element != 0 || range.size % element != 0) return std::nullopt;
    return data.elements(static_cast<datatypes::Count>(range.offset / element),
                         static_cast<datatypes::Count>(range.size / element));
}

ByteSpan extend(Bytes& header, std::size_t size) {
    header.resize(header.size() + size);
    return ByteSpan(header).last(size);
}

}  // namespace

PartitionedRequest::PartitionedRequest(Communicator& comm, const datatypes::Buffer& data, int partitions)
    : BufferRequest(comm, data),
      data_(data),
      partitions_(partitions),
      partition_size_(partitions == 0 ? 0 : data.size() / partitions_) {}

void PartitionedRequest::check_partition(int partition) const {
    if (partition < 0 || static_cast<std::size_t>(partition) >= partitions_) {
        fail(MPI_ERR_ARG, "partition is {}, but the request has {}", partition, partitions_);
    }
}

void PartitionedRequest::lend(const void* borrower, std::size_t first, std::size_t count, bool writes) const {
    const Observers& observers = communicator().observers();
    if (!observers.want_traffic()) return;
    const datatypes::Count each = data_.count / static_cast<datatypes::Count>(partitions_);
    const datatypes::Buffer lent =
        data_.elements(static_cast<datatypes::Count>(first) * each, static_cast<datatypes::Count>(count) * each);
    observers.notify(&Observer::on_borrow, borrower, lent, writes);
}

void PartitionedRequest::end_loan(const void* borrower) const {
    const Observers& observers = communicator().observers();
    if (observers.want_traffic()) observers.notify(&Observer::on_return, borrower);
}

void PartitionedRequest::check_freeing() const {
    if (active()) tolerate(MPI_ERR_REQUEST, "request is partitioned and active; wait for it first");
}

void PartitionedRequest::free() {
    end_loans();
    Request::free();
}

// Sending. The request is pending while a partition is unready or put off, and while a message is under way.

PartitionedSend::PartitionedSend(const Outgoing& outgoing, int partitions)
    : PartitionedRequest(outgoing.comm, outgoing.data, partitions), ready_(partitions) {
    if (outgoing.to_nobody()) return;
    peer_ = &outgoing.peer();
    envelope_ =
        paired(outgoing.envelope(), outgoing.comm.part<PairCounts>().sends[{outgoing.destination, outgoing.tag}]);
}

void PartitionedSend::start() {
    ready_.assign(partitions_, false);
    unready_ = partitions_;
    headers_sent_ = 0;
    if (unready_ > 0) {
        ++completion.pending;
    } else if (peer_) {
        send_header({});
    }
}

void PartitionedSend::mark_ready(int low, int high) {
    if (low > high) return;
    add_unsent(low, high);
    send_or_put_off();
}

void PartitionedSend::mark_ready(std::span<const int> partitions) {
    if (partitions.empty()) return;
    const std::size_t unready = unready_;
    try {
        for (const int partition : partitions) add_unsent(partition, partition);
    } catch (const Error&) {
        if (unready_ != unready) send_or_put_off();
        throw;
    }
    send_or_put_off();
}

void PartitionedSend::add_unsent(int low, int high) {
    if (!active()) fail(MPI_ERR_REQUEST, "request has not been started");
    check_partition(low);
    check_partition(high);
    for (int partition = low; partition <= high; ++partition) {
        if (ready_[partition]) fail(MPI_ERR_ARG, "partition {} is ready already", partition);
    }
    const std::size_t count = high - low + 1;
    const PackedRange range{low * partition_size_, count * partition_size_};
    if (peer_ && range.size > 0) {
        if (unsent_.empty() || !absorb(unsent_.back(), range)) unsent_.push_back(range);
        unsent_bytes_ += range.size;
        lend(this, low, count, /*writes=*/false);
    }
    std::fill_n(ready_.begin() + low, count, true);
    unready_ -= count;
}

void PartitionedSend::send_or_put_off() {
    const std::size_t enough = std::min(bytes_worth_a_message, data_.size() / prompt_headers);
    if (unready_ > 0 && headers_sent_ >= prompt_headers && unsent_bytes_ < enough) {
        // Until the next round of progress at the latest, so a rank that waits keeps nothing back.
        if (std::exchange(put_off_, true)) return;
        ++completion.pending;
        return vci().resume_soon(*this);
    }
    send_unsent();
    if (unready_ == 0) {
        if (peer_ && data_.size() == 0) send_header({});
        engine().finish(completion);
    }
    // Earlier partitions may need this rank's help, and the program may make no other calls while it computes.
    if (peer_ && peer_->owed_anything()) engine().progress();
}

void PartitionedSend::resume() {
    put_off_ = false;
    send_unsent();
    engine().finish(completion);
}

void PartitionedSend::send_unsent() {
    while (!messages_.empty() && messages_.front().send.stage() == engine::Send::Stage::idle) messages_.pop_front();
    join_neighbours(unsent_);
    for (std::span<const PackedRange> rest = unsent_; !rest.empty();) rest = send_header(rest);
    unsent_.clear();
    unsent_bytes_ = 0;
}

std::span<const PackedRange> PartitionedSend::send_header(std::span<const PackedRange> ranges) {
    Bytes header;
    store(extend(header, sizeof(std::uint64_t)).data(), std::uint64_t{data_.size()});
    std::size_t listed = 0;
    for (const PackedRange range : ranges) {
        const std::size_t size = sizeof range + (range.is_long() ? 0 : range.size);
        if (header.size() + size > largest_header) break;
        const ByteSpan entry = extend(header, size);
        store(entry.data(), range);
        if (!range.is_long()) datatypes::pack(data_, range.offset, entry.subspan(sizeof range));
        ++listed;
    }
    const datatypes::Buffer bytes = datatypes::raw_buffer(header);
    vci().start(messages_.emplace_back(std::move(header), bytes, *peer_, envelope_).send, completion);
    ++headers_sent_;
    for (const PackedRange range : ranges.first(listed)) {
        if (!range.is_long()) continue;
        Message& message = messages_.emplace_back(Bytes(), *part_of(data_, range), *peer_, for_long_ranges(envelope_));
        vci().start(message.send, completion);
    }
    return ranges.subspan(listed);
}

void PartitionedSend::report(MPI_Status* status) {
    messages_.clear();
    end_loans();
    Request::report(status);
}

void PartitionedSend::explain(Needs& needs) const {
    if (unready_ > 0) {
        return needs.calls(Needs::Of::all, {&communicator().process().job().self, 1}, "a call of MPI_Pready");
    }
    const auto unfinished = [](const Message& message) { return message.send.stage() != engine::Send::Stage::idle; };
    if (const auto first = std::ranges::find_if(messages_, unfinished); first != messages_.end()) {
        needs.send(first->send, communicator());
    }
}

// Receiving. The request is pending until the round's last header, and while a long range is under way.

PartitionedReceive::PartitionedReceive(const Incoming& incoming, int partitions)
    : PartitionedRequest(incoming.comm, incoming.data, partitions), missing_(partitions) {
    if (incoming.from_nobody()) return;
    header_ = std::make_unique_for_overwrite<std::byte[]>(largest_header);
    auto& counts = incoming.comm.part<PairCounts>().receives;
    header_receive_.emplace(datatypes::raw_buffer({header_.get(), largest_header}),
                            paired(incoming.pattern(), counts[{incoming.source, incoming.tag}]), incoming.sender());
}

std::size_t PartitionedReceive::partitions_per_loan() const {
    return (partitions_ + most_loans_per_receive - 1) / most_loans_per_receive;
}

void PartitionedReceive::start() {
    if (!header_receive_) return;
    for (std::size_t first = 0; first < partitions_; first += partitions_per_loan()) {
        lend(&missing_[first], first, std::min(partitions_per_loan(), partitions_ - first), /*writes=*/true);
    }
    std::ranges::fill(missing_, partition_size_);
    sent_size_ = listed_ = 0;
    ++completion.pending;
    await_header();
}

void PartitionedReceive::end_loans() const {
    for (std::size_t first = 0; first < partitions_; first += partitions_per_loan()) end_loan(&missing_[first]);
}

void PartitionedReceive::await_header() {
    header_received_ = {.then = this};
    vci().start(*header_receive_, header_received_);
}

void PartitionedReceive::resume() {
    if (header_received_.error) return engine().finish(completion, header_received_.error);
    read_header({header_.get(), header_receive_->received()});
    listed_ < sent_size_ ? await_header() : engine().finish(completion);
}

void PartitionedReceive::read_header(ByteView header) {
    sent_size_ = read_partition_header(header, [&](PackedRange range, ByteView data) {
        const PackedRange fitting = range.within(data_.size());
        listed_ += range.size;
        if (range.is_long()) {
            Arrival& arrival = arrivals_.emplace_back(*this, fitting);
            arrival.place = std::prev(arrivals_.end());
            ++completion.pending;
            vci().start(arrival.receive, arrival.received);
        } else if (fitting.size > 0) {
            datatypes::unpack(data.first(fitting.size), data_, fitting.offset);
            count_as_arrived(fitting);
        }
    });
}

void PartitionedReceive::count_as_arrived(PackedRange range) {
    if (range.size == 0) return;
    for (std::size_t partition = range.offset / partition_size_, next = range.offset; next < range.end(); ++partition) {
        const std::size_t stop = std::min<std::size_t>(range.end(), (partition + 1) * partition_size_);
        missing_[partition] -= stop - next;
        next = stop;
    }
}

PartitionedReceive::Arrival::Arrival(PartitionedReceive& of, PackedRange part)
    : request(of),
      range(part),
      packed(part_of(of.data_, part) ? 0 : part.size),
      receive(part_of(of.data_, part).value_or(datatypes::raw_buffer(packed)),
              for_long_ranges(of.header_receive_->pattern), of.header_receive_->sender),
      received{.then = this} {}

void PartitionedReceive::Arrival::resume() {
    if (!received.error) {
        if (!packed.empty()) datatypes::unpack(packed, request.data_, range.offset);
        request.count_as_arrived(range);
    }
    request.engine().finish(request.completion, received.error);
    request.arrivals_.erase(place);
}

bool PartitionedReceive::arrived(int partition) {
    check_partition(partition);
    const auto there = [&] { return complete() || (partition_size_ > 0 && missing_[partition] == 0); };
    if (!engine().test_for_program(there, [&](Needs& needs) { explain(needs); })) return false;
    end_loan(&missing_[partition - partition % partitions_per_loan()]);
    // The error stays, for the call that completes the request.
    if (completion.error) throw_error(*completion.error);
    return true;
}

// One partition may not need another header, but a long range that has been listed is on its way without any new call.
void PartitionedReceive::explain(Needs& needs) const {
    if (!header_receive_) return;
    engine::Receive shown = arrivals_.empty() ? *header_receive_ : arrivals_.front().receive;
    shown.data = data_;
    needs.receive(shown, communicator());
}

void PartitionedReceive::report(MPI_Status* status) {
    end_loans();
    if (!header_receive_) return report_nobody(status);
    const engine::Envelope& pattern = header_receive_->pattern;
    status::fill(status, pattern.source, pattern.tag, std::min<std::size_t>(sent_size_, data_.size()));
    if (sent_size_ > data_.size()) {
        fail(MPI_ERR_TRUNCATE, "the partitions from rank {} with tag {} have {} bytes, but the buffer has room for {}",
             pattern.source, pattern.tag, sent_size_, data_.size());
    }
}

}  // namespace minimpi::p2p
