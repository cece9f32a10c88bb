// The bodies of bindings/table/processes.table, whose generated entry points include this file.
// Only the root calls the lambdas, and it tells the others of an error.
#include "libmpi/api/arguments.hpp"
#include "libmpi/construct/between_jobs.hpp"
#include "libmpi/dynamic/ports.hpp"
#include "libmpi/dynamic/spawn.hpp"
#include "libmpi/runtime/process.hpp"

namespace minimpi::api {
namespace {

int root_of(const Communicator& comm, int root) { return rank_in(comm.local_group(), root, "root", MPI_ERR_ROOT); }

dynamic::Command command_from(const char* command, char* const* argv, int maxprocs, MPI_Info info) {
    dynamic::Command result{{&pointee(command, "command")},
                            static_cast<int>(non_negative(maxprocs, "maxprocs", MPI_ERR_ARG)),
                            &hints(info, "info")};
    for (; argv && *argv; ++argv) result.arguments.emplace_back(*argv);
    return result;
}

Ref<Communicator> comm_spawn(const char* command, char** argv, int maxprocs, MPI_Info info, int root,
                             Communicator& parents, int* errcodes) {
    const auto commands = [&] { return std::vector{command_from(command, argv, maxprocs, info)}; };
    return dynamic::spawn(parents, root_of(parents, root), commands, errcodes);
}

Ref<Communicator> comm_spawn_multiple(int count, char** commands, char*** argv, const int* maxprocs,
                                      const MPI_Info* info, int root, Communicator& parents, int* errcodes) {
    const auto all_commands = [&] {
        const auto programs = array(commands, count, "array_of_commands");
        const auto sizes = array(maxprocs, count, "array_of_maxprocs");
        const auto infos = array(info, count, "array_of_info");
        std::vector<dynamic::Command> all;
        all.reserve(programs.size());
        for (std::size_t index = 0; index < programs.size(); ++index) {
            all.push_back(command_from(programs[index], argv ? argv[index] : nullptr, sizes[index], infos[index]));
        }
        return all;
    };
    return dynamic::spawn(parents, root_of(parents, root), all_commands, errcodes);
}

// Ports.

std::string open_port(const Info&) { return dynamic::open_port(); }

Ref<Communicator> comm_accept(const char* port, MPI_Info info, int root, Communicator& servers) {
    return construct::connect_groups(servers, root_of(servers, root), [&](ByteView own) {
        hints(info, "info");
        return dynamic::exchange_as_server(servers.engine(), port_name(port, "port_name"), own).value();
    });
}

Ref<Communicator> comm_connect(const char* port, MPI_Info info, int root, Communicator& clients) {
    return construct::connect_groups(clients, root_of(clients, root), [&](ByteView own) {
        return dynamic::exchange_as_client(clients.engine(), port_name(port, "port_name"), own,
                                           dynamic::time_to_connect(hints(info, "info")));
    });
}

Ref<Communicator> comm_join(int fd) {
    Communicator& self = communicator(MPI_COMM_SELF, "comm");
    return construct::connect_groups(
        self, 0, [&](ByteView own) { return dynamic::exchange_over_socket(self.engine(), fd, own); });
}

// Service names.

using NameAction = oob::NameRequest::Kind;

std::string ask_about_name(NameAction action, std::string_view service, const std::string& port) {
    if (!Process::joined()) fail(MPI_ERR_OTHER, "MPI_Init has not been called, and no session has been opened");
    oob::NameReply reply = Process::current().client().ask({action, std::string(service), port});
    if (reply.refusal.empty()) return std::move(reply.port);
    fail(action == NameAction::look_up ? MPI_ERR_NAME : MPI_ERR_SERVICE, "the service name {} {}", quote(service),
         reply.refusal);
}

void publish_name(std::string_view service, const Info&, const std::string& port) {
    ask_about_name(NameAction::publish, service, port);
}

void unpublish_name(std::string_view service, const Info&, const std::string& port) {
    ask_about_name(NameAction::unpublish, service, port);
}

std::string lookup_name(std::string_view service, const Info&) {
    return ask_about_name(NameAction::look_up, service, "");
}

}  // namespace
}  // namespace minimpi::api
