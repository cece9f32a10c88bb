"""usage: python3 -m generate HEADER SOURCE_FOLDER TABLE..."""

from __future__ import annotations

import sys
from pathlib import Path

from . import c_entries, c_header
from .table import TableError, parse


def write_if_changed(path: Path, text: str) -> None:
    """So that a change to one row recompiles only what depends on it."""
    if path.exists() and path.read_text(encoding="utf-8") == text:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def main(header: Path, sources: Path, *tables: Path) -> None:
    try:
        groups = {table.stem: parse(table.read_text(encoding="utf-8-sig"), str(table)) for table in tables}
    except TableError as error:
        sys.exit(str(error))
    write_if_changed(header, c_header.header(groups))
    for group, functions in groups.items():
        write_if_changed(sources / f"{group}_entries.cpp", c_entries.source(group, functions))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
