"""Tables with several rows a match: a row for each book, selection or moment."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

import polars as pl

from fairline.data.cleaning.identity import SIDES, read_aliases, with_usual_names
from fairline.data.problems import FILE, LINE, ROW, Log, teams
from fairline.data.quotes import ODDS, QUOTE_KEY, no_quotes
from fairline.data.reading.cells import decimal_odds, inferred, numbers, tidy_names
from fairline.data.reading.dates import read_times
from fairline.data.reading.files import key
from fairline.data.reading.tables import IS_FIXTURE
from fairline.data.sources.column_map import Odds
from fairline.markets.kinds import MARKETS, SCORE_BASE

if TYPE_CHECKING:
    from fairline.data.sources.table import Table

OWNER = "_owner"
SAME_START = timedelta(hours=2)
"""Kick-off times closer than this are revisions of one match's, not a doubleheader's."""

# fmt: off
MARKET_NAMES = {
    "result": ("h2h", "1x2", "moneyline", "ml", "matchodds", "matchwinner", "fulltimeresult"),
    "total": ("totals", "overunder", "over/under", "ou", "alternatetotals"),
    "handicap": ("spread", "spreads", "asianhandicap", "ah", "alternatespreads"),
    "both_teams_to_score": ("btts",), "draw_no_bet": ("dnb",),
}
SELECTION_NAMES = {
    "1": "home", "h": "home", "x": "draw", "d": "draw", "tie": "draw", "thedraw": "draw",
    "2": "away", "a": "away", "o": "over", "u": "under", "1x": "homeordraw", "12": "homeoraway",
    "x2": "draworaway",
}
# fmt: on
MARKET_OF = {key(name): name for name in MARKETS}
MARKET_OF |= {other: name for name, others in MARKET_NAMES.items() for other in others}
SLOTS = {
    f"{name}:{key(selection)}": slot
    for name, market in MARKETS.items()
    for slot, selection in enumerate(market.selections)
}
SERIES = (OWNER, "book", "market", "lay")


def matches(
    source: Table, table: pl.DataFrame, fields: Sequence[str], extras: Mapping[str, str], log: Log
) -> tuple[pl.DataFrame, pl.Series]:
    """A row a match, and each table row's match. `fields` are the columns that describe one."""
    facts = table.select(FILE, IS_FIXTURE, *fields).hash_rows()
    first = table.select(pl.col(ROW).first().over(pl.lit(facts))).to_series()
    distinct = table.filter(pl.col(ROW) == first)
    rows = with_usual_names(source.rows_of(distinct, {}, log), read_aliases(source.aliases, log))

    kickoff, timed = pl.col("kickoff"), pl.col("_timed")
    pair: list[str | pl.Expr] = [
        IS_FIXTURE,
        *SIDES,
        "_id",
        pl.when(pl.col("_id").is_null()).then("_day").alias("_on"),
    ]
    later = pl.when(timed).then(kickoff).diff() > SAME_START
    rows = rows.sort("kickoff", FILE, LINE).with_columns(
        _nth=(later & pl.col("_id").is_null()).fill_null(False).cum_sum().over(pair)
    )
    rows = rows.with_columns(pl.col(ROW).first().over(*pair, "_nth").alias(OWNER))
    owner = first.replace_strict(rows[ROW], rows[OWNER]).alias(OWNER)

    # Of revised kick-offs, the earliest ends betting and the latest delays the result.
    stated = kickoff.filter(timed | ~timed.any())
    scores = pl.col("home_score", "away_score")
    merged = rows.group_by(OWNER, maintain_order=True).agg(
        pl.exclude("kickoff", "_day", "_timed", "_void", "_nth").drop_nulls().first(),
        kickoff=stated.filter(stated >= stated.max() - SAME_START).min(),
        _started=stated.max(),
        _day=pl.col("_day").max(),
        _timed=timed.any(),
        _void=pl.col("_void").last(),
        _differs=pl.any_horizontal(scores.drop_nulls().n_unique() > 1),
    )
    log.add(merged.filter("_differs"), "match", "its rows differ on the score", teams())
    merged = merged.with_columns(pl.when(~pl.col("_differs")).then(scores).name.keep())
    if extras:
        steady = _steady(table.select(owner, **extras), log)
        merged = merged.join(steady, on=OWNER, how="left", maintain_order="left")
    return merged.drop(OWNER), owner


def _steady(extras: pl.DataFrame, log: Log) -> pl.DataFrame:
    """The columns that have one value for each match."""
    values = pl.exclude(OWNER).drop_nulls()
    most = extras.group_by(OWNER).agg(values.n_unique()).drop(OWNER).max().row(0, named=True)
    if varying := [name for name, count in most.items() if count > 1]:
        log.notice("column not used", f"These vary within a match: {', '.join(varying)}.")
    steady = extras.drop(varying).group_by(OWNER).agg(values.first())
    return steady.with_columns(inferred(column) for column in steady.drop(OWNER))


def quotes(source: Table, table: pl.DataFrame, rows: pl.DataFrame, log: Log) -> pl.DataFrame:
    """The prices at each match's decision and at its close."""
    aliases = read_aliases(source.aliases, log)
    clock = rows.select(pl.col(ROW).alias(OWNER), "kickoff", "decided_at")
    parts = []
    for odds in source.odds:
        prices = _prices(source, odds, table, aliases, log)
        if odds.time:
            oldest = source.decide.max_age_hours if source.decide else None
            parts += _at_decision_and_close(prices.join(clock, on=OWNER), oldest, log)
        else:
            parts.append(prices.with_columns(closing=odds.closing))
    prices = pl.concat(parts, how="diagonal")
    quote = [OWNER, *QUOTE_KEY]
    torn = (pl.col("price").n_unique().over(*quote, "slot") > 1).any().over(quote)
    prices = log.drop(prices, torn, "price", "two prices for one quote", _detail())
    slots = {
        name: pl.col("price").filter(pl.col("slot") == n).first() for n, name in enumerate(ODDS)
    }
    wide = prices.filter(pl.col("price").is_not_null() | pl.col("bare")).group_by(quote)
    found = wide.agg(pl.col(FILE, LINE).min(), **slots).rename({OWNER: ROW})
    return pl.concat([no_quotes(), found], how="diagonal")


def _detail() -> pl.Expr:
    return pl.concat_str("book", "market", "price", separator=" ", ignore_nulls=True)


def _per_distinct(cells: pl.Series, convert: Mapping[str, str] | None = None) -> pl.Series:
    """Each name as its `key`, or as what `convert` makes of that."""
    cells = cells.cast(pl.String)
    names = {name: key(name) for name in cells.unique().drop_nulls()}
    if convert is not None:
        names = {name: convert[found] for name, found in names.items() if found in convert}
    return cells.replace_strict(names, default=None, return_dtype=pl.Categorical)


def _prices(
    source: Table, odds: Odds, table: pl.DataFrame, aliases: Mapping[str, str], log: Log
) -> pl.DataFrame:
    """A row for each price: its match, book, market, `slot` among the selections, line and time."""
    form, line = odds.format or source.odds_format, odds.line_or_column
    own = [name for name in odds.file_columns if name != odds.time]
    table = table.filter(pl.any_horizontal(pl.col(own).is_not_null()))
    book = tidy_names(table[odds.book_column]) if odds.book_column else pl.lit(odds.book)
    market = _per_distinct(table[odds.market_column], MARKET_OF) if odds.market_column else None
    prices = table.select(
        OWNER,
        FILE,
        LINE,
        book=book.cast(pl.Categorical),
        market=pl.lit(odds.market, pl.Categorical) if market is None else market,
        lay=odds.lay,
        line=numbers(table, line, log, line=True) if isinstance(line, str) else line,
        bare=not (odds.selections or odds.price),
    )
    usable = pl.col("book").is_not_null() & pl.col("market").is_not_null()
    if odds.market_column:
        _count(
            table.filter(prices["market"].is_null()), odds.market_column, "market not known", log
        )
    if odds.book_column:
        _count(table.filter(prices["book"].is_null()), odds.book_column, "the book is missing", log)
    if odds.time:
        times = read_times(
            table,
            odds.time,
            None,
            source.clock,
            log,
        )
        # A price with a date but no time could be from the end of that day.
        at = times.select(
            pl.col("at") + pl.duration(seconds=pl.when("timed").then(0).otherwise(86_399))
        )
        prices = prices.with_columns(at)
        _count(table.filter(times["at"].is_null()), odds.time, "no readable time for a price", log)
        usable &= pl.col("at").is_not_null()
    if odds.selection and odds.price:
        chosen = _selections(source, table, odds.selection, prices["market"], aliases)
        unknown = chosen["slot"].is_null() & prices["market"].is_not_null()
        _count(table.filter(unknown), odds.selection, "selection not known", log)
        has_line = pl.col("market").is_in([name for name in MARKETS if MARKETS[name].has_line])
        away = (pl.col("market") == "handicap") & (pl.col("slot") == 1)
        line_of = pl.when(away).then(-pl.col("line")).when(has_line).then("line")
        prices = prices.with_columns(*chosen, price=decimal_odds(table, odds.price, form, log))
        prices = prices.with_columns(line=line_of.otherwise("score") + 0.0).drop("score")
        return prices.filter(usable & pl.col("slot").is_not_null())
    slots = {SLOTS[f"{odds.market}:{key(name)}"]: c for name, c in odds.selections.items()}
    parts = [
        prices.with_columns(slot=pl.lit(slot, pl.Int8), price=decimal_odds(table, c, form, log))
        for slot, c in slots.items()
    ]
    bare = prices.with_columns(slot=pl.lit(0, pl.Int8), price=pl.lit(None, pl.Float64))
    return pl.concat(parts or [bare]).filter(usable)


def _count(rows: pl.DataFrame, column: str, reason: str, log: Log) -> None:
    """Rows left out, as one problem for each value at fault."""
    groups = rows.group_by(FILE, _value=pl.col(column).cast(pl.String).fill_null(""))
    detail = pl.format("'{}' in {} rows", "_value", "len")
    log.add(groups.agg(pl.col(LINE).min(), pl.len()), "price", reason, detail)


def _selections(
    source: Table, table: pl.DataFrame, column: str, market: pl.Series, aliases: Mapping[str, str]
) -> pl.DataFrame:
    """Each row's `slot` in its market, and a correct `score` as a line (else 0)."""
    named = {"name": column, "home": source.columns.home, "away": source.columns.away}
    cells = table.select(
        market, **{k: pl.col(c).cast(pl.String).cast(pl.Categorical) for k, c in named.items()}
    )
    distinct = cells.unique()
    keyed = distinct.with_columns(
        _per_distinct(tidy_names(distinct[name]).replace(aliases)).cast(pl.String) for name in named
    )
    name = pl.col("name").str.replace(r"\.0$", "")
    sides = [pl.when(name == pl.col(side)).then(pl.lit(side)) for side in SIDES]
    goals = [name.str.extract(r"^(\d\d?)[-:](\d\d?)$", side).cast(pl.Float64) for side in (1, 2)]
    score = pl.when(pl.col("market") == "correct_score").then(goals[0] * SCORE_BASE + goals[1])
    exact = pl.when(score.is_not_null()).then(pl.lit("score"))
    label = pl.format("{}:{}", "market", pl.coalesce(*sides, exact, name.replace(SELECTION_NAMES)))
    found = keyed.select(
        slot=label.replace_strict(SLOTS, default=None, return_dtype=pl.Int8),
        score=score.fill_null(0),
    )
    joined = cells.join(distinct.hstack(found), on=cells.columns, how="left", maintain_order="left")
    return joined.select(found.columns)


def _at_decision_and_close(
    prices: pl.DataFrame, oldest: float | None, log: Log
) -> list[pl.DataFrame]:
    """The last price at or before the decision, and the last before kick-off."""
    at = pl.col("at")
    before = prices.filter(at < pl.col("kickoff"))
    if in_play := prices.height - before.height:
        log.notice("in-play prices", f"{in_play:,} prices from kick-off or later are not used.")
    lined = pl.col("market").is_in([name for name in MARKETS if MARKETS[name].has_line])
    parts = []
    for closing, moment in ((False, "decided_at"), (True, "kickoff")):
        known = before.filter(at <= pl.col(moment))
        if closing:
            # With nothing later, a "close" would only echo the price that the model already saw.
            later = at.max().over(SERIES) > pl.col("decided_at")
            known = known.filter(
                later | ~(pl.col("decided_at") < pl.col("kickoff")).fill_null(False)
            )
        last = known.filter(at == at.max().over(*SERIES, "line", "slot"))
        # When a book moves its line, the old line's last price is no longer on offer.
        last = last.filter(~lined | (at.max().over(*SERIES, "line") == at.max().over(SERIES)))
        if oldest:
            old = at < pl.col(moment) - timedelta(hours=oldest)
            last = log.drop(last, old, "price", "older than `max_age_hours`", _detail())
        parts.append(last.drop("at", "kickoff", "decided_at").with_columns(closing=closing))
    return parts
