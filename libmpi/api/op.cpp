// Reduction operations.
#include "libmpi/type/op.hpp"

#include "libmpi/api/arguments.hpp"
#include "libmpi/api/entry.hpp"
#include "libmpi/api/objects.hpp"

namespace minimpi::api {
namespace {

template <class Function>
void create_op(Function* function, int commute, MPI_Op* op) {
    give(make_ref<Op>(&output(function, "user_fn"), commute != 0), op, "op");
}

void free_op(MPI_Op& handle) {
    Op& op = operation(handle);
    if (op.predefined()) fail(MPI_ERR_OP, "op is {}, which is predefined and cannot be freed", op.name());
    op.take_handle();
    handle = MPI_OP_NULL;
}

void reduce_local(const void* in, void* inout, MPI_Count count, MPI_Datatype type, MPI_Op op) {
    const datatypes::Buffer left = buffer(in, count, type, {"inbuf", "count", "datatype"});
    const datatypes::Buffer right = buffer(inout, count, type, {"inoutbuf", "count", "datatype"});
    Reduction(operation(op), datatype(type)).apply_locally(left, right);
}

}  // namespace

MINIMPI_ENTRY(MPI_Op_create)(MPI_User_function* user_fn, int commute, MPI_Op* op) {
    return guard(THIS_CALL, [&] { create_op(user_fn, commute, op); });
}

MINIMPI_ENTRY(MPI_Op_create_c)(MPI_User_function_c* user_fn, int commute, MPI_Op* op) {
    return guard(THIS_CALL, [&] { create_op(user_fn, commute, op); });
}

MINIMPI_ENTRY(MPI_Op_free)(MPI_Op* op) {
    return guard(THIS_CALL, [&] { free_op(output(op, "op")); });
}

MINIMPI_ENTRY(MPI_Op_commutative)(MPI_Op op, int* commute) {
    return guard(THIS_CALL, [&] { output(commute, "commute") = operation(op).commutative() ? 1 : 0; });
}

MINIMPI_ENTRY(MPI_Reduce_local)(const void* inbuf, void* inoutbuf, int count, MPI_Datatype datatype, MPI_Op op) {
    return guard(THIS_CALL, [&] { reduce_local(inbuf, inoutbuf, count, datatype, op); });
}

MINIMPI_ENTRY(MPI_Reduce_local_c)
(const void* inbuf, void* inoutbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op) {
    return guard(THIS_CALL, [&] { reduce_local(inbuf, inoutbuf, count, datatype, op); });
}

}  // namespace minimpi::api
