#include "libmpi/core/error.hpp"

namespace minimpi {

void throw_error(const Error& error) { throw Error(error); }

void throw_error(int code, fmt::string_view format, fmt::format_args arguments) {
    throw Error(code, format_text(format, arguments));
}

}  // namespace minimpi
