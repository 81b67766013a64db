"""Which histories belong to which use of a weight. A graph cannot say: Dynamo runs one graph on many weights."""

import contextlib
import copy
import itertools
import os
import warnings
import weakref
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from .._trace import Location
from .history import History
from .ranks import Ranks
from .weights import Weight


@dataclass(frozen=True)
class Site:
    """Where a graph uses a weight. It is the same when the graph is compiled again."""

    location: Location
    repeat: int  # How often the graph has used this weight at this line before.

    def __str__(self) -> str:
        """Without folders, so that it holds on another machine too."""
        return f"{os.path.basename(self.location.file)}:{self.location.line}:{self.repeat}"


def nobody() -> None:
    """Stands for a weak reference whose object is gone."""


@dataclass(eq=False)
class Use:
    name: str | None
    shape: tuple[int, ...] | None
    sites: set[str]
    histories: dict[str, History] = field(default_factory=dict)
    # It came from load_state_dict, and no call with gradients has claimed it. A call without them only borrows it.
    is_loaded: bool = False
    was_trained: bool = False  # As it was loaded.
    weight: Callable[[], Weight | None] = nobody
    turn: int = 0  # When it was last given to a weight.
    outlives_weight: bool = False
    # The forward calls whose backward has yet to end, and whether there has been one that has no backward.
    open_calls: weakref.WeakSet[object] = field(default_factory=weakref.WeakSet)
    lacks_backward: bool = False
    last_site: Site | None = None  # Of the latest call with gradients.

    def current_name(self) -> str | None:
        weight = self.weight()
        return weight.names[0] if weight and weight.names else self.name

    def check_shape(self, shape: tuple[int, ...] | None) -> None:
        if self.shape is not None and shape is not None and self.shape != shape:
            which = repr(self.name) if self.name else "an unnamed weight, counted in order of first use,"
            raise ValueError(f"the loaded state of {which} is for the shape {list(self.shape)}, not {list(shape)}")


class State:
    def __init__(self, limits: dict[str, float], history_length: int, ranks: Ranks | None) -> None:
        self.limits = limits
        self.history_length = history_length
        self.ranks = ranks  # None if each process keeps its own amaxes.
        self.uses: list[Use] = []  # In order of first use.
        self._has_warned = False
        self._known: weakref.WeakKeyDictionary[Weight, dict[Site, Use]] = weakref.WeakKeyDictionary()
        self._turns = itertools.count(1)

    def restart(self, loaded: list[Use]) -> None:
        self.uses, self._has_warned = loaded, False
        self._known.clear()

    @contextlib.contextmanager
    def on_trial(self) -> Iterator[None]:
        """Calls made inside go on from the present scales, wait for no other rank, and leave no trace."""
        before = dict(vars(self))
        known = [use for sites in self._known.values() for use in sites.values()]
        copies = {
            use: replace(
                use, sites=set(use.sites), histories=copy.deepcopy(use.histories), open_calls=weakref.WeakSet()
            )
            for use in {*self.uses, *known}
        }
        self.uses, self.ranks = [copies[use] for use in self.uses], None
        self._known = weakref.WeakKeyDictionary(
            {weight: {site: copies[use] for site, use in sites.items()} for weight, sites in self._known.items()}
        )
        try:
            yield
        finally:
            vars(self).update(before)

    def find(self, wanted: Sequence[tuple[Weight, Site]], is_training: bool) -> list[Use]:
        """The uses in one call of a graph. No two are the same."""
        found: dict[Use, int] = {}
        for index, (weight, site) in enumerate(wanted):
            use = self._known.get(weight, {}).get(site)
            if not use or use.weight() is not weight or (is_training and use.is_loaded):
                continue
            if use in found or (is_training and use.open_calls and use.last_site != site):
                # Two sites that were taken for two ways to one use have now met in one step.
                use.sites.discard(str(site))
                del self._known[weight][site]
            else:
                found[use] = index
        for index in sorted(set(range(len(wanted))).difference(found.values())):
            weight, site = wanted[index]
            use = self._choose(weight, str(site), found, is_training) or self._start(weight, site)
            self._give(use, weight, site, is_training)
            found[use] = index
        if is_training:
            for use, index in found.items():
                use.last_site = wanted[index][1]
        return sorted(found, key=found.__getitem__)

    def _choose(self, weight: Weight, site: str, taken: Collection[Use], is_training: bool) -> Use | None:
        """In training, a use whose step is not over is not free: this is then another use in that step."""
        free = [use for use in self.uses if use not in taken and not (is_training and use.open_calls)]
        names: Sequence[str | None] = weight.names or (None,)

        def rank(use: Use) -> tuple[int, ...]:
            # One name may stand for several weights: those of a model and of its average, or all unnamed ones.
            fit = site not in use.sites, use.weight() is not weight
            return (not use.was_trained, *fit) if is_training else (*fit, use.turn)

        loaded = min((use for use in free if use.is_loaded and use.name in names), key=rank, default=None)
        if loaded and site in loaded.sites:
            return loaded
        # Another function that reaches the weight, such as one for evaluation, goes on with its scales.
        for use in free:
            if use.weight() is weight and not (is_training and (use.is_loaded or use.lacks_backward)):
                return use
        if loaded or weight.is_parameter:
            return loaded
        # A weight that is made anew at each step, outside the graph, follows the one that it replaces.
        left = (use for use in free if use.outlives_weight and not use.weight() and site in use.sites)
        return min(left, key=lambda use: use.turn, default=None)

    def _give(self, use: Use, weight: Weight, site: Site, is_training: bool) -> None:
        if use.is_loaded:
            use.check_shape(weight.shape)
        use.weight, use.turn, use.outlives_weight = weakref.ref(weight), next(self._turns), not weight.is_parameter
        # Without gradients a second use looks like the first one reached another way, so the guess is not kept.
        if is_training:
            use.is_loaded, use.shape = False, weight.shape
            use.sites.add(str(site))
        if str(site) in use.sites:
            self._known.setdefault(weight, {})[site] = use

    def _start(self, weight: Weight, site: Site) -> Use:
        use = Use(next(iter(weight.names), None), weight.shape, {str(site)})
        unused = next((each for each in self.uses if each.is_loaded and not each.weight()), None)
        if unused and not self._has_warned:
            self._has_warned = True
            lacks, has = (repr(each.name) if each.name else "an unnamed weight" for each in (use, unused))
            message = (
                f"{site.location}: the state that Halfulp's recipe loaded has no entry for {lacks}, whose scales "
                f"start at 1. It has an unused one for {has}; call halfulp.name_weights as the run that saved it did."
            )
            warnings.warn_explicit(message, UserWarning, site.location.file, site.location.line)
        # What a parameter that is gone has left would be loaded in place of its successor's.
        self.uses = [each for each in self.uses if each.weight() or each.is_loaded or each.outlives_weight]
        self.uses.append(use)
        return use
