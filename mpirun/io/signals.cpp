#include "mpirun/io/signals.hpp"

#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "support/portable.hpp"
#include "support/text.hpp"

namespace minimpi::launcher {

Signals::Signals(EventLoop& loop, std::initializer_list<int> signals, Handler handler) : handler_(std::move(handler)) {
    std::signal(SIGCHLD, SIG_DFL);
    sigset_t set;
    ::sigemptyset(&set);
    ::sigaddset(&set, SIGCHLD);
    for (const int signal : signals) {
        struct sigaction inherited {};
        ::sigaction(signal, nullptr, &inherited);
        if (inherited.sa_handler != SIG_IGN) ::sigaddset(&set, signal);
    }
    pending_ = Descriptor(loop, UniqueFd(checked(::signalfd(-1, &set, SFD_CLOEXEC), "signalfd")));
    ::sigaddset(&set, SIGPIPE);  // A write reports a closed pipe by itself.
    ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
    watch();
}

void Signals::watch() {
    pending_.when_readable([this] {
        catch_up();
        watch();
    });
}

void Signals::catch_up() {
    // Signals come first: a child that died of the user's Ctrl-C has not failed.
    for (signalfd_siginfo signal{}; ::read(pending_.get(), &signal, sizeof signal) > 0;) {
        if (signal.ssi_signo != SIGCHLD) handler_(static_cast<int>(signal.ssi_signo), signal.ssi_code == SI_KERNEL);
    }
    int status = 0;
    for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) > 0;) {
        if (const auto child = children_.extract(pid)) child.mapped()(status);
    }
}

void suffer(int signal) {
    sigset_t set;
    sigset_t before;
    ::sigemptyset(&set);
    ::sigaddset(&set, signal);
    ::pthread_sigmask(SIG_UNBLOCK, &set, &before);
    std::raise(signal);
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

std::string describe_signal(int signal) {
    const char* name = signal_abbreviation(signal);
    return name ? text("signal {} (SIG{})", signal, name) : text("signal {}", signal);
}

std::string describe_exit(int wait_status) {
    if (WIFEXITED(wait_status)) return text("exited with status {}", WEXITSTATUS(wait_status));
    return text("was killed by {}{}", describe_signal(WTERMSIG(wait_status)),
                WCOREDUMP(wait_status) ? " and dumped core" : "");
}

int shell_status(int wait_status) {
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

}  // namespace minimpi::launcher
