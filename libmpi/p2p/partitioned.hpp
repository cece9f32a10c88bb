// Partitioned communication: each partition travels when it is ready.
//
// The two sides may divide the buffer differently, so they speak of *ranges* of its packed form. The sender joins
// neighbouring partitions into ranges, and lists those in a *header* message (partition_header.hpp). A long range
// follows as a message of its own, which the receiver puts straight into place. A round ends with the header that
// brings the ranges to the whole size, so the next one's cannot get in.
#pragma once

#include <list>
#include <optional>
#include <span>
#include <vector>

#include "libmpi/p2p/partition_header.hpp"
#include "libmpi/p2p/send_receive.hpp"

namespace minimpi::p2p {

class PartitionedRequest : public BufferRequest, protected engine::Continuation {
protected:
    PartitionedRequest(Communicator& comm, const datatypes::Buffer& data, int partitions);

    void check_partition(int partition) const;
    /// Tells observers that the user must leave these partitions alone, until `end_loan` for the same `borrower`.
    void lend(const void* borrower, std::size_t first, std::size_t count, bool writes) const;
    void end_loan(const void* borrower) const;
    virtual void end_loans() const = 0;

    engine::Engine& engine() const { return communicator().engine(); }
    engine::Vci& vci() const { return communicator().vci(); }

    const datatypes::Buffer data_;
    const std::size_t partitions_;
    /// In bytes.
    const std::size_t partition_size_;

private:
    void check_freeing() const override;
    void free() override;
};

class PartitionedSend final : public PartitionedRequest {
public:
    /// `outgoing` has the whole buffer.
    PartitionedSend(const Outgoing& outgoing, int partitions);

    // Another thread may have completed and freed the request by the time that these return.
    void mark_ready(int low, int high);
    void mark_ready(std::span<const int> partitions);

private:
    struct Message {
        Message(Bytes bytes, const datatypes::Buffer& data, engine::Peer& to, const engine::Envelope& envelope)
            : header(std::move(bytes)), send(data, to, envelope) {}

        /// Empty unless it is a header.
        Bytes header;
        engine::Send send;
    };

    void start() override;
    void report(MPI_Status* status) override;
    void explain(Needs& needs) const override;
    void end_loans() const override { end_loan(this); }
    /// Sends what has been put off.
    void resume() override;

    void add_unsent(int low, int high);
    void send_or_put_off();
    void send_unsent();
    /// Returns those for which the header had no room.
    std::span<const PackedRange> send_header(std::span<const PackedRange> ranges);

    /// Null for MPI_PROC_NULL.
    engine::Peer* peer_ = nullptr;
    /// Of headers.
    engine::Envelope envelope_{};
    std::vector<bool> ready_;
    std::size_t unready_ = 0;
    std::vector<PackedRange> unsent_;
    std::size_t unsent_bytes_ = 0;
    /// In this round.
    std::size_t headers_sent_ = 0;
    /// Whether `resume` is due.
    bool put_off_ = false;
    std::list<Message> messages_;
};

class PartitionedReceive final : public PartitionedRequest {
public:
    PartitionedReceive(const Incoming& incoming, int partitions);

    bool arrived(int partition);

private:
    /// A long range on its way in.
    struct Arrival final : engine::Continuation {
        Arrival(PartitionedReceive& of, PackedRange part);
        void resume() override;

        PartitionedReceive& request;
        const PackedRange range;
        /// Empty unless the range cuts through an element of a buffer that is not contiguous.
        Bytes packed;
        engine::Receive receive;
        engine::Completion received;
        std::list<Arrival>::iterator place;
    };

    void start() override;
    void report(MPI_Status* status) override;
    void explain(Needs& needs) const override;
    void end_loans() const override;
    /// A header has arrived.
    void resume() override;

    void await_header();
    void read_header(ByteView header);
    void count_as_arrived(PackedRange range);
    std::size_t partitions_per_loan() const;

    std::unique_ptr<std::byte[]> header_;
    /// Empty for MPI_PROC_NULL.
    std::optional<engine::Receive> header_receive_;
    engine::Completion header_received_;
    /// The sender's whole size, and how much of it the headers of this round have listed.
    std::uint64_t sent_size_ = 0;
    std::uint64_t listed_ = 0;
    /// The bytes that each partition lacks.
    std::vector<std::size_t> missing_;
    std::list<Arrival> arrivals_;
};

}  // namespace minimpi::p2p
