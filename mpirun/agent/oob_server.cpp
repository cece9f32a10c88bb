#include "mpirun/agent/oob_server.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "oob/local_socket.hpp"

namespace minimpi::launcher {

void OobConnection::send(const oob::ToRank& message, std::vector<UniqueFd> descriptors) {
    channel->send(oob::encode_frame(message), std::move(descriptors));
}

OobServer::OobServer(EventLoop& loop, Handlers handlers)
    : loop_(loop),
      handlers_(std::move(handlers)),
      address_(oob::unique_name(oob::agent_address_prefix(::getpid()))),
      listener_(loop, oob::listen_locally(address_)) {
    accept_all();
}

void OobServer::accept_all() {
    while (UniqueFd socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
        const ucred peer = oob::peer_of(socket.get());
        if (peer.uid == ::geteuid()) admit(std::move(socket), peer.pid);
    }
    if (errno != EAGAIN && errno != ECONNABORTED) throw_errno("cannot accept a rank's connection");
    listener_.when_readable([this] { accept_all(); });
}

void OobServer::admit(UniqueFd socket, pid_t pid) {
    auto owner = std::make_shared<OobConnection>();
    OobConnection* client = owner.get();
    clients_.emplace(client, std::move(owner));
    client->pid = pid;
    Channel::Handlers handlers{.received =
                                   [this, client](ByteView frame) {
                                       handlers_.received(clients_.at(client), wire::decode<oob::FromRank>(frame));
                                   },
                               .ended =
                                   [this, client](const std::string&) {
                                       handlers_.left(*client);
                                       loop_.post([this, client] { clients_.erase(client); });
                                   }};
    client->channel.emplace(Descriptor(loop_, std::move(socket)), Descriptor(),
                            oob::FrameReader(oob::longest_frame_from_rank), std::move(handlers));
}

void NameProxy::ask(const std::shared_ptr<OobConnection>& client, oob::NameRequest request) {
    unanswered_.push_back({client, request});
    uplink_(std::move(request));
}

void NameProxy::answer(const oob::NameReply& reply) {
    if (unanswered_.empty()) throw wire::Malformed("an answer to no question");
    const Question question = std::move(unanswered_.front());
    unanswered_.pop_front();
    if (question.client) question.client->send(reply);
    if (!reply.refusal.empty()) return;
    if (question.request.kind == oob::NameRequest::Kind::unpublish) published_.erase(question.request.service);
    if (question.request.kind != oob::NameRequest::Kind::publish) return;
    if (!question.client) return withdraw(question.request);
    published_[question.request.service] = question;
}

void NameProxy::client_left(const OobConnection& client) {
    for (Question& question : unanswered_) {
        if (question.client.get() == &client) question.client.reset();
    }
    for (auto& entry : published_) {
        if (entry.second.client.get() != &client) continue;
        entry.second.client.reset();
        withdraw(entry.second.request);
    }
}

void NameProxy::withdraw(oob::NameRequest publication) {
    publication.kind = oob::NameRequest::Kind::unpublish;
    ask(nullptr, std::move(publication));
}

Relay::Relay(EventLoop& loop, const Uplink& uplink, ProcessName owner) : uplink_(uplink), owner_(owner) {
    std::array<int, 2> ends{};
    checked(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "cannot open a relay");
    ranks_end_.reset(ends[0]);
    socket_ = Descriptor(loop, UniqueFd(ends[1]));
    watch();
}

void Relay::deliver(const Note& note) {
    // A stopped rank reads nothing while its peers keep asking. They ask again if a note is lost.
    constexpr std::size_t most_queued = 4096;
    if (queue_.length() >= most_queued) return;
    Bytes packet(sizeof note.author + note.body.size());
    std::ranges::copy(note.body, store(packet.data(), note.author));
    queue_.push({std::move(packet)});
}

void Relay::watch() {
    socket_.when_readable([this] {
        const std::optional<ByteView> packet = read_some(socket_);
        if (!packet) return socket_.close();
        if (packet->size() >= sizeof(ProcessName) && packet->size() <= sizeof(ProcessName) + oob::longest_note) {
            uplink_(Note{
                owner_, load<ProcessName>(packet->data()), {packet->begin() + sizeof(ProcessName), packet->end()}});
        }
        watch();
    });
}

void ContactCache::add(oob::Contacts&& contacts) {
    for (oob::Contact& contact : contacts.list) known_.try_emplace(contact.owner, std::move(contact.data));
    for (const oob::Contact& contact : contacts.list) {
        if (const auto waiting = awaited_.extract(contact.owner)) {
            for (const Answer& answer : waiting.mapped()) answer(block_around(contact.owner));
        }
    }
}

void ContactCache::look_up(ProcessName peer, Answer answer) {
    if (known_.contains(peer)) return answer(block_around(peer));
    if (!awaited_.contains(peer)) uplink_(oob::Lookup{peer});
    awaited_[peer].push_back(std::move(answer));
}

// A rank that talks to all others then asks seldom, and one that talks to few is not sent the whole job's contacts.
oob::Contacts ContactCache::block_around(ProcessName peer) const {
    constexpr int block = 32;
    const int first = peer.rank / block * block;
    const auto end = known_.upper_bound({peer.job, first + (block - 1)});
    oob::Contacts contacts;
    for (auto known = known_.lower_bound({peer.job, first}); known != end; ++known) {
        contacts.list.push_back({known->first, known->second});
    }
    return contacts;
}

}  // namespace minimpi::launcher
