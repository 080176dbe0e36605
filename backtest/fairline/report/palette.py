"""Colours that colour-blind readers can tell apart, from Okabe and Ito's and Paul Tol's sets."""

from collections.abc import Iterable
from itertools import cycle

PALETTE = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#332288",
    "#882255",
    "#999933",
    "#663300",
)
INK = "#1c2530"
GREY = "#7b8591"
FAINT = "#c3c9d1"


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name. They repeat after ten."""
    return dict(zip(names, cycle(PALETTE)))
