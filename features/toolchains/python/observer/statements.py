"""Says which statement each line of code belongs to. It runs after the check, in the check's Python.

It reads a JSON list of paths, and prints two maps for each file that parses. "starts" goes from a
line to the first line of its statement, and leaves out lines that can never run. "bodies" goes from
the lines of a `def` whose body starts no line of its own to its first line, decorators included.
"""

from __future__ import annotations

import ast
import dis
import json
import sys
from types import CodeType


def is_inert(node: ast.AST) -> bool:
    """A docstring, or the dots of a stub."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def assign(node: ast.AST, starts: dict[int, int], inert: set[int]) -> None:
    """Inner statements come later, and take their lines from those around them."""
    heads = [node] if isinstance(node, (ast.stmt, ast.ExceptHandler)) else []
    # A decorator, and the pattern of a case, each count as a statement.
    parts = [*heads, *getattr(node, "decorator_list", ()), *([vars(node)["pattern"]] if type(node).__name__ == "match_case" else ())]
    for part in parts:
        lines = range(part.lineno, part.end_lineno + 1)
        starts.update(dict.fromkeys(lines, part.lineno))
        if is_inert(part):
            inert.update(lines)
    if isinstance(node, ast.If) and "TYPE_CHECKING" in (getattr(node.test, "id", ""), getattr(node.test, "attr", "")):
        inert.update(range(node.body[0].lineno, (node.body[-1].end_lineno or 0) + 1))
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            assign(child, starts, inert)


def bodies(tree: ast.AST, text: bytes) -> dict[int, int]:
    lines, found = text.splitlines(), {}
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            body = node.body[0]
            if lines[body.lineno - 1][: body.col_offset].strip():
                found[node.lineno] = found[body.lineno] = min([node.lineno, *(part.lineno for part in node.decorator_list)])
    return found


def statements(name: str) -> dict[str, dict[int, int]]:
    with open(name, "rb") as file:
        text = file.read()
    tree = ast.parse(text)
    starts: dict[int, int] = {}
    inert: set[int] = set()
    assign(tree, starts, inert)
    nested = [compile(tree, name, "exec", dont_inherit=True)]
    for code in nested:
        nested.extend(constant for constant in code.co_consts if isinstance(constant, CodeType))
    lines = {line for code in nested for _, line in dis.findlinestarts(code)}
    return {"starts": {line: starts[line] for line in lines - inert if line in starts}, "bodies": bodies(tree, text)}


def main() -> None:
    files = {}
    for name in json.load(sys.stdin.buffer):
        try:
            files[name] = statements(name)
        except (SyntaxError, ValueError, OSError, RecursionError):
            continue
    json.dump(files, sys.stdout)


main()
