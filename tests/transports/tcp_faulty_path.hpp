// A path between two ranks of a test that can damage the records on it. It is a proxy at 127.0.0.2, which a caller at
// 127.0.0.1 takes for another host.
#pragma once

#include <fcntl.h>
#include <sys/socket.h>

#include <atomic>
#include <list>

#include "support/crypto/protection.hpp"
#include "support/wire.hpp"
#include "tests/transports/test_job.hpp"
#include "transports/tcp/routes.hpp"

namespace minimpi::transports::tcp {

class FaultyPath {
public:
    /// May change a record into any bytes. Gets one at a time, on the path's threads.
    using Fault = std::function<void(Bytes& record)>;

    FaultyPath(test::TestJob& job, Fault fault) : fault_(std::move(fault)) {
        const Address address = Address::parse("127.0.0.2").value();
        for (int rank = 0; rank < 2; ++rank) {
            ports_.at(rank) = wire::decode<Contact>(job.contacts[rank]).port;
            listeners_.at(rank) = listen_on({address, 0});
            job.contacts[rank] = wire::encode(Contact{port_of(listeners_.at(rank)), {{{{address, 128}}}}});
        }
        // A rank that heard from the other first would learn its true contact.
        for (int rank = 0; rank < 2; ++rank) job[rank].to(1 - rank);
        acceptor_ = std::thread([this] { take_calls(); });
    }

    ~FaultyPath() {
        stopping_ = true;
        acceptor_.join();
        for (Connection& connection : connections_) connection.end();
    }

private:
    struct Connection {
        ~Connection() {
            for (std::thread& pump : pumps) pump.join();
        }
        void end() const {
            for (const UniqueFd& side : sides) shutdown(side.get(), SHUT_RDWR);
        }

        std::array<UniqueFd, 2> sides;
        std::array<std::thread, 2> pumps;
        std::atomic<int> running = 2;
    };

    void take_calls() {
        std::array<pollfd, 2> calls{{{listeners_[0].get(), POLLIN}, {listeners_[1].get(), POLLIN}}};
        while (!stopping_) {
            ::poll(calls.data(), calls.size(), 20);
            std::erase_if(connections_, [](const Connection& connection) { return connection.running == 0; });
            for (int rank = 0; rank < 2; ++rank) {
                if (Socket caller = accept_from(listeners_.at(rank))) put_through(caller.release(), ports_.at(rank));
            }
        }
    }

    void put_through(UniqueFd caller, std::uint16_t port) {
        Connection& connection = connections_.emplace_back();
        connection.sides = {std::move(caller), Socket::connect({Address::loopback(), port}).release()};
        for (const UniqueFd& side : connection.sides) fcntl(side.get(), F_SETFL, 0);
        for (int from = 0; from < 2; ++from) {
            connection.pumps.at(from) = std::thread([this, &connection, from] {
                pump(connection.sides.at(from).get(), connection.sides.at(1 - from).get());
                connection.end();
                --connection.running;
            });
        }
    }

    /// Each direction starts with two messages of the handshake.
    void pump(int from, int to) {
        for (int number = 0;; ++number) {
            const bool is_record = number >= 2;
            Bytes unit;
            if (!read_more(from, unit, is_record ? sizeof(crypto::SealedHeader) : sizeof(std::uint16_t))) return;
            const std::size_t rest = is_record ? load<crypto::SealedHeader>(unit.data()).size + crypto::Aead::tag_size
                                               : load<std::uint16_t>(unit.data());
            if (!read_more(from, unit, rest)) return;
            if (is_record) {
                const std::lock_guard lock(mutex_);
                fault_(unit);
            }
            if (!unit.empty() && ::send(to, unit.data(), unit.size(), MSG_NOSIGNAL) != std::ssize(unit)) return;
        }
    }

    static bool read_more(int socket, Bytes& bytes, std::size_t size) {
        bytes.resize(bytes.size() + size);
        return recv(socket, &bytes[bytes.size() - size], size, MSG_WAITALL) == static_cast<ssize_t>(size);
    }

    std::mutex mutex_;
    Fault fault_;
    /// By the rank that is called.
    std::array<std::uint16_t, 2> ports_{};
    std::array<UniqueFd, 2> listeners_;
    std::atomic<bool> stopping_ = false;
    std::list<Connection> connections_;
    std::thread acceptor_;
};

}  // namespace minimpi::transports::tcp
