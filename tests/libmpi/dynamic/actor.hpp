// usage: dynamic_actor ROLE [ARGUMENT...]
// One program for all sides of the tests of dynamic processes. A role that finds something wrong aborts.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/harness/world.hpp"

#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
void expect(bool holds, const char* condition, const char* file, int line);

using Roles = std::map<std::string, void (*)()>;
Roles spawning_roles();
Roles connecting_roles();
Roles abandoned_roles();

/// The program, its role and the arguments.
inline std::vector<std::string> words;

/// Prints a line at once, on rank 0 of MPI_COMM_WORLD.
void say(const std::string& line);
std::string own_host();

MPI_Comm parent();
/// `arguments` begin with the role.
MPI_Comm spawn(std::vector<std::string> arguments, int ranks, MPI_Comm comm = MPI_COMM_WORLD,
               MPI_Info info = MPI_INFO_NULL);

/// Merges the two sides, which both call this, and uses the result for messages, collectives and windows.
void work_together(MPI_Comm inter, bool high);
