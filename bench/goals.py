"""The figures that have a goal, as a table and as a plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from table import print_table


@dataclass(frozen=True)
class Goal:
    name: str
    value: float
    bound: float
    is_ceiling: bool = False

    @property
    def is_met(self) -> bool:
        return self.value <= self.bound if self.is_ceiling else self.value >= self.bound


def print_goals(goals: Sequence[Goal]) -> None:
    rows = [
        [
            each.name,
            f"{each.value:.2f}",
            f"{'≤' if each.is_ceiling else '≥'} {each.bound:g}",
            "yes" if each.is_met else "no",
        ]
        for each in goals
    ]
    print_table(["figure", "measured", "goal", "met"], rows)


def plot_goals(goals: Sequence[Goal], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    groups = [[each for each in goals if each.is_ceiling == is_ceiling] for is_ceiling in (False, True)]
    groups = [group for group in groups if group]
    figure = Figure(figsize=(9, 1.2 + 0.25 * len(goals)), layout="constrained")
    figure.suptitle(title)
    panels = figure.subplots(len(groups), squeeze=False, height_ratios=list(map(len, groups)))
    for (axes,), group in zip(panels, groups, strict=True):
        places = range(len(group))
        colours = ["#2f5fd0" if each.is_met else "#d68a10" for each in group]
        bars = axes.barh(
            places, [each.value for each in group], color=colours, tick_label=[each.name for each in group]
        )
        axes.bar_label(bars, fmt="%.2f", label_type="center", color="white", fontsize=8)
        axes.scatter([each.bound for each in group], places, marker="|", s=220, color="black", zorder=3)
        axes.set_xlabel(f"{'less' if group[0].is_ceiling else 'more'} is better; a line marks the goal, orange a miss")
        axes.set_ylim(len(group) - 0.4, -0.6)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
