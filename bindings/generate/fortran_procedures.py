"""Which procedures Fortran has for a function of the table, and what they are called."""

from __future__ import annotations

from .table import Function, Parameter

NOT_IN_F08 = frozenset({"MPI_Keyval_create", "MPI_Keyval_free", "MPI_Attr_put", "MPI_Attr_get", "MPI_Attr_delete"})

# In Fortran these do not get the command line.
WITHOUT_COMMAND_LINE = frozenset({"MPI_Init", "MPI_Init_thread", "MPI_Info_create_env"})


def in_fortran(function: Function) -> bool:
    if function.is_tool or function.name.endswith(("_toint", "_fromint")):
        return False
    # A large form that only turns addresses into counts has the arguments of the plain one.
    kinds = [each.kind for each in function.parameters]
    return not function.large or any(kind.c_type == "int" and kind.large_c_type for kind in kinds)


def in_mpif(function: Function) -> bool:
    """In mpif.h and the module mpi, which have no large counts."""
    return in_fortran(function) and not function.name.endswith("_c")


def in_f08(function: Function) -> bool:
    return in_fortran(function) and function.name not in NOT_IN_F08


def parameters(function: Function) -> list[Parameter]:
    dropped = ("argc", "argv") if function.name in WITHOUT_COMMAND_LINE else ()
    return [each for each in function.parameters if each.name not in dropped]


def has_ierror(function: Function) -> bool:
    return not function.result and "variadic" not in function.attributes


def buffers(function: Function) -> list[Parameter]:
    return [each for each in function.parameters if each.kind.name == "buffer"]


def is_memory(buffer: Parameter) -> bool:
    """Such as that of a window, which MPI manages from then on."""
    return buffer.direction == "inout" and not buffer.arguments


def is_detached_buffer(parameter: Parameter) -> bool:
    return parameter.name == "buffer_addr"


def is_asynchronous(function: Function) -> bool:
    """Whether the address of a buffer matters after the call has returned, or did before it began."""
    lasting = function.parameter("request") or function.parameter("win") or function.name.endswith(("_begin", "_end"))
    return any(lasting or is_memory(each) or each.name == "location" for each in buffers(function))


def f08_specific(function: Function) -> str:
    return function.name + ("_f08ts" if buffers(function) else "_f08")


def f08_generic(function: Function) -> str:
    """Large counts overload the plain name, unless only the arguments of a callback would tell the two apart."""
    if any(each.kind.name == "callback" for each in function.parameters):
        return function.name
    return function.name.removesuffix("_c")


def has_cptr_form(function: Function) -> bool:
    """In the module mpi, memory from MPI comes as an address or as a TYPE(C_PTR)."""
    return function.parameter("baseptr") is not None
