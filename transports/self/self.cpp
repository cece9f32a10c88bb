// The transport from a process to itself, and the shortest example of one. Frames wait in a queue, since only `poll`
// may call the listener.
#include <cstring>
#include <utility>

#include "transports/registry.hpp"

namespace minimpi::transports {
namespace {

class SelfTransport final : public Transport, private Channel {
public:
    explicit SelfTransport(const Setup& setup)
        : Channel(setup.self, {.frame = 16 * KiB, .eager = 64 * KiB}), listener_(setup.listener) {}

    Channel* open(ProcessName process) override { return process == peer() ? this : nullptr; }

    bool poll() override {
        if (idle()) return false;
        // Callbacks add to the queues, so they are taken out first.
        std::swap(frames_, delivering_);
        for (ByteView rest = delivering_; !rest.empty();) {
            const ByteView frame = rest.subspan(sizeof(std::size_t), load<std::size_t>(rest.data()));
            rest = rest.subspan(sizeof(std::size_t) + frame.size());
            listener_.on_frame(*this, frame);
        }
        delivering_.clear();
        for (BulkTransfer* transfer : std::exchange(transferred_, {})) transfer->on_transferred();
        return true;
    }

    bool arm(std::vector<pollfd>& /*descriptors*/) override { return idle(); }
    void disarm() override {}
    bool flush() override { return true; }

private:
    bool idle() const { return frames_.empty() && transferred_.empty(); }

    std::byte* reserve(std::size_t size) override {
        const std::size_t start = frames_.size();
        if (start > 256 * KiB) return nullptr;
        frames_.resize(start + sizeof size + size);
        return store(&frames_[start], size);
    }

    void commit() override {}

    std::optional<Ticket> offer(ByteView buffer, BulkTransfer& transfer) override {
        return Ticket{reinterpret_cast<std::uintptr_t>(buffer.data()), reinterpret_cast<std::uintptr_t>(&transfer)};
    }

    void withdraw(const Ticket& /*ticket*/) override {}

    bool fetch(const Ticket& ticket, ByteSpan buffer, BulkTransfer& transfer) override {
        std::memmove(buffer.data(), reinterpret_cast<const std::byte*>(ticket[0]), buffer.size());
        transferred_.insert(transferred_.end(), {reinterpret_cast<BulkTransfer*>(ticket[1]), &transfer});
        return true;
    }

    std::string describe() const override { return "self"; }

    Listener& listener_;
    /// Each frame behind its size.
    Bytes frames_;
    Bytes delivering_;
    std::vector<BulkTransfer*> transferred_;
};

}  // namespace

std::unique_ptr<Transport> open_self(const Setup& setup) { return std::make_unique<SelfTransport>(setup); }

}  // namespace minimpi::transports
