"""Breaks generated statements into lines, as the hand-written code is."""

from __future__ import annotations

from collections.abc import Sequence

WIDTH = 120


def call(head: str, items: Sequence[str], tail: str, indent: int = 0, brackets: str = "()") -> str:
    """`head(items)tail`, with further lines aligned behind the bracket."""
    lines = [" " * indent + head + brackets[0]]
    margin = " " * len(lines[0])
    pieces = [item + "," for item in items[:-1]] + ["".join(items[-1:]) + brackets[1] + tail]
    for number, piece in enumerate(pieces):
        if number == 0:
            lines[-1] += piece
        elif len(lines[-1]) + 1 + len(piece) <= WIDTH:
            lines[-1] += " " + piece
        else:
            lines.append(margin + piece)
    return "\n".join(lines)
