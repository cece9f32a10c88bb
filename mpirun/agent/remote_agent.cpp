#include "mpirun/agent/remote_agent.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "mpirun/agent/agent.hpp"
#include "mpirun/io/pulse.hpp"
#include "mpirun/io/worker.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {
namespace {

class RemoteAgent {
public:
    explicit RemoteAgent(EventLoop& loop)
        : signals_(loop, {SIGINT, SIGTERM, SIGUSR1, SIGUSR2}, [this](int signal, bool) { pass_on(signal); }),
          channel_(duplicate(loop, STDIN_FILENO), duplicate(loop, STDOUT_FILENO), oob::FrameReader(),
                   {.received = [this](ByteView frame) { receive(wire::decode<ToAgent>(frame)); },
                    .ended = [](const std::string& garbage) { std::exit(garbage.empty() ? 0 : failure_status); },
                    .heard = [this] { pulse_.heard(); }}),
          pulse_(
              loop, [this] { send(Heartbeat{}); },
              [] { throw std::runtime_error("mpirun was silent for longer than MINIMPI_NETWORK_TIMEOUT"); }),
          agent_(loop, signals_, [this](const FromAgent& message) { send(message); }) {}

private:
    static Descriptor duplicate(EventLoop& loop, int fd) {
        return {loop, UniqueFd(checked(::fcntl(fd, F_DUPFD_CLOEXEC, 0), "cannot duplicate a descriptor"))};
    }

    void send(const FromAgent& message) { channel_.send(oob::encode_frame(message)); }

    /// A batch system signals the process that it has started, and means the program: to save its state before the time
    /// is up, say.
    void pass_on(int signal) { agent_.receive(SignalRanks{signal}); }

    void receive(ToAgent message) {
        if (const auto* prepare = std::get_if<Prepare>(&message)) {
            timeout_ = Seconds(prepare->network_timeout);
            pulse_.start(timeout_);
        } else if (const auto* request = std::get_if<SignalRanks>(&message)) {
            // mpirun stops together with its ranks, for as long as the user likes.
            if (request->signal == SIGTSTP) pulse_.stop();
            if (request->signal == SIGCONT) pulse_.start(timeout_);
        }
        agent_.receive(std::move(message));
    }

    Signals signals_;
    Channel channel_;
    Pulse pulse_;
    Seconds timeout_{};
    Agent agent_;
};

}  // namespace

void run_remote_agent() {
    // If no sshd came between, we share mpirun's terminal and have inherited what ssh ignores, as the ranks would.
    ::setpgid(0, 0);
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    for (int signal = 1; signal < SIGRTMIN; ++signal) std::signal(signal, SIG_DFL);

    write_fully(STDOUT_FILENO, text("{}{}\n", agent_marker, agent_version()));
    EventLoop loop;
    RemoteAgent agent(loop);
    loop.run();
}

}  // namespace minimpi::launcher
