// Calls a collective through any of its six entry points.
#pragma once

#include <mpi.h>

#include <vector>

#include "tests/harness/catch.hpp"
#include "tests/harness/world.hpp"

using Ints = std::vector<int>;

/// Blocking, nonblocking and persistent, each with `int` and then with large counts.
inline constexpr int form_count = 6;

/// An array argument of whichever width the entry point takes.
class AnyWidth {
public:
    explicit AnyWidth(const Ints& values) : narrow_(values), wide_(values.begin(), values.end()) {}

    operator const int*() const { return narrow_.data(); }
    operator const MPI_Count*() const { return wide_.data(); }

private:
    Ints narrow_;
    std::vector<MPI_Count> wide_;
};

inline int class_of_error(int code) {
    int error_class = code;
    MPI_Error_class(code, &error_class);
    return error_class;
}

/// Completes and frees what an entry point has begun, and returns the error class.
inline int complete_form(int form, int code, MPI_Request& request) {
    if (code != MPI_SUCCESS || form < 2) return class_of_error(code);
    if (form >= 4) MPI_Start(&request);
    code = MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (form >= 4) MPI_Request_free(&request);
    return class_of_error(code);
}

#define CALL(form, name, nonblocking_name, ...)                                                     \
    [&] {                                                                                           \
        MPI_Request request = MPI_REQUEST_NULL;                                                     \
        const int code = (form) == 0   ? MPI_##name(__VA_ARGS__)                                    \
                         : (form) == 1 ? MPI_##name##_c(__VA_ARGS__)                                \
                         : (form) == 2 ? MPI_##nonblocking_name(__VA_ARGS__, &request)              \
                         : (form) == 3 ? MPI_##nonblocking_name##_c(__VA_ARGS__, &request)          \
                         : (form) == 4 ? MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request)    \
                                       : MPI_##name##_init_c(__VA_ARGS__, MPI_INFO_NULL, &request); \
        return complete_form(form, code, request);                                                  \
    }()

#define SUCCEEDS(...)                          \
    do {                                       \
        const int outcome = CALL(__VA_ARGS__); \
        REQUIRE(outcome == MPI_SUCCESS);       \
    } while (false)

/// `value(0)` to `value(count - 1)`.
inline Ints tabulate(int count, auto value) {
    Ints values;
    for (int i = 0; i < count; ++i) values.push_back(value(i));
    return values;
}

/// The world, or an intercommunicator between its first third and the rest.
class Sides {
public:
    explicit Sides(bool across) : inter(across && world_.size > 1), comm(world_), peers(world_.size) {
        if (inter) {
            const int boundary = (world_.size + 2) / 3;
            first_group_ = world_.rank < boundary;
            MPI_Comm local = MPI_COMM_NULL;
            MPI_Comm_split(world_, first_group_ ? 0 : 1, 0, &local);
            MPI_Intercomm_create(local, 0, world_, first_group_ ? boundary : 0, 0, &comm);
            MPI_Comm_free(&local);
            MPI_Comm_remote_size(comm, &peers);
        }
        rank = rank_in(comm);
        size = size_of(comm);
        is_root = first_group_ && rank == size - 1;
        is_member = !inter || !first_group_;
        root = is_member ? peers - 1 : is_root ? MPI_ROOT : MPI_PROC_NULL;
    }
    Sides(const Sides&) = delete;
    ~Sides() {
        if (inter) MPI_Comm_free(&comm);
    }

private:
    World world_;
    bool first_group_ = true;

public:
    bool inter;
    MPI_Comm comm;
    int peers;
    int rank;
    int size;
    bool is_root;
    bool is_member;
    int root;
};

inline void in_every_form(void (*check)(int form, const Sides& sides)) {
    for (const bool across : {false, true}) {
        const Sides sides(across);
        for (int form = 0; form < form_count; ++form) {
            CAPTURE(across, form);
            check(form, sides);
        }
    }
}
