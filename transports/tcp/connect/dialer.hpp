#pragma once

#include <list>
#include <optional>

#include "transports/tcp/connect/greeting.hpp"
#include "transports/tcp/network/contact.hpp"

namespace minimpi::transports::tcp {

/// Calls every address of a route side by side, again and again, until one call gets through or it is destroyed.
/// Lives on the service thread.
class Dialer {
public:
    class Client {
    public:
        /// The callee has proved who it is. One proposal is open at a time.
        virtual Proposal propose() = 0;
        /// May destroy the dialer.
        virtual void on_connected(Socket socket, std::optional<crypto::Keys> keys, Position received_by_peer,
                                  bool preferred) = 0;

    protected:
        ~Client() = default;
    };

    Dialer(Service& service, const Call& call, const Secret& secret, Terms terms, const Route& route, Client& client);
    Dialer(const Dialer&) = delete;

    /// Whether some kernel has taken a call, and its process has yet to answer.
    bool ringing() const;

    /// How a call was turned away, the clearest sign that the callee is gone coming last.
    enum class Rebuff { none, by_process, by_kernel };

    /// Whether the last call to each preferred address has met with at least that.
    bool turned_away(Rebuff least) const;

    /// Each address, and how the last call to it has ended.
    std::string report() const;

private:
    struct Line {
        Endpoint endpoint;
        bool preferred;
        /// Its calls ring for as long as the kernel lets them, while another line redials the same address.
        bool patient = false;
        Duration pause;
        std::string failure = "no answer";
        Rebuff rebuff = Rebuff::none;
        /// First the socket while it connects, then the greeting.
        Socket socket;
        std::optional<Greeting> greeting;
        Service::Wait writable;
        Service::Wait timer;
    };

    Line& add(const Endpoint& endpoint, bool preferred, Duration delay);
    void connect(Line& line);
    void on_no_answer(Line& line);
    void greet(Line& line);
    void on_step(Line& line, Handshake::Step step);
    void retry(Line& line, int error);
    void retry(Line& line, const std::string& failure, Rebuff rebuff);

    Service& service_;
    Call call_;
    Secret secret_;
    Terms terms_;
    Client& client_;
    std::list<Line> lines_;
    const Line* proposing_ = nullptr;
};

}  // namespace minimpi::transports::tcp
