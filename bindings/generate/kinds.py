"""The kinds of parameter: what the standard says of each, whatever the binding.

Two kinds that C spells alike are apart if any binding treats them differently: an `index` counts from 1 in Fortran, a
`flag` is a LOGICAL there, and the special values of a `rank` or an `amode` differ between ABIs.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    name: str
    c_type: str
    # Its C type in a function's large-count form, if that differs.
    large_c_type: str = ""
    # Of a handle.
    null: str = ""
    # An array of it may be a special address, such as MPI_STATUSES_IGNORE.
    has_sentinel: bool = False
    # How many arguments it takes in parentheses, at least and at most.
    arguments: tuple[int, int] = (0, 0)

    def spelling(self, large: bool) -> str:
        return self.large_c_type if large and self.large_c_type else self.c_type


def _alike(c_type: str, names: str, null: str = "") -> list[Kind]:
    return [Kind(name, c_type, null=null) for name in names.split()]


_INTEGERS = [
    Kind("int", "int"),
    Kind("count", "int", "MPI_Count"),  # never negative
    Kind("number", "int", "MPI_Count"),
    Kind("displacement", "int", "MPI_Aint"),
    Kind("bytes", "MPI_Aint", "MPI_Count"),
    Kind("aint", "MPI_Aint"),
    Kind("large", "MPI_Count"),
    Kind("offset", "MPI_Offset"),
    Kind("dimensions", "int"),  # never negative
    Kind("index", "int"),
    Kind("flag", "int"),
    Kind("seconds", "double"),
]

# Integers of which some or all values have names.
_NAMED_VALUES = [
    *_alike("int", "rank destination source target root tag tag_or_any int_or_undefined error keyval"),
    *_alike("int", "thread_level comparison topology split_type lock_type assertion amode whence"),
    *_alike("int", "order distribution distribution_argument combiner typeclass verbosity bind scope var_class"),
    Kind("view_displacement", "MPI_Offset"),
    Kind("weight", "int", has_sentinel=True),
    Kind("cb_safety", "MPI_T_cb_safety"),
    Kind("ordering", "MPI_T_source_order"),
]

_HANDLES = [
    *_alike("MPI_Comm", "comm intracomm intercomm", "MPI_COMM_NULL"),
    *_alike("MPI_Datatype", "datatype committed_datatype", "MPI_DATATYPE_NULL"),
    *_alike("MPI_Info", "info hints", "MPI_INFO_NULL"),  # hints may be null
    # The argument is the kind of object that the handler must suit. A first one also gets the errors of the call.
    Kind("errhandler", "MPI_Errhandler", null="MPI_ERRHANDLER_NULL", arguments=(0, 1)),
    Kind("first_errhandler", "MPI_Errhandler", null="MPI_ERRHANDLER_NULL", arguments=(1, 1)),
    Kind("file", "MPI_File", null="MPI_FILE_NULL"),
    Kind("group", "MPI_Group", null="MPI_GROUP_NULL"),
    Kind("message", "MPI_Message", null="MPI_MESSAGE_NULL"),
    Kind("op", "MPI_Op", null="MPI_OP_NULL"),
    Kind("request", "MPI_Request", null="MPI_REQUEST_NULL"),
    Kind("session", "MPI_Session", null="MPI_SESSION_NULL"),
    Kind("win", "MPI_Win", null="MPI_WIN_NULL"),
    Kind("cvar", "MPI_T_cvar_handle"),
    Kind("enum", "MPI_T_enum"),
    Kind("event_instance", "MPI_T_event_instance"),
    Kind("event_registration", "MPI_T_event_registration"),
    Kind("pvar", "MPI_T_pvar_handle"),
    Kind("pvar_session", "MPI_T_pvar_session"),
]

_STRINGS = [
    # One that is written has its capacity as the argument: a constant, or another parameter.
    Kind("string", "char", arguments=(0, 1)),
    Kind("length", "int", arguments=(1, 1)),  # of the string that the argument names
    *_alike("char", "name key value port_name service_name stringtag pset_name filename datarep error_string"),
    Kind("word", "char *"),  # of a command line
    Kind("argv", "char **"),
]

_OTHERS = [
    # Its arguments name its count, or counts; its displacements, if it has them; and its datatype, or datatypes.
    Kind("buffer", "void", arguments=(0, 3)),
    Kind("pointer", "void *"),
    # In Fortran these are an address-sized integer, a default one, and a LOGICAL.
    *_alike("void *", "attribute old_attribute logical"),
    Kind("callback", "", arguments=(1, 1)),  # the argument is its type
    Kind("status", "MPI_Status", has_sentinel=True),
    Kind("range", "int"),  # three of them
]

KINDS = {kind.name: kind for kind in (*_INTEGERS, *_NAMED_VALUES, *_HANDLES, *_STRINGS, *_OTHERS)}

# The lengths of arrays that no parameter gives.
IMPLIED_LENGTHS = {
    "members": "the size of the communicator's local group",
    "peers": "the size of its remote group, which in an intracommunicator is the local one",
    "in_edges": "the number of this rank's sources in its topology",
    "out_edges": "the number of this rank's destinations",
    "grid_dimensions": "the number of dimensions of its Cartesian topology",
    "spawned": "the number of processes that are asked for",
    "*": "known only from the contents of other arguments, or from a null pointer at the end",
}
