// Error classes and codes: the standard's, and those that the user adds. Every code that the library itself raises is
// a class. A function throws MPI_ERR_ARG if it is given a code that it does not apply to.
#pragma once

#include <string>
#include <string_view>

namespace minimpi::error_codes {

int class_of(int code);

/// For MPI_Error_string. That of a predefined class ends with what `remember_detail` was last told.
std::string string_of(int code);
void remember_detail(int code, std::string detail);

/// Such as "MPI_ERR_RANK", for messages. Takes any number.
std::string name_of(int code);

int add_class();
int add_code(int error_class);
void add_string(int code, std::string_view string);

/// A class must have lost its codes, and a class or code its string.
void remove_class(int error_class);
void remove_code(int code);
void remove_string(int code);

/// The value of the MPI_LASTUSEDCODE attribute. Users keep its address.
const int& last_used_class();

}  // namespace minimpi::error_codes
