#include "libmpi/comm/communicator.hpp"
#include "libmpi/runtime/process.hpp"
#include "libmpi/tools/check.hpp"
#include "support/hash.hpp"

namespace minimpi::check {
namespace {

engine::Envelope claims_from(int rank, const Communicator& comm) {
    return {mix(comm.context(), "claims"), rank, Claims::tag};
}

/// Sends or receives one claim, and then deletes itself.
class Exchange : private engine::Continuation {
public:
    Exchange(const Exchange&) = delete;

protected:
    Exchange(engine::Engine& engine, engine::Completion* settled) : engine_(engine), settled_(settled) {}
    virtual ~Exchange() = default;

    void start(auto& operation) {
        if (settled_) ++settled_->pending;
        engine_.start(operation, completion_);
        if (completion_.done()) return resume();
        completion_.then = this;
    }

    virtual void conclude() {}

private:
    void resume() override {
        conclude();
        if (settled_) engine_.finish(*settled_);
        delete this;
    }

    engine::Engine& engine_;
    engine::Completion* settled_;
    engine::Completion completion_;
};

class Telling final : public Exchange {
public:
    Telling(Communicator& comm, int rank, const Claim& claim, engine::Completion* settled)
        : Exchange(comm.engine(), settled),
          claim_(claim),
          send_(datatypes::raw_buffer(bytes_of(claim_)), comm.local_group().peer(rank),
                claims_from(comm.rank(), comm)) {}

    void begin() { start(send_); }

private:
    Claim claim_;
    engine::Send send_;
};

class Expectation final : public Exchange {
public:
    Expectation(Communicator& comm, std::uint64_t number, int rank, const Claim& claim, engine::Completion* settled)
        : Exchange(comm.engine(), settled),
          comm_(&comm),
          number_(number),
          own_(claim),
          receive_(datatypes::raw_buffer(bytes_of(theirs_)), claims_from(rank, comm)) {}

    void begin();

    [[noreturn]] void report_missing() const {
        report(text("rank {} has not called collective number {} on {} by MPI_Finalize", receive_.pattern.source,
                    number_, name_of(*comm_)),
               {origin_});
    }

    ListNode<Expectation> link;

private:
    void conclude() override;

    [[noreturn]] void report_difference(const std::string& own, const std::string& theirs) const {
        report(text("collective number {} on {} differs between its ranks:\n  rank {}: {}\n  rank {}: {}", number_,
                    name_of(*comm_), receive_.pattern.source, theirs, comm_->rank(), own),
               {origin_});
    }

    Ref<Communicator> comm_;
    std::uint64_t number_;
    CallSite origin_ = Call::current().site();
    Claim own_;
    Claim theirs_;
    engine::Receive receive_;
};

constinit List<Expectation, &Expectation::link> expectations;

void Expectation::begin() {
    expectations.push_back(*this);
    start(receive_);
}

void Expectation::conclude() {
    expectations.remove(*this);
    theirs_.words.back() = '\0';
    if (own_.signature != theirs_.signature) report_difference(own_.words.data(), theirs_.words.data());
    const auto with_amount = [](const Claim& claim) {
        return text("{}, {}", claim.words.data(), claim.amount.describe());
    };
    if (!own_.amount.matches(theirs_.amount)) report_difference(with_amount(own_), with_amount(theirs_));
    if (own_.division != theirs_.division) {
        report_difference(with_amount(own_) + ", with other counts for the ranks", with_amount(theirs_));
    }
}

}  // namespace

void Claims::tell(int rank, const Claim& claim) const { (new Telling(comm_, rank, claim, settled_))->begin(); }

void Claims::expect(int rank, const Claim& claim) const {
    (new Expectation(comm_, number_, rank, claim, settled_))->begin();
}

void Claims::compare_own(const Amount& sent, const Amount& received) const {
    if (sent.matches(received)) return;
    report(text("in collective number {} on {}, rank {} sends itself {} but receives {}", number_, name_of(comm_),
                comm_.rank(), sent.describe(), received.describe()),
           {Call::current().site()});
}

void Claims::report_missing() {
    if (const Expectation* oldest = expectations.front()) oldest->report_missing();
}

}  // namespace minimpi::check
