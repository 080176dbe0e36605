"""When each quote was on offer.

Quotes leave here sorted by match and time, with `START` and `END` in microseconds. Those with no
time get one of two moments before all others, so that the screen compares them among themselves.
"""

import numpy as np
import polars as pl

from fairline.data.problems import FILE, LINE, ROW, Log
from fairline.data.quotes import UTC_TIME, MarketKey, for_each_quote, selections_in
from fairline.data.reading.tables import IS_FIXTURE
from fairline.kernels.lookup import indices
from fairline.kernels.quotes import next_change
from fairline.support.arrays import ALWAYS, NEVER

START, END = "_start", "_end"
EARLY, CLOSING = ALWAYS, ALWAYS + 1

ORDER = ("match", START, "book", "lay", "line")
"""Rows that are equal in these are one quote."""
_CLOSING = pl.col("closing")


def of_match(rows: pl.DataFrame, column: str) -> pl.Expr:
    """A column of the matches, for each quote."""
    return for_each_quote(rows[column].to_physical())


def with_spans(
    quotes: pl.DataFrame, key: MarketKey, rows: pl.DataFrame, log: Log, *, has_times: bool
) -> pl.DataFrame:
    """`has_times` says whether any of the data's quotes is timestamped."""
    if "quoted_at" not in quotes.columns:
        return _untimed(quotes, key, rows, log, has_times)
    is_timed = quotes["quoted_at"].is_not_null()
    if is_timed.all():
        return _timed(quotes, key, rows, log)
    untimed = _untimed(quotes.filter(~is_timed).drop("quoted_at"), key, rows, log, has_times)
    timed = _timed(quotes.filter(is_timed), key, rows, log)
    return pl.concat([untimed, timed], how="diagonal").sort(ORDER)


def with_times(quotes: pl.DataFrame) -> pl.DataFrame:
    """The columns of `Matches.quote_tables`."""
    start, end = pl.col(START), pl.col(END)
    is_timed = start > CLOSING
    return quotes.select(
        *("match", "book", "lay", "line"),
        pl.when(is_timed).then(start).cast(UTC_TIME).alias("quoted_at"),
        pl.when(is_timed & (end < NEVER)).then(end).cast(UTC_TIME).alias("until"),
        (_CLOSING & (~is_timed | (end == NEVER))).alias("closing"),
        *selections_in(quotes),
    )


def describe(quotes: pl.DataFrame, key: MarketKey) -> pl.Expr:
    """A quote, as a problem's detail names it."""
    is_untimed = pl.col(START) <= CLOSING if START in quotes.columns else pl.lit(True)
    return pl.concat_str(
        pl.col("book").cast(pl.String),
        pl.when(_CLOSING & is_untimed).then(pl.lit("closing")),
        pl.when("lay").then(pl.lit("lay")),
        pl.lit(str(key)),
        pl.when(pl.col("line") != 0).then(pl.format("({})", "line")),
        pl.col(selections_in(quotes)).round(3).fill_nan(None),
        separator=" ",
        ignore_nulls=True,
    )


def report(quotes: pl.DataFrame, key: MarketKey, reason: str, rows: pl.DataFrame, log: Log) -> None:
    """Record quotes at their own file and line or, if they have none, at their match's."""
    placed = quotes.join(rows.select(ROW, FILE, LINE), on=ROW, suffix=" of match")
    if LINE in quotes.columns:
        placed = placed.with_columns(pl.coalesce(name, f"{name} of match") for name in (FILE, LINE))
    log.add(placed, "price", reason, describe(quotes, key))


def _untimed(
    quotes: pl.DataFrame, key: MarketKey, rows: pl.DataFrame, log: Log, has_times: bool
) -> pl.DataFrame:
    """A match that is decided at kick-off is bet at its closing prices, and has no early ones."""
    at_kickoff = of_match(rows, "_at_kickoff")
    kept = pl.when(at_kickoff).then(_CLOSING).otherwise(~(_CLOSING & of_match(rows, IS_FIXTURE)))
    # Beside timestamped prices, an early one must not be seen before it was taken.
    early = of_match(rows, "decided_at") if has_times else pl.lit(EARLY, pl.Int64)
    start = pl.when(at_kickoff).then(of_match(rows, "kickoff")).when(_CLOSING).then(CLOSING)
    quotes = quotes.filter(kept).with_columns(start.otherwise(early).alias(START)).sort(ORDER)
    quotes = _without_blanks(_as_whole_quotes(quotes, key, rows, log))
    return quotes.with_columns(
        pl.when(at_kickoff).then(NEVER).otherwise(pl.col(START) + 1).alias(END)
    )


def _timed(quotes: pl.DataFrame, key: MarketKey, rows: pl.DataFrame, log: Log) -> pl.DataFrame:
    """A quote stands until its book next says anything of the market, so a line left is gone."""
    quotes = quotes.with_columns(pl.col("quoted_at").to_physical().alias(START)).drop("quoted_at")
    quotes = quotes.filter(pl.col(START) < of_match(rows, "kickoff")).sort(ORDER)
    quotes = _as_whole_quotes(quotes, key, rows, log)
    match, start, book, lay = (quotes[name].to_physical().to_numpy() for name in ORDER[:4])
    books, end = int(book.max(initial=0)) + 1, np.empty(quotes.height, np.int64)
    next_change(indices(match), indices(start), indices(book) + books * lay, 2 * books, end)
    quotes = quotes.with_columns(pl.Series(END, end), closing=True)
    return _without_blanks(_carried_forward(quotes))


def _as_whole_quotes(
    quotes: pl.DataFrame, key: MarketKey, rows: pl.DataFrame, log: Log
) -> pl.DataFrame:
    """Merge the rows in which a long table gives one quote's selections."""
    if LINE not in quotes.columns:
        return quotes
    continues = pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift()) for name in ORDER)
    number = quotes.select((~(continues & pl.col(LINE).is_not_null())).cum_sum()).to_series()
    if number.last() in (None, quotes.height):
        return quotes
    odds = pl.col(selections_in(quotes))
    # The lowest and the highest pass over blanks, unless there is nothing else.
    whole = quotes.group_by(number.set_sorted().alias("_quote"), maintain_order=True).agg(
        pl.exclude(*selections_in(quotes), LINE).first(),
        pl.col(LINE).min(),
        odds.min(),
        _torn=pl.any_horizontal(odds.min() != odds.max()),
    )
    torn = pl.col("_torn").fill_null(False)
    report(whole.filter(torn), key, "two prices for one quote", rows, log)
    blanked = pl.when(~torn).then(odds).otherwise(float("nan")).name.keep()
    return whole.with_columns(blanked).drop("_quote", "_torn")


def _carried_forward(quotes: pl.DataFrame) -> pl.DataFrame:
    """Give each quote the prices that it does not mention, from the one that it replaces."""
    gaps = [name for name in selections_in(quotes) if 0 < quotes[name].null_count() < len(quotes)]
    if not gaps:
        return quotes
    same_line = ("match", "book", "lay", "line")
    by_line = quotes.with_row_index("_order").sort(same_line, maintain_order=True)
    follows = pl.all_horizontal(
        pl.col(END).shift() == pl.col(START),
        *(pl.col(name).eq_missing(pl.col(name).shift()) for name in same_line),
    ).fill_null(False)
    carried = [
        pl.when(follows).then(name).otherwise(pl.col(name).fill_null(float("nan"))).forward_fill()
        for name in gaps
    ]
    return by_line.with_columns(carried).sort("_order").drop("_order")


def _without_blanks(quotes: pl.DataFrame) -> pl.DataFrame:
    """Drop the rows that only withdraw prices. A line that never had a price stays."""
    if LINE not in quotes.columns or not (names := selections_in(quotes)):
        return quotes
    odds = pl.col(names)
    withdraws = pl.any_horizontal(odds.is_nan()) & ~pl.any_horizontal(
        odds.is_not_nan().fill_null(False)
    )
    return quotes.filter(~withdraws.fill_null(False)).with_columns(odds.fill_nan(None))
