"""Tools whose answers depend on their arguments and, in most worlds, on every write so far."""

from collections.abc import Callable
from random import Random

MOST_CALLS = 150
WORDS = ["red", "Green", "blue sky", "a,b", "", " x ", "42", "naïve"]
WRITES = ["put", "charge"]
READS = ["get", "solo", "flaky", "item", "raw", "ls", "page"]


class TooLong(BaseException):
    """Ends a program that is too long for a quick test. No handler catches it."""


class World:
    """Answers calls, and logs each with its answer."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        # Writes do not change what reads give, so a rehearsal can predict those.
        self.is_steady = seed % 3 == 0
        self.writes: list[int] = []
        self.log: list[dict[str, object]] = []
        # A jump out of a `finally` can swallow `TooLong`.
        self.is_cut_short = False

    def tools(self) -> dict[str, Callable[..., object]]:
        return {name: self.tool(name) for name in READS + WRITES}

    def tool(self, name: str) -> Callable[..., object]:
        return lambda k, cursor=0: self.call(name, k, cursor)

    def call(self, tool: str, k: int, cursor: int) -> object:
        if len(self.log) == MOST_CALLS:
            self.is_cut_short = True
            raise TooLong
        call = {"tool": tool, "k": k, "cursor": cursor, "writes_before": len(self.writes)}
        writes_seen = [] if self.is_steady and tool in READS else self.writes
        chance = f"{self.seed} {tool} {k} {cursor} {writes_seen}"
        if tool in ("flaky", "charge") and Random(chance + " fails").random() < 0.35:
            message = f"{tool} refused {k}"
            self.log.append({"call": call, "answer": {"Err": message}})
            raise Exception(message)
        if tool in WRITES:
            self.writes.append(k)
        self.log.append({"call": call, "answer": {"Ok": answer(tool, cursor, Random(chance))}})
        # A copy of its own, which the program may change.
        return answer(tool, cursor, Random(chance))


def answer(tool: str, cursor: int, random: Random) -> object:
    numbers = [random.randrange(20) for _ in range(random.randrange(5))]
    if tool == "ls":
        return numbers
    if tool == "page":
        has_more = cursor < 3 and random.random() < 0.7
        return {"rows": numbers, "next": cursor + 1 if has_more else None}
    if tool in ("item", "raw"):
        return {"id": random.randrange(20), "name": random.choice(WORDS), "tags": numbers}
    return random.randrange(20)
