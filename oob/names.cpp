#include "oob/names.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "oob/framing.hpp"
#include "oob/local_socket.hpp"
#include "support/hash.hpp"
#include "support/service_thread.hpp"
#include "support/text.hpp"

namespace minimpi::oob {
namespace {

/// How many jobs of a host can publish one name at a time.
constexpr int most_publishers = 64;

/// A holder that is stopped must not stop those who ask.
constexpr timeval time_to_answer{.tv_sec = 2};

std::string address_of_name(const std::string& service, int publisher) {
    return text("minimpi-name-{}-{:016x}-{}", ::geteuid(), mix(0, service), publisher);
}

UniqueFd listen_for_name(const std::string& service) {
    for (int publisher = 0;; ++publisher) {
        try {
            return listen_locally(address_of_name(service, publisher));
        } catch (const std::system_error& error) {
            if (error.code().value() != EADDRINUSE || publisher + 1 == most_publishers) throw;
        }
    }
}

std::optional<std::string> ask_publisher(const std::string& service, int publisher) try {
    const UniqueFd socket = connect_locally(address_of_name(service, publisher), time_to_answer);
    if (peer_of(socket.get()).uid != ::geteuid()) return std::nullopt;
    return receive_frame<std::string>(socket.get());
} catch (const std::system_error&) {
    return std::nullopt;
}

}  // namespace

class NameTable::Publication {
public:
    Publication(const std::string& service, std::string port)
        : port_(std::move(port)),
          listener_(listen_for_name(service)),
          server_(start_service_thread("names", [this] { answer_all(); })) {}

    ~Publication() {
        ::shutdown(listener_.get(), SHUT_RDWR);
        server_.join();
    }

    const std::string& port() const { return port_; }

private:
    void answer_all() const {
        for (;;) {
            const UniqueFd asker(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
            if (asker) {
                if (peer_of(asker.get()).uid == ::geteuid()) send_frame(asker.get(), port_);
            } else if (errno == EINVAL) {
                return;  // It has been shut down.
            } else {
                std::this_thread::sleep_for(std::chrono::milliseconds(10));  // Out of descriptors, most likely.
            }
        }
    }

    std::string port_;
    UniqueFd listener_;
    std::thread server_;
};

NameTable::NameTable() = default;
NameTable::~NameTable() = default;

NameReply NameTable::serve(const NameRequest& request) try {
    if (request.kind == NameRequest::Kind::add) {
        const std::uint64_t before = counters_[request.service];
        if ((counters_[request.service] += request.amount) == 0) counters_.erase(request.service);
        return {.count = static_cast<std::int64_t>(before)};
    }
    const auto own = publications_.find(request.service);
    if (request.kind == NameRequest::Kind::publish) {
        if (own != publications_.end()) return {"is published already"};
        publications_.emplace(request.service, std::make_unique<Publication>(request.service, request.port));
        return {};
    }
    if (request.kind == NameRequest::Kind::unpublish) {
        if (own == publications_.end()) return {"has not been published by this job"};
        if (own->second->port() != request.port) return {"is published for another port"};
        publications_.erase(own);
        return {};
    }
    if (own != publications_.end()) return {.port = own->second->port()};
    for (int publisher = 0; publisher < most_publishers; ++publisher) {
        if (const auto port = ask_publisher(request.service, publisher)) return {.port = *port};
    }
    return {text("is not published by a running job that this user has started on {}", host_name())};
} catch (const std::system_error& error) {
    return {text("cannot be published: {}", error.what())};
}

}  // namespace minimpi::oob
