#pragma once

namespace minimpi {

/// Has no value until its item is put in a list.
template <class T>
struct ListNode {
    T* previous;
    T* next;
};

/// A doubly linked list through a member of its items. It owns nothing and allocates nothing, and no item points back
/// at it, so it can be moved by copying.
template <class T, ListNode<T> T::*link>
class List {
public:
    bool empty() const { return first_ == nullptr; }
    T* front() const { return first_; }
    T* back() const { return last_; }
    static T* before(const T& item) { return (item.*link).previous; }
    static T* after(const T& item) { return (item.*link).next; }

    void push_back(T& item) {
        item.*link = {last_, nullptr};
        (last_ ? (last_->*link).next : first_) = &item;
        last_ = &item;
    }

    void remove(T& item) {
        const auto [previous, next] = item.*link;
        (previous ? (previous->*link).next : first_) = next;
        (next ? (next->*link).previous : last_) = previous;
    }

    /// Null if the list is empty.
    T* pop_front() {
        T* item = first_;
        if (item) remove(*item);
        return item;
    }

private:
    T* first_ = nullptr;
    T* last_ = nullptr;
};

}  // namespace minimpi
