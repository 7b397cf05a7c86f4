"""Runs generated programs in CPython, and prints what each did as a line of JSON.

Usage: record.py COUNT [FIRST_SEED]
"""

import ast
import io
import itertools
import json
import signal
import sys
import textwrap
from collections.abc import Iterator
from contextlib import redirect_stdout
from types import FrameType
from typing import Any

from generator import Generator
from tools import TooLong, World

MOST_STEPS = 5000
MOST_BYTES = 20_000
HEADER_LINES = 2


class WatchLookups(ast.NodeTransformer):
    """Passes the key of each `table[key]` that reads or deletes through `watch`."""

    def visit_Subscript(self, node: ast.Subscript) -> ast.Subscript:
        self.generic_visit(node)
        is_table = isinstance(node.value, ast.Name) and node.value.id == "table"
        if is_table and not isinstance(node.ctx, ast.Store):
            line = ast.Constant(node.lineno - HEADER_LINES)
            node.slice = ast.Call(ast.Name("watch", ast.Load()), [line, node.slice], [])
        return node


def define(source: str, namespace: dict[str, Any]) -> None:
    """Defines `main`, in which a program can return, and whose variables are global."""
    body = textwrap.indent(source, " ")
    exec(f"def main():\n{body}", namespace)
    code = namespace["main"].__code__
    variables = ", ".join(code.co_varnames + code.co_cellvars)
    tree = WatchLookups().visit(ast.parse(f"def main():\n global {variables}\n{body}"))
    exec(compile(ast.fix_missing_locations(tree), "program", "exec"), namespace)


def run(source: str, world: World, keys_found: set[tuple[int, str]]) -> dict[str, object]:
    def watch(line: int, key: str) -> str:
        if key in namespace["table"]:
            keys_found.add((line, key))
        return key

    namespace: dict[str, Any] = {**world.tools(), "watch": watch}
    define(source, namespace)
    steps = itertools.count()

    def count_step(frame: FrameType, _event: str, _argument: object) -> Any:
        if frame.f_code.co_filename != "program":
            return None
        if next(steps) > MOST_STEPS:
            world.is_cut_short = True
            # Raising ends the tracing, and a jump out of a `finally` can swallow the exception.
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
            raise TooLong
        return count_step

    sys.settrace(count_step)
    try:
        return {"Ok": namespace["main"]()}
    except Exception as error:
        return {"Err": type(error).__name__}
    finally:
        sys.settrace(None)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def interrupt(_signal: int, frame: FrameType | None) -> None:
    if frame and frame.f_code.co_filename == "program":
        raise TooLong


def refuse_large(digits: str) -> None:
    if len(digits) > 18:
        raise TooLong


def cases(first_seed: int) -> Iterator[str]:
    """Leaves out programs that run too long or give too much."""
    for seed in itertools.count(first_seed):
        program = Generator(seed).program()
        world = World(seed)
        keys_found: set[tuple[int, str]] = set()
        try:
            with redirect_stdout(io.StringIO()) as printed:
                result = json.dumps(run(program.source, world, keys_found))
            json.loads(result, parse_int=refuse_large)
        except TooLong:
            continue
        output = printed.getvalue()
        if len(result) + len(output) <= MOST_BYTES and not world.is_cut_short:
            case = {"seed": seed, **vars(program), "log": world.log, "result": json.loads(result)}
            case.update(output=output, is_steady=world.is_steady, keys_found=sorted(keys_found))
            yield json.dumps(case)


def main() -> None:
    if sys.version_info[:2] != (3, 11):
        print("the oracle is meant to be CPython 3.11", file=sys.stderr)
    signal.signal(signal.SIGVTALRM, interrupt)
    first_seed = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    for line in itertools.islice(cases(first_seed), int(sys.argv[1])):
        print(line)


if __name__ == "__main__":
    main()
