"""Prices that never existed.

A quote is judged only against quotes of its own match and moment, so neither a closing price nor
a result can change which early prices survive.
"""

from __future__ import annotations

from typing import cast

import polars as pl

from fairline.data.matches import Sport
from fairline.data.problems import Log
from fairline.data.quotes import ODDS, set_aside
from fairline.markets.kinds import MARKETS

LONGEST_ODDS = 10_001
WIDEST_HANDICAP = {"goals": 15, "points": 250, "wins": 1}

LOWEST_BOOK = {"best": 0.90, "average": 0.99}
LOWEST_OTHER_BOOK = 0.95
HIGHEST_BOOK = 1.30
MOST_DISAGREEMENT = 0.12
"""On the arcsine scale, where noise is even: 12 points at evens, and 5 at 20/1."""
MOST_CONTRADICTION = 0.10

BOOK, MARKET, LINE, LAY = pl.col("book"), pl.col("market"), pl.col("line"), pl.col("lay")
MOMENT = ("match", "closing")
QUESTION = (*MOMENT, "market", "line")


def screened(
    quotes: pl.DataFrame, rows: pl.DataFrame, sport: Sport, log: Log, *, outliers: bool
) -> pl.DataFrame:
    """`quotes` without the impossible ones, and if asked, without the implausible ones."""
    impossible = ~pl.col(ODDS).is_between(1, LONGEST_ODDS, closed="right")
    quotes = set_aside(quotes, pl.any_horizontal(impossible), "impossible odds", rows, log)
    quotes = set_aside(quotes, _impossible_line(sport), "missing or impossible line", rows, log)
    if not outliers or quotes.is_empty():
        return quotes
    quotes = quotes.with_columns(_total=_book_total(sport))
    quotes = set_aside(quotes, _too_generous(quotes), "book far under 100%", rows, log)
    empty = pl.col("_total") > HIGHEST_BOOK
    quotes = set_aside(quotes, empty, "empty market or book far over 100%", rows, log)
    for rule, reason in (
        (_far_from_others, "far from the other books"),
        (_best_below_average, "best price below the average"),
        (_crossed, "back price above the lay price"),
        (_contradictory, "handicap contradicts the result prices"),
    ):
        quotes = quotes.with_row_index("_quote")
        where = pl.col("_quote").is_in(rule(quotes).implode())
        quotes = set_aside(quotes, where, reason, rows, log).drop("_quote")
    return quotes


def _impossible_line(sport: Sport) -> pl.Expr:
    return (
        LINE.is_null()
        | ((LINE * 4).round() != LINE * 4)
        | ((MARKET == "handicap") & (LINE.abs() > WIDEST_HANDICAP[sport.scoring]))
        | ((MARKET == "total") & (LINE <= 0))
    )


def _book_total(sport: Sport) -> pl.Expr:
    """The implied probabilities' sum over a fair book's, inverted for lays; null if incomplete."""
    first, second, third = (1 / pl.col(name) for name in ODDS)
    total = pl.lit(None, pl.Float64)
    for name, market in MARKETS.items():
        if market.book_total:
            # A book may price the draw in a sport that has none, as for regulation time.
            middle = second.fill_null(0) if name == "result" and not sport.draws else second
            implied = first + middle + third if len(market.selections) == 3 else first + second
            total = pl.when(name == MARKET).then(implied / market.book_total).otherwise(total)
    return pl.when(LAY).then(1 / total).otherwise(total)


def _is(quotes: pl.DataFrame, book: str) -> pl.Expr:
    known = cast(pl.Enum, quotes.schema["book"]).categories
    return BOOK.eq(book) if book in known else BOOK.is_null()


def _too_generous(quotes: pl.DataFrame) -> pl.Expr:
    lowest = pl.lit(LOWEST_OTHER_BOOK)
    for book, floor in LOWEST_BOOK.items():
        lowest = pl.when(_is(quotes, book)).then(floor).otherwise(lowest)
    return pl.col("_total") < lowest


def _far_from_others(quotes: pl.DataFrame) -> pl.Series:
    """Quotes far from the median of their question. The best price has no vote in the median."""
    angles = quotes.lazy().filter(~LAY).with_columns((1 / pl.col(ODDS)).sqrt().arcsin().name.keep())
    middle = angles.filter(~_is(quotes, "best")).group_by(QUESTION).agg(pl.col(ODDS).median())
    gaps = [(pl.col(name) - pl.col(f"{name}_right")).abs() > MOST_DISAGREEMENT for name in ODDS]
    far = angles.join(middle, on=QUESTION).filter(pl.any_horizontal(gaps))
    return far.select("_quote").collect().to_series()


def _out_of_order(low: pl.DataFrame, high: pl.DataFrame, on: tuple[str, ...]) -> pl.Series:
    """Both quotes of each pair in which a price of `low` is above that of `high`."""
    above = [pl.col(name) > pl.col(f"{name}_right") + 0.0051 for name in ODDS]  # past rounding
    pairs = low.join(high, on=on).filter(pl.any_horizontal(above))
    return pl.concat([pairs["_quote"], pairs["_quote_right"]])


def _best_below_average(quotes: pl.DataFrame) -> pl.Series:
    average, best = (quotes.filter(_is(quotes, book) & ~LAY) for book in ("average", "best"))
    return _out_of_order(average, best, QUESTION)


def _crossed(quotes: pl.DataFrame) -> pl.Series:
    lays = quotes.filter(LAY)
    return _out_of_order(quotes.filter(~LAY) if lays.height else lays, lays, (*QUESTION, "book"))


def _contradictory(quotes: pl.DataFrame) -> pl.Series:
    """Handicaps that a side giving a start is likelier to cover than to win the match.

    With only one book's result prices to go on, either could be wrong, so both go.
    """
    first, second, third = (1 / pl.col(name) for name in ODDS)
    backs = quotes.lazy().filter(~LAY)
    results = backs.filter(MARKET == "result", pl.col("_total").is_not_null())
    total = first + second.fill_null(0) + third
    views = results.group_by(MOMENT).agg(
        home=(first / total).median(),
        away=(third / total).median(),
        only=pl.when(pl.len() == 1).then(pl.col("_quote").first()),
    )
    bare = pl.col("odds_0").is_null() & pl.col("odds_1").is_null()
    covers = pl.when(bare).then(0.5).otherwise(first / (first + second))
    home, away = pl.col("home"), pl.col("away")
    stakes_at_risk = pl.when(LINE.abs() < 0.5).then(home + away).otherwise(1)
    too_likely = (LINE <= 0) & (covers - home / stakes_at_risk > MOST_CONTRADICTION)
    too_unlikely = (LINE >= 0) & (1 - covers - away / stakes_at_risk > MOST_CONTRADICTION)
    handicaps = backs.filter(MARKET == "handicap").join(views, on=MOMENT)
    found = handicaps.filter(too_likely | too_unlikely).select("_quote", "only").collect()
    return pl.concat([found["_quote"], found["only"].drop_nulls()])
