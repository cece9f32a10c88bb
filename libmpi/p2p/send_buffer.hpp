#pragma once

#include <list>
#include <memory>
#include <optional>

#include "libmpi/p2p/request.hpp"
#include "libmpi/p2p/send_receive.hpp"

namespace minimpi::p2p {

/// The space for buffered sends that a user attaches to the process, a session or a communicator.
///
/// The attached memory is only a budget: messages are copied to the heap. That behaves as the standard's model does,
/// except that the space never fragments.
class SendBuffer final : public RefCounted {
public:
    struct Attachment {
        /// May be MPI_BUFFER_AUTOMATIC, which has no limit.
        void* address;
        std::size_t size;
    };

    static SendBuffer& of_process();
    static SendBuffer& of(Session& session);
    static SendBuffer& of(Communicator& comm);

    bool attached() const { return attachment_.has_value(); }
    void attach(const Attachment& attachment);
    /// Flushes first.
    Attachment detach();

    /// Throws MPI_ERR_BUFFER if the message does not fit.
    void send(const Outgoing& outgoing);

    /// Waits for the messages that are in the buffer now.
    void flush();
    std::unique_ptr<Request> flush_request();

private:
    class Entry;
    class FlushRequest;

    void start_flush(engine::Completion& completion);
    void explain_flush(Needs& needs, const engine::Completion& completion) const;
    bool has_room(std::size_t charge) const;

    std::optional<Attachment> attachment_;
    std::size_t used_ = 0;
    std::list<Entry*> entries_;
    /// Of a message that failed while nobody waited for it. The next flush reports it.
    const Error* unreported_ = nullptr;
};

/// Sends through the communicator's buffer, or else its session's, or else the process's.
void send_buffered(const Outgoing& outgoing);

}  // namespace minimpi::p2p
