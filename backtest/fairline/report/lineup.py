"""The strategies on a page: their colours, and which of many get figures of their own."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any

from fairline.evidence.summary import Evidence
from fairline.evidence.verdict import FEWEST_BETS, FEWEST_WEEKS
from fairline.report.charts import Chart, intervals
from fairline.report.formats import plain
from fairline.report.palette import FAINT, GREY, INK, PALETTE, colours
from fairline.report.parts import Column, Figure, Part, Section, Table, Text

STRATEGY = Column("strategy", "Strategy")

_VERDICT_ORDER = ["edge", "inconclusive", "no_edge"]


class Lineup:
    def __init__(self, strategies: Sequence[Evidence], seed: int) -> None:
        self.all = strategies
        self.seed = seed
        self.featured = leaders(strategies)
        self.colours = colours(strategy.name for strategy in self.featured)
        self.swatches = {plain(strategy.name): self.colour(strategy) for strategy in strategies}
        self.betting = [strategy for strategy in strategies if len(strategy.returns)]
        self.charted = [own for own in self.betting if not is_thin(own)] or self.betting
        """A few lucky bets would set the scale for all."""
        self.is_named = True
        """Whether tables and legends must say which strategy they mean."""

    def only(self, strategy: Evidence, *, drawn: bool) -> "Lineup":
        """For a view of one strategy, in the same colour, or of their portfolio, in ink."""
        is_portfolio = strategy not in self.all
        alone = copy(self)
        alone.all, alone.is_named = [strategy], False
        alone.featured = [strategy] if drawn and (is_portfolio or strategy in self.featured) else []
        alone.betting = alone.charted = [strategy] if len(strategy.returns) else []
        alone.colours = {strategy.name: INK} if is_portfolio else self.colours
        return alone

    def colour(self, strategy: Evidence) -> str:
        return self.colours.get(strategy.name, GREY)

    def note(self) -> list[Part]:
        if len(self.featured) == len(self.all):
            return []
        return [
            Text(
                f"The {len(self.featured)} leading strategies, by verdict and then CLV, have a "
                "colour, figures of their own and tests against each other. The others are grey."
            )
        ]

    def table(
        self,
        columns: Sequence[Column],
        rows: Iterable[tuple[Evidence, dict[str, Any]]],
        title: str = "",
        note: str = "",
    ) -> Table:
        named = [{**row, "strategy": strategy.name} for strategy, row in rows]
        return Table([*[STRATEGY] * self.is_named, *columns], named, title, note, self.swatches)

    def lines(self, drawing: Chart, series: Iterable[tuple[Evidence, Any, Any]]) -> None:
        """Draw each (strategy, x, y)."""
        for strategy, x, y in series:
            if strategy.name in self.colours:
                drawing.line(x, y, self.colour(strategy), strategy.name * self.is_named)
            else:
                drawing.line(x, y, FAINT, linewidth=0.8, zorder=1.5)

    def intervals(
        self, key: str, title: str, how_to_read: str, x: str, *, percent: bool = True
    ) -> list[Figure]:
        """A number from each summary with its interval, where there are several to compare."""
        rows = [
            (s.name, s.summary[key], s.summary[f"{key}_ci"], self.colour(s))
            for s in self.all
            if s.summary[key] is not None and (s in self.charted or not percent)
        ]
        if len(rows) < 2:
            return []
        return [intervals(title, how_to_read, x, rows, percent=percent, least_height=2.8)]

    def each(
        self, strategies: Sequence[Evidence], parts_of: Callable[[Evidence], Sequence[Part]]
    ) -> list[Part]:
        """Each strategy's own parts, all but the first folded away."""
        found = [(s.name, parts) for s in strategies if (parts := parts_of(s))]
        if len(self.all) == 1:
            return [part for _, parts in found for part in parts]
        return [Section(name, parts, folded=n > 0) for n, (name, parts) in enumerate(found)]


def leaders(strategies: Sequence[Evidence]) -> list[Evidence]:
    """As many of the best as there are colours, in the order given."""
    best = sorted(strategies, key=standing)[: len(PALETTE)]
    return [strategy for strategy in strategies if strategy in best]


def standing(strategy: Evidence) -> tuple[float, ...]:
    """Best first: by verdict, then by the low end of CLV or else of ROI, then by log loss.

    Those with too few bets for a verdict come last, however well they did.
    """
    own = strategy.summary
    low = (own["clv_ci"] or own["flat_roi_ci"] or [-1e9])[0]
    verdict = _VERDICT_ORDER.index(own["verdict"])
    if is_thin(strategy):
        return 1, -len(strategy.returns), 0, own.get("log_loss") or 1e9
    return 0, verdict, -low, own.get("log_loss") or 1e9


def is_thin(strategy: Evidence) -> bool:
    """Whether it has too few bets for a verdict."""
    weeks = strategy.returns.bets["week"]
    return len(weeks) < FEWEST_BETS or weeks.n_unique() < FEWEST_WEEKS
