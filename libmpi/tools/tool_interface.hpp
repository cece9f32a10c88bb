// The performance variables and categories that there are. Both lists are the same from the start of a process to its
// end.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "libmpi/core/handles.hpp"
#include "libmpi/engine/engine.hpp"
#include "support/function_ref.hpp"
#include "support/settings.hpp"

namespace minimpi::tools {

struct PerformanceVariable {
    std::string name;
    std::string description;
    /// One of MPI_T_PVAR_CLASS_*: a level, or else a sum that only grows.
    int variable_class;
    /// Empty unless the variable is about one.
    std::string_view transport;
    std::uint64_t (*measure)(const engine::Vci& vci, std::string_view transport);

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

// Control variables: the rows of `setting_table()`, each as the text that its environment variable takes.

class ControlHandle final : public Object<ControlHandle, MPI_T_cvar_handle> {
public:
    explicit ControlHandle(const Setting& setting);

    /// The characters that a buffer must have room for, the terminator among them.
    int capacity() const { return capacity_; }

    void read(char* buffer) const;
    /// Possible until the process joins its job.
    void write(const char* value) const;

private:
    const Setting& setting_;
    int capacity_;
};

// How tools measure without disturbing each other: each handle keeps its own count of a variable.

/// A level is always running, and can only be read. A sum starts at 0, stopped.
class Measurement final : public Object<Measurement, MPI_T_pvar_handle> {
public:
    explicit Measurement(const PerformanceVariable& variable) : variable_(variable), running_(variable.is_level()) {}

    const PerformanceVariable& variable() const { return variable_; }

    void set_running(bool running);
    std::uint64_t read() const { return running_ ? kept_ + (variable_.sample() - mark_) : kept_; }
    /// Returns the value that it had.
    std::uint64_t exchange(std::uint64_t value);

private:
    const PerformanceVariable& variable_;
    bool running_;
    /// The value when the variable itself stood at `mark_`.
    std::uint64_t kept_ = 0;
    std::uint64_t mark_ = 0;
};

/// Holds the user's handles to its measurements, and takes them back when it ends.
class MeasuringSession final : public Object<MeasuringSession, MPI_T_pvar_session> {
public:
    MeasuringSession() = default;
    ~MeasuringSession();

    MPI_T_pvar_handle add(const PerformanceVariable& variable);
    void remove(Measurement& measurement);

    /// Refuses a handle of another session.
    Measurement& find(MPI_T_pvar_handle handle) const;

    /// For MPI_T_PVAR_ALL_HANDLES, that is each one that is no level.
    void apply(MPI_T_pvar_handle handle, FunctionRef<void(Measurement&)> change) const;

private:
    std::vector<Measurement*> measurements_;
};

// The lifetime of the tool interface, which is independent of MPI's. Its calls have no error handler: whatever in this
// folder throws an Error gives it the MPI_T_ERR_ code that the call returns.

/// The two nest. The outermost `finalize` frees every session and handle.
void initialize();
void finalize();

bool initialized();

}  // namespace minimpi::tools
