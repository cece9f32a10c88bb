// How the two sides of post, start, complete and wait tell each other how far they are: by empty messages.
#pragma once

#include <span>
#include <vector>

#include "libmpi/engine/observer.hpp"
#include "libmpi/rma/mail.hpp"

namespace minimpi::rma {

/// From a target that it has called MPI_Win_post, or from an origin that it has called MPI_Win_complete.
enum class Notice { posted, completed };

void send_notice(Mail& mail, Notice notice, std::span<const int> ranks);

/// One notice from each of some ranks. It may be destroyed only once they have arrived.
class ExpectedNotices {
public:
    ExpectedNotices(Mail& mail, const Group& group, Notice notice, std::span<const int> ranks);
    ExpectedNotices(const ExpectedNotices&) = delete;

    bool arrived() const { return all_.done(); }
    void explain(Needs& needs) const;

private:
    struct Sender {
        ProcessName name;
        engine::Completion notice;
    };

    const Notice notice_;
    engine::Completion all_;
    std::vector<Sender> senders_;
};

}  // namespace minimpi::rma
