"""Which histories belong to which use of a weight. A graph cannot say: Dynamo runs one graph on many weights."""

import itertools
import warnings
import weakref
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from .._trace import Location
from .history import History
from .weights import Weight


@dataclass(frozen=True)
class Site:
    """Where a graph uses a weight. It is the same when the graph is compiled again."""

    location: Location
    repeat: int  # How often the graph has used this weight at this line before.


def _nothing() -> None:
    """Stands for a weak reference whose object is gone."""


@dataclass(eq=False)
class Use:
    name: str | None
    shape: tuple[int, ...] | None
    histories: dict[str, History] = field(default_factory=dict)
    # It came from load_state_dict, and no call has had it since.
    is_loaded: bool = False
    weight: Callable[[], Weight | None] = _nothing
    # The forward calls whose backward has yet to run.
    open_calls: weakref.WeakSet[object] = field(default_factory=weakref.WeakSet)
    # Unless its weight is a parameter: where a new tensor may take it over, and when one last did.
    heritable_at: set[Site] = field(default_factory=set)
    turn: int = 0

    def current_name(self) -> str | None:
        weight = self.weight()
        return weight.names[0] if weight and weight.names else self.name

    def check_shape(self, shape: tuple[int, ...] | None) -> None:
        if self.shape is not None and shape is not None and self.shape != shape:
            which = repr(self.name) if self.name else "an unnamed weight, counted in order of first use,"
            raise ValueError(f"the loaded state of {which} is for the shape {list(self.shape)}, not {list(shape)}")


class State:
    def __init__(self, limits: dict[str, float], history_length: int) -> None:
        self.limits = limits
        self.history_length = history_length
        self.uses: list[Use] = []  # In order of first use.
        self.has_warned = False
        self._known: weakref.WeakKeyDictionary[Weight, dict[Site, Use]] = weakref.WeakKeyDictionary()
        self._turns = itertools.count(1)

    def find(self, wanted: Sequence[tuple[Weight, Site]], is_training: bool) -> list[Use]:
        """The uses in one call of a graph. No two are the same."""
        found: dict[Use, int] = {}
        for index, (weight, site) in enumerate(wanted):
            use = self._known.get(weight, {}).get(site)
            if use and use.weight() is weight:
                found.setdefault(use, index)
                use.is_loaded = False
        for index in sorted(set(range(len(wanted))).difference(found.values())):
            weight, site = wanted[index]
            use = self._choose(weight, site, found, is_training)
            found[use] = index
            # Without a backward to wait for, a second use looks like the first one reached another way.
            if is_training:
                self._known.setdefault(weight, {})[site] = use
        return sorted(found, key=found.__getitem__)

    def _choose(self, weight: Weight, site: Site, taken: Collection[Use], is_training: bool) -> Use:
        # A use that still waits for its backward is part of the same step, so this is another one.
        free = [use for use in self.uses if use not in taken and not (is_training and use.open_calls)]
        # Another function that reaches the weight, such as one for evaluation, goes on with its scales.
        own = [use for use in free if use.weight() is weight]
        names: Sequence[str | None] = weight.names or (None,)
        loaded = [use for use in free if use.is_loaded and use.name in names]
        loaded.sort(key=lambda use: use.weight() is not None)
        # A weight that is made anew at each step, outside the graph, follows the one that it replaces.
        left = [use for use in free if site in use.heritable_at and not use.weight() and not weight.is_parameter]
        left.sort(key=lambda use: use.turn)
        use = next(itertools.chain(own, loaded, left), None) or self._start(weight, site)
        if use.is_loaded:
            use.check_shape(weight.shape)
        use.weight, use.shape, use.is_loaded, use.turn = weakref.ref(weight), weight.shape, False, next(self._turns)
        if not weight.is_parameter:
            use.heritable_at.add(site)
        return use

    def _start(self, weight: Weight, site: Site) -> Use:
        use = Use(next(iter(weight.names), None), weight.shape)
        if not self.has_warned and (unused := next((each for each in self.uses if each.is_loaded), None)):
            self.has_warned = True
            lacks, has = (repr(each.name) if each.name else "an unnamed weight" for each in (use, unused))
            message = (
                f"{site.location}: the state that Halfulp's recipe loaded has no entry for {lacks}, whose scales "
                f"start at 1. It has an unused one for {has}; call halfulp.name_weights as the run that saved it did."
            )
            warnings.warn_explicit(message, UserWarning, site.location.file, site.location.line)
        # What a parameter that is gone has left would be loaded in place of its successor's.
        self.uses = [each for each in self.uses if each.weight() or each.is_loaded or each.heritable_at]
        self.uses.append(use)
        return use
