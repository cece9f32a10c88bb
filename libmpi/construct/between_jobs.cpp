#include "libmpi/construct/between_jobs.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "libmpi/coll/internal.hpp"
#include "libmpi/construct/constructors.hpp"
#include "libmpi/runtime/other_jobs.hpp"
#include "libmpi/runtime/process.hpp"
#include "support/hash.hpp"
#include "support/wire.hpp"

namespace minimpi::construct {
namespace {

/// What one group tells the other about itself.
struct GroupAddresses {
    std::uint64_t seed = 0;
    std::vector<Card> cards;

    static auto fields(auto& self) { return std::tie(self.seed, self.cards); }
};

struct ConnectedJobs final : CommunicatorPart {
    static constexpr Owner owner = Owner::other_jobs;

    explicit ConnectedJobs(const Communicator& comm) : process(comm.process()) {
        for (const Group* group : {&comm.local_group(), &comm.remote_group()}) {
            for (const ProcessName member : group->members()) jobs.insert(member.job);
        }
        jobs.erase(process.job().self.job);
        for (const JobId job : jobs) process.other_jobs().connect(job);
    }

    ~ConnectedJobs() override { disconnect(); }

    void disconnect() {
        for (const JobId job : std::exchange(jobs, {})) process.other_jobs().disconnect(job);
    }

    Process& process;
    std::set<JobId> jobs;
};

std::vector<Card> gather_cards(Communicator& comm) {
    Bytes own = wire::encode(comm.process().other_jobs().own_card());
    std::vector<std::size_t> sizes(comm.size());
    coll::allgather(comm, bytes_of(own.size()), std::as_writable_bytes(std::span(sizes)));
    own.resize(std::ranges::max(sizes));
    Bytes all(own.size() * sizes.size());
    coll::allgather(comm, own, all);
    std::vector<Card> cards;
    cards.reserve(sizes.size());
    for (std::size_t rank = 0; rank < sizes.size(); ++rank) {
        cards.push_back(wire::decode<Card>(ByteView(all).subspan(rank * own.size(), sizes[rank])));
    }
    return cards;
}

std::map<JobId, std::vector<int>> ranks_by_job(const Group& group) {
    std::map<JobId, std::vector<int>> ranks;
    for (int rank = 0; rank < group.size(); ++rank) ranks[group.members()[rank].job].push_back(rank);
    return ranks;
}

/// Gives each process a connection to one process of each job in the remote group. A job dies as a whole, so that one
/// connection is enough to notice it.
void connect_to_each_job(const Communicator& comm) {
    const engine::Context context = mix(comm.context(), "connections");
    const Group& remote = comm.remote_group();
    const JobId own_job = comm.process().job().self.job;
    const auto partner = [](int rank, const std::vector<int>& job) { return job[rank % std::ssize(job)]; };
    const datatypes::Buffer nothing = datatypes::raw_buffer(ByteView());
    engine::Completion completion;

    // Were a partner not to wait for its connections, it might exit before they are made.
    std::deque<engine::Receive> receives;
    const std::vector<int> own_jobs_ranks = ranks_by_job(comm.local_group()).at(own_job);
    for (int rank = 0; rank < remote.size(); ++rank) {
        if (remote.members()[rank].job == own_job || partner(rank, own_jobs_ranks) != comm.rank()) continue;
        comm.engine().start(receives.emplace_back(nothing, engine::Envelope{context, rank, 0}, &remote.members()[rank]),
                            completion);
    }
    std::deque<engine::Send> sends;
    for (const auto& [job, ranks] : ranks_by_job(remote)) {
        if (job == own_job) continue;
        engine::Peer& peer = remote.peer(partner(comm.rank(), ranks));
        comm.engine().start(sends.emplace_back(nothing, peer, engine::Envelope{context, comm.rank(), 0}, true),
                            completion);
    }
    comm.engine().wait(completion, [](Needs& needs) { needs.unknown("the processes of another job"); });
}

}  // namespace

Bytes broadcast_from_leader(Communicator& comm, int leader, FunctionRef<Bytes()> compute) {
    struct {
        std::uint64_t size = 0;
        std::int64_t error = MPI_SUCCESS;
    } head;
    Bytes body;
    try {
        if (comm.rank() == leader) body = compute();
    } catch (const std::exception& failure) {
        const auto* error = dynamic_cast<const Error*>(&failure);
        head.error = error ? error->code() : MPI_ERR_OTHER;
        body = wire::encode(std::string(failure.what()));
    }
    head.size = body.size();
    coll::broadcast(comm, std::as_writable_bytes(std::span(&head, 1)), leader);
    body.resize(head.size);
    coll::broadcast(comm, body, leader);
    if (head.error != MPI_SUCCESS) throw Error(static_cast<int>(head.error), wire::decode<std::string>(body));
    return body;
}

Ref<Communicator> connect_groups(Communicator& local, int leader, Exchange exchange) {
    const GroupAddresses own{local.next_construction(), gather_cards(local)};
    auto other =
        wire::decode<GroupAddresses>(broadcast_from_leader(local, leader, [&] { return exchange(wire::encode(own)); }));
    std::vector<ProcessName> members;
    for (Card& card : other.cards) {
        members.push_back(card.name);
        local.process().other_jobs().learn(std::move(card));
    }
    Ref<Communicator> comm = from_seed(own.seed + other.seed, &local.local_group(),
                                       local.local_group().derive(std::move(members)), local.error_handler);
    connect_to_each_job(*comm);
    return comm;
}

bool spans_jobs(const Group& local, const Group& remote) {
    const auto is_foreign = [job = local.process().job().self.job](ProcessName member) { return member.job != job; };
    return std::ranges::any_of(local.members(), is_foreign) || std::ranges::any_of(remote.members(), is_foreign);
}

void stay_connected(Communicator& comm) { comm.part<ConnectedJobs>(); }

void disconnect(Communicator& comm) {
    auto& connected = comm.part<ConnectedJobs>();
    const std::set<JobId> jobs = connected.jobs;
    for (const JobId job : jobs) comm.process().other_jobs().begin_parting(job);
    const auto part = [&] {
        // A transport may hold back the barrier's last frame until it is polled.
        comm.engine().progress();
        connected.disconnect();
        for (const JobId job : jobs) comm.process().other_jobs().end_parting(job);
    };
    try {
        coll::barrier(comm);
    } catch (const Error&) {
        part();
        throw;
    }
    part();
}

}  // namespace minimpi::construct
