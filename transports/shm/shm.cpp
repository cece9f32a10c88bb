// The shared-memory transport. It has no thread and no lock: each word has one writer, or is an atomic with its reason.
//
//     ring_area     where everything lies in the host's shared memory
//     ring          a queue of records from one rank to another
//     ring_pair     the two rings of a channel, and their signalling
//     waker         sleep without lost wake-ups
//     single_copy   large buffers, straight from one process to the other
//     autotuning    which way of copying is faster between these two cores
#include <algorithm>
#include <bit>

#include "transports/registry.hpp"
#include "transports/shm/autotuning.hpp"
#include "transports/shm/ring_pair.hpp"
#include "transports/shm/single_copy.hpp"

namespace minimpi::transports {
namespace shm {
namespace {

/// Added to whole lines, this gives a frame whose record ends with a line. It has room for the header of any part.
constexpr std::size_t rest_of_line = cache_line - RingEnd::header_size;

class ShmChannel;

/// What the channels tell their transport, and it tells them.
struct Activity {
    /// The channels whose single copy is busy.
    std::vector<ShmChannel*> fetching;
    /// Frames with no poll between them are a burst.
    unsigned polls = 0;
    /// The channel that began the latest burst, until it is ready for another.
    ShmChannel* written = nullptr;
};

class ShmChannel final : public Channel {
public:
    /// How closely the receiver follows the peer's ring.
    enum class Attention {
        /// Only when the peer rings the doorbell.
        none,
        watched,
        /// Still polled, until a fence has made sure that the peer rings for whatever it writes.
        leaving,
    };

    ShmChannel(const Setup& setup, ProcessName peer, const Limits& limits, const RingPair& to_peer, Activity& activity,
               bool ring_can_win)
        : Channel(peer, limits),
          rings(to_peer),
          single_copy(rings, peer, setup.directory, setup.oversubscribed),
          listener_(setup.listener),
          activity_(activity),
          single_copy_allowed_(setup.settings.single_copy),
          ring_can_win_(ring_can_win) {}

    /// The reader copies one frame out while the writer copies the next in, but each costs as much as some kilobytes.
    std::size_t best_frame(std::size_t total) const override {
        return std::min(std::max(round_up(total / 4, cache_line), 8 * KiB) + rest_of_line, limits().frame);
    }

    std::byte* reserve(std::size_t size) override { return rings.reserve(size); }

    void fill(std::byte* room, ByteView data) override {
        // The last line, and that of the next header, arrive while the others are written.
        prefetch_for_writing(room + data.size() - 1);
        prefetch_for_writing(room + data.size() - 1 + cache_line);
        stores_.copy(room, data.data(), data.size());
    }

    void commit() override {
        rings.commit(RecordKind::frame);
        if (std::exchange(polls_at_last_frame_, activity_.polls) != activity_.polls) {
            activity_.written = this;
        } else {
            // Not for a lone frame: its reader looks at the next line before it returns, and would have to fetch that.
            rings.claim_lines_ahead();
        }
    }

    /// Uses idle time to speed up the next burst. Returns false when there is no more to do.
    bool prepare() { return stores_.gains_from_claimed_lines() && rings.claim_lines_for_next_time(); }

    std::optional<Ticket> offer(ByteView buffer, BulkTransfer& transfer) override {
        if (!single_copy_allowed_) return std::nullopt;
        return single_copy.offer(buffer, transfer);
    }

    void withdraw(const Ticket& /*ticket*/) override { single_copy.withdraw(); }

    bool fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) override {
        if (!single_copy_allowed_ || !single_copy.reaches_peer()) return false;
        if (ring_can_win_ && SingleCopy::sender_waits(ticket) &&
            (buffer.size() <= limits().eager ||
             !copy_selector.prefers_single_copy(buffer.size(), rings.bytes_read()))) {
            return false;
        }
        if (!single_copy.busy()) activity_.fetching.push_back(this);
        single_copy.fetch(ticket, buffer, transfer);
        return true;
    }

    void nudge() override { rings.wake_peer(); }
    std::string describe() const override { return "shm"; }

    /// Delivers one turn's worth of records. Going on for longer would starve other peers, and would make unexpected
    /// messages of those whose receives are about to be posted.
    [[gnu::noinline]] void deliver_records() {
        constexpr std::size_t bytes_per_turn = 4 * KiB + cache_line;
        const std::uint64_t end_of_turn = rings.bytes_read() + bytes_per_turn;
        heard_lately = true;
        while (rings.bytes_read() < end_of_turn) {
            std::optional<Record> record = rings.peek();
            if (!record) break;
            rings.fetch_end_early(*record);
            if (record->kind == RecordKind::frame) [[likely]] {
                listener_.on_frame(*this, record->payload);
            } else if (record->kind == RecordKind::control) {
                single_copy.on_control(record->payload);
            }
            rings.pop(*record);
        }
        rings.announce_room();
        copy_selector.note_read(rings.bytes_read());
    }

    bool deliver() {
        if (!rings.peek()) return false;
        deliver_records();
        return true;
    }

    RingPair rings;
    SingleCopy single_copy;
    Attention attention = Attention::none;
    bool heard_lately = false;
    CopySelector copy_selector;

private:
    Listener& listener_;
    StoreSelector stores_;
    Activity& activity_;
    unsigned polls_at_last_frame_ = 0;
    bool single_copy_allowed_;
    bool ring_can_win_;
};

/// Polls the rings of the few peers that have written lately, and one doorbell for all others, so an idle peer costs
/// nothing.
class ShmTransport final : public Transport {
public:
    explicit ShmTransport(const Setup& setup)
        : setup_(setup),
          index_(*index_of(setup.self)),
          area_(*setup.arena, setup.neighbours.size()),
          mailbox_(area_.mailbox(index_)),
          waker_(mailbox_, area_.census(), setup.neighbours.size()),
          channels_(setup.neighbours.size()) {
        if (setup.settings.single_copy) SingleCopy::admit_peers(mailbox_, setup_.self, setup.launcher);
    }

    Channel* open(ProcessName peer) override {
        const std::optional<std::size_t> index = index_of(peer);
        return index && *index != index_ ? &channel(*index) : nullptr;
    }

    bool poll() override {
        bool happened = false;
        for (ShmChannel* peer : polled_) happened |= peer->deliver();
        if (mailbox_.rung.load(std::memory_order_relaxed)) happened |= answer_doorbell();
        if (!activity_.fetching.empty()) happened |= advance_fetches();
        if (happened || activity_.written) waker_.note_traffic();
        if (!happened && activity_.written && (setup_.oversubscribed || !activity_.written->prepare())) {
            activity_.written = nullptr;
        }
        if (++activity_.polls % polls_per_review == 0) review_attention();
        return happened;
    }

    bool arm(std::vector<pollfd>& descriptors) override {
        for (ShmChannel* peer : opened_) peer->rings.ask_for_room();
        descriptors.push_back({waker_.set(), POLLIN, 0});
        bool room_came = false;
        for (ShmChannel* peer : opened_) room_came |= peer->rings.room_came();
        return !room_came && !mailbox_.rung.load(std::memory_order_relaxed) &&
               std::ranges::none_of(polled_, [](ShmChannel* peer) { return peer->rings.peek().has_value(); }) &&
               std::ranges::none_of(activity_.fetching,
                                    [](ShmChannel* peer) { return peer->single_copy.can_progress(); });
    }

    void disarm() override { waker_.clear(); }

    bool neighbours_may_sleep() override { return waker_.anybody_may_sleep(); }

    /// What is in a ring outlives its writer.
    bool flush() override { return true; }

private:
    using Attention = ShmChannel::Attention;

    static constexpr std::size_t most_polled = 32;
    static constexpr unsigned polls_per_review = 8192;
    /// Polling an idle ring costs this rank a load, and a membarrier costs every rank of the host an interrupt.
    static constexpr unsigned polls_per_membarrier = 64 * polls_per_review;

    std::optional<std::size_t> index_of(ProcessName process) const {
        const std::span<const int> ranks = setup_.neighbours;
        const auto found = std::ranges::lower_bound(ranks, process.rank);
        if (process.job != setup_.self.job || found == ranks.end() || *found != process.rank) return std::nullopt;
        return found - ranks.begin();
    }

    Channel::Limits limits() const {
        const std::size_t ring = area_.ring_size();
        return {.frame = std::min(ring / 4, 32 * KiB) + rest_of_line,
                .eager = std::clamp(ring / 2, 16 * KiB, (setup_.oversubscribed ? 64 : 128) * KiB)};
    }

    ShmChannel& channel(std::size_t index) {
        std::unique_ptr<ShmChannel>& slot = channels_[index];
        if (!slot) {
            // Two copies beat one only if the writer can run well ahead, and both ranks copy at the same time.
            const bool ring_can_win = area_.ring_size() == RingArea::largest_ring && !setup_.oversubscribed;
            slot =
                std::make_unique<ShmChannel>(setup_, ProcessName{setup_.self.job, setup_.neighbours[index]}, limits(),
                                             RingPair(area_, index_, index, waker_), activity_, ring_can_win);
            opened_.push_back(slot.get());
        }
        return *slot;
    }

    bool answer_doorbell() {
        // Acquire, twice: pairs with the releases in `RingPair::commit`.
        mailbox_.rung.exchange(false, std::memory_order_acquire);
        const std::span<std::atomic<std::uint64_t>> words = area_.doorbell(index_);
        bool happened = false;
        for (std::size_t word = 0; word < words.size(); ++word) {
            if (words[word].load(std::memory_order_relaxed) == 0) continue;
            for (std::uint64_t bits = words[word].exchange(0, std::memory_order_acquire); bits; bits &= bits - 1) {
                happened |= answer(channel(64 * word + std::countr_zero(bits)));
            }
        }
        return happened;
    }

    bool answer(ShmChannel& peer) {
        const bool happened = peer.deliver();
        if (peer.attention == Attention::none) {
            // A ring that still holds records joins even a full list, as its writer will not ring for them again.
            if (polled_.size() >= most_polled && !peer.rings.peek()) return happened;
            polled_.push_back(&peer);
        }
        peer.attention = Attention::watched;
        peer.rings.set_watched(true);
        return happened;
    }

    [[gnu::noinline]] void review_attention() {
        const auto leaving = [](ShmChannel* peer) { return peer->attention == Attention::leaving; };
        const bool may_fence = !waker_.fence_interrupts_writers() || activity_.polls % polls_per_membarrier == 0;
        if (may_fence && std::ranges::any_of(polled_, leaving) && waker_.fence_for_writers()) {
            std::erase_if(polled_, [&](ShmChannel* peer) {
                if (leaving(peer) && !peer->rings.peek()) peer->attention = Attention::none;
                return peer->attention == Attention::none;
            });
        }
        for (ShmChannel* peer : polled_) {
            if (std::exchange(peer->heard_lately, false) || leaving(peer)) continue;
            peer->rings.set_watched(false);
            peer->attention = Attention::leaving;
        }
    }

    bool advance_fetches() {
        bool happened = false;
        // By index, since a callback may start another fetch.
        for (std::size_t i = 0; i < activity_.fetching.size();) {
            SingleCopy& single_copy = activity_.fetching[i]->single_copy;
            happened |= single_copy.busy() && single_copy.progress();
            if (single_copy.busy()) {
                ++i;
            } else {
                activity_.fetching[i]->copy_selector.note_single_copies_done();
                activity_.fetching.erase(activity_.fetching.begin() + static_cast<std::ptrdiff_t>(i));
            }
        }
        return happened;
    }

    const Setup setup_;
    const std::size_t index_;
    RingArea area_;
    Mailbox& mailbox_;
    Waker waker_;
    /// By index on the host; null until used.
    std::vector<std::unique_ptr<ShmChannel>> channels_;
    std::vector<ShmChannel*> opened_;
    std::vector<ShmChannel*> polled_;
    Activity activity_;
};

}  // namespace
}  // namespace shm

std::unique_ptr<Transport> open_shm(const Setup& setup) {
    if (!setup.arena) return nullptr;
    return std::make_unique<shm::ShmTransport>(setup);
}

}  // namespace minimpi::transports
