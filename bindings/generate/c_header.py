"""The prototypes of mpi.h."""

from __future__ import annotations

from .layout import call
from .table import Function, Parameter


def declaration(parameter: Parameter, large: bool) -> str:
    """As the standard spells it. The ABI fixes these types, const included."""
    kind, name = parameter.kind, parameter.name
    if kind.name == "callback":
        return f"{parameter.arguments[0]} *{name}"
    if kind.c_type == "void *":  # also where it stands for a void **
        return f"void *{name}"
    if kind.name == "range":
        return f"int {name}[][3]"

    base = kind.spelling(large)
    by_address = parameter.length or parameter.direction != "in" or base in ("void", "char", "MPI_Status")
    const = "const " if by_address and parameter.direction == "in" and not base.endswith("*") else ""
    space = "" if base.endswith("*") else " "
    # GCC warns if the argument for an array is a small address, as sentinels are.
    if parameter.length and not kind.has_sentinel:
        return f"{const}{base}{space}{name}[]"
    return f"{const}{base}{space}{'*' if by_address else ''}{name}"


def declarations(function: Function) -> list[str]:
    listed = [declaration(parameter, function.large) for parameter in function.parameters]
    return listed + ["..."] * ("variadic" in function.attributes)


def result_type(function: Function) -> str:
    return function.result.c_type if function.result else "int"


def header(groups: dict[str, list[Function]]) -> str:
    lines = ["/* The functions, and the PMPI_ twins that a profiling library calls in their place. Part of mpi.h. */"]
    lines += ["", "#pragma GCC visibility push(default)"]
    for prefix in ("", "P"):
        for group, functions in groups.items():
            lines += ["", f"/* {group.replace('_', ' ').capitalize()} */"]
            for function in functions:
                head = f"{result_type(function)} {prefix}{function.name}"
                lines.append(call(head, declarations(function) or ["void"], ";"))
    return "\n".join([*lines, "", "#pragma GCC visibility pop", ""])
