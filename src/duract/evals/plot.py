"""Draws the scores of several reports side by side."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from duract.errors import MissingExtra, UsageError
from duract.evals.report import Report
from duract.evals.scoring import as_percent

FORMATS = (".png", ".svg", ".pdf")


def check(path: Path) -> None:
    """Says now, rather than after a long evaluation, if the plot could not be drawn."""
    if not find_spec("matplotlib"):
        raise MissingExtra("A plot", "plot")
    if path.suffix.lower() not in FORMATS:
        raise UsageError(f"Cannot draw {path}. End its name in one of {', '.join(FORMATS)}.")


def plot(reports: Sequence[Report], path: Path) -> None:
    """Bars for exact match and F1, with their 95% intervals."""
    check(path)
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 1.3 + 0.55 * len(reports)), layout="constrained")
    axes = figure.subplots()
    series = {
        "Exact match": (-0.2, "#8fb8de", [(each.em, *each.em_interval) for each in reports]),
        "F1": (0.2, "#e8a15c", [(each.f1, *each.f1_interval) for each in reports]),
    }
    for label, (offset, colour, scores) in series.items():
        below = [100 * max(mean - low, 0) for mean, low, _ in scores]
        above = [100 * max(high - mean, 0) for mean, _, high in scores]
        bars = axes.barh(
            [row + offset for row in range(len(reports))],
            [100 * mean for mean, _, _ in scores],
            height=0.38,
            color=colour,
            label=label,
            xerr=[below, above],
            error_kw={"ecolor": "#444444", "elinewidth": 1, "capsize": 2},
        )
        axes.bar_label(bars, [as_percent(*score) for score in scores], padding=4, fontsize=9)
    names = [f"{report.name}\nn = {len(report.outcomes)}" for report in reports]
    axes.set_yticks(range(len(reports)), names, parse_math=False)
    axes.invert_yaxis()
    axes.margins(x=0.2)
    axes.set_xlim(left=0)
    axes.set_xlabel("Percent, with 95% interval")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    figure.savefig(path, dpi=130)
