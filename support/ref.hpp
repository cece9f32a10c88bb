// Shared ownership, with the count in the object.
#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

namespace minimpi {

/// Base of objects that Ref can own, and whose count one lock guards. An object with static storage calls `pin()` once
/// and is never deleted.
class RefCounted {
public:
    RefCounted(const RefCounted&) = delete;
    RefCounted& operator=(const RefCounted&) = delete;

    constexpr void pin() const { ++references_; }

protected:
    constexpr RefCounted() = default;
    /// For constinit objects, in whose initialisation GCC 12 cannot evaluate `pin()`.
    constexpr explicit RefCounted(bool pinned) : references_(pinned ? 1 : 0) {}
    ~RefCounted() = default;

    /// Undoes `pin()` while some Ref owns the object.
    void unpin() const { --references_; }

private:
    template <class T>
    friend class Ref;

    void add_reference() const { ++references_; }
    /// Returns whether it was the last.
    bool drop_reference() const { return --references_ == 0; }

    mutable std::size_t references_ = 0;
};

/// The same for objects that threads share under different locks. A pinned one is never written to.
class AtomicallyRefCounted {
public:
    AtomicallyRefCounted(const AtomicallyRefCounted&) = delete;
    AtomicallyRefCounted& operator=(const AtomicallyRefCounted&) = delete;

protected:
    constexpr explicit AtomicallyRefCounted(bool pinned) : pinned_(pinned) {}
    ~AtomicallyRefCounted() = default;

private:
    template <class T>
    friend class Ref;

    // Relaxed, as the caller has a reference already. Dropping orders every owner's use before the deletion.
    void add_reference() const {
        if (!pinned_) references_.fetch_add(1, std::memory_order_relaxed);
    }
    bool drop_reference() const { return !pinned_ && references_.fetch_sub(1, std::memory_order_acq_rel) == 1; }

    mutable std::atomic<std::size_t> references_{0};
    bool pinned_;
};

template <class T>
class Ref {
public:
    constexpr Ref() = default;
    /// The count is in the object, so any pointer to it can become another owner.
    Ref(T* object) : object_(object) {
        if (object_) object_->add_reference();
    }
    Ref(const Ref& other) : Ref(other.object_) {}
    template <class Derived>
    Ref(const Ref<Derived>& other) : Ref(other.get()) {}
    Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
    Ref& operator=(Ref other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Ref() {
        if (object_ && object_->drop_reference()) destroy(object_);
    }

    T* get() const { return object_; }
    T& operator*() const { return *object_; }
    T* operator->() const { return object_; }
    explicit operator bool() const { return object_ != nullptr; }
    bool operator==(const Ref&) const = default;

private:
    // Out of line, since the last owner is the rare one.
    [[gnu::noinline]] static void destroy(T* object) { delete object; }

    T* object_ = nullptr;
};

template <class T, class... Args>
Ref<T> make_ref(Args&&... arguments) {
    return Ref<T>(new T(std::forward<Args>(arguments)...));
}

}  // namespace minimpi
