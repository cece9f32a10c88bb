"""Fortran's constants, which have the values of those in mpi.h, and mpif.h.

What mpif.h is made of is valid in fixed and free form: statements start in column 7, end by column 72, and have no
continuations. It names no intrinsic function that an old program could have as a variable, such as KIND.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from .kinds import KINDS

HANDLE_TYPES = sorted({kind.c_type for kind in KINDS.values() if kind.null})

_DEFINE = re.compile(r"^#define (MPI_\w+) +(.+)$", re.MULTILINE)
_NUMBER = re.compile(r"\(?(?:\((?P<type>MPI_\w+)\))?(?P<value>-?(?:0x)?[0-9a-f]+)\)?")

_ONLY_IN_FORTRAN = {
    "MPI_INTEGER_KIND": 4,
    "MPI_ADDRESS_KIND": 8,
    "MPI_COUNT_KIND": 8,
    "MPI_OFFSET_KIND": 8,
    "MPI_STATUS_SIZE": 8,
    "MPI_SOURCE": 1,
    "MPI_TAG": 2,
    "MPI_ERROR": 3,
}

# Where a flag such as -fdefault-real-8 has doubled the size of REAL, its datatypes stand for the larger ones.
_PROMOTIONS = {"MPI_REAL": "MPI_REAL8", "MPI_COMPLEX": "MPI_COMPLEX16", "MPI_2REAL": "MPI_2DOUBLE_PRECISION"}

# A compiler refuses a negative kind, and shows the line. A DOUBLE PRECISION of 16 bytes cannot be served: programs that
# are built so use MPI_DOUBLE_PRECISION for that type, or, as other MPIs have it, for their REAL of 8 bytes.
_DEFAULT_KINDS = """\
INTEGER(36-BIT_SIZE(0)) MINIMPI_NEEDS_4_BYTE_INTEGERS
PARAMETER (MINIMPI_NEEDS_4_BYTE_INTEGERS=0)
INTEGER(1028-MAXEXPONENT(0D0)) MINIMPI_NEEDS_8_BYTE_DOUBLES
PARAMETER (MINIMPI_NEEDS_8_BYTE_DOUBLES=0)
INTEGER MINIMPI_R8
PARAMETER (MINIMPI_R8=(MAXEXPONENT(0.0)-128)/896)
INTEGER(4-MINIMPI_R8*(MINIMPI_R8-1)) MINIMPI_NEEDS_SHORTER_REALS
PARAMETER (MINIMPI_NEEDS_SHORTER_REALS=0)""".splitlines()

# Each is a common block of its own, which bindings/fortran/sentinels.c defines.
_SENTINELS = [
    "INTEGER MPI_BOTTOM",
    "INTEGER MPI_IN_PLACE",
    "INTEGER MPI_BUFFER_AUTOMATIC",
    "INTEGER MPI_ERRCODES_IGNORE(1)",
    "INTEGER MPI_UNWEIGHTED(1)",
    "INTEGER MPI_WEIGHTS_EMPTY(1)",
    "CHARACTER MPI_ARGV_NULL(1)",
    "CHARACTER MPI_ARGVS_NULL(1,1)",
]
_STATUS_SENTINELS = ["INTEGER MPI_STATUS_IGNORE(MPI_STATUS_SIZE)", "INTEGER MPI_STATUSES_IGNORE(MPI_STATUS_SIZE,1)"]

_CALLBACKS = ["MPI_CONVERSION_FN_NULL"] + [
    f"MPI_{target}{what}_FN"
    for target in ("", "COMM_", "TYPE_", "WIN_")
    for what in ("DUP", "NULL_COPY", "NULL_DELETE")
]

_FUNCTIONS = {
    "MPI_WTIME": "REAL(8)",
    "MPI_WTICK": "REAL(8)",
    "MPI_AINT_ADD": "INTEGER(MPI_ADDRESS_KIND)",
    "MPI_AINT_DIFF": "INTEGER(MPI_ADDRESS_KIND)",
}


@dataclass(frozen=True)
class Constant:
    c_type: str
    value: int


def read(headers: str) -> dict[str, Constant]:
    """The numbers and handles that Fortran has too."""
    constants = {name: Constant("int", value) for name, value in _ONLY_IN_FORTRAN.items()}
    for name, text in _DEFINE.findall(headers):
        if name.startswith(("MPI_T_", "MPI_F_")):
            continue
        if text in constants:
            constants[name] = constants[text]
        elif number := _NUMBER.fullmatch(text):
            # C's limits count the terminator.
            constants[name] = Constant(number["type"] or "int", int(number["value"], 0) - name.startswith("MPI_MAX_"))
    return constants


def _statements(lines: Iterable[str]) -> str:
    return "".join(f"      {line}\n" for line in lines)


def _value(name: str, constants: dict[str, Constant]) -> str:
    value = constants[name].value
    if name not in _PROMOTIONS:
        return str(value)
    return f"{value}{constants[_PROMOTIONS[name]].value - value:+}*MINIMPI_R8"


def _as_integers(constants: dict[str, Constant], handles: bool) -> list[str]:
    lines: list[str] = []
    for name, constant in constants.items():
        if (constant.c_type in HANDLE_TYPES) == handles:
            kind = "(MPI_OFFSET_KIND)" if constant.c_type == "MPI_Offset" else ""
            lines += [f"INTEGER{kind} {name}", f"PARAMETER ({name}={_value(name, constants)})"]
    return lines


def _common_blocks(declarations: list[str]) -> list[str]:
    lines: list[str] = []
    for declaration in declarations:
        name = declaration.split()[1].partition("(")[0]
        lines += [declaration, f"COMMON /MINI{name}/ {name}"]
    return lines


def shared(constants: dict[str, Constant]) -> str:
    """What is the same in all three bindings."""
    return _statements([*_DEFAULT_KINDS, *_as_integers(constants, handles=False), *_common_blocks(_SENTINELS)])


def for_mpi(constants: dict[str, Constant]) -> str:
    """What mpif.h and the module mpi add to that."""
    lines = [*_as_integers(constants, handles=True), *_common_blocks(_STATUS_SENTINELS)]
    for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING"):
        lines += [f"LOGICAL {name}", f"PARAMETER ({name}=.FALSE.)"]
    return _statements(lines + [f"EXTERNAL {name}" for name in _CALLBACKS])


def for_f08(constants: dict[str, Constant]) -> str:
    return "".join(
        f"type({constant.c_type}), parameter :: {name} = {constant.c_type}({_value(name, constants)})\n"
        for name, constant in constants.items()
        if constant.c_type in HANDLE_TYPES
    )


def mpif_h(constants: dict[str, Constant]) -> str:
    functions: list[str] = []
    for name, result in _FUNCTIONS.items():
        functions += [f"{result} {name}, P{name}", f"EXTERNAL {name}, P{name}"]
    title = "! MiniMPI's include file for Fortran, in fixed or free form.\n"
    return title + shared(constants) + for_mpi(constants) + _statements(functions)


def handle_types() -> str:
    lines: list[str] = []
    for name in HANDLE_TYPES:
        lines += [f"type, bind(C) :: {name}", "    integer :: MPI_VAL", "end type", ""]
    for operator, relation in (("==", "equal"), ("/=", "unequal")):
        lines.append(f"interface operator({operator})")
        for name in HANDLE_TYPES:
            lines += [
                f"    elemental logical function mini{name.lower()}_{relation}(left, right)",
                "        import",
                f"        type({name}), intent(in) :: left, right",
                "    end function",
            ]
        lines += ["end interface", ""]
    return "\n".join(lines)
