// Process creation and connection.

#include "libmpi/api/construction.hpp"
#include "libmpi/construct/introduction.hpp"
#include "libmpi/dynamic/ports.hpp"
#include "libmpi/dynamic/spawn.hpp"
#include "libmpi/runtime/process.hpp"

namespace minimpi::api {
namespace {

using NameAction = oob::NameRequest::Kind;

Process& running_process() {
    if (!Process::joined()) fail(MPI_ERR_OTHER, "MPI_Init has not been called, and no session has been opened");
    return Process::current();
}

std::string port_named(const char* port_name) {
    return dynamic::trim_port_name(string(port_name, MPI_MAX_PORT_NAME, "port_name", MPI_ERR_PORT));
}

int root_of(const Communicator& comm, int root) { return rank_in(comm.local_group(), root, "root", MPI_ERR_ROOT); }

dynamic::Command command_from(const char* command, char* const* argv, int maxprocs, MPI_Info info) {
    dynamic::Command result{
        {&output(command, "command")}, static_cast<int>(non_negative(maxprocs, "maxprocs", MPI_ERR_ARG)), &hints(info)};
    for (; argv && *argv; ++argv) result.arguments.emplace_back(*argv);
    return result;
}

std::string ask_about_name(NameAction action, const char* service_name, MPI_Info info, std::string port) {
    constexpr std::size_t longest_service_name = 4 * KiB;
    hints(info);
    const std::string service(string(service_name, longest_service_name, "service_name"));
    oob::NameReply reply = running_process().client().ask({action, service, std::move(port)});
    if (reply.refusal.empty()) return std::move(reply.port);
    fail(action == NameAction::look_up ? MPI_ERR_NAME : MPI_ERR_SERVICE, "the service name {} {}", quote(service),
         reply.refusal);
}

}  // namespace

MINIMPI_ENTRY(MPI_Comm_spawn)
(const char* command, char* argv[], int maxprocs, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* intercomm,
 int errcodes[]) {
    return guard_constructor(THIS_CALL, comm, intercomm, "intercomm", [&] {
        Communicator& parents = intracommunicator(comm);
        const auto commands = [&] { return std::vector{command_from(command, argv, maxprocs, info)}; };
        return dynamic::spawn(parents, root_of(parents, root), commands, errcodes);
    });
}

MINIMPI_ENTRY(MPI_Comm_spawn_multiple)
(int count, char* commands[], char** argv[], const int maxprocs[], const MPI_Info info[], int root, MPI_Comm comm,
 MPI_Comm* intercomm, int errcodes[]) {
    return guard_constructor(THIS_CALL, comm, intercomm, "intercomm", [&] {
        Communicator& parents = intracommunicator(comm);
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
    });
}

MINIMPI_ENTRY(MPI_Comm_get_parent)(MPI_Comm* parent) {
    return guard(THIS_CALL, [&] { output(parent, "parent") = dynamic::parent_communicator(); });
}

MINIMPI_ENTRY(MPI_Open_port)(MPI_Info info, char* port_name) {
    return guard(THIS_CALL, [&] {
        hints(info);
        output(port_name, "port_name") = '\0';
        write_string(dynamic::open_port(), port_name, MPI_MAX_PORT_NAME, "port_name");
    });
}

MINIMPI_ENTRY(MPI_Close_port)(const char* port_name) {
    return guard(THIS_CALL, [&] { dynamic::close_port(port_named(port_name)); });
}

MINIMPI_ENTRY(MPI_Comm_accept)(const char* port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* newcomm) {
    return guard_constructor(THIS_CALL, comm, newcomm, "newcomm", [&] {
        Communicator& servers = intracommunicator(comm);
        return construct::introduce(servers, root_of(servers, root), [&](ByteView own) {
            hints(info);
            return dynamic::swap_as_server(port_named(port_name), own).value();
        });
    });
}

MINIMPI_ENTRY(MPI_Comm_connect)(const char* port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* newcomm) {
    return guard_constructor(THIS_CALL, comm, newcomm, "newcomm", [&] {
        Communicator& clients = intracommunicator(comm);
        return construct::introduce(clients, root_of(clients, root), [&](ByteView own) {
            return dynamic::swap_as_client(port_named(port_name), own, dynamic::time_to_connect(hints(info)));
        });
    });
}

MINIMPI_ENTRY(MPI_Comm_join)(int fd, MPI_Comm* intercomm) {
    return guard_constructor(THIS_CALL, NoObject{}, intercomm, "intercomm", [&] {
        return construct::introduce(communicator(MPI_COMM_SELF), 0,
                                    [&](ByteView own) { return dynamic::swap_over_socket(fd, own); });
    });
}

MINIMPI_ENTRY(MPI_Publish_name)(const char* service_name, MPI_Info info, const char* port_name) {
    return guard(THIS_CALL, [&] { ask_about_name(NameAction::publish, service_name, info, port_named(port_name)); });
}

MINIMPI_ENTRY(MPI_Unpublish_name)(const char* service_name, MPI_Info info, const char* port_name) {
    return guard(THIS_CALL, [&] { ask_about_name(NameAction::unpublish, service_name, info, port_named(port_name)); });
}

MINIMPI_ENTRY(MPI_Lookup_name)(const char* service_name, MPI_Info info, char* port_name) {
    return guard(THIS_CALL, [&] {
        write_string(ask_about_name(NameAction::look_up, service_name, info, ""), port_name, MPI_MAX_PORT_NAME,
                     "port_name");
    });
}

}  // namespace minimpi::api
