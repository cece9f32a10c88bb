// MPI's matching rule: a message takes the oldest receive that matches it, and a receive the oldest message.
//
// Both queues first try their oldest item. Only when that fails do they enter the items that have come since the last
// failure into a hash index. So a program that receives in the order of arrival does not hash, unless an older item
// stays at the front, and the worst case costs constant time for each item.
#pragma once

#include <array>

#include "libmpi/engine/operations.hpp"

namespace minimpi::engine {

class PostedReceives {
public:
    using Order = List<Receive, &Receive::posting_link>;

    void add(Receive& receive) {
        receive.posted_ = true;
        receive.sender_checked_ = false;
        order_.push_back(receive);
        if (!first_unindexed_) first_unindexed_ = &receive;
    }

    /// Removes and returns the oldest receive that matches `message`; null if none does.
    Receive* take(const Envelope& message) {
        Receive* receive = order_.front();
        if (receive && !matches(receive->pattern, message)) receive = search(message);
        if (receive) remove(*receive);
        return receive;
    }

    void remove(Receive& receive) {
        if (receive.index_entry_.item) unindex(receive);
        if (first_unindexed_ == &receive) first_unindexed_ = Order::after(receive);
        order_.remove(receive);
        receive.posted_ = false;
    }

    const Order& in_order() const { return order_; }

private:
    [[gnu::noinline]] Receive* search(const Envelope& message);
    [[gnu::noinline]] void unindex(Receive& receive);

    Order order_;
    Receive* first_unindexed_ = nullptr;
    /// By pattern, wildcards included. Posting numbers decide between the four that can match a message.
    EnvelopeIndex index_;
    std::uint64_t next_posting_number_ = 0;
    std::array<std::size_t, shape_count> indexed_by_shape_{};
};

class UnexpectedMessages {
public:
    using Order = List<Message, &Message::arrival_link>;

    void add(Message& message);

    /// The oldest message that `pattern` matches; null if there is none.
    Message* find(const Envelope& pattern) {
        Message* oldest = order_.front();
        return !oldest || matches(pattern, oldest->envelope) ? oldest : search(pattern);
    }

    void remove(Message& message);

    const Order& in_order() const { return order_; }

private:
    [[gnu::noinline]] Message* search(const Envelope& pattern);

    Order order_;
    /// A message is indexed under its pattern of each shape that has been searched for.
    std::array<Message*, shape_count> first_unindexed_{};
    EnvelopeIndex index_;
};

}  // namespace minimpi::engine
