// The bodies of bindings/table/info.table, whose generated entry points include this file.
#include "libmpi/api/arguments.hpp"

namespace minimpi::api {
namespace {

Ref<Info> info_create() { return make_ref<Info>(); }
Ref<Info> info_create_env(std::span<char*> arguments) { return make_ref<Info>(describe_start(arguments)); }
Ref<Info> info_dup(const Info& info) { return make_ref<Info>(info.entries()); }

void info_free(Info& info) {
    if (info.predefined()) fail(MPI_ERR_INFO, "info is MPI_INFO_ENV, which cannot be freed");
    info.take_handle();
}

void info_set(Info& info, std::string_view key, std::string_view value) { info.set(key, value); }

void info_delete(Info& info, std::string_view key) {
    if (!info.erase(key)) fail(MPI_ERR_INFO_NOKEY, "key is {}, which has no value", quote(key));
}

bool info_get_string(const Info& info, std::string_view key, int& buflen, char* value) {
    non_negative(buflen, "buflen", MPI_ERR_ARG);
    const std::string* found = info.get(key);
    if (found) write_string_and_length(*found, value, buflen, "value");
    return found != nullptr;
}

/// `valuelen` leaves out the terminator.
bool info_get(const Info& info, std::string_view key, int valuelen, char* value) {
    const MPI_Count capacity = non_negative(valuelen, "valuelen", MPI_ERR_ARG) + 1;
    const std::string* found = info.get(key);
    if (found) write_string(*found, &pointee(value, "value"), capacity);
    return found != nullptr;
}

bool info_get_valuelen(const Info& info, std::string_view key, int& valuelen) {
    const std::string* found = info.get(key);
    if (found) valuelen = static_cast<int>(found->size());
    return found != nullptr;
}

int info_get_nkeys(const Info& info) { return static_cast<int>(info.entries().size()); }

std::string_view info_get_nthkey(const Info& info, int n) {
    const std::vector<Info::Entry>& entries = info.entries();
    if (n < 0 || n >= std::ssize(entries)) fail(MPI_ERR_ARG, "n is {}, but info has {} keys", n, entries.size());
    return entries[n].key;
}

}  // namespace
}  // namespace minimpi::api
