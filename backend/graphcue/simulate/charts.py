"""What the reports' templates draw with. A report is one file of HTML and SVG, with no script and nothing fetched."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from graphcue.core.arrays import Array

# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#8c6d31", "#222222")
DASHES = ("none", "7 4", "2 3")
LEFT, RIGHT, TOP, BOTTOM = 48, 470, 12, 262  # of the plot, in a picture of 490 × 305


def styles(names: Iterable[str]) -> dict[str, dict[str, str]]:
    return {
        name: {"colour": COLOURS[place % len(COLOURS)], "dashes": DASHES[place // len(COLOURS) % len(DASHES)]}
        for place, name in enumerate(names)
    }


@dataclass
class Axis:
    title: str
    ticks: Array
    start: float
    end: float

    @classmethod
    def over(cls, title: str, values: Any, start: float, end: float) -> Self:
        """Round ticks that take in all the values."""
        known = np.array(values, float)[np.isfinite(values)]
        low, high = (known.min(), max(known.max(), known.min() + 1)) if len(known) else (0, 1)
        power = 10 ** math.floor(math.log10((high - low) / 6))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 6 >= high - low)
        return cls(title, step * np.arange(math.floor(low / step), math.ceil(high / step) + 1), start, end)

    def at(self, values: Any) -> Any:
        return np.interp(values, self.ticks[[0, -1]], [self.start, self.end]).round(1)


@dataclass
class Plot:
    x: Axis
    y: Axis

    @classmethod
    def over(cls, x_title: str, xs: Any, y_title: str, ys: Any) -> Self:
        return cls(Axis.over(x_title, xs, LEFT, RIGHT), Axis.over(y_title, ys, BOTTOM, TOP))

    def points(self, xs: Any, ys: Any) -> list[tuple[float, float]]:
        return [(x, y) for x, y in zip(self.x.at(xs), self.y.at(ys)) if np.isfinite(x + y)]


def curves(x_title: str, xs: Any, y_title: str, lines: dict[str, tuple[Array, Array]]) -> dict[str, Any]:
    """Lines with bands, from each name's means and margins of error, as shares."""
    bands = {name: 100 * np.r_[mean - error, (mean + error)[::-1]].clip(0, 1) for name, (mean, error) in lines.items()}
    plot = Plot.over(x_title, xs, y_title, list(bands.values()))
    return {
        "plot": plot,
        "lines": {name: plot.points(xs, 100 * mean) for name, (mean, _) in lines.items()},
        "bands": {name: plot.points([*xs, *xs[::-1]], band) for name, band in bands.items()},
    }


def _figure(value: float | None, digits: int = 1, scale: float = 1) -> str:
    return "–" if value is None or math.isnan(value) else f"{value * scale:.{digits}f}"


def render(template: str, **values: Any) -> str:
    pages = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters |= {"figure": _figure, "percent": lambda value: _figure(value, scale=100)}
    pages.filters["path"] = lambda points: " ".join(f"{x},{y}" for x, y in points)
    return pages.get_template(template).render(**values)
