// Stream sockets between processes of one host. Their names are in Linux's abstract namespace, so there is no file
// to collide on or to leave behind. Functions throw std::system_error unless they return a system call's result.
#pragma once

#include <sys/socket.h>

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/bytes.hpp"
#include "support/posix.hpp"

namespace minimpi::oob {

UniqueFd listen_locally(std::string_view name);
/// `patience` limits this call and each later one on the socket. Zero means no limit.
UniqueFd connect_locally(std::string_view name, timeval patience = {});

struct Listener {
    std::string name;
    /// As in /proc/PID/fd.
    std::string inode;
};

/// Those whose names begin with `prefix`, in the network namespace of `process`.
std::vector<Listener> listeners_beside(pid_t process, const std::string& prefix);

/// `prefix`, and digits that nobody can guess in advance.
std::string unique_name(const std::string& prefix);

/// Who is at the other end. Any user can reach an abstract name, so both sides check.
ucred peer_of(int socket);

/// send(), with up to two descriptors attached to the first byte.
ssize_t send_with_descriptors(int socket, ByteView bytes, std::span<const int> descriptors);

/// recv(), appending the descriptors that come with the bytes.
ssize_t receive_with_descriptors(int socket, ByteSpan into, int flags, std::deque<UniqueFd>& descriptors);

}  // namespace minimpi::oob
