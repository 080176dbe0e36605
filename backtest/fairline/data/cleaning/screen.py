"""Prices that never existed.

A quote is judged only against the quotes of its match that stood at the same moment, so neither a
later price nor a result can change which earlier prices survive. One that falls out of line while
it stands ends then.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fairline.data.cleaning.history import END, START, report
from fairline.data.problems import Log
from fairline.data.quotes import MarketKey, QuoteTables, selections_in
from fairline.data.spans import Quotes, Spans
from fairline.kernels.quotes import while_in_line
from fairline.markets.kinds import MARKETS, SCORE
from fairline.markets.sports import Sport
from fairline.support.arrays import NEVER, Ints

LONGEST_ODDS = 10_001
WILDEST_TOTAL = 4
"""Times the usual line."""
WIDEST_HANDICAP = {"goals": 15, "points": 250, "wins": 1}

LOWEST_BOOK = {"best": 0.90, "average": 0.99}
LOWEST_OTHER_BOOK = 0.95
HIGHEST_BOOK = 1.30
MOST_DISAGREEMENT = 0.12
"""On the arcsine scale, where noise is even: 12 points at evens, and 5 at 20/1."""
MOST_CONTRADICTION = 0.10
ROUNDING = 0.0051

LINE, LAY = pl.col("line"), pl.col("lay")


@dataclass(frozen=True)
class Screen:
    rows: pl.DataFrame
    """The matches."""
    books: tuple[str, ...]
    sport: Sport
    log: Log
    outliers: bool
    """Whether to set aside implausible quotes as well as impossible ones."""

    def passed(self, tables: QuoteTables) -> QuoteTables:
        """The quotes of some matches, without those that fail."""
        tables = {key: self._one_market(quotes, key) for key, quotes in tables.items()}
        for handicap in tables if self.outliers else ():
            result = MarketKey("result", handicap.statistic)
            if handicap.market == "handicap" and result in tables:
                reason = "handicap contradicts the result prices"
                found = _contradictory(
                    tables[handicap], tables[result], self._has_total(tables[result], result)
                )
                for key, ending in zip((handicap, result), found, strict=True):
                    tables[key] = self._ended(tables[key], key, ending, reason)
        return tables

    def _one_market(self, quotes: pl.DataFrame, key: MarketKey) -> pl.DataFrame:
        widest = WIDEST_HANDICAP[self.sport.scoring if key.statistic == SCORE else "points"]
        possible = pl.col(selections_in(quotes)).is_between(1, LONGEST_ODDS, closed="right")
        rules = {
            "impossible odds": pl.any_horizontal(False, ~possible),
            "missing or impossible line": ~MARKETS[key.market]
            .allows(LINE, widest)
            .fill_null(False),
        }
        if self.outliers:
            if MARKETS[key.market].has_line and key.market != "handicap":
                # A price in the line's column would be a certain under.
                rules["total far from the others"] = WILDEST_TOTAL * (LINE.median() + 1) < LINE
            total = self._book_total(quotes, key)
            rules["book far under 100%"] = total < self._lowest_total()
            rules["empty market or book far over 100%"] = total > HIGHEST_BOOK
        for reason, fails in rules.items():
            failed = quotes.with_columns(_fails=fails.fill_null(False))["_fails"]
            if failed.any():
                report(quotes.filter(failed), key, reason, self.rows, self.log)
                quotes = quotes.filter(~failed)
        if not self.outliers or not selections_in(quotes):
            return quotes
        quotes = self._near_the_others(quotes, key)
        average, best = (self._is(book) & ~LAY for book in ("average", "best"))
        ending = _out_of_order(quotes, average, best, ["line"])
        quotes = self._ended(quotes, key, ending, "best price below the average")
        ending = _out_of_order(quotes, ~LAY, LAY, ["line", "book"])
        return self._ended(quotes, key, ending, "back price above the lay price")

    def _is(self, book: str) -> pl.Expr:
        return pl.col("book").eq(book) if book in self.books else pl.col("book").is_null()

    def _book_total(self, quotes: pl.DataFrame, key: MarketKey) -> pl.Expr:
        """The implied probabilities' sum over a fair book's, inverted for lays; null if partial."""
        market = MARKETS[key.market]
        if market.book_total is None:
            return pl.lit(None, pl.Float64)
        implied = {name: 1 / _odds(quotes, name) for name in market.selections}
        if "draw" in implied and not (self.sport.draws and key.statistic == SCORE):
            # A book may price the draw in a sport that has none, as for regulation time.
            implied["draw"] = implied["draw"].fill_null(0)
        total = pl.sum_horizontal(implied.values(), ignore_nulls=False) / market.book_total
        return pl.when(LAY).then(1 / total).otherwise(total)

    def _has_total(self, quotes: pl.DataFrame, key: MarketKey) -> pl.Expr:
        return self._book_total(quotes, key).is_not_null()

    def _lowest_total(self) -> pl.Expr:
        lowest = pl.lit(LOWEST_OTHER_BOOK)
        for book, floor in LOWEST_BOOK.items():
            lowest = pl.when(self._is(book)).then(floor).otherwise(lowest)
        return lowest

    def _near_the_others(self, quotes: pl.DataFrame, key: MarketKey) -> pl.DataFrame:
        """Back prices while they are near the median, in which the best price has no vote."""
        spans = _spans(quotes)
        own = Quotes.of(quotes, selections_in(quotes), spans.start, spans.end)
        angles = np.arcsin(np.sqrt(1 / own.odds))
        angles[own.lay] = np.nan
        votes = quotes.select(~self._is("best")).to_series().to_numpy(writable=True)
        start, end = np.full(len(own), NEVER), own.end.copy()
        while_in_line(
            own.match, own.start, own.end, own.line, angles, votes, MOST_DISAGREEMENT, start, end
        )
        far = (start > own.start) | (end < own.end)
        if not far.any():
            return quotes
        report(quotes.filter(far), key, "far from the other books", self.rows, self.log)
        quotes = quotes.with_columns(pl.Series(START, start), pl.Series(END, end))
        kept = quotes.filter(pl.col(START) < pl.col(END))
        starts_later = ((start > own.start) & (start < end)).any()
        return kept.sort("match", START, maintain_order=True) if starts_later else kept

    def _ended(
        self, quotes: pl.DataFrame, key: MarketKey, ending: "Ending", reason: str
    ) -> pl.DataFrame:
        if not len(ending.quotes):
            return quotes
        report(quotes[np.unique(ending.quotes)], key, reason, self.rows, self.log)
        end = quotes[END].to_numpy(writable=True)
        np.minimum.at(end, ending.quotes, ending.times)
        return quotes.with_columns(pl.Series(END, end)).filter(pl.col(START) < pl.col(END))


@dataclass(frozen=True)
class Ending:
    """Quotes, by position, and the times from which they are set aside."""

    quotes: Ints
    times: Ints


def _odds(quotes: pl.DataFrame, selection: str) -> pl.Expr:
    return pl.col(selection) if selection in quotes.columns else pl.lit(None, pl.Float64)


def _spans(quotes: pl.DataFrame) -> Spans:
    return Spans(*(quotes[name].to_numpy() for name in ("match", START, END)))


def _standing_as_posted(posted: pl.DataFrame, others: pl.DataFrame) -> tuple[Ints, Ints]:
    """The positions of each posted quote and of each of the others that stood at its start."""
    return _spans(others).standing(posted["match"].to_numpy(), posted[START].to_numpy())


def _out_of_order(quotes: pl.DataFrame, lower: pl.Expr, higher: pl.Expr, same: list[str]) -> Ending:
    """Both quotes of each pair in which a price that should be the lower is above the other."""
    names = selections_in(quotes)
    numbered = quotes.select("match", START, END, *same, *names, _lower=lower, _higher=higher)
    high = numbered.with_row_index("_quote").filter("_higher")
    low = numbered.with_row_index("_quote").filter("_lower") if high.height else high
    low_rows, high_rows = np.hstack(
        [_standing_as_posted(low, high), _standing_as_posted(high, low)[::-1]]
    )
    low, high = low[low_rows], high[high_rows]
    above = pl.any_horizontal(low[name] > high[name] + ROUNDING for name in names)
    wrong = pl.select(pl.all_horizontal(above, *(low[name] == high[name] for name in same)))
    low, high = (side.filter(wrong.to_series()) for side in (low, high))
    times = np.maximum(low[START].to_numpy(), high[START].to_numpy())
    return Ending(pl.concat([low["_quote"], high["_quote"]]).to_numpy(), np.tile(times, 2))


def _contradictory(
    handicaps: pl.DataFrame, results: pl.DataFrame, is_whole: pl.Expr
) -> tuple[Ending, Ending]:
    """Handicaps that a side giving a start is likelier to cover than to win the match.

    With only one book's result prices to go on, either could be wrong, so both go.
    """
    home, draw, away = (1 / _odds(results, name) for name in MARKETS["result"].selections)
    total = home + draw.fill_null(0) + away
    views = results.with_row_index("_quote").filter(~LAY & is_whole)
    views = views.select("_quote", "match", START, END, home=home / total, away=away / total)
    home, away = (1 / _odds(handicaps, name) for name in MARKETS["handicap"].selections)
    covers = pl.when(home.is_null() & away.is_null()).then(0.5).otherwise(home / (home + away))
    posted = (
        handicaps.with_row_index("_quote")
        .filter(~LAY)
        .select("_quote", "match", START, LINE, covers=covers)
    )

    def is_contradicted(home_wins: pl.Expr, away_wins: pl.Expr) -> pl.Expr:
        too_likely = (LINE <= 0) & (pl.col("covers") - home_wins > MOST_CONTRADICTION)
        return too_likely | (LINE >= 0) & (1 - pl.col("covers") - away_wins > MOST_CONTRADICTION)

    home, away = pl.col("home"), pl.col("away")
    # Most handicaps pass even against the match's lowest chances, which are quick to find.
    lowest = views.group_by("match").agg(home.min(), away.min())
    posted = posted.join(lowest, on="match", maintain_order="left")
    posted = posted.filter(is_contradicted(home, away)).drop("home", "away")
    moments = posted.select("match", START).unique(maintain_order=True)
    moment, view = _standing_as_posted(moments, views)
    medians = (
        moments[moment]
        .hstack(views["_quote", "home", "away"][view])
        .group_by("match", START)
        .agg(
            home.median(), away.median(), only=pl.when(pl.len() == 1).then(pl.col("_quote").first())
        )
    )
    stakes_at_risk = pl.when(LINE.abs() < 0.5).then(home + away).otherwise(1)
    found = posted.join(medians, on=["match", START]).filter(
        is_contradicted(home / stakes_at_risk, away / stakes_at_risk)
    )
    alone = found.drop_nulls("only")
    return (
        Ending(found["_quote"].to_numpy(), found[START].to_numpy()),
        Ending(alone["only"].to_numpy(), alone[START].to_numpy()),
    )
