// A reliable-datagram endpoint with its queue, its addresses and its buffers. It meets the provider's demands on
// contexts, registration and sizes, and knows nothing of what is sent. One call at a time.
#pragma once

#include <rdma/fi_domain.h>

#include <array>
#include <deque>
#include <optional>

#include "support/bytes.hpp"
#include "support/posix.hpp"
#include "transports/ofi/providers.hpp"

namespace minimpi::transports::ofi {

struct Close {
    void operator()(auto* object) const { fi_close(&object->fid); }
};

template <class Object>
using Owned = std::unique_ptr<Object, Close>;

/// Registered memory. It must not outlive its endpoint.
struct Region {
    /// Null where the provider needs no registration.
    Owned<fid_mr> registration;
    /// What a peer calls the first byte.
    std::uint64_t address = 0;

    std::uint64_t key() const { return fi_mr_key(registration.get()); }
    void* descriptor() const { return registration ? fi_mr_desc(registration.get()) : nullptr; }
};

class OfiChannel;

/// A send, receive or read. The endpoint owns a fixed number of each.
struct Operation {
    enum class Kind { send, receive, read };

    /// The provider's, under FI_CONTEXT and FI_CONTEXT2. It comes first, so that its address is the operation's.
    fi_context2 context;
    Kind kind;
    /// Of a send or receive: registered room for one packet.
    std::byte* packet;

    // For whoever starts it.
    OfiChannel* peer;
    std::uint64_t offer;
    std::size_t size;
};

class Endpoint {
public:
    class Observer {
    public:
        /// In any order. The bytes last until the call returns.
        virtual void on_packet(ByteView packet) = 0;
        /// Of a send or read, in any order. `error` is empty if it has succeeded.
        virtual void on_completed(const Operation& operation, const std::string& error) = 0;

    protected:
        ~Observer() = default;
    };

    /// Throws std::runtime_error.
    Endpoint(Info info, int job_size);
    ~Endpoint();

    const fi_info& info() const { return *info_; }
    std::size_t longest_packet() const { return longest_packet_; }
    std::size_t longest_read() const;

    /// What another endpoint passes to `resolve`.
    Bytes name() const;
    /// Throws std::runtime_error.
    fi_addr_t resolve(ByteView name);
    std::string describe(ByteView name) const;

    /// For peers to read. Nothing if the provider refuses, as it does past the limit on locked memory.
    std::optional<Region> expose(ByteView memory);
    /// For `read` to fill. Likewise.
    std::optional<Region> prepare(ByteSpan memory);

    /// A send or read, or null while all are under way. It comes back by itself once it has started and completed.
    Operation* take(Operation::Kind kind);
    void give_back(Operation& operation);

    // These return 0 if the operation has started, and otherwise an error such as -FI_EAGAIN.
    ssize_t send(Operation& operation, std::size_t size, fi_addr_t to);
    ssize_t read(Operation& operation, ByteSpan into, const Region& region, fi_addr_t from, std::uint64_t address,
                 std::uint64_t key);

    /// Reports some completions, and returns whether there were any. Most providers advance only in this call. The
    /// observer may use every other one.
    bool progress(Observer& observer);

    /// A descriptor that becomes readable when `progress` is due; nothing if it is due now. `progress` may disarm it,
    /// as under cxi, so this has to follow even if another thread is the one that sleeps.
    std::optional<int> prepare_to_sleep();

private:
    void open_queue();
    void make_operations();
    std::optional<Region> register_memory(ByteView memory, std::uint64_t access);
    void post_receives();
    void report_error(Observer& observer);
    bool demands(int mr_mode) const { return (info_->domain_attr->mr_mode & mr_mode) != 0; }
    std::vector<Operation*>& idle(Operation::Kind kind) { return idle_[static_cast<std::size_t>(kind)]; }

    Info info_;
    std::size_t longest_packet_;
    std::uint64_t next_key_;
    Bytes packets_;
    std::deque<Operation> operations_;
    /// By kind.
    std::array<std::vector<Operation*>, 3> idle_;

    // Closed from the last to the first.
    Owned<fid_fabric> fabric_;
    Owned<fid_domain> domain_;
    Owned<fid_av> addresses_;
    Owned<fid_cq> queue_;
    Region packets_region_;
    Owned<fid_ep> endpoint_;

    /// The queue's wait object, which the queue owns. A provider that has none to rely on gets the timer in its place.
    int wait_object_ = -1;
    UniqueFd timer_;
};

/// From the kernel's generator.
std::uint64_t random_word();

}  // namespace minimpi::transports::ofi
