"""Coded markets, selections and lines as the columns that users see."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from fairline.betting.offers import Offers
from fairline.data.matches import Matches
from fairline.evidence.record import MATCH_COLUMNS
from fairline.markets.kinds import MARKETS, SCORE_BASE, score_code
from fairline.pricing.fair_prices import books_in
from fairline.support.arrays import Floats, Ints

MOST_GOALS = 20
NAMES = list(dict.fromkeys(name for market in MARKETS.values() for name in market.selections))
SCORES = [f"{home}-{away}" for home in range(MOST_GOALS) for away in range(MOST_GOALS)]
NAME_CODES = np.array(
    [[NAMES.index(name) for name in (m.selections * 3)[:3]] for m in MARKETS.values()], np.uint32
)


@lru_cache(maxsize=64)
def _vocabulary(names: tuple[str, ...], as_text: bool) -> pl.Series:
    return pl.Series(names, dtype=pl.String if as_text else pl.Enum(names))


def named(name: str, codes: Ints, names: Sequence[str], as_text: bool = False) -> pl.Series:
    """An Enum or text column from positions in `names`."""
    return _vocabulary(tuple(names), as_text).gather(codes).alias(name)


def label(market: Ints, selection: Ints, line: Floats, as_text: bool = False) -> list[pl.Series]:
    """`market`, `line` and `selection`. A handicap line becomes the selection's own."""
    markets = list(MARKETS)
    codes = NAME_CODES[market, selection]
    if (is_score := market == markets.index("correct_score")).any():
        home, away = np.minimum(np.divmod(line[is_score], SCORE_BASE), MOST_GOALS - 1)
        codes[is_score] = len(NAMES) + home * MOST_GOALS + away
    has_line = np.array([one.has_line for one in MARKETS.values()])[market]
    own = np.where((market == markets.index("handicap")) & (selection == 1), 0 - line, line)
    return [
        named("market", market, markets, as_text),
        pl.Series("line", np.where(has_line, own, np.nan), nan_to_null=True),
        named("selection", codes, NAMES + SCORES, as_text),
    ]


def unlabel(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with `market`, `selection` and `line` as they were before `label`."""
    codes = []
    for name, selection, line in frame.select("market", "selection", "line").iter_rows():
        if (score := score_code(selection)) is not None:
            selection, line = "score", score
        side = -1.0 if (name, selection) == ("handicap", "away") else 1.0
        position = MARKETS[name].selections.index(selection)
        codes.append((list(MARKETS).index(name), position, side * (line or 0) + 0.0))
    schema = {"market": pl.Int32, "selection": pl.Int32, "line": pl.Float64}
    return frame.with_columns(pl.DataFrame(codes, schema, orient="row"))


def no_push_probability(chances: Floats) -> Floats:
    """From [..., winning or losing share]. Its reciprocal is the fair odds."""
    with np.errstate(invalid="ignore"):
        return chances[..., 0] / (chances[..., 0] + chances[..., 1])


def describe_offers(matches: Matches, offers: Offers, chances: Floats) -> pl.DataFrame:
    return pl.DataFrame(
        [
            pl.Series("match", offers.match, pl.Int32),
            *label(offers.market, offers.selection, offers.line),
            named("side", offers.lay.astype(np.uint32), ["back", "lay"]),
            named("book", offers.book, books_in(matches)),
            pl.Series("odds", offers.odds),
            pl.Series("commission_rate", offers.commission_rate),
            pl.Series("probability", no_push_probability(chances)),
            pl.Series("edge", offers.expected_return(chances)),
        ]
    )


def with_match_columns(frame: pl.DataFrame, matches: Matches) -> pl.DataFrame:
    """Put each row's match first, and turn Enums into plain text."""
    identity = matches.table.select(MATCH_COLUMNS)[frame["match"]]
    return identity.hstack([c.cast(pl.String) if c.dtype == pl.Enum else c for c in frame])
