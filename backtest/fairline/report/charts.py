"""The one figure style. Margins are fixed and text stays text, so a figure is drawn only once."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter

from fairline.report.formats import shorten, shorten_all
from fairline.report.palette import GREY, INK
from fairline.report.parts import Figure
from fairline.support.arrays import Floats, Ints

WIDTH = 5.4
MOST_POINTS = 400
LEGEND_ROW = 0.21

# Matplotlib writes six decimals; one is finer than any screen, and makes a page much smaller.
_LINE_TO = re.compile(r"\nL (\d+\.\d)\d* (\d+\.\d)\d* ")
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fairline",
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": INK,
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9.5,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "figure.facecolor": "white",
    "axes.facecolor": "white",
    "axes.edgecolor": "#c3c9d1",
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.xmargin": 0.02,
    "grid.color": "#e9ecf0",
    "lines.linewidth": 1.6,
    "xtick.color": "#56606c",
    "ytick.color": "#56606c",
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.size": 1,
    "ytick.major.size": 1,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


@dataclass
class Chart:
    axes: Axes
    figure: Figure
    """The part for a page, finished when the `with` block ends."""

    def __post_init__(self) -> None:
        self.entries: list[tuple[Any, str]] = []

    def label(self, artist: Any, text: str) -> None:
        """Name an artist in the legend. Unlike Matplotlib's `label`, any text will do."""
        self.entries.append((artist, text))

    def line(self, x: Any, y: Any, colour: str, label: str = "", **style: Any) -> None:
        """Draw a line, thinned if it is long."""
        x, y = np.asarray(x), np.asarray(y, dtype=np.float64)
        kept = thin(y)
        if x.dtype.kind == "M":
            dates = AutoDateLocator(minticks=3, maxticks=8)
            self.axes.xaxis.set_major_locator(dates)
            self.axes.xaxis.set_major_formatter(ConciseDateFormatter(dates))
        (artist,) = self.axes.plot(x[kept], y[kept], color=colour, **style)
        if label:
            self.label(artist, label)

    def band(self, x: Any, low: Any, high: Any, colour: str, label: str = "") -> None:
        artist = self.axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
        if label:
            self.label(artist, label)

    def zero(self) -> None:
        self.axes.axhline(0, color=GREY, linewidth=0.9)

    def percent(self, axes: str = "y") -> None:
        """Show fractions as percentages on `x`, `y` or `xy`."""
        for name in axes:
            axis = self.axes.xaxis if name == "x" else self.axes.yaxis
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value * 100, 6):zg}%"))


@contextmanager
def chart(
    title: str,
    how_to_read: str,
    x: str,
    y: str,
    *,
    height: float = 2.6,
    left: float = 0.8,
    right: float = 0.2,
) -> Iterator[Chart]:
    """Draw on `.axes` inside the block, then take `.figure`.

    `x` and `y` label the axes. `height` is the plot's, and `left` and `right` its margins, in
    inches. Pass users' text through `formats.shorten` before using it as a tick label.
    """
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws the text, with whatever font has the glyph.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas = Canvas()
        axes = canvas.add_axes((0, 0, 1, 1))
        axes.set_xlabel(shorten(x, 64))
        axes.set_ylabel(shorten(y, 44))
        axes.locator_params(nbins=6)
        drawing = Chart(axes, Figure(title, how_to_read, ""))
        yield drawing
        bottom, top = 0.55 if x else 0.32, 0.12 + LEGEND_ROW * _add_legend(canvas, drawing.entries)
        tall = bottom + height + top
        canvas.set_size_inches(WIDTH, tall)
        axes.set_position((left / WIDTH, bottom / tall, 1 - (left + right) / WIDTH, height / tall))
        # Placing the labels and the title by hand saves measuring every tick label.
        axes.xaxis.set_label_coords(0.5, -0.3 / height)
        axes.yaxis.set_label_coords((0.2 - left) / (WIDTH - left - right), 0.5)
        axes.set_title("", y=1)
        svg = io.StringIO()
        FigureCanvasSVG(canvas).print_svg(
            svg, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
        drawing.figure = Figure(title, how_to_read, _LINE_TO.sub(r"\nL \1 \2", svg.getvalue()))


def intervals(
    title: str,
    how_to_read: str,
    x: str,
    rows: Iterable[tuple[str, float, Sequence[float] | None, str]],
    *,
    percent: bool = False,
    reference: float | None = 0.0,
    least_height: float = 0.9,
) -> Figure:
    """A dot and a bar for each (name, estimate, (low, high) or None, colour), first on top."""
    names, values, bounds, colours = zip(*rows, strict=True)
    labels = shorten_all(names, 24)
    left = 0.3 + 0.08 * max(map(len, labels))
    height = max(least_height, 0.24 * len(names) + 0.2)
    with chart(title, how_to_read, x, "", height=height, left=left, right=0.3) as drawing:
        axes, places = drawing.axes, np.arange(len(names))
        low, high = np.array([pair or (np.nan, np.nan) for pair in bounds]).T
        if reference is not None:
            axes.axvline(reference, color=GREY, linewidth=0.9)
        axes.hlines(places, low, high, colors=colours, linewidth=2.2)
        axes.scatter(values, places, c=colours, s=34, zorder=3)
        axes.set_yticks(places, labels)
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.margins(x=0.06)
        axes.locator_params(axis="x", nbins=5)
        if percent:
            drawing.percent("x")
    return drawing.figure


def thin(values: Floats) -> Ints:
    """The places to draw: the ends, and each stretch's extremes, so that no dip is lost."""
    if len(values) <= MOST_POINTS:
        return np.arange(len(values))
    size = -(-2 * len(values) // MOST_POINTS)
    stretches = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    starts = np.arange(len(stretches)) * size
    extremes = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate([[0, len(values) - 1], *extremes]))


def _add_legend(canvas: Canvas, entries: list[tuple[Any, str]]) -> int:
    """Put the legend above the plot, and return how many rows it takes."""
    if not entries:
        return 0
    artists, names = zip(*entries, strict=True)
    labels = shorten_all(names)
    columns = max(2, min(4, int(WIDTH / (0.45 + 0.068 * max(map(len, labels))))))
    canvas.legend(
        artists,
        labels,
        loc="upper center",
        ncols=columns,
        borderaxespad=0,
        columnspacing=1.2,
        handlelength=1.7,
        handletextpad=0.5,
    )
    return -(-len(entries) // columns)
