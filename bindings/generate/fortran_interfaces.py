"""The interfaces of the modules mpi and mpi_f08. There is no Fortran code behind them, only fortran_entries.py."""

from __future__ import annotations

from . import fortran_procedures as procedures
from .layout import call
from .table import Function, Parameter

TYPES = {
    "int": "integer",
    "MPI_Aint": "integer(MPI_ADDRESS_KIND)",
    "MPI_Count": "integer(MPI_COUNT_KIND)",
    "MPI_Offset": "integer(MPI_OFFSET_KIND)",
    "double": "real(8)",
    "char": "character(len=*)",
    "char *": "character(len=*)",
    "char **": "character(len=*)",
    "void *": "integer(MPI_ADDRESS_KIND)",
}
TYPES_BY_KIND = {"flag": "logical", "logical": "logical", "old_attribute": "integer"}

INTENTS = {"in": "in", "out": "out", "filled": "out", "inout": "inout", "freed": "inout"}

# How GNU's, Intel's and the other compilers are told to take any type, kind and rank.
UNCHECKED = ("!GCC$ ATTRIBUTES NO_ARG_CHECK :: {}", "!DEC$ ATTRIBUTES NO_ARG_CHECK :: {}", "!DIR$ IGNORE_TKR {}")


def data_type(function: Function, parameter: Parameter) -> str:
    return TYPES_BY_KIND.get(parameter.kind.name) or TYPES[parameter.kind.spelling(function.large)]


def shape(parameter: Parameter, first: str = "") -> str:
    first = {"range": "3", "argv": parameter.length}.get(parameter.kind.name, first)
    extents = [each for each in (first, "*" if parameter.length else "") if each]
    return f"({', '.join(extents)})" if extents else ""


def lasting(function: Function) -> str:
    """Without TARGET, gfortran's optimiser assumes that a call keeps no address."""
    return ", target" if procedures.is_asynchronous(function) else ""


def mpi_declaration(function: Function, parameter: Parameter) -> list[str]:
    """Only inputs have an intent: old programs count on results that a call leaves alone."""
    name, kind = parameter.name, parameter.kind
    if kind.name == "buffer" or procedures.is_detached_buffer(parameter):
        return [f"integer{lasting(function)} :: {name}(*)", *(each.format(name) for each in UNCHECKED)]
    if kind.name == "callback":
        return [f"external :: {name}"]
    intent = ", intent(in)" if parameter.direction == "in" else ""
    if kind.name == "status":
        return [f"integer{intent} :: {name}{shape(parameter, 'MPI_STATUS_SIZE')}"]
    return [f"{'integer' if kind.null else data_type(function, parameter)}{intent} :: {name}{shape(parameter)}"]


def f08_intent(function: Function, parameter: Parameter) -> str:
    may_be_sentinel = parameter.kind.has_sentinel or parameter.name == "array_of_errcodes"
    if parameter.direction != "in" and parameter.kind.name == "buffer" or parameter.name == "location":
        return ""
    if parameter.direction == "out" and may_be_sentinel:
        return ""
    # C takes this request by address, but does not change it.
    return ", intent(in)" if function.name == "MPI_Cancel" else f", intent({INTENTS[parameter.direction]})"


def f08_declaration(function: Function, parameter: Parameter) -> str:
    name, kind, intent = parameter.name, parameter.kind, f08_intent(function, parameter)
    if kind.name == "buffer":
        return f"type(*), dimension(..){intent}{lasting(function) and ', asynchronous, target'} :: {name}"
    if kind.name == "callback":
        return f"procedure({parameter.arguments[0]}) :: {name}"
    if kind.name == "pointer" and parameter.direction == "out":
        return f"type(c_ptr){intent} :: {name}"
    declared = f"type({kind.c_type})" if kind.null or kind.name == "status" else data_type(function, parameter)
    return f"{declared}{intent} :: {name}{shape(parameter)}"


def interface_body(function: Function, name: str, declarations: list[str], suffix: str = "") -> list[str]:
    unit = "function" if function.result else "subroutine"
    names = [each.name for each in procedures.parameters(function)] + ["ierror"] * procedures.has_ierror(function)
    result = [f"{TYPES[function.result.c_type]} :: {name}"] if function.result else []
    head = call(f"{unit} {name}", names, suffix, 4).replace("\n", " &\n")
    return [head, *(" " * 8 + each for each in ["import", *declarations, *result]), f"    end {unit}"]


def mpi_interface(function: Function, prefix: str) -> list[str]:
    name = prefix + function.name
    declarations = [line for each in procedures.parameters(function) for line in mpi_declaration(function, each)]
    declarations += ["integer :: ierror"] * procedures.has_ierror(function)
    body = interface_body(function, name, declarations)
    if not procedures.has_cptr_form(function):
        return ["interface", *body, "end interface"]
    with_pointer = ["type(c_ptr) :: baseptr" if each.endswith(" baseptr") else each for each in declarations]
    return [f"interface {name}", *body, *interface_body(function, name + "_cptr", with_pointer), "end interface"]


def f08_body(function: Function, prefix: str) -> list[str]:
    name = prefix + procedures.f08_specific(function)
    declarations = [f08_declaration(function, each) for each in procedures.parameters(function)]
    declarations += ["integer, optional, intent(out) :: ierror"] * procedures.has_ierror(function)
    binding = f'\n        bind(C, name="{name}")' if procedures.is_asynchronous(function) else ""
    return interface_body(function, name, declarations, binding)


def for_mpi(functions: list[Function]) -> str:
    wanted = [each for each in functions if procedures.in_mpif(each)]
    return "".join("\n".join(mpi_interface(each, prefix)) + "\n\n" for prefix in ("", "P") for each in wanted)


def for_f08(functions: list[Function]) -> str:
    generics: dict[str, list[Function]] = {}
    for function in filter(procedures.in_f08, functions):
        generics.setdefault(procedures.f08_generic(function), []).append(function)
    lines: list[str] = []
    for prefix in ("", "P"):
        for name, specifics in generics.items():
            bodies = [line for each in specifics for line in f08_body(each, prefix)]
            lines += [f"interface {prefix}{name}", *bodies, "end interface", ""]
    return "\n".join(lines)
