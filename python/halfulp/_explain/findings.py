"""All that one call showed, and the ways of arranging it that the text and the page share."""

import functools
import linecache
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TypeVar

from .facts import Fact, Json, facts_of, resolve
from .recording import Eager, Recording

Key = TypeVar("Key", bound=Hashable)
Line = tuple[str | None, int]


def group(facts: Iterable[Fact], key: Callable[[Fact], Key]) -> dict[Key, list[Fact]]:
    groups: dict[Key, list[Fact]] = {}
    for fact in facts:
        groups.setdefault(key(fact), []).append(fact)
    return groups


def fold_module(path: str) -> str:
    """`layers.*.mlp` for `layers.7.mlp`."""
    return ".".join("*" if step.isdigit() else step for step in path.split("."))


@dataclass(frozen=True)
class Fold:
    """Facts that are alike, such as one op in every layer."""

    facts: list[Fact]

    @functools.cached_property
    def worst(self) -> Fact:
        return max(self.facts, key=lambda fact: fact.harm)

    @property
    def bytes(self) -> int:
        return sum(fact.bytes or 0 for fact in self.facts)

    @property
    def module(self) -> str:
        return summarize_modules(self.facts)


def fold(facts: Iterable[Fact], by_module: bool = False) -> list[Fold]:
    """With `by_module`, only the numbers in the paths may differ. Without, saved tensors' shapes may too."""

    def key(fact: Fact) -> Hashable:
        types = fact.format if fact.kind == "saved" and not by_module else fact.types
        return fact.file, fact.line, by_module and fold_module(fact.module), fact.phase, fact.name, types, fact.why

    return list(map(Fold, group(facts, key).values()))


def summarize_modules(facts: Iterable[Fact]) -> str:
    """Such as `layers.*.mlp.{up, down}`."""
    paths = list(dict.fromkeys(fact.module for fact in facts if fact.module))
    if len(paths) == 1:
        return paths[0]
    parents: dict[str, dict[str, None]] = {}
    for path in map(fold_module, paths):
        parent, dot, name = path.rpartition(".")
        parents.setdefault(parent + dot, {})[name] = None
    return ", ".join(
        parent + (f"{{{', '.join(names)}}}" if len(names) > 1 else next(iter(names)))
        for parent, names in parents.items()
    )


def _read_line(file: str, line: int) -> str:
    # The IR holds a byte of a file's name that is not UTF-8 as an escape.
    path = re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda found: chr(int(found[1], 16)), file)
    try:
        return linecache.getline(path, line).strip()
    except (OSError, SyntaxError, ValueError):
        return ""


@dataclass
class Findings:
    name: str
    target: str | None
    options: dict[str, object]
    # What backward started from.
    seed: str | None
    functions: list[Json]
    facts_by_function: list[list[Fact]]
    eager: list[Eager]
    facts: list[Fact] = field(init=False)
    # Read at once, since the files may change.
    source: dict[Line, str] = field(init=False)

    def __post_init__(self) -> None:
        self.facts = [fact for facts in self.facts_by_function for fact in facts]
        lines = {(each.file, each.line) for each in self.facts} | {(each.file, each.line) for each in self.eager}
        self.source = {(file, line): _read_line(file, line) if file else "" for file, line in lines}
        self._names = Counter(PurePath(file).name for file in {file for file, _ in lines} if file)

    def place(self, file: str | None, line: int) -> str:
        """With no more of the file's path than tells it from the others."""
        if not file:
            return "(no location)"
        name = PurePath(file).name
        return f"{name if self._names[name] == 1 else file}:{line}"

    def worst(self) -> list[Fold]:
        folds = fold((fact for fact in self.facts if fact.measured), by_module=True)
        return sorted(folds, key=lambda each: each.worst.harm, reverse=True)

    def saved(self) -> list[Fold]:
        """The largest first, and those that cost nothing last."""
        folds = fold((fact for fact in self.facts if fact.kind == "saved"), by_module=True)
        return sorted(folds, key=lambda each: (each.worst.is_free, -each.bytes))

    def lines(self) -> dict[Line, list[Fact]]:
        """By file, in the order in which the call reached those, and then by number."""
        files = list(dict.fromkeys(fact.file for fact in self.facts))
        lines = group(self.facts, lambda fact: (fact.file, fact.line))
        return dict(sorted(lines.items(), key=lambda item: (files.index(item[0][0]), item[0][1])))


def _as_data(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _as_data(each) for key, each in value.items()}
    return value if isinstance(value, str | int | None) else str(value)


def gather(name: str, options: Mapping[str, object], seed: str | None, recording: Recording) -> Findings:
    """The result holds no tensor and no model."""
    pairs = [(run, resolve(run, function)) for run in recording.runs for function in run.report["functions"]]
    numbers = {run: number for number, run in enumerate(recording.runs)}
    return Findings(
        name=name,
        target=recording.runs[0].report["target"] if recording.runs else None,
        options={key: _as_data(value) for key, value in options.items()},
        seed=seed,
        functions=[{"graph": numbers[run], **function} for run, function in pairs],
        facts_by_function=[facts_of(run, function) for run, function in pairs],
        eager=list(recording.eager),
    )
