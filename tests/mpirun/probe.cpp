// A rank that does as its arguments say, to test the launcher without the library: probe [RANK:]STEP[=VALUE]...
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <thread>

#include "oob/client.hpp"
#include "support/text.hpp"

namespace minimpi {
namespace {

void expect(bool holds, const char* what) {
    if (!holds) throw std::runtime_error(what);
}

volatile std::sig_atomic_t signalled = 0;

/// Ignores further ones, as many a handler does.
void note_signal(int signal) {
    std::signal(signal, SIG_IGN);
    signalled = 1;
}

void await_signal() {
    while (!signalled) ::usleep(1000);
}

class Probe {
public:
    void perform(std::string_view step) {
        const std::string value(step.substr(std::min(step.find('='), step.size() - 1) + 1));
        step = step.substr(0, step.find('='));
        if (const std::size_t colon = step.find(':'); colon != step.npos) {
            const char* rank = std::getenv("PMI_RANK");
            if (step.substr(0, colon) != (rank ? rank : "0")) return;
            step.remove_prefix(colon + 1);
        }
        const int number = static_cast<int>(parse_integer(value).value_or(0));
        const std::map<std::string_view, std::function<void()>> steps{
            {"init", [&] { client_ = oob::join(); }},
            {"finalize", [&] { finalize(); }},
            {"idle", [&] { client_->set_using_mpi(false); }},
            {"leave", [&] { client_->leave(); }},
            {"resume", [&] { client_->set_using_mpi(true); }},
            {"describe", [&] { describe(); }},
            {"pid", [&] { std::printf("pid %d\n", ::getpid()); }},
            {"print", [&] { std::printf("%s", value.c_str()); }},
            {"say", [&] { std::puts(value.c_str()); }},
            {"barrier", [&] { barrier(); }},
            {"contacts", [&] { exchange_contacts(); }},
            {"notes", [&] { pass_notes(); }},
            {"outlive", [&] { outlive_next_rank(); }},
            {"closefrom", [&] { ::closefrom(number); }},
            {"read", [&] { block_a_reader(); }},
            {"memory", [&] { share_memory(); }},
            {"system", [&] { expect(std::system(value.c_str()) == 0, "the command failed"); }},
            {"sleep", [&] { ::usleep(1000 * number); }},
            {"hang", [&] { ::sleep(120); }},
            {"ignore", [&] { std::signal(number, SIG_IGN); }},
            {"catch", [&] { std::signal(number, note_signal); }},
            {"await", [&] { await_signal(); }},
            {"raise", [&] { std::raise(number); }},
            {"exit", [&] { std::exit(number); }},
            {"abort", [&] { client_->abort(number, text("called MPI_Abort with code {}", number)); }},
        };
        steps.at(step)();
    }

private:
    const oob::Job& job() const { return client_->job(); }
    ProcessName peer(int distance) const { return {job().self.job, (job().self.rank + distance) % job().size}; }

    void describe() const {
        std::puts(text("{} of {} on {} app {} universe {}", job().self.rank, job().size,
                       job().hosts.at(job().host_of_rank.at(job().self.rank)), job().app_number, job().universe_size)
                      .c_str());
    }

    void barrier() {
        client_->enter_final_barrier();
        for (pollfd news{client_->descriptor(), POLLIN, 0}; !client_->released(); client_->poll()) ::poll(&news, 1, -1);
    }

    void finalize() {
        barrier();
        client_->set_using_mpi(false);
    }

    Bytes contact_of(ProcessName process) const {
        Bytes contact(job().secret.begin(), job().secret.end());
        contact.resize(100);
        store(&contact[job().secret.size()], process);
        return contact;
    }

    void exchange_contacts() {
        client_->publish(contact_of(job().self));
        for (int distance = 0; distance < job().size; ++distance) {
            expect(client_->lookup(peer(distance)) == contact_of(peer(distance)), "a wrong contact");
        }
    }

    void pass_notes() {
        const UniqueFd relay = client_->open_relay();
        barrier();
        std::array<ProcessName, 2> packet{peer(1), job().self};
        expect(::send(relay.get(), &packet, sizeof packet, 0) == sizeof packet, "cannot send a note");
        expect(::recv(relay.get(), &packet, sizeof packet, 0) == sizeof packet, "cannot receive a note");
        expect(packet[0] == peer(job().size - 1) && packet[1] == packet[0], "a wrong note");
    }

    /// Writes to the next rank until the launcher says that it is gone.
    void outlive_next_rank() {
        const UniqueFd relay = client_->open_relay();
        std::array<ProcessName, 2> packet{peer(1), job().self};
        for (pollfd reply{relay.get(), POLLIN, 0}; ::poll(&reply, 1, 20) == 0;) {
            expect(::send(relay.get(), &packet, sizeof packet, 0) == sizeof packet, "cannot send a note");
        }
        expect(::recv(relay.get(), &packet, sizeof packet, 0) == sizeof packet[0], "the note is not empty");
        expect(packet[0] == peer(1), "a note from the wrong rank");
    }

    /// Leaves a thread waiting in a stdio stream, whose lock it holds.
    static void block_a_reader() {
        std::array<int, 2> ends{};
        expect(::pipe(ends.data()) == 0, "cannot make a pipe");
        std::FILE* stream = ::fdopen(ends[0], "r");
        std::thread([stream] { std::fgetc(stream); }).detach();
        while (::ftrylockfile(stream) == 0) {
            ::funlockfile(stream);
            ::usleep(1000);
        }
    }

    /// Prints the ranks that see the same file.
    void share_memory() {
        const UniqueFd file = client_->shared_memory();
        expect(::pwrite(file.get(), "x", 1, job().self.rank) == 1, "cannot write");
        barrier();
        std::string marks(job().size, '\0');
        expect(::pread(file.get(), marks.data(), marks.size(), 0) > 0, "cannot read");
        for (char& mark : marks) mark = mark == 'x' ? 'x' : '.';
        std::puts(marks.c_str());
    }

    std::unique_ptr<oob::Client> client_;
};

}  // namespace
}  // namespace minimpi

int main(int argc, char** argv) {
    try {
        minimpi::Probe probe;
        for (int i = 1; i < argc; ++i) probe.perform(argv[i]);
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "probe: %s\n", error.what());
        return 99;
    }
}
