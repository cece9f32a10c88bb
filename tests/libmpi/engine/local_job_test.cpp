// Whole jobs in this one thread. Each rank has a Process and an engine of its own, and they talk through shared memory.
#include <sys/mman.h>
#include <unistd.h>

#include <deque>
#include <numeric>

#include "libmpi/coll/executor.hpp"
#include "libmpi/comm/group.hpp"
#include "libmpi/p2p/request_list.hpp"
#include "libmpi/p2p/send_receive.hpp"
#include "libmpi/runtime/process.hpp"
#include "tests/harness/catch.hpp"

namespace minimpi {
namespace {

/// Stands in for the launcher, of which a job on one host needs only its layout and its shared memory.
class LocalClient final : public oob::Client {
public:
    LocalClient(int rank, int size, int memory) : memory_(memory) {
        job_.self = {7, rank};
        job_.size = size;
        job_.hosts = {"here"};
        job_.host_of_rank.resize(size);
    }

    const oob::Job& job() const override { return job_; }
    UniqueFd shared_memory() override { return UniqueFd(::dup(memory_)); }
    void publish(ByteView) override { refuse(); }
    Bytes lookup(ProcessName) override { refuse(); }
    UniqueFd open_relay() override { refuse(); }
    void enter_final_barrier() override { refuse(); }
    bool released() const override { refuse(); }
    void set_using_mpi(bool) override {}
    int descriptor() const override { return -1; }
    void poll() override {}
    [[noreturn]] void abort(int, std::string_view) override { refuse(); }

private:
    [[noreturn]] static void refuse() { throw std::logic_error("a rank needs a real launcher"); }

    oob::Job job_;
    int memory_;
};

class LocalJob {
public:
    explicit LocalJob(int size) {
        for (int rank = 0; rank < size; ++rank) {
            Process& process = processes_.emplace_back(std::make_unique<LocalClient>(rank, size, memory_.get()));
            process.open_transports();
            const Ref<Group> all = group_of(process, ProcessSet::world);
            worlds_.push_back(make_ref<Communicator>(all, all, 1, ErrorHandler::find(MPI_ERRORS_RETURN)));
        }
    }

    Communicator& world(int rank) const { return *worlds_.at(rank); }

    /// Lets the engines take turns until all the requests are complete, and ends those.
    void complete(std::vector<MPI_Request>& requests) {
        const auto is_complete = [](MPI_Request handle) { return Request::find(handle)->complete(); };
        for (int round = 0; round < 100'000 && !std::ranges::all_of(requests, is_complete); ++round) {
            for (Process& process : processes_) process.engine().progress();
        }
        REQUIRE(std::ranges::all_of(requests, is_complete));
        for (MPI_Request& handle : requests) Request::find(handle)->conclude(handle, MPI_STATUS_IGNORE);
    }

private:
    UniqueFd memory_{::memfd_create("job", MFD_CLOEXEC)};
    std::deque<Process> processes_;
    std::vector<Ref<Communicator>> worlds_;
};

datatypes::Buffer buffer_of(std::vector<int>& values) {
    return {reinterpret_cast<std::byte*>(values.data()), std::ssize(values), &Datatype::find(MPI_INT)->layout()};
}

std::vector<int> counting_from(int first, int count) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

}  // namespace

TEST_CASE("the engines of one process pass messages round a ring") {
    constexpr int size = 5;
    const int count = GENERATE(1, 5'000, 300'000);
    LocalJob job(size);
    std::vector<std::vector<int>> sent;
    std::vector<std::vector<int>> received(size, std::vector<int>(count));
    std::vector<MPI_Request> requests;
    for (int rank = 0; rank < size; ++rank) {
        sent.push_back(counting_from(rank, count));
        requests.push_back(
            p2p::start_send({job.world(rank), buffer_of(sent.back()), (rank + 1) % size, 3}, p2p::SendMode::standard));
        requests.push_back(p2p::submit_receive({{job.world(rank), MPI_ANY_SOURCE, 3}, buffer_of(received[rank])},
                                               Request::Lifetime::once));
    }
    job.complete(requests);
    for (int rank = 0; rank < size; ++rank) CHECK((received[(rank + 1) % size] == sent[rank]));
    CHECK_FALSE(Process::joined());
}

TEST_CASE("the engines of one process reduce together") {
    const int size = GENERATE(2, 7, 100);
    const int count = GENERATE(1, 3'000);
    LocalJob job(size);
    std::vector<std::vector<int>> values;
    std::vector<MPI_Request> requests;
    for (int rank = 0; rank < size; ++rank) {
        values.push_back(counting_from(rank, count));
        auto request = std::make_unique<coll::CollectiveRequest>(job.world(rank));
        coll::Plan& plan = request->plan();
        plan.kind = coll::Kind::allreduce;
        plan.send = plan.receive = buffer_of(values.back());
        plan.reduce_with(*Op::find(MPI_SUM), *Datatype::find(MPI_INT));
        requests.push_back(coll::CollectiveRequest::submit(std::move(request), coll::Form::nonblocking));
    }
    job.complete(requests);

    std::vector<int> sums = counting_from(0, count);
    for (int& sum : sums) sum = size * sum + size * (size - 1) / 2;
    CHECK(std::ranges::count(values, sums) == size);
}

}  // namespace minimpi
