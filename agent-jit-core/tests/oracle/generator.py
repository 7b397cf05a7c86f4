"""Seeded random programs, made by filling the holes of templates.

`<int>` is an expression of that type, `<$int>` a variable, and `<=int>` a variable that may be
assigned. `<a>`, `<b>` and `<c>` are new names, and `<int+a>` may use `<a>` as an integer.
`<block>`, `<loop>` and `<risky>` are statements; the last are likely to raise.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from expressions import EXPRESSIONS
from scope import Scope, Template
from statements import COMPOUND, FUNCTIONS, GENERATORS, SIMPLE
from tools import WORDS

HOLE = re.compile(r"<([$=]?[a-z]+(?:\+[a-z])*)>")
VARIABLE_HOLE = re.compile(r"<([$=])([a-z]+)>")

PRELUDE = """\
import json
from collections import Counter, defaultdict
from functools import reduce
from itertools import islice
x, y, z = <digit>, <digit>, <digit>
text = <word>
xs, ys = [<digit>, <digit>, <digit>], [<digit>]
table, seen = {<word>: <digit>}, {<digit>}
record = {"id": <digit>, "name": <word>, "tags": [<digit>]}
counts, groups, log = Counter(), defaultdict(list), []
stream = (get(k=k) for k in range(3))"""
GLOBALS = {
    "int": ("x", "y", "z"),
    "str": ("text",),
    "list": ("xs", "ys"),
    "dict": ("table",),
    "set": ("seen",),
    "row": ("record",),
}
RESULT = """\
return [x, y, z, text, xs, ys, list(table.items()), sorted(seen), record, log,
        list(counts.items()), list(groups.items())]"""

# The share of programs that have each feature.
FEATURES = {"writes": 0.55, "try": 0.6, "finally": 0.7, "early": 0.25, "exits": 0.2, "risk": 0.1}


@dataclass(frozen=True)
class Program:
    source: str
    # It may stop before reads that were started for it, without ending in an error.
    may_stop_early: bool


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.name_count = 0
        self.used_features: set[str] = set()

    def program(self) -> Program:
        features = [name for name, share in FEATURES.items() if self.random.random() < share]
        scope = Scope(GLOBALS, GLOBALS, frozenset(features))
        parts = [self.fill(PRELUDE, scope, 0)]
        for index in range(self.random.randrange(4)):
            kind = self.random.choice(["function", "function", "generator"])
            parts.append(self.function(kind, f"{kind}{index}", scope))
            scope = scope.reading(kind, f"{kind}{index}")
        for _ in range(self.random.randint(2, 5)):
            parts.append(self.statement(scope.adding("top"), self.random.randint(1, 3)))
        may_leave_from_handler = {"try", "exits"} <= self.used_features
        may_stop_early = "early" in self.used_features or may_leave_from_handler
        return Program("\n".join([*parts, RESULT]), may_stop_early)

    def function(self, kind: str, name: str, outer: Scope) -> str:
        scope = replace(outer, assignable={}).adding(kind)
        scope = scope.assigning("int", "n").reading("int", "step").reading("list", "own")
        if kind == "generator":
            # When Python runs the `finally` of an abandoned generator is up to its collector.
            scope = scope.without("finally")
        text = self.choose(GENERATORS if kind == "generator" else FUNCTIONS, scope)
        if text.startswith("def <name>") and self.random.random() < 0.4:
            text = text.replace("\n", "\n    global x, ys\n", 1)
            scope = scope.assigning("int", "x").assigning("list", "ys")

        def part(hole: str) -> str:
            if hole == "name":
                return name
            if hole == "body":
                return self.block(scope, self.random.randrange(3))
            return self.expression("int", scope, 2) if hole == "result" else "xs"

        return substitute(text, part)

    def block(self, scope: Scope, depth: int) -> str:
        return "\n".join(self.statement(scope, depth) for _ in range(self.random.randint(1, 3)))

    def statement(self, scope: Scope, depth: int) -> str:
        is_compound = self.random.random() < [0, 0.35, 0.55, 0.8][depth]
        return self.fill(self.choose(COMPOUND if is_compound else SIMPLE, scope), scope, 2, depth)

    def expression(self, kind: str, scope: Scope, depth: int) -> str:
        templates = EXPRESSIONS[kind] if depth > 0 else EXPRESSIONS[kind][:1]
        return self.fill(self.choose(templates, scope), scope, depth - 1)

    def choose(self, templates: Sequence[Template], scope: Scope) -> str:
        while True:
            [template] = self.random.choices(templates, [each.weight for each in templates])
            if fits(template, scope):
                self.used_features.update(template.needs.split())
                return template.text

    def fill(self, text: str, scope: Scope, depth: int, block_depth: int = 0) -> str:
        names: dict[str, str] = {}

        def new_name(letter: str) -> str:
            if letter not in names:
                self.name_count += 1
                names[letter] = f"{letter}{self.name_count}"
            return names[letter]

        def part(hole: str) -> str:
            kind, *letters = hole.split("+")
            if len(kind) == 1:
                return new_name(kind)
            inner = scope
            for letter in letters:
                # Named several times, so that it is chosen often.
                inner = inner.reading("int", *[new_name(letter)] * 4)
            return self.hole(kind, inner, depth, block_depth)

        return substitute(text, part)

    def hole(self, kind: str, scope: Scope, depth: int, block_depth: int) -> str:
        match kind:
            case "digit":
                return str(self.random.randrange(10))
            case "word":
                return repr(self.random.choice(WORDS))
            case "block":
                return self.block(scope, block_depth - 1)
            case "loop":
                return self.block(scope.adding("loop"), block_depth - 1)
            case "risky":
                return self.block(scope.adding("risk"), block_depth - 1)
            case _ if kind.startswith("$"):
                return self.random.choice(scope.readable[kind[1:]])
            case _ if kind.startswith("="):
                return self.random.choice(scope.assignable[kind[1:]])
            case _:
                return self.expression(kind, scope, depth)


def fits(template: Template, scope: Scope) -> bool:
    for sign, kind in VARIABLE_HOLE.findall(template.text):
        if kind not in (scope.readable if sign == "$" else scope.assignable):
            return False
    return set(template.needs.split()) <= scope.features


def substitute(text: str, part: Callable[[str], str]) -> str:
    """Fills each hole, and indents further lines like the line that the hole is on."""
    lines = []
    for line in text.split("\n"):
        indent = line.removesuffix(line.lstrip())
        lines.append(HOLE.sub(lambda hole: part(hole[1]), line).replace("\n", "\n" + indent))
    return "\n".join(lines)
