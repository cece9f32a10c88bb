#include "mpirun/coordinator/name_service.hpp"

#include <system_error>

#include "oob/framing.hpp"
#include "oob/local_socket.hpp"
#include "oob/protocol.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {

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
