"""The table's parser, and the prototypes that come from it. The tests in libmpi/ run the generated entry points."""

import random
import re
import unittest
from pathlib import Path

from generate import c_entries, c_header
from generate.table import TableError, parse

BINDINGS = Path(__file__).resolve().parents[2] / "bindings"
TABLES = sorted((BINDINGS / "table").glob("*.table"))


def prototypes(table):
    return [f"{function.name}({', '.join(c_header.declarations(function))})" for function in parse(table, "t")]


class Rows(unittest.TestCase):
    def test_a_collective_row_stands_for_six_functions(self):
        self.assertEqual(
            prototypes("MPI_Mix(counts: count[peers], comm!) big collective"),
            [
                "MPI_Mix(const int counts[], MPI_Comm comm)",
                "MPI_Mix_c(const MPI_Count counts[], MPI_Comm comm)",
                "MPI_Imix(const int counts[], MPI_Comm comm, MPI_Request *request)",
                "MPI_Imix_c(const MPI_Count counts[], MPI_Comm comm, MPI_Request *request)",
                "MPI_Mix_init(const int counts[], MPI_Comm comm, MPI_Info info, MPI_Request *request)",
                "MPI_Mix_init_c(const MPI_Count counts[], MPI_Comm comm, MPI_Info info, MPI_Request *request)",
            ],
        )

    def test_a_row_goes_on_in_indented_lines_and_may_borrow_parameters(self):
        table = "MPI_A(name: string,  # a comment\r\n\tout status)\r\n\r\nMPI_B(like MPI_A, freed op)"
        self.assertEqual(prototypes(table)[1], "MPI_B(const char *name, MPI_Status *status, MPI_Op *op)")

    def test_a_bad_row_is_refused_with_its_line_and_cause(self):
        causes = {
            "MPI_A(comm": "a row is NAME",
            "MPI_A(x: sideways comm)": "'x: sideways comm' is not",
            "MPI_A(x: colour)": "'colour' is no kind",
            "MPI_A(comm) quick": "'quick' is no attribute",
            "MPI_A(like MPI_B)": "names no earlier row",
            "MPI_First()": "has a row already",
            "MPI_A(comm, comm)": "two parameters have one name",
            "MPI_A(comm!, win!)": "only one parameter",
            "MPI_A(comm) big": "no parameter has a large form",
            "MPI_A(win!) collective": "has no parameter comm",
            "MPI_A(buffer(count), count)": "wrong number of arguments",
            "MPI_A(buffer(count, datatype), count)": "refers to datatype",
            "MPI_A(ranks: rank[n])": "refers to n",
            "MPI_A(out string)": "needs a capacity",
            "MPI_A(freed tag)": "tag is no handle",
            "MPI_A(source, comm)": "no parameter with a !",
        }
        for row, cause in causes.items():
            with self.subTest(row), self.assertRaisesRegex(TableError, f"^t:3: .*{re.escape(cause)}"):
                parse(f"MPI_First()\n\n{row}", "t")

    def test_the_table_has_each_function_of_the_standard_abi_once(self):
        names = [function.name for table in TABLES for function in parse(table.read_text(), table.name)]
        self.assertEqual((len(names), len(set(names))), (662, 662))

    def test_a_damaged_table_is_refused_or_generates(self):
        """A fuzzer: nothing but a TableError may come of it."""
        chance = random.Random(1)
        tables = [re.findall(r"\w+|\W", table.read_text()) for table in TABLES]
        accepted = 0
        for _ in range(400):
            tokens = list(chance.choice(tables))
            at = chance.randrange(len(tokens))
            tokens[at:at + chance.randrange(3)] = chance.choices(chance.choice(tables), k=chance.randrange(3))
            try:
                functions = parse("".join(tokens), "t")
            except TableError:
                continue
            accepted += 1
            c_header.header({"t": functions})
            c_entries.source("t", functions)
        self.assertTrue(20 < accepted < 380, accepted)


if __name__ == "__main__":
    unittest.main()
