#pragma once

#include <mpi.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "libmpi/core/handles.hpp"

namespace minimpi {

/// Keys with their values, in the order that the keys were first set.
class Info final : public Object<Info, MPI_Info> {
public:
    struct Entry {
        std::string key;
        std::string value;
    };

    Info() = default;
    explicit Info(std::vector<Entry> entries) : entries_(std::move(entries)) {}

    /// Null for a null, freed or garbage handle.
    static Info* find(MPI_Info handle) { return handle == MPI_INFO_ENV ? &environment() : find_user_made(handle); }

    /// What MPI_INFO_NULL stands for where hints are optional.
    static const Info& none();

    const std::vector<Entry>& entries() const { return entries_; }

    /// Null if the key has no value. Valid until the next change.
    const std::string* get(std::string_view key) const;
    void set(std::string_view key, std::string_view value);
    /// Returns whether the key had a value.
    bool erase(std::string_view key);

private:
    explicit Info(MPI_Info predefined) : Object(static_cast<std::uint32_t>(handle_value(predefined))) {}

    static Info& environment();

    std::vector<Entry> entries_;
};

/// The value of the key "mpi_memory_alloc_kinds": no memory of accelerators.
inline constexpr const char* supported_memory_kinds = "mpi,system";

/// How this process was started, in the keys of MPI_INFO_ENV that are known without MPI_Init. The command line is read
/// from the system if `arguments` is empty.
std::vector<Info::Entry> describe_start(std::span<char* const> arguments);

}  // namespace minimpi
