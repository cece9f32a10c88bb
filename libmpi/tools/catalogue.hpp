// The performance variables and categories that there are. Both lists are the same from the start of a process to its
// end.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "libmpi/engine/engine.hpp"

namespace minimpi::tools {

struct PerformanceVariable {
    std::string name;
    std::string description;
    /// One of MPI_T_PVAR_CLASS_*: a level, or else a sum that only grows.
    int variable_class;
    /// Empty unless the variable is about one.
    std::string_view transport;
    std::uint64_t (*measure)(const engine::Engine& engine, std::string_view transport);

    bool is_level() const;
    /// 0 until the process has joined its job.
    std::uint64_t sample() const;
};

/// Its members are indices.
struct Category {
    std::string name;
    std::string description;
    std::vector<int> control_variables;
    std::vector<int> performance_variables;
};

std::span<const PerformanceVariable> performance_variables();
std::span<const Category> categories();

}  // namespace minimpi::tools
