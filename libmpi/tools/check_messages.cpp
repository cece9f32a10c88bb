#include <array>

#include "datatypes/runs.hpp"
#include "libmpi/comm/communicator.hpp"
#include "libmpi/tools/check.hpp"
#include "support/hash.hpp"
#include "support/immortal.hpp"

namespace minimpi::check {
namespace {

constinit List<Transfer, &Transfer::link> transfers;

std::size_t checksum_of(const datatypes::Buffer& data) {
    std::array<char, 8 * KiB> piece;
    std::size_t sum = 0;
    for (std::size_t offset = 0; offset < data.size(); offset += piece.size()) {
        const std::size_t size = std::min(piece.size(), data.size() - offset);
        datatypes::pack(data, offset, std::as_writable_bytes(std::span(piece).first(size)));
        sum = mix(sum, std::hash<std::string_view>()({piece.data(), size}));
    }
    return sum;
}

}  // namespace

void label(engine::Send& send, const datatypes::Buffer& original) {
    send.label = Amount::of(original).label;
    send.synchronous = true;
}

Transfer::Transfer(const Communicator& comm, engine::Send* send, const engine::Receive* receive)
    : comm_(comm), send_(send), receive_(receive), origin_(Call::current().site()) {
    if (send) {
        if (send->label == 0) label(*send, send->data);
        checksum_ = checksum_of(send->data);
    }
    if (receive && receive->data.size() > 0) {
        const datatypes::Buffer& data = receive->data;
        datatypes::for_each_run(*data.layout, 0, data.size(), [&](datatypes::Run run) {
            occupy(reinterpret_cast<std::uintptr_t>(datatypes::displace(data.base, run.offset)), run.size);
        });
    }
    transfers.push_back(*this);
}

Transfer::~Transfer() {
    vacate();
    transfers.remove(*this);
}

Transfer::Occupied& Transfer::occupied() {
    static Immortal<Occupied> stretches;
    return *stretches;
}

void Transfer::occupy(std::uintptr_t start, std::size_t size) {
    const auto behind = occupied().lower_bound(start + size);
    if (behind == occupied().begin() || std::prev(behind)->second.end <= start) {
        return stretches_.push_back(occupied().emplace_hint(behind, start, Stretch{start + size, this}));
    }
    const Transfer& other = *std::prev(behind)->second.owner;
    if (&other == this) report(text("the datatype of {} names the same memory twice", describe_receive()), {origin_});
    report(text("the buffer of {} overlaps that of {}, which is still pending", describe_receive(),
                other.describe_receive()),
           {origin_, other.origin_});
}

void Transfer::vacate() {
    for (const auto stretch : std::exchange(stretches_, {})) occupied().erase(stretch);
}

void Transfer::abandon() {
    abandoned_ = true;
    vacate();
}

void Transfer::conclude() const {
    if (send_ && checksum_of(send_->data) != checksum_) {
        report(text("the buffer of {} was changed before the send was complete", describe_send()),
               {origin_, Call::current().site()});
    }
    // A message that is too long is an error in any run, which the user may be handling.
    if (receive_ && !receive_->cancelled() && !receive_->truncated() && receive_->label() != 0) check_type();
}

void Transfer::check_type() const {
    const Amount sent{receive_->message_size(), receive_->label()};
    const Amount taken = Amount::of(*receive_->data.layout, receive_->message_size());
    if (sent.matches(taken)) return;
    report(
        text("type signatures differ: rank {} sent {} with tag {} on {}, which is received as {}",
             receive_->envelope().source, sent.describe(), receive_->envelope().tag, name_of(comm_), taken.describe()),
        {origin_});
}

void Transfer::report_pending() {
    for (const Transfer* left = transfers.front(); left; left = left->link.next) {
        if (left->abandoned_) continue;
        report(text("the request for {} is left at MPI_Finalize; complete it with MPI_Wait",
                    left->receive_ ? left->describe_receive() : left->describe_send()),
               {left->origin_, Call::current().site()});
    }
}

void Transfer::report_unmatched() {
    for (const Transfer* left = transfers.front(); left; left = left->link.next) {
        if (!left->receive_ || !left->receive_->posted()) continue;
        report(text("{}, whose request was freed, has got no message by MPI_Finalize", left->describe_receive()),
               {left->origin_});
    }
}

std::string Transfer::describe_send() const {
    return text("the send to rank {} with tag {} on {}", comm_.remote_group().rank_of(send_->peer.name()),
                send_->envelope.tag, name_of(comm_));
}

std::string Transfer::describe_receive() const {
    const engine::Envelope& pattern = receive_->pattern;
    return text("the receive from {} with {} on {}",
                pattern.source == MPI_ANY_SOURCE ? "any rank" : text("rank {}", pattern.source),
                pattern.tag == MPI_ANY_TAG ? "any tag" : text("tag {}", pattern.tag), name_of(comm_));
}

}  // namespace minimpi::check
