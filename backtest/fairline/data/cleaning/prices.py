"""A source's quotes, set against its matches, timed and screened a batch of matches at a time."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fairline.data.cleaning import history
from fairline.data.cleaning.options import Cleaning
from fairline.data.cleaning.screen import Screen
from fairline.data.problems import ROW, Log
from fairline.data.quotes import HOUR, QuoteTables, by_market, selections_in
from fairline.errors import FairlineError
from fairline.markets.books import book_named
from fairline.markets.kinds import MARKETS
from fairline.markets.sports import Sport
from fairline.support.threads import in_threads

QUOTES_AT_ONCE = 400_000


def cleaned_quotes(
    raw: QuoteTables,
    rows: pl.DataFrame,
    sport: Sport,
    options: Cleaning,
    max_age_hours: float | None,
    log: Log,
) -> tuple[QuoteTables, tuple[str, ...]]:
    """The tables of `Matches`, and their books. `raw` is emptied, to free its memory."""
    match = pl.col(ROW).replace_strict(rows[ROW], rows["match"], default=None)
    for key in raw:
        raw[key] = raw[key].with_columns(match=match).drop_nulls("match")
    names = {book: book_named(book) for table in raw.values() for book in table["book"].unique()}
    books = tuple(sorted(set(names.values())))
    timed = [table for table in raw.values() if "quoted_at" in table.columns]
    has_times = bool(timed)
    after_kickoff = pl.col("quoted_at").to_physical() >= history.of_match(rows, "kickoff")
    if in_play := sum(table.select(after_kickoff.sum()).item() for table in timed):
        log.notice("in-play prices", f"{in_play:,} rows from kick-off or later are not used.")
    del timed
    screen = Screen(rows, books, sport, log, outliers=options.screen)
    typed = _as_books(names, books), pl.col("line") + 0.0

    def cleaned(batch: QuoteTables) -> QuoteTables:
        spanned = {
            key: history.with_spans(table.with_columns(typed), key, rows, log, has_times=has_times)
            for key, table in batch.items()
        }
        passed = screen.passed(spanned)
        for key, table in passed.items() if max_age_hours else ():
            too_old = table.filter(_too_old(rows, round((max_age_hours or 0) * HOUR)))
            history.report(too_old, key, "older than `max_age_hours`", rows, log)
        return {key: history.with_times(table) for key, table in passed.items()}

    batches = in_threads(cleaned, _batches(raw, rows.height))
    tables = by_market(part for batch in batches for part in batch.items())
    raw.clear()
    for key in tables:
        tables[key] = tables[key].rechunk()
    if options.prices == "closing" and not tables:
        raise FairlineError("data.prices: these matches have no closing prices. Use `early`.")
    return tables, books


def usual_margins(tables: QuoteTables) -> dict[str, float]:
    """For each book, the median margin of its last prices, in the first market that it prices."""
    margins: dict[str, float] = {}
    for key, table in tables.items():
        names = selections_in(table)
        if MARKETS[key.market].book_total == 1 and len(names) > 1:
            last = table.lazy().filter(~pl.col("lay"), pl.col("until").is_null())
            implied = pl.sum_horizontal((1 / pl.col(name) for name in names), ignore_nulls=False)
            medians = last.group_by("book").agg(implied.median() - 1).drop_nulls().collect()
            margins = dict(medians.rows()) | margins
    return margins


def _as_books(names: dict[str, str], books: tuple[str, ...]) -> pl.Expr:
    """The `book` column, with each spelling in `names` turned into its book."""
    spelling = pl.col("book").cast(pl.Enum(list(names))).to_physical()
    return pl.lit(pl.Series("book", list(names.values()), pl.Enum(books))).gather(spelling)


def _batches(tables: QuoteTables, matches: int) -> Iterator[QuoteTables]:
    """The quotes of one run of matches after another."""
    counts = np.zeros(matches, np.int64)
    for table in tables.values():
        counts += np.bincount(table["match"].to_numpy(), minlength=matches)
    batch_of = counts.cumsum() // QUOTES_AT_ONCE
    for batch in np.unique(batch_of):
        first, last = np.flatnonzero(batch_of == batch)[[0, -1]]
        within = pl.col("match").is_between(int(first), int(last))
        yield {key: table.filter(within) for key, table in tables.items()}


def _too_old(rows: pl.DataFrame, max_age: int) -> pl.Expr:
    """Whether a timed quote has expired at a moment when it would be used."""
    start, end = pl.col(history.START), pl.col(history.END)
    moments = (history.of_match(rows, name) for name in ("decided_at", "kickoff"))
    expired = pl.any_horizontal((start < moment - max_age) & (moment < end) for moment in moments)
    return expired & (start > history.CLOSING)
