"""Which recipe a weight gets, by the options `recipe` and `recipe_for`."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from .._trace import Location
from .recipe import Recipe, state_of
from .weights import Weight, known_names


class _GivenByName:
    """A recipe that options only name needs a home for its state, which outlasts any one graph.

    Dynamo shares graphs between equal options, so all of them share one recipe. After `torch.compiler.reset()`, new
    options get a new one, and functions that were compiled before keep theirs.
    """

    def __init__(self) -> None:
        self._current: dict[str, Recipe] = {}
        # By id. Each dict is kept, so that its id stays its own.
        self._of_options: dict[tuple[int, str], tuple[Mapping[str, Any], Recipe]] = {}

    def get(self, name: str, options: Mapping[str, Any]) -> Recipe:
        recipe = Recipe(name)
        if state_of(recipe) is None:
            return recipe
        return self._of_options.setdefault((id(options), name), (options, self._current.setdefault(name, recipe)))[1]

    def reset(self) -> None:
        self._current.clear()


given_by_name = _GivenByName()


def check_globs(recipe_for: Mapping[str, Recipe | None]) -> None:
    names = known_names() if recipe_for else set()
    for glob in recipe_for:
        if not names:
            raise ValueError(f"the glob {glob!r} in 'recipe_for' needs names; call halfulp.name_weights(model) first")
        if not any(fnmatchcase(name, glob) for name in names):
            raise ValueError(
                f"the glob {glob!r} in 'recipe_for' matches no named weight. It must match the whole of a name that "
                f"halfulp.name_weights has recorded, such as {max(sorted(names), key=len)!r}"
            )


class Assignment:
    def __init__(self, default: Recipe | None, recipe_for: Mapping[str, Recipe | None]) -> None:
        self._default, self._recipe_for = default, recipe_for
        self._by_names: dict[tuple[str, ...], Recipe | None] = {}

    def recipe_of(self, weight: Weight, location: Location) -> Recipe | None:
        names = tuple(weight.names)
        if self._recipe_for and weight.is_parameter and not names:
            raise ValueError(
                f"{location}: this weight has no name for the globs of 'recipe_for' to match; "
                "call halfulp.name_weights(model) on the model that holds it"
            )
        if names not in self._by_names:
            self._by_names[names] = self._match(names, location)
        return self._by_names[names]

    def _match(self, names: tuple[str, ...], location: Location) -> Recipe | None:
        """A glob yields to one whose text it matches. Their order cannot decide, since Dynamo does not compare it."""
        globs = [glob for glob in self._recipe_for if any(fnmatchcase(name, glob) for name in names)]
        narrowest = [
            glob for glob in globs if not any(fnmatchcase(each, glob) and not fnmatchcase(glob, each) for each in globs)
        ]
        for glob in narrowest[1:]:
            if self._recipe_for[glob] != self._recipe_for[narrowest[0]]:
                raise ValueError(
                    f"{location}: the globs {narrowest[0]!r} and {glob!r} in 'recipe_for' contradict each other "
                    f"on the weight {' = '.join(names)}"
                )
        return self._recipe_for[narrowest[0]] if narrowest else self._default
