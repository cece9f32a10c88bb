"""Reads the table: a file of rows for each group of functions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .kinds import IMPLIED_LENGTHS, KINDS, Kind

ATTRIBUTES = frozenset({"big", "collective", "fast", "parallel", "unguarded", "by_hand", "file_errors", "variadic"})

_ROW = re.compile(
    r"(?P<name>MPIX?_\w+)\((?P<parameters>(?:[^()]|\([^()]*\))*)\)(?P<attributes>(?: (?!returns )\w+)*)"
    r"(?: returns (?P<result>\w+))?(?: -> (?P<body>[\w:<>]+)(?:\((?P<constants>[^()]*)\))?)?",
    re.ASCII,
)
_PARAMETER = re.compile(
    r"(?:(?P<name>\w+): )?(?P<unchecked>unchecked )?(?:(?P<direction>out|filled|inout|freed) )?(?P<kind>\w+)"
    r"(?:\((?P<arguments>[\w, ]+)\))?(?:\[(?P<length>\w+|\*)\])?(?P<gets_errors>!)?",
    re.ASCII,
)
_COMMA_OUTSIDE_PARENTHESES = re.compile(r", (?![^()]*\))")


class TableError(Exception):
    """A row cannot be used. The message says why."""


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    direction: str = "in"
    unchecked: bool = False
    arguments: tuple[str, ...] = ()
    # Empty unless it is an array.
    length: str = ""
    # The handler of this object gets the call's errors.
    gets_errors: bool = False


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[Parameter, ...]
    attributes: frozenset[str]
    # Of one that returns no error code.
    result: Kind | None
    # The C++ function that does its work, and what that is given ahead of the arguments.
    body: str
    constants: tuple[str, ...]
    # Which of the functions of its row this is.
    large: bool = False
    form: str = "blocking"

    @property
    def is_tool(self) -> bool:
        return self.name.startswith("MPI_T_")

    @property
    def is_fast(self) -> bool:
        return "fast" in self.attributes and self.form != "persistent" and not self.large

    def parameter(self, name: str) -> Parameter | None:
        return next((parameter for parameter in self.parameters if parameter.name == name), None)


def parse(text: str, file_name: str) -> list[Function]:
    """The functions of one file, with every form that their rows stand for."""
    parsed: dict[str, Function] = {}
    for line_number, row_text in rows(text):
        try:
            row = _parse_row(row_text, parsed)
            _check(row)
        except TableError as error:
            raise TableError(f"{file_name}:{line_number}: {error}") from None
        parsed[row.name] = row
    return [function for row in parsed.values() for form in _forms(row) for function in _widths(form)]


def rows(text: str) -> Iterator[tuple[int, str]]:
    """Joins each row with the indented lines below it."""
    start, words = 0, list[str]()
    for line_number, line in enumerate([*text.splitlines(), ""], 1):
        if words and not line[:1].isspace():
            yield start, " ".join(words)
            words = []
        if not words:
            start = line_number
        words += line.partition("#")[0].split()


def _parse_row(text: str, earlier: dict[str, Function]) -> Function:
    match = _ROW.fullmatch(text)
    if not match:
        raise TableError("a row is NAME(PARAMETERS) [ATTRIBUTES] [returns KIND] [-> BODY[(CONSTANTS)]]")
    if match["name"] in earlier:
        raise TableError(f"{match['name']} has a row already")
    parameters: list[Parameter] = []
    for item in _COMMA_OUTSIDE_PARENTHESES.split(match["parameters"]) if match["parameters"] else []:
        if not item.startswith("like "):
            parameters.append(_parse_parameter(item))
        elif model := earlier.get(item.removeprefix("like ")):
            parameters += model.parameters
        else:
            raise TableError(f"{item!r} names no earlier row of this file")
    return Function(
        name=match["name"],
        parameters=tuple(parameters),
        attributes=frozenset(match["attributes"].split()),
        result=_kind(match["result"]) if match["result"] else None,
        body=match["body"] or match["name"].removeprefix("MPI_").lower(),
        constants=_list(match["constants"]),
    )


def _parse_parameter(text: str) -> Parameter:
    match = _PARAMETER.fullmatch(text)
    if not match:
        raise TableError(f"{text!r} is not [NAME:] [unchecked] [DIRECTION] KIND[(ARGUMENTS)][[LENGTH]][!]")
    return Parameter(
        name=match["name"] or match["kind"],
        kind=_kind(match["kind"]),
        direction=match["direction"] or "in",
        unchecked=bool(match["unchecked"]),
        arguments=_list(match["arguments"]),
        length=match["length"] or "",
        gets_errors=bool(match["gets_errors"]),
    )


def _list(text: str | None) -> tuple[str, ...]:
    return tuple(text.split(", ")) if text else ()


def _kind(name: str) -> Kind:
    if name not in KINDS:
        raise TableError(f"{name!r} is no kind; kinds.py lists them")
    return KINDS[name]


def _check(row: Function) -> None:
    if unknown := row.attributes - ATTRIBUTES:
        raise TableError(f"{min(unknown)!r} is no attribute; there are {', '.join(sorted(ATTRIBUTES))}")
    if len({parameter.name for parameter in row.parameters}) < len(row.parameters):
        raise TableError("two parameters have one name")
    if sum(parameter.gets_errors for parameter in row.parameters) > 1:
        raise TableError("only one parameter can get the errors")
    if "big" in row.attributes and not any(parameter.kind.large_c_type for parameter in row.parameters):
        raise TableError("it is big, but no parameter has a large form")
    if "collective" in row.attributes and not row.parameter("comm"):
        raise TableError("it is collective, but has no parameter comm")
    for parameter in row.parameters:
        _check_parameter(row, parameter)


def _check_parameter(row: Function, parameter: Parameter) -> None:
    name, kind = parameter.name, parameter.kind
    least, most = kind.arguments
    if not least <= len(parameter.arguments) <= most or (kind.name == "buffer" and len(parameter.arguments) == 1):
        raise TableError(f"{name} has the wrong number of arguments for a {kind.name}")
    if kind.name == "string" and parameter.direction != "in" and not parameter.arguments:
        raise TableError(f"{name} is written to, so it needs a capacity")
    named = list(parameter.arguments) if kind.name in ("buffer", "length") else []
    if parameter.length and parameter.length not in IMPLIED_LENGTHS:
        named.append(parameter.length)
    for other in named:
        if other == name or not row.parameter(other):
            raise TableError(f"{name} refers to {other}, which is no other parameter")
    if (parameter.gets_errors or parameter.direction == "freed") and not kind.null:
        raise TableError(f"{name} is no handle")
    if kind.name in ("destination", "source", "target") and not any(each.gets_errors for each in row.parameters):
        raise TableError(f"{name} is a rank, but no parameter with a ! says of what")


def _forms(row: Function) -> list[Function]:
    if "collective" not in row.attributes:
        return [row]
    request = Parameter("request", KINDS["request"], "out")
    info = Parameter("info", KINDS["hints"])
    return [
        row,
        replace(row, name="MPI_I" + row.name[4:].lower(), form="nonblocking", parameters=(*row.parameters, request)),
        replace(row, name=row.name + "_init", form="persistent", parameters=(*row.parameters, info, request)),
    ]


def _widths(function: Function) -> list[Function]:
    if "big" not in function.attributes:
        return [function]
    return [function, replace(function, name=function.name + "_c", large=True)]
