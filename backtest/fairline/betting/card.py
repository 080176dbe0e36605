"""The card: what anyone knows of the matches beforehand, and the names of what can be bet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from fairline.data.matches import MATCH_COLUMNS, Matches
from fairline.data.quotes import as_times, selections_in
from fairline.markets.kinds import MARKETS, Market
from fairline.markets.sports import SPORTS
from fairline.support.arrays import Floats, Ints
from fairline.support.memo import remembered

MARKET_CODES = {name: code for code, name in enumerate(MARKETS)}
USUAL_SELECTIONS = [
    name
    for market in MARKETS.values()
    for sport in SPORTS.values()
    for name in market.as_offered(sport).selections
]


@dataclass(frozen=True, eq=False)
class Card:
    """It holds no result and no price, so staking rules may have it."""

    fixtures: pl.DataFrame
    """A row for each match, of its pre-match columns."""
    statistic: str
    markets: tuple[Market, ...]
    """As offered, by `MARKET_CODES`. A bet's `selection` is a position in its market's."""
    books: tuple[str, ...]
    selections: tuple[str, ...]
    """Every selection of any market and statistic in the data."""

    def labels(
        self, market: Ints, selection: Ints, line: Floats, as_text: bool = False
    ) -> list[pl.Series]:
        """`market`, `line` and `selection` as users see them. Each selection has its own line."""
        signs, codes = self._by_selection
        return [
            named("market", market, list(MARKETS), as_text),
            pl.Series("line", signs[market, selection] * line + 0.0, nan_to_null=True),
            named("selection", codes[market, selection], self.selections, as_text),
        ]

    def selection_names(self, market: Ints, selection: Ints) -> pl.Series:
        """As text, and null for -1."""
        names = named("", self._by_selection[1][market, selection], self.selections, as_text=True)
        return names.set(pl.Series(selection < 0), None)

    def match_columns(self, match: Ints, decided_at: Ints) -> pl.DataFrame:
        return self.fixtures[MATCH_COLUMNS][match].hstack([as_times(decided_at, "decided_at")])

    def is_one_of(self, names: Sequence[str]) -> np.ndarray:
        """[market, selection]: whether it has one of these names."""
        codes = [at for at, name in enumerate(self.selections) if name in names]
        return np.isin(self._by_selection[1], codes)

    @cached_property
    def _by_selection(self) -> tuple[Floats, Ints]:
        """[market, selection]: the sign of its line (NaN without one), and its name's position."""
        shape = len(self.markets), max(len(market.selections) for market in self.markets)
        signs, codes = np.full(shape, np.nan), np.zeros(shape, np.uint32)
        position = {name: at for at, name in enumerate(self.selections)}
        for code, market in enumerate(self.markets):
            for at, name in enumerate(market.selections):
                signs[code, at] = market.line_sign(name) if market.has_line else np.nan
                codes[code, at] = position[name]
        return signs, codes


@remembered
def card_of(matches: Matches) -> Card:
    quoted = [name for table in matches.quote_tables.values() for name in selections_in(table)]
    before = matches.before
    return Card(
        before[[name for name in before.columns if name not in ("pool", "decided_at")]],
        matches.statistic,
        tuple(map(matches.market, MARKETS)),
        matches.books,
        tuple(dict.fromkeys([*USUAL_SELECTIONS, *quoted])),
    )


@lru_cache(maxsize=64)
def _vocabulary(names: tuple[str, ...], as_text: bool) -> pl.Series:
    return pl.Series(names, dtype=pl.String if as_text else pl.Enum(names))


def named(name: str, codes: Ints, names: Sequence[str], as_text: bool = False) -> pl.Series:
    """An Enum or text column from positions in `names`."""
    return _vocabulary(tuple(names), as_text)[codes].alias(name)


def no_push_probability(chances: Floats) -> Floats:
    """From [..., winning or losing share]. Its reciprocal is the fair odds."""
    with np.errstate(invalid="ignore"):
        return chances[..., 0] / (chances[..., 0] + chances[..., 1])
