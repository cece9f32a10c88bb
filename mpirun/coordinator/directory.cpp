#include "mpirun/coordinator/directory.hpp"

#include <system_error>

#include "oob/framing.hpp"
#include "oob/local_socket.hpp"
#include "oob/protocol.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {

void ContactBook::add(oob::Contact contact) {
    const auto waiting = hosts_waiting_.extract(contact.owner);
    position_.emplace(contact.owner, contacts_.size());
    contacts_.push_back(std::move(contact));
    if (!waiting) return;
    for (const std::size_t host : waiting.mapped()) send_news(host);
}

void ContactBook::look_up(ProcessName peer, std::size_t host) {
    const auto position = position_.find(peer);
    if (position == position_.end()) return hosts_waiting_[peer].push_back(host);
    if (position->second >= sent_[host]) send_news(host);
}

void ContactBook::send_news(std::size_t host) {
    const auto first = static_cast<std::ptrdiff_t>(std::exchange(sent_[host], contacts_.size()));
    send_(host, {{contacts_.begin() + first, contacts_.end()}});
}

oob::NameReply NameService::serve(const oob::NameRequest& request) try {
    if (parent_agent_.empty() || request.kind == oob::NameRequest::Kind::add) return table_.serve(request);
    if (!to_parent_) to_parent_ = oob::connect_locally(parent_agent_);
    oob::send_frame(to_parent_.get(), oob::FromRank(request));
    const std::optional<oob::ToRank> reply = oob::receive_frame<oob::ToRank>(to_parent_.get());
    if (!reply) return {"cannot be asked about, since the parent job has ended"};
    return std::get<oob::NameReply>(*reply);
} catch (const std::system_error& error) {
    return {text("cannot be asked about at the parent job's mpirun: {}", error.what())};
}

}  // namespace minimpi::launcher
