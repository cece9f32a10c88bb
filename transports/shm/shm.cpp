// The shared-memory transport. It has no thread and no lock: each word has one writer, or is an atomic with its reason.
//
//     ring_area     where everything lies in the host's shared memory
//     ring          records from one rank to another
//     ring_ends     the signalling that goes with a ring
//     queue         records from any rank to one, on a host with many ranks
//     link          the writer's choice between ring and queue
//     long_frames   frames that are read while they are written, in the ring or in a block
//     block_cache   blocks that go back and forth, so that a rank writes where it has just read
//     waker         sleep without lost wake-ups
//     single_copy   large buffers, straight from one process to the other
//     copy_selector whether the ring or single copy is faster between these two cores
//
// Processes of different jobs have no such area. between_jobs is a transport for them, made of connections.
#include <algorithm>

#include "transports/registry.hpp"
#include "transports/shm/copy_selector.hpp"
#include "transports/shm/link.hpp"
#include "transports/shm/long_frames.hpp"
#include "transports/shm/single_copy.hpp"

namespace minimpi::transports {
namespace shm {
namespace {

/// Of a frame in a queue, and of a piece unless its message has many more.
constexpr std::size_t longest_part = 32 * KiB + rest_of_line;
static_assert(longest_part <= Queue::longest_payload);
static_assert(RingArea::largest_ring / 8 + rest_of_line <= block_capacity);

class ShmChannel;

/// What the channels of a rank share.
struct Common {
    const Setup setup;
    const Mailbox& mailbox;
    /// Whether the writer can run well ahead, and both ranks copy at the same time, so that the two ways can be timed.
    bool times_copies;
    /// Where ranks outnumber cores. Each lap of the ring costs a turn of both, which a small ring does not repay.
    std::size_t longest_for_ring;
    /// The channels whose single copy is busy.
    std::vector<ShmChannel*> fetching;
    LongFrames::Shared long_frames;
};

/// A ring that a peer writes to this rank.
struct Reader {
    /// How closely it is followed.
    enum class Attention : std::uint8_t {
        /// Only when the peer rings the doorbell.
        none,
        watched,
        /// Still polled, until a fence has made sure that the peer rings for whatever it writes.
        leaving,
    };

    /// Both return whether they delivered anything.
    bool deliver() { return ring.peek() && deliver_records(); }
    [[gnu::noinline]] bool deliver_records();

    /// Returns whether the frame is over.
    [[gnu::noinline]] bool deliver_piece(const Record& record);

    bool has_news() const;

    IncomingRing ring;
    ShmChannel& channel;
    Listener& listener;
    /// See `RingArea::ring_header`.
    std::size_t slot;
    Attention attention = Attention::none;
    bool heard_lately = false;
    bool ended = false;
    CopySelector copy_selector;
};

/// Whatever is large is made when it is needed, so a peer that gets a message now and then costs about 100 bytes.
class ShmChannel final : public Channel {
public:
    ShmChannel(Common& common, ProcessName peer, const Limits& limits, Links& links, std::size_t index)
        : Channel(peer, limits), link(links, index), common_(common) {}

    std::size_t best_frame(std::size_t total) const override {
        // A reader that shares our core cannot copy while we do.
        if (common_.setup.oversubscribed) return limits().frame;
        return std::min(std::max(std::min(best_part(total), longest_part), total / 32), limits().frame);
    }

    bool takes_unasked(std::size_t total) const override {
        // A frame may be lost to the turn at the ring's end, and a second covers the headers.
        return prefers_ring_in_crowd() && link.ring_has_room(total + 2 * limits().frame);
    }

    std::byte* reserve(std::size_t size) override { return link.reserve(size); }
    void commit() override { link.commit_frame(); }

    std::optional<std::size_t> send(ByteView header, const Payload& data, std::size_t part) override {
        if (!link.ring() || data.size < Payload::long_size) return Channel::send(header, data, part);
        if (common_.setup.oversubscribed) return long_frames().send(header, data, SIZE_MAX);
        if (data.size > block_capacity && reader && long_frames().should_read_first(reader->ring)) return std::nullopt;
        return long_frames().send(header, data, part);
    }

    std::optional<Ticket> offer(ByteView buffer, BulkTransfer& transfer) override {
        if (long_frames_) long_frames_->begin_exchange();
        if (!common_.setup.settings.single_copy) return std::nullopt;
        return single_copy().offer(buffer, transfer);
    }

    void note_awaited() override { single_copy().note_awaited(); }
    void withdraw(const Ticket& ticket) override { single_copy().withdraw(ticket); }

    bool fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) override {
        if (!common_.setup.settings.single_copy || !single_copy().reaches_peer()) return false;
        if (common_.times_copies && reader && single_copy().sender_waits_soon(ticket) &&
            (buffer.size() <= limits().eager || transfer.in_exchange ||
             !reader->copy_selector.prefers_single_copy(buffer.size()))) {
            return false;
        }
        if (prefers_ring_in_crowd() && buffer.size() <= common_.longest_for_ring && single_copy().sender_waits(ticket))
            return false;
        if (!single_copy().busy()) common_.fetching.push_back(this);
        single_copy().fetch(ticket, buffer, transfer);
        return true;
    }

    void nudge() override { link.wake_peer(); }
    std::string describe() const override { return "shm"; }

    SingleCopy& single_copy() {
        if (!single_copy_) {
            const Setup& setup = common_.setup;
            single_copy_ = std::make_unique<SingleCopy>(link, peer(), setup.directory, setup.oversubscribed);
        }
        return *single_copy_;
    }

    LongFrames& long_frames() {
        if (!long_frames_) long_frames_ = std::make_unique<LongFrames>(common_.long_frames, link, limits().frame);
        return *long_frames_;
    }

    [[gnu::noinline]] void on_control(ByteView record) { single_copy().on_control(record); }

    Link link;
    /// Null while the peer is not known to write a ring.
    std::unique_ptr<Reader> reader;

private:
    /// Where ranks outnumber cores, what counts is the work, and pinning pages is more of it than a second copy. That
    /// is so while the rings stay in the cache, which those of all pairs would not.
    bool prefers_ring_in_crowd() const {
        const auto has_many_peers = [](const Mailbox& end) {
            return end.has_many_peers.load(std::memory_order_relaxed);
        };
        return common_.setup.oversubscribed &&
               !(has_many_peers(common_.mailbox) && has_many_peers(link.peer_mailbox()));
    }

    Common& common_;
    std::unique_ptr<LongFrames> long_frames_;
    std::unique_ptr<SingleCopy> single_copy_;
};

bool Reader::deliver_records() {
    heard_lately = true;
    bool delivered = false;
    ring.read_one_turn([&](const Record& record) {
        if (record.kind == RecordKind::frame) [[likely]] {
            listener.on_frame(channel, record.payload);
        } else if (record.kind == RecordKind::long_frame) {
            if (!channel.long_frames().has_piece(record)) return false;
            delivered = true;
            return deliver_piece(record);
        } else if (record.kind == RecordKind::control) {
            channel.on_control(record.payload);
        } else if (record.kind == RecordKind::end) {
            ended = true;
        }
        return delivered = true;
    });
    if (delivered) ring.announce_room();
    return delivered;
}

bool Reader::deliver_piece(const Record& record) {
    const Piece piece = channel.long_frames().take_piece(record);
    listener.on_piece(channel, piece);
    copy_selector.note_read(piece.data.size());
    if (piece.is_last) channel.long_frames().finish(record);
    return piece.is_last;
}

bool Reader::has_news() const {
    const std::optional<Record> record = ring.peek();
    return record && (record->kind != RecordKind::long_frame || channel.long_frames().has_piece(*record));
}

/// Polls the rings of the few peers that have written lately, and one word for all others, so an idle peer costs
/// nothing.
class ShmTransport final : public Transport {
public:
    explicit ShmTransport(const Setup& setup)
        : area_(*setup.arena, setup.neighbours.size(), setup.instance),
          index_(*index_in(setup, setup.self)),
          mailbox_(area_.mailbox(index_)),
          common_{setup,
                  mailbox_,
                  area_.ring_size() == RingArea::largest_ring && !setup.oversubscribed,
                  area_.ring_size() < 128 * KiB ? 0 : 4 * area_.ring_size(),
                  {},
                  {{area_, index_}}},
          waker_(mailbox_, area_.census(), area_.ranks()),
          links_(area_, index_, waker_),
          channels_(area_.ranks()) {
        if (setup.settings.single_copy) SingleCopy::admit_peers(mailbox_, common_.setup.self, setup.launcher);
    }

    Channel* open(ProcessName peer) override {
        const std::optional<std::size_t> index = index_in(common_.setup, peer);
        return index && *index != index_ ? &channel(*index) : nullptr;
    }

    bool poll() override {
        Bursts& bursts = links_.bursts;
        bool happened = false;
        for (Reader* reader : polled_) happened |= reader->deliver();
        if (mailbox_.news.any()) happened |= read_news();
        if (!common_.fetching.empty()) happened |= advance_fetches();
        if (happened || bursts.written) waker_.note_traffic();
        if (!happened && bursts.written && (common_.setup.oversubscribed || !bursts.written->prepare())) {
            bursts.written = nullptr;
        }
        if (++bursts.polls % polls_per_review == 0) review_attention();
        return happened;
    }

    bool arm(std::vector<pollfd>& descriptors) override {
        links_.before_sleep();
        descriptors.push_back({waker_.set(), POLLIN, 0});
        return !links_.room_came() && !mailbox_.news.any() &&
               std::ranges::none_of(polled_, [](Reader* reader) { return reader->has_news(); }) &&
               std::ranges::none_of(common_.fetching,
                                    [](ShmChannel* peer) { return peer->single_copy().can_progress(); });
    }

    void disarm() override { waker_.clear(); }

    bool neighbours_may_sleep() override { return waker_.anybody_may_sleep(); }

    /// What is in a ring or a queue outlives its writer.
    bool flush() override { return true; }

private:
    using Attention = Reader::Attention;

    static constexpr std::size_t most_polled = 32;
    static constexpr unsigned polls_per_review = 8192;
    /// Polling an idle ring costs this rank a load, and a membarrier costs every rank of the host an interrupt.
    static constexpr unsigned polls_per_membarrier = 64 * polls_per_review;

    static std::optional<std::size_t> index_in(const Setup& setup, ProcessName process) {
        const std::span<const int> ranks = setup.neighbours;
        const auto found = std::ranges::lower_bound(ranks, process.rank);
        if (process.job != setup.self.job || found == ranks.end() || *found != process.rank) {
            return std::nullopt;
        }
        return found - ranks.begin();
    }

    Channel::Limits limits() const {
        const std::size_t ring = area_.ring_size();
        // A queue is for all writers, so it gets no more unasked than the smallest ring.
        const std::size_t unasked = area_.has_queues() ? 0 : ring / 2;
        return {.frame = std::max(std::min(ring / 4 + rest_of_line, longest_part), ring / 8 + rest_of_line),
                .eager = std::clamp(unasked, 16 * KiB, (common_.setup.oversubscribed ? 64 : 128) * KiB)};
    }

    ShmChannel& channel(std::size_t index) {
        std::unique_ptr<ShmChannel>& slot = channels_[index];
        if (!slot) {
            const ProcessName name{common_.setup.self.job, common_.setup.neighbours[index]};
            slot = std::make_unique<ShmChannel>(common_, name, limits(), links_, index);
        }
        return *slot;
    }

    [[gnu::noinline]] bool read_news() {
        bool happened = drain_queue();
        if (mailbox_.news.answer()) {
            area_.doorbell(index_).take_each([&](std::size_t peer) { happened |= answer(channel(peer)); });
        }
        return happened;
    }

    bool drain_queue() {
        const auto deliver = [&](std::size_t writer, const Record& record) {
            ShmChannel& from = channel(writer);
            record.kind == RecordKind::frame ? common_.setup.listener.on_frame(from, record.payload)
                                             : from.on_control(record.payload);
        };
        if (!area_.has_queues() || !area_.queue(index_).drain(deliver)) return false;
        // Pairs with the fence in `Links::room_came`, and the acquire with its release.
        memory_fence();
        std::atomic<bool>& room_wanted = area_.queue_header(index_).room_wanted;
        if (room_wanted.load(std::memory_order_relaxed) && room_wanted.exchange(false, std::memory_order_acquire)) {
            area_.waiting_for_room(index_).take_each([&](std::size_t peer) { waker_.wake(area_.mailbox(peer)); });
        }
        return true;
    }

    bool answer(ShmChannel& peer) {
        bool happened = false;
        if (!peer.reader) {
            // The doorbell may have been for a ring that has ended since.
            if (!find_ring(peer)) return false;
            happened = drain_queue();
        }
        Reader& reader = *peer.reader;
        happened |= reader.deliver();
        reader.ended ? let_go_of_ring(peer) : watch(reader);
        return happened;
    }

    void watch(Reader& reader) {
        if (reader.attention == Attention::none) {
            // A ring that still holds records joins even a full list, as its writer will not ring for them again.
            if (polled_.size() >= most_polled && !reader.ring.peek()) return;
            polled_.push_back(&reader);
            show_number_of_peers();
        }
        reader.attention = Attention::watched;
        reader.ring.set_watched(true);
    }

    void show_number_of_peers() {
        constexpr std::size_t faces_of_cube = 6;
        const bool many = polled_.size() > faces_of_cube;
        // Writers read that line for each record.
        if (mailbox_.has_many_peers.load(std::memory_order_relaxed) == many) return;
        mailbox_.has_many_peers.store(many, std::memory_order_relaxed);
    }

    bool find_ring(ShmChannel& peer) {
        const std::size_t writer = peer.link.peer();
        std::size_t slot = index_;
        if (area_.has_queues()) {
            const auto& readers = area_.queue_header(writer).ring_readers;
            // Acquire: pairs with the release in `Links::give_ring`.
            const auto is_own = [&](const auto& reader) {
                return reader.load(std::memory_order_acquire) == index_ + 1;
            };
            slot = std::ranges::find_if(readers, is_own) - readers.begin();
            if (slot == readers.size()) return false;
        }
        const IncomingRing ring(area_, area_.ring_header(writer, slot), writer, waker_);
        peer.reader = std::make_unique<Reader>(Reader{ring, peer, common_.setup.listener, slot});
        return true;
    }

    void let_go_of_ring(ShmChannel& peer) {
        const std::unique_ptr<Reader> reader = std::move(peer.reader);
        std::erase(polled_, reader.get());
        show_number_of_peers();
        reader->ring.set_watched(false);
        // Release: pairs with the acquire in `Links::free_slot_for`.
        area_.queue_header(peer.link.peer()).ring_readers[reader->slot].store(0, std::memory_order_release);
        // It may be waiting for room at another peer.
        peer.link.wake_peer();
    }

    [[gnu::noinline]] void review_attention() {
        const auto leaving = [](Reader* reader) { return reader->attention == Attention::leaving; };
        const bool may_fence = !waker_.fence_interrupts_writers() || links_.bursts.polls % polls_per_membarrier == 0;
        if (may_fence && std::ranges::any_of(polled_, leaving) && waker_.fence_for_writers()) {
            std::erase_if(polled_, [&](Reader* reader) {
                if (leaving(reader) && !reader->ring.peek()) reader->attention = Attention::none;
                return reader->attention == Attention::none;
            });
            show_number_of_peers();
        }
        for (Reader* reader : polled_) {
            if (std::exchange(reader->heard_lately, false) || leaving(reader)) continue;
            reader->ring.set_watched(false);
            reader->attention = Attention::leaving;
        }
    }

    bool advance_fetches() {
        std::vector<ShmChannel*>& fetching = common_.fetching;
        bool happened = false;
        // By index, since a callback may start another fetch.
        for (std::size_t i = 0; i < fetching.size();) {
            SingleCopy& single_copy = fetching[i]->single_copy();
            happened |= single_copy.busy() && single_copy.progress();
            if (single_copy.busy()) {
                ++i;
            } else {
                if (fetching[i]->reader) fetching[i]->reader->copy_selector.note_single_copies_done();
                fetching.erase(fetching.begin() + static_cast<std::ptrdiff_t>(i));
            }
        }
        return happened;
    }

    RingArea area_;
    const std::size_t index_;
    Mailbox& mailbox_;
    Common common_;
    Waker waker_;
    Links links_;
    /// By index on the host; null until used.
    std::vector<std::unique_ptr<ShmChannel>> channels_;
    std::vector<Reader*> polled_;
};

}  // namespace
}  // namespace shm

std::unique_ptr<Transport> open_shm(const Setup& setup) {
    if (!setup.arena) return nullptr;
    return std::make_unique<shm::ShmTransport>(setup);
}

}  // namespace minimpi::transports
