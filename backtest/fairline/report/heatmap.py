"""A grid of coloured cells."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np

from fairline.report.charts import WIDTH, chart
from fairline.report.formats import shorten
from fairline.report.palette import INK, PALETTE
from fairline.report.parts import Figure
from fairline.support.arrays import Floats

RISING = mpl.colors.LinearSegmentedColormap.from_list("rising", ["#f3f8fb", PALETTE[0]])
TWO_SIDED = mpl.colors.LinearSegmentedColormap.from_list("two", [PALETTE[1], "#f7f7f7", PALETTE[0]])
MOST_UPRIGHT = 8
SMALLEST_UPRIGHT = 7.0
"""In points. Labels that would have to be smaller are turned instead."""


def heatmap(
    title: str,
    how_to_read: str,
    x: tuple[str, Sequence[str]],
    y: tuple[str, Sequence[str]],
    shades: Floats,
    texts: Sequence[Sequence[str]],
    *,
    two_sided: bool = False,
) -> Figure:
    """`x` and `y` are an axis's name and its labels. `shades` run from 0 to 1, or are NaN."""
    across, down = ([shorten(label, 16) for label in labels] for _, labels in (x, y))
    size = 9.0 if max(shades.shape) <= MOST_UPRIGHT else min(8.0, 190 / max(shades.shape))
    letter = size / 110
    left = 0.45 + letter * max(map(len, down))
    cell = (WIDTH - left - 0.2) / len(across)
    upright_size = min(size, 115 * cell / max(map(len, across)))
    crowded = len(across) > MOST_UPRIGHT
    turned = crowded or upright_size < SMALLEST_UPRIGHT
    height = 4.2 if crowded else 2.6
    below = letter * max(map(len, across)) if turned else 0.0
    with chart(title, how_to_read, x[0], y[0], height=height + below, left=left) as drawing:
        axes, colours = drawing.axes, TWO_SIDED if two_sided else RISING
        edges = (np.arange(count + 1) - 0.5 for count in shades.shape[::-1])
        axes.pcolormesh(*edges, np.ma.masked_invalid(shades), cmap=colours, vmin=0, vmax=1)
        for (row, column), shade in np.ndenumerate(shades):
            dark = abs(shade - 0.5) > 0.4 if two_sided else shade > 0.75
            style = {"color": "white" if dark else INK, "size": size * (0.85 if crowded else 1)}
            if texts and texts[row][column]:
                axes.text(column, row, texts[row][column], style, ha="center", va="center")
        # Turned labels go inside the plot's own height, whose margins are fixed.
        axes.set_ylim(len(down) - 0.5 + len(down) * below / height, -0.5)
        axes.set_yticks(range(len(down)), down, size=size)
        if turned:
            axes.set_xticks([])
            for column, label in enumerate(across):
                axes.text(
                    column, len(down) - 0.3, label, size=size, rotation=90, ha="center", va="top"
                )
        else:
            axes.set_xticks(range(len(across)), across, size=upright_size)
        axes.grid(False)
        axes.spines[:].set_visible(False)
    return drawing.figure
