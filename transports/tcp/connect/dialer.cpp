#include "transports/tcp/connect/dialer.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "support/log.hpp"

namespace minimpi::transports::tcp {
namespace {

/// What the preferred addresses get before the others are tried.
constexpr Duration head_start = std::chrono::milliseconds(100);

constexpr Duration first_pause = std::chrono::milliseconds(20);
constexpr Duration longest_pause = std::chrono::milliseconds(500);

/// The kernel would go on for minutes, ever more slowly, and so miss the moment at which a network comes back.
constexpr Duration patience_with_kernel = std::chrono::milliseconds(3500);

}  // namespace

Dialer::Dialer(Service& service, const Call& call, const Secret& secret, Terms terms, const Route& route,
               Client& client)
    : service_(service), call_(call), secret_(secret), terms_(terms), client_(client) {
    for (const Endpoint& endpoint : route.preferred) add(endpoint, true, {});
    for (const Endpoint& endpoint : route.others) add(endpoint, false, head_start);
}

bool Dialer::ringing() const {
    return std::any_of(lines_.begin(), lines_.end(), [](const Line& line) { return line.greeting.has_value(); });
}

bool Dialer::turned_away(Rebuff least) const {
    const auto hopeful = [&](const Line& line) { return line.greeting || (line.preferred && line.rebuff < least); };
    return std::none_of(lines_.begin(), lines_.end(), hopeful);
}

std::string Dialer::report() const {
    std::string report;
    for (const Line& line : lines_) {
        if (line.patient && !line.greeting) continue;
        report += text("{}{} ({})", report.empty() ? "" : ", ", line.endpoint.to_string(),
                       line.greeting ? "connected, but no answer to the handshake" : line.failure);
    }
    return report;
}

Dialer::Line& Dialer::add(const Endpoint& endpoint, bool preferred, Duration delay) {
    Line& line = lines_.emplace_back();
    line.endpoint = endpoint;
    line.preferred = preferred;
    line.pause = first_pause;
    if (delay == Duration{}) {
        connect(line);
    } else {
        line.timer = service_.after(delay, [this, &line] { connect(line); });
    }
    return line;
}

void Dialer::connect(Line& line) {
    try {
        line.socket = Socket::connect(line.endpoint);
    } catch (const std::system_error& error) {
        return retry(line, error.code().value());
    }
    line.writable = service_.when_writable(line.socket.fd(), [this, &line] { greet(line); });
    if (!line.patient) line.timer = service_.after(patience_with_kernel, [this, &line] { on_no_answer(line); });
}

// The path may be down, which takes fresh calls, or very slow, which takes one that is left to ring.
void Dialer::on_no_answer(Line& line) {
    const auto waits_there = [&](const Line& other) {
        return other.patient && other.endpoint.address == line.endpoint.address;
    };
    if (std::any_of(lines_.begin(), lines_.end(), waits_there)) return retry(line, ETIMEDOUT);
    line.patient = true;
    add(line.endpoint, line.preferred, first_pause).failure = describe_error(ETIMEDOUT);
}

void Dialer::greet(Line& line) {
    if (const int error = line.socket.error()) return retry(line, error);
    // A process may be stopped for any length of time, so from here on only its kernel has to keep answering.
    line.timer.reset();
    line.socket.limit_waiting(patience_with_kernel + 4 * line.socket.health().round_trip);
    line.socket.keep_alive({});
    Handshake handshake = Handshake::as_caller(call_, secret_, terms_for(line.socket, terms_), fresh_nonce());
    line.greeting.emplace(
        service_, std::move(line.socket), std::move(handshake),
        [this, &line](Handshake::Step step) { on_step(line, step); },
        [this, &line](const std::string& failure) { retry(line, failure, Rebuff::by_process); });
    line.greeting->proceed();
}

void Dialer::on_step(Line& line, Handshake::Step step) {
    Greeting& greeting = *line.greeting;
    if (step == Handshake::Step::accepted) {
        Socket socket = greeting.finish();
        socket.limit_waiting({});
        const Handshake& handshake = greeting.handshake();
        return client_.on_connected(std::move(socket), handshake.keys(), handshake.received_by_callee(),
                                    line.preferred);
    }
    if (proposing_) return retry(line, "another address answered first", Rebuff::none);
    proposing_ = &line;
    greeting.handshake().propose(client_.propose());
    greeting.proceed();
}

void Dialer::retry(Line& line, int error) {
    retry(line, describe_error(error), error == ECONNREFUSED ? Rebuff::by_kernel : Rebuff::none);
}

void Dialer::retry(Line& line, const std::string& failure, Rebuff rebuff) {
    log(Topic::connection, "calling rank {} at {}: {}", call_.callee.rank, line.endpoint.to_string(), failure);
    if (proposing_ == &line) proposing_ = nullptr;
    line.failure = failure;
    line.rebuff = rebuff;
    line.writable.reset();
    line.socket = {};
    line.greeting.reset();
    line.timer = service_.after(line.pause, [this, &line] { connect(line); });
    line.pause = std::min(2 * line.pause, longest_pause);
}

}  // namespace minimpi::transports::tcp
