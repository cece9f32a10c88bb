#pragma once

#include <mpi.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "support/settings.hpp"
#include "support/text.hpp"

namespace minimpi {

/// An MPI error on its way to an error handler. The text leaves out the call's name, which is added there.
class Error : public std::runtime_error {
public:
    /// `code` is an error class, or what a user's callback returned.
    Error(int code, const std::string& what) : std::runtime_error(what), code_(code) {}

    int code() const { return code_; }

private:
    int code_;
};

[[noreturn, gnu::cold]] void throw_error(const Error& error);
[[noreturn, gnu::cold]] void throw_error(int code, fmt::string_view format, fmt::format_args arguments);

/// Throws an Error. Arguments are taken by value so that a check costs its caller nothing until it fails.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(int code, fmt::format_string<Args...> format, Args... arguments) {
    throw_error(code, format, fmt::make_format_args(arguments...));
}

/// For arguments that the standard forbids, but that have one meaning and that other MPIs take. The call goes on,
/// except under `mpirun --check`, where it throws.
[[gnu::cold]] inline void tolerate(int error_class, std::string_view misuse) {
    if (settings().check) fail(error_class, "{} (the standard forbids this; it is let pass without --check)", misuse);
}

}  // namespace minimpi
