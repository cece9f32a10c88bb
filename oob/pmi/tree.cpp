#include "oob/pmi/tree.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <system_error>

#include "oob/local_socket.hpp"
#include "oob/pmi/process_manager.hpp"
#include "support/network/socket.hpp"
#include "support/text.hpp"

namespace minimpi::oob::pmi {

void TreeEdge::send(const TreeMessage& message, int attachment) {
    if (closed()) return;
    const Bytes frame = encode_frame(message);
    if (!stream_) return send_bytes(frame, attachment);
    stream_->write(frame);
    send_bytes(stream_->take_output());
}

void TreeEdge::send_bytes(ByteView bytes, int attachment) {
    if (bytes.empty()) return;
    const ssize_t sent = attachment >= 0 ? send_with_descriptors(descriptor(), bytes, {&attachment, 1})
                                         : ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) note_failure(errno);
}

std::optional<TreeMessage> TreeEdge::receive() {
    std::array<std::byte, 256> bytes;
    try {
        while (!closed()) {
            if (const std::optional<ByteView> frame = frames_.next()) return wire::decode<TreeMessage>(*frame);
            const ByteSpan space = stream_ ? stream_->space() : bytes;
            const ssize_t size = receive_with_descriptors(descriptor(), space, MSG_DONTWAIT, attachments_);
            if (size < 0 && errno == EAGAIN) break;
            if (size < 0) note_failure(errno);
            if (size <= 0) {
                close();
                break;
            }
            frames_.feed(stream_ ? stream_->receive(size) : space.first(size));
            if (stream_) send_bytes(stream_->take_output());
        }
    } catch (const crypto::Damaged&) {
        note_failure(EBADMSG);
        close();
    } catch (const wire::Malformed&) {
        note_failure(EPROTO);
        close();
    }
    return std::nullopt;
}

UniqueFd TreeEdge::take_attachment() { return attachments_.empty() ? UniqueFd() : std::move(attachments_.front()); }

// A process that exits with bytes unread resets its connections.
void TreeEdge::note_failure(int error) {
    if (error != ECONNRESET && error != EPIPE) error_ = error;
}

namespace {

constexpr std::uint32_t hosts_below_a_host = 16;
/// Callers that say nothing make room for later ones beyond this many.
constexpr std::size_t most_silent_callers = 512;

/// How a parent can be reached.
struct ParentAddress {
    std::string machine;
    std::string local_name;
    std::vector<network::Address> addresses;
    std::uint16_t port = 0;
    Password from_child{};
    Password from_parent{};

    static auto fields(auto& self) {
        return std::tie(self.machine, self.local_name, self.addresses, self.port, self.from_child, self.from_parent);
    }
};

/// For each rank, its parent; -1 for rank 0.
std::vector<int> parents_in(const Job& job) {
    std::vector<int> first_ranks;
    std::vector<int> parents;
    for (const std::uint32_t host : job.host_of_rank) {
        const bool is_first = host == first_ranks.size();
        if (is_first) first_ranks.push_back(static_cast<int>(parents.size()));
        parents.push_back(parents.empty() ? -1 : first_ranks[is_first ? (host - 1) / hosts_below_a_host : host]);
    }
    return parents;
}

void await_any(std::vector<pollfd>& events) {
    while (::poll(events.data(), events.size(), -1) < 0) {
        if (errno != EINTR) throw_errno("poll");
    }
}

/// The rank that has said hello with `password`. Whoever says anything else is cut off.
std::optional<int> hear_hello(TreeEdge& edge, const Password& password) {
    const std::optional<TreeMessage> message = edge.receive();
    if (!message) return std::nullopt;
    const auto* hello = std::get_if<Hello>(&*message);
    if (hello && hello->password == password) return hello->rank;
    edge.close();
    return std::nullopt;
}

std::vector<network::Address> addresses_of(const std::vector<network::Interface>& interfaces) {
    std::vector<network::Address> addresses;
    for (const network::Interface& interface : interfaces) {
        for (const network::Subnet& subnet : interface.subnets) addresses.push_back(subnet.address);
    }
    return addresses;
}

/// Makes a connection fail once the other host has been silent for MINIMPI_NETWORK_TIMEOUT. The kernels do the asking
/// and answering, so a rank that is held in a debugger is not lost.
UniqueFd kept_alive(network::Socket socket) {
    constexpr double longest = 24.0 * 3600;
    const auto timeout = std::chrono::duration_cast<network::Duration>(
        std::chrono::duration<double>(std::clamp(settings().network_timeout, 0.001, longest)));
    socket.keep_alive(timeout / 10);
    socket.limit_waiting(timeout);
    return socket.release();
}

/// The passwords, which say who is who, travel inside it.
TreeEdge line_between_hosts(UniqueFd socket, const Job& job) {
    return {std::move(socket), crypto::derive_secret(job.secret, "tree")};
}

/// Empty if the call fails at once, as one to an address with no route does.
UniqueFd start_call(const network::Endpoint& endpoint) try {
    return kept_alive(network::Socket::connect(endpoint));
} catch (const std::system_error&) {
    return {};
}

std::vector<TreeEdge> start_calls(const Job& job, const ParentAddress& parent) {
    std::vector<TreeEdge> calls;
    if (parent.machine == machine_identity()) {
        try {
            calls.emplace_back(connect_locally(parent.local_name));
        } catch (const std::system_error& error) {
            if (error.code() != std::errc::connection_refused) throw;
        }
        return calls;
    }
    // An address that both hosts have, such as that of docker0, leads back here.
    const std::vector<network::Address> own =
        addresses_of(network::usable_interfaces(network::InterfaceFilter(settings().tcp_interfaces)));
    for (const network::Address& address : parent.addresses) {
        if (std::ranges::find(own, address) != own.end()) continue;
        calls.push_back(line_between_hosts(start_call({address, parent.port}), job));
    }
    return calls;
}

/// Tries all addresses side by side, and keeps the call that the parent answers.
TreeEdge call_parent(const Job& job, int rank, const ParentAddress& parent) {
    std::vector<TreeEdge> calls = start_calls(job, parent);
    std::vector<pollfd> events(calls.size(), {.events = POLLOUT});
    while (!std::ranges::all_of(calls, &TreeEdge::closed)) {
        for (std::size_t call = 0; call < calls.size(); ++call) events[call].fd = calls[call].descriptor();
        await_any(events);
        for (std::size_t call = 0; call < calls.size(); ++call) {
            if (events[call].revents == 0) continue;
            if (std::exchange(events[call].events, POLLIN) == POLLOUT) {
                calls[call].send(Hello{job.self.rank, parent.from_child});
            } else if (hear_hello(calls[call], parent.from_parent)) {
                return std::move(calls[call]);
            }
        }
    }
    std::string report = text("rank {} on {} does not answer", rank, job.hosts[job.host_of_rank[rank]]);
    if (parent.machine == machine_identity()) throw std::runtime_error(report);
    report += text(" on port {} of", parent.port);
    for (const network::Address& address : parent.addresses) report += " " + address.to_string();
    throw std::runtime_error(report + ". Check firewalls and routes; MINIMPI_TCP_PORTS chooses the ports");
}

/// A parent's listening sockets, until its children have called.
class ChildListener {
public:
    ChildListener(const Job& job, std::set<int> children) : job_(job), awaited_(std::move(children)) {
        invitation_.machine = machine_identity();
        invitation_.local_name = text("minimpi-tree-{:08x}-{}", job.self.job, job.self.rank);
        checked(::getentropy(invitation_.from_child.data(), sizeof(Password)), "getentropy");
        checked(::getentropy(invitation_.from_parent.data(), sizeof(Password)), "getentropy");
        local_ = listen_locally(invitation_.local_name);
        if (std::ranges::all_of(awaited_, [this](int child) { return is_neighbour(child); })) return;
        network_ = network::listen_for(network::Callers::of_any_host, settings());
        invitation_.addresses = addresses_of(network_.interfaces);
        invitation_.port = network_.number;
    }

    const ParentAddress& invitation() const { return invitation_; }

    void admit_children(TreeNode& node) {
        while (!awaited_.empty()) {
            std::vector<pollfd> events{{local_.get(), POLLIN}};
            for (const UniqueFd& socket : network_.sockets) events.push_back({socket.get(), POLLIN});
            const std::size_t listeners = events.size();
            for (const TreeEdge& caller : callers_) events.push_back({caller.descriptor(), POLLIN});
            await_any(events);
            for (TreeEdge& caller : callers_) hear(caller, node);
            std::erase_if(callers_, [](const TreeEdge& caller) { return caller.closed(); });
            for (const pollfd& listener : std::span(events).first(listeners)) {
                if (listener.revents != 0) accept_from(listener.fd);
            }
        }
    }

private:
    bool is_neighbour(int rank) const { return job_.host_of_rank[rank] == job_.host_of_rank[job_.self.rank]; }

    void accept_from(int listener) {
        UniqueFd socket(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
        if (!socket && errno == EMFILE) throw_errno("cannot take the calls of other ranks (see ulimit -n)");
        // Another user lacks the password, but could use up this process's descriptors by sending some.
        if (!socket || (listener == local_.get() && peer_of(socket.get()).uid != ::geteuid())) return;
        if (callers_.size() >= most_silent_callers + awaited_.size()) callers_.erase(callers_.begin());
        callers_.push_back(listener == local_.get()
                               ? TreeEdge(std::move(socket))
                               : line_between_hosts(kept_alive(network::Socket(std::move(socket))), job_));
    }

    void hear(TreeEdge& caller, TreeNode& node) {
        const std::optional<int> child = hear_hello(caller, invitation_.from_child);
        if (!child) return;
        // A child that has reached several addresses keeps the first.
        if (awaited_.erase(*child) == 0) return caller.close();
        caller.send(Hello{job_.self.rank, invitation_.from_parent},
                    is_neighbour(*child) ? node.shared_memory.get() : -1);
        node.edges.emplace(*child, std::exchange(caller, TreeEdge({})));
    }

    const Job& job_;
    std::set<int> awaited_;
    ParentAddress invitation_;
    UniqueFd local_;
    network::ListeningPort network_;
    std::vector<TreeEdge> callers_;
};

}  // namespace

TreeNode join_tree(ProcessManager& manager, const Job& job) {
    const int self = job.self.rank;
    const std::vector<int> parents = parents_in(job);
    std::set<int> children;
    for (int rank = self + 1; rank < job.size; ++rank) {
        if (parents[rank] == self) children.insert(rank);
    }
    std::optional<ChildListener> doors;
    if (!children.empty()) {
        put_bytes(manager, self, "invitation", wire::encode(doors.emplace(job, std::move(children)).invitation()));
    }
    manager.fence();

    TreeNode node;
    const int parent = parents[self];
    if (parent >= 0) {
        const auto invitation = wire::decode<ParentAddress>(get_bytes(manager, parent, "invitation"));
        node.edges.emplace(parent, call_parent(job, parent, invitation));
    }
    if (parent >= 0 && job.host_of_rank[parent] == job.host_of_rank[self]) {
        node.shared_memory = node.edges.at(parent).take_attachment();
        if (!node.shared_memory) throw std::runtime_error("too many files are open; see ulimit -n");
    } else {
        node.shared_memory.reset(checked(::memfd_create("minimpi", MFD_CLOEXEC), "memfd_create"));
    }
    if (doors) doors->admit_children(node);
    return node;
}

}  // namespace minimpi::oob::pmi
