"""The entry points of the standard C ABI: each converts its arguments, calls its body, and stores the results.

The functions that the generated code calls are in libmpi/api/arguments.hpp and bindings/c/entry.hpp.
"""

from __future__ import annotations

import re
from dataclasses import replace

from .c_header import declarations, result_type
from .kinds import IMPLIED_LENGTHS, KINDS
from .layout import call
from .table import Function, Parameter

# For each kind that is checked: what the body gets, and the function that makes that of the value and its name.
CONVERSIONS = {
    "comm": ("Communicator&", "communicator"),
    "intracomm": ("Communicator&", "intracommunicator"),
    "intercomm": ("Communicator&", "intercommunicator"),
    "datatype": ("Datatype&", "datatype"),
    "committed_datatype": ("Datatype&", "committed_datatype"),
    "errhandler": ("ErrorHandler&", "error_handler"),
    "first_errhandler": ("Ref<ErrorHandler>", "first_error_handler"),
    "file": ("io::File&", "open_file"),
    "group": ("Group&", "group"),
    "hints": ("const Info&", "hints"),
    "info": ("Info&", "info"),
    "op": ("Op&", "operation"),
    "request": ("Request&", "request"),
    "session": ("Session&", "session"),
    "win": ("rma::Window&", "window"),
    "count": ("MPI_Count", "count"),
    "dimensions": ("MPI_Count", "dimensions"),
    "destination": ("int", "destination"),
    "source": ("int", "source"),
    "target": ("int", "target"),
    "tag": ("int", "tag"),
    "tag_or_any": ("int", "tag_or_any"),
    "thread_level": ("int", "thread_level"),
    "lock_type": ("rma::LockType", "lock_type"),
    "status": ("const MPI_Status&", "pointee"),
    "string": ("std::string_view", "string"),
    "name": ("std::string_view", "object_name"),
    "key": ("std::string_view", "info_key"),
    "value": ("std::string_view", "info_value"),
    "port_name": ("std::string", "port_name"),
    "service_name": ("std::string_view", "service_name"),
    "stringtag": ("std::string_view", "string_tag"),
    "pset_name": ("std::string_view", "process_set_name"),
    "filename": ("std::string_view", "file_name"),
    "datarep": ("std::string_view", "representation_name"),
    "error_string": ("std::string_view", "error_string"),
}

# These are checked against the object that gets the errors.
RANKS = ("destination", "source", "target")

# These are null after an error too. Others are left alone: a new datatype may take the place of one of its parts.
NULL_AFTER_ERROR = ("comm", "request")

COLLECTIVE_FORMS = {"blocking": "run_collective", "nonblocking": "start_collective", "persistent": "prepare_collective"}

BODY = 8  # the indentation inside the guard

ATTRIBUTES_IN_FORTRAN = {"attribute": KINDS["aint"], "old_attribute": KINDS["int"]}


def fortran_form(function: Function) -> Function | None:
    """An attribute has to remember that Fortran made it, so such a function has an entry point for that binding."""
    if not any(each.kind.name in ATTRIBUTES_IN_FORTRAN for each in function.parameters):
        return None
    parameters = [replace(each, kind=ATTRIBUTES_IN_FORTRAN.get(each.kind.name, each.kind))
                  for each in function.parameters]
    return replace(function, form="fortran", parameters=tuple(parameters))


def symbol(function: Function) -> str:
    if function.form == "fortran":
        return "fortran_" + function.name.removeprefix("MPI_").lower()
    return "P" + function.name


def attribute_forms_type(forms: list[Function]) -> str:
    """The table through which the Fortran binding reaches them."""
    members = [call(f"int (*{symbol(form)})", declarations(form), ";", 4) for form in forms]
    return "\n".join(["struct minimpi::AttributeForms {", *members, "};"])


class Entry:
    """One entry point. Its parts are gathered in the order in which they run."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.owner = next((parameter for parameter in function.parameters if parameter.gets_errors), None)
        self.constants: list[str] = []
        self.checks: list[str] = []
        self.results: list[Parameter] = []
        self.afterwards: list[str] = []

    def text(self) -> str:
        function = self.function
        usual = "static" if function.form == "fortran" else "MINIMPI_ENTRY"
        attributes = "MINIMPI_FAST_ENTRY" if function.is_fast else usual
        listed = [re.sub(r" (\*+)", r"\1 ", each).replace("  ", " ") for each in declarations(function)]
        head = call(f"{attributes} {result_type(function)} {symbol(function)}", listed, " {")
        alias = [] if function.form == "fortran" else [f"MINIMPI_ALIAS({function.name});"]
        return "\n".join([*alias, head, *self.statements(), "}"])

    def statements(self) -> list[str]:
        function = self.function
        as_given = [*function.constants, *(parameter.name for parameter in function.parameters)]
        if "unguarded" in function.attributes and function.result:
            return [call(f"return {self.body()}", as_given, ";", 4)]
        if "unguarded" in function.attributes:
            return [call(self.body(), as_given, ";", 4), "    return MPI_SUCCESS;"]
        if function.is_tool:
            return ["    return guard_tool(THIS_CALL, [&] {", call(self.body(), as_given, ";", BODY), "    });"]

        arguments = self.convert_arguments()
        work = self.run_collective(arguments) if "collective" in function.attributes else self.run_body(arguments)
        site = f'CALL_OF("{function.name}")' if function.form == "fortran" else "THIS_CALL"
        guard = f"    return guard({site}, {self.route()}, [&] {{"
        scope = f", {self.scope()}" if "parallel" in function.attributes else ""
        return [*self.constants, guard, *self.checks, *work, *self.afterwards, f"    }}{scope});"]

    def scope(self) -> str:
        """The lock that a parallel call needs: that of its communicator or of its requests, or else any."""
        if self.function.parameter("comm"):
            return "ScopeOfCommunicator{comm}"
        for each in self.function.parameters:
            if each.kind.name == "request":
                address = each.name if each.length or each.direction != "in" else f"&{each.name}"
                return f"ScopeOfRequests{{{address}, {each.length or 1}}}"
        return "AnyScope{}"

    def body(self) -> str:
        """Qualified, since a parameter may have the same name."""
        return self.function.body if "::" in self.function.body else f"api::{self.function.body}"

    def route(self) -> str:
        """The handle whose error handler gets the errors."""
        if not self.owner:
            return "MPI_FILE_NULL" if "file_errors" in self.function.attributes else "NoObject{}"
        name = self.owner.name
        if self.owner.kind.name == "first_errhandler":
            return f"FirstHandler{{{name}, ErrorHandler::Target::{self.owner.arguments[0]}}}"
        return name if self.owner.direction == "in" else f"{name} ? *{name} : {self.owner.kind.null}"

    # Arguments.

    def convert_arguments(self) -> dict[str, str]:
        """What the body is given for each parameter. A count, say, reaches it only as a part of its buffer."""
        parameters = self.function.parameters
        parts = {name for each in parameters if each.kind.name == "buffer" for name in each.arguments}
        lengths = {each.length for each in parameters if self.becomes_span(each)}

        # Results come first, to be null whatever fails. The others may depend on the owner, and arrays on lengths.
        def turn(parameter: Parameter) -> int:
            return 0 if self.is_result(parameter) else 1 if parameter.gets_errors else 3 if parameter.length else 2

        given = {each.name: self.convert(each) for each in sorted(parameters, key=turn) if each.name not in parts}
        return {each.name: given[each.name] for each in parameters if given.get(each.name) and each.name not in lengths}

    @staticmethod
    def is_result(parameter: Parameter) -> bool:
        in_place = parameter.unchecked or parameter.length or parameter.kind.name in ("buffer", "status")
        return parameter.direction == "out" and not in_place

    @staticmethod
    def becomes_span(parameter: Parameter) -> bool:
        known_length = parameter.length not in ("", *IMPLIED_LENGTHS)
        return known_length and not parameter.unchecked and not parameter.kind.has_sentinel

    def convert(self, parameter: Parameter) -> str:
        """Adds the checks of a parameter, and returns its argument for the body; nothing for a result."""
        name, kind = parameter.name, parameter.kind
        if self.is_result(parameter):
            self.expect_result(parameter)
            return ""
        if kind.name == "buffer" and parameter.arguments:
            return self.convert_buffer(parameter)
        if self.becomes_span(parameter):
            length = self.function.parameter(parameter.length)
            checked = "checked_" if length and length.kind.name in CONVERSIONS else ""
            return self.check("auto", name, "array", [name, checked + parameter.length])
        if parameter.unchecked or parameter.length or parameter.direction == "out" or kind.name == "buffer":
            return name
        if parameter.direction in ("inout", "filled"):
            return self.refer_to(parameter)
        if parameter.direction == "freed":
            self.afterwards.append(" " * BODY + f"*{name} = {kind.null};")
            return self.convert_value(parameter, f'pointee({name}, "{name}")')
        if kind.name == "flag":
            return f"{name} != 0"
        return self.convert_value(parameter, name) if kind.name in CONVERSIONS else name

    def convert_value(self, parameter: Parameter, value: str) -> str:
        result, conversion = CONVERSIONS[parameter.kind.name]
        context = [f"ErrorHandler::Target::{target}" for target in parameter.arguments]
        if parameter.kind.name in RANKS and self.owner:
            context = [f"checked_{self.owner.name}"]
        return self.check(result, parameter.name, conversion, [value, *context])

    def convert_buffer(self, parameter: Parameter) -> str:
        name, parts = parameter.name, parameter.arguments
        quoted = f'"{name}", "{parts[0]}", "{parts[-1]}"'
        self.constants.append(f"    static constexpr BufferNames {name}_names{{{quoted}}};")
        described = [name, *parts, f"{name}_names"]
        if not parameter.unchecked:
            self.checks.append(call(f"Buffer checked_{name} = api::buffer", described, ";", BODY))
            return f"checked_{name}"
        counts = self.function.parameter(parts[0])
        holder = "BlockArguments" if counts and counts.length else "BufferArguments"
        self.checks.append(call(f"{holder} {name}_arguments", described, ";", BODY, "{}"))
        return f"{name}_arguments"

    def refer_to(self, parameter: Parameter) -> str:
        name = parameter.name
        address = f"static_cast<void**>({name})" if parameter.kind.c_type == "void *" else name
        return self.check("auto&", name, "pointee", [address])

    def check(self, result: str, name: str, conversion: str, values: list[str]) -> str:
        self.checks.append(call(f"{result} checked_{name} = api::{conversion}", [*values, f'"{name}"'], ";", BODY))
        return f"checked_{name}"

    # Results.

    def expect_result(self, parameter: Parameter) -> None:
        checked = self.refer_to(parameter)
        if parameter.kind.name in NULL_AFTER_ERROR:
            self.checks.append(" " * BODY + f"{checked} = {parameter.kind.null};")
        # The length of a string is no result of its own.
        if parameter.kind.name != "length":
            self.results.append(parameter)

    def store(self, parameter: Parameter, value: str) -> str:
        kind, target = parameter.kind, f"checked_{parameter.name}"
        if kind.name == "string":
            writing = f"write_string({value}, &{target}, {parameter.arguments[0]})"
            length = [each for each in self.function.parameters if each.kind.name == "length"]
            return f"checked_{length[0].name} = {writing};" if length else f"{writing};"
        if kind.null:
            return f"{target} = give({value}, {kind.null});"
        if kind.large_c_type and kind.spelling(self.function.large) == "int":
            return f"{target} = int_or_undefined({value});"
        return f"{target} = {value};"

    def leading_constants(self) -> list[str]:
        width = "Width::large" if self.function.large else "Width::plain"
        return [width if constant == "width" else constant for constant in self.function.constants]

    def run_body(self, arguments: dict[str, str]) -> list[str]:
        names = [f"{parameter.name}_result" for parameter in self.results]
        keep = "" if not names else f"const auto {names[0]} = " if len(names) == 1 else ""
        lines = [" " * BODY + f"const auto [{', '.join(names)}] ="] if len(names) > 1 else []
        indent = BODY + 4 * len(lines)
        lines.append(call(keep + self.body(), [*self.leading_constants(), *arguments.values()], ";", indent))
        return lines + [" " * BODY + self.store(parameter, name) for parameter, name in zip(self.results, names)]

    def run_collective(self, arguments: dict[str, str]) -> list[str]:
        """The body fills in a plan, which is the same for the three forms."""
        context = [arguments["comm"], *([arguments.pop("info")] if self.function.form == "persistent" else [])]
        keep = "checked_request = " if self.results else ""
        return [
            " " * BODY + f"{keep}{COLLECTIVE_FORMS[self.function.form]}({', '.join(context)}, [&](Plan& plan) {{",
            call(self.body(), ["plan", *self.leading_constants(), *arguments.values()], ";", BODY + 4),
            " " * BODY + "});",
        ]


def source(group: str, functions: list[Function]) -> str:
    """It includes the bodies, so that they need no declarations, and the fast ones are inlined."""
    forms = [form for form in map(fortran_form, functions) if form]
    parts = [
        f"// Generated from bindings/table/{group}.table.\n"
        f'#include "libmpi/api/{group}.cpp"\n\n#include "bindings/c/entry.hpp"',
        "namespace minimpi::api {",
        *(Entry(function).text() for function in functions + forms if "by_hand" not in function.attributes),
        "}  // namespace minimpi::api",
    ]
    if forms:
        addresses = "".join(f"    api::{symbol(form)},\n" for form in forms)
        table = f"const minimpi::AttributeForms minimpi::attribute_forms{{\n{addresses}}};"
        parts += [attribute_forms_type(forms), table]
    return "\n\n".join(parts) + "\n"


def entry_point_finder(functions: list[Function]) -> str:
    """A switch, since an array of addresses would cost each process a relocation for each."""
    cases = "".join(f"        case {number}: return reinterpret_cast<void*>(P{function.name});\n"
                    for number, function in enumerate(functions))
    return ('// Generated from bindings/table.\n#include "bindings/c/for_bindings.hpp"\n\n'
            "// NOLINTNEXTLINE(readability-function-size)\n"
            "void* minimpi::find_entry_point(int number) {\n"
            f"    switch (number) {{\n{cases}        default: return nullptr;\n    }}\n}}\n")
