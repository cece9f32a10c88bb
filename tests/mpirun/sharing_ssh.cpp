// usage: sharing_ssh HOST COMMAND
// Stands in for an ssh that uses another's connection: it catches SIGINT whatever it has inherited, and ends the
// command.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace {

pid_t command = 0;

void hang_up(int) { ::kill(-command, SIGKILL); }

}  // namespace

int main(int, char** argv) {
    command = ::fork();
    if (command == 0) {
        ::setsid();
        return ::execl("/bin/sh", "sh", "-c", argv[2], nullptr);
    }
    std::signal(SIGINT, hang_up);
    ::waitpid(command, nullptr, 0);
}
