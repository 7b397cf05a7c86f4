"""What generated code may use at one place, and the templates that it is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self


@dataclass(frozen=True)
class Template:
    """Python text with holes, each a word in angle brackets such as `<int>`."""

    text: str
    weight: float = 1
    # Each of these must be among the scope's features.
    needs: str = ""


@dataclass(frozen=True)
class Scope:
    # By type, the variables that are sure to be bound, and those that may be assigned.
    readable: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    assignable: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    features: frozenset[str] = frozenset()

    def reading(self, kind: str, *names: str) -> Self:
        return replace(self, readable={**self.readable, kind: self.readable.get(kind, ()) + names})

    def assigning(self, kind: str, *names: str) -> Self:
        assignable = {**self.assignable, kind: self.assignable.get(kind, ()) + names}
        return replace(self.reading(kind, *names), assignable=assignable)

    def adding(self, *features: str) -> Self:
        return replace(self, features=self.features | set(features))

    def without(self, *features: str) -> Self:
        return replace(self, features=self.features - set(features))
