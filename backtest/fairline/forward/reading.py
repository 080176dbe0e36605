"""A table of bets, as a person typed it or edited it, in plain columns. No row is dropped."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import polars as pl

from fairline.data.problems import FILE, LINE, Log
from fairline.data.reading.cells import (
    BLANKS,
    OddsFormat,
    decimal_odds,
    numbers,
    text,
    tidy_names,
    with_decimal_points,
)
from fairline.data.reading.dates import Clock, DateOrder, read_times
from fairline.data.reading.files import OVERFLOW
from fairline.data.reading.tables import own_columns, read_each, stack
from fairline.errors import FairlineError
from fairline.forward.spellings import Meaning, meaning
from fairline.markets.books import book_named
from fairline.markets.kinds import SCORE

# fmt: off
HEADINGS = {
    "date": (
        "kickoff", "match_date", "event_date", "game_date", "event_time", "commence_time",
        "start_time", "date_time", "day",
    ),
    "time": ("kickoff_time", "match_time", "ko"),
    "home": ("home_team", "team1", "player1"),
    "away": ("away_team", "visitor", "team2", "player2"),
    "event": ("match", "fixture", "game", "matchup", "teams"),
    "league": ("div",),
    "market": ("market_name", "market_type"),
    "selection": ("pick", "tip", "bet", "bet_on", "bet_side", "runner", "team"),
    "odds": (
        "price", "odds_taken", "price_taken", "decimal_odds", "american_odds", "coeff", "moneyline",
    ),
    "stake": ("amount", "wager", "bet_amount", "bet_amnt", "bet_size", "units", "staked", "points"),
    "risked": ("liability", "risk"),
    "line": ("handicap", "spread", "point"),
    "side": ("back_lay", "back_or_lay", "b_l"),
    "type": ("bet_type",),
    "book": ("bookmaker", "bookie", "sportsbook", "bookmaker_name"),
    "strategy": ("tipster", "system", "capper"),
    "placed_at": ("placed", "date_placed", "time_placed", "bet_time", "bet_placed", "timestamp"),
    "period": ("half", "segment"),
    "statistic": (),
    "opposes": (),
    "commission_rate": (),
    "result": ("outcome", "bet_result", "w_l", "win_loss", "won", "status"),
    "profit": ("p_l", "pnl", "profit_loss", "net"),
}
"""Each column's other names, the likeliest first."""
SIDE_WORDS = {"back": "back", "b": "back", "lay": "lay", "l": "lay"}
# fmt: on
NAMES = [name for own, others in HEADINGS.items() for name in (own, *others)]
WHOLE_MATCH = r"(?i)^(ft|full.?(time|game|match)?|match|game|all|whole.*|0)$"
NO_BOOK = "unnamed"
OF_SLIPS = {
    *("season", "decided_at", "probability", "edge", "share", "bankroll"),
    *("wanted", "cut_by", "repeat", "opposite"),
}
"""Columns that we write ourselves, for the reader."""
LONGEST_ODDS = 100_000
MOST_STAKED = 1e12

_CURRENCY = (
    r"(?i)[a-z]{0,2}\p{Sc}|\s*(gbp|usd|eur|aud|cad|kr|units?|u|pts?|points?)\.?$|^(gbp|usd|eur)"
)
_ESCAPED = r"^'(\s*[=+\-@])"
"""The mark with which our own files keep text from being taken for a formula."""


@dataclass(frozen=True)
class Style:
    """What a table cannot always show about how it is written."""

    timezone: str | None = None
    date_order: DateOrder | None = None
    odds_format: OddsFormat = "auto"


def left_out(where: pl.Expr, reason: str, hint: pl.Expr | None = None) -> list[pl.Expr]:
    """For `with_columns`: the `reason` why these rows are not judged, unless they have one."""
    is_new = where & pl.col("reason").is_null()
    advice = pl.lit(None, pl.String) if hint is None else hint
    return [
        pl.when(is_new).then(pl.lit(reason)).otherwise("reason").alias("reason"),
        pl.when(is_new).then(advice).otherwise("hint").alias("hint"),
    ]


def read_cells(given: Any, log: Log) -> pl.DataFrame:
    """Files or a frame as text under the names in `HEADINGS`, with `FILE` and `LINE`."""
    tables = [_renamed(table, log) for table in read_each(given, NAMES, log) if table.height]
    if not tables:
        kinds = {FILE: pl.String, LINE: pl.UInt32}
        return pl.DataFrame(schema=kinds | dict.fromkeys([*HEADINGS, "extra"], pl.String))
    cells = pl.concat(tables)
    says_nothing = pl.all_horizontal(pl.col("home", "away", "selection").is_null())
    is_sum = says_nothing & (pl.col("odds").is_null() | ~pl.col("date").str.contains(r"\d"))
    is_sum |= says_nothing & pl.col("date").is_null()
    return log.drop(cells, is_sum, "notice", "a row of the bets that is no bet", pl.col("date"))


def _renamed(table: pl.DataFrame, log: Log) -> pl.DataFrame:
    def bare(heading: str) -> str:
        return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading.casefold())

    file, present = table[FILE][0], own_columns(table)
    by_name = {bare(heading): heading for heading in reversed(present)}
    found = {}
    for name, others in HEADINGS.items():
        if heading := next(filter(None, (by_name.get(bare(n)) for n in (name, *others))), None):
            found[name] = heading
            if (twin := f"{heading} (2)") in present and not table[twin].equals(table[heading]):
                raise FairlineError(f"{file}: two columns are named '{heading}'. Rename one.")
    extra = text(OVERFLOW) if OVERFLOW in table.columns else pl.lit(None, pl.String)
    table = stack([table.with_columns(extra.alias("_extra")).drop(OVERFLOW, strict=False)], Log())

    def says_back_or_lay(name: str) -> bool:
        words = text(found[name]).str.to_lowercase()
        return table.select(words.is_in(list(SIDE_WORDS)).any()).item()

    if "side" in found and "selection" not in found and not says_back_or_lay("side"):
        found["selection"] = found.pop("side")
    if "type" in found and (role := "side" if says_back_or_lay("type") else "market") not in found:
        found[role] = found.pop("type")
    found |= _by_content(table, [name for name in present if name not in found.values()], found)
    only_lays = "side" not in found and bare(found.get("risked", "")) == "liability"
    if only_lays and "stake" in found:
        raise FairlineError(f"{file}: it has liabilities, so add a column `side`: back or lay.")
    if unused := [name for name in present if name not in found.values() and name not in OF_SLIPS]:
        log.notice("columns of the bets that are not used", ", ".join(unused[:30]), file)
    _refuse_swallowed_rows(table, present)
    for needed in (
        ("date", "placed_at"),
        ("home", "event"),
        ("away", "event"),
        ("selection",),
        ("odds",),
    ):
        if not found.keys() & needed:
            raise FairlineError(
                f"{file}: there is no column '{needed[0]}'. A table of bets has date, home, away, "
                f"market, selection, odds and stake. This one has: {', '.join(present[:30])}."
            )

    def cell(name: str) -> pl.Expr:
        if name not in found:
            return pl.lit(None, pl.String)
        words = text(found[name]).str.replace(_ESCAPED, "$1")
        is_name = name in ("home", "away", "strategy", "selection")
        return words if is_name else pl.when(~words.str.to_lowercase().is_in(BLANKS)).then(words)

    cells = table.select(
        pl.col(FILE).cast(pl.String),
        LINE,
        **{name: cell(name) for name in HEADINGS},
        extra="_extra",
    )
    if not found.keys() & {"stake", "risked"}:
        log.notice("no column of stakes", "Every bet is taken to stake 1.", file)
        cells = cells.with_columns(stake=pl.lit("1"))
    if only_lays:
        cells = cells.with_columns(side=pl.lit("lay"))
    if (units := cells["stake"].str.extract(r"(\p{Sc}|%|u$)").drop_nulls().unique()).len() > 1:
        detail = f"{', '.join(units.sort())} are added up as they stand, so the money means little."
        log.notice("stakes in several units", detail, file)
    hosted = (
        pl.col("event").str.extract_groups(r"(?i)^(.+?)\s+(?:vs?\.?|x|[-\u2013])\s+(.+)$").struct
    )
    visited = pl.col("event").str.extract_groups(r"(?i)^(.+?)(?:\s*@\s*|\s+at\s+)(.+)$").struct
    return cells.with_columns(
        home=pl.coalesce("home", hosted[0], visited[1]),
        away=pl.coalesce("away", hosted[1], visited[0]),
    )


def _by_content(table: pl.DataFrame, spare: list[str], found: dict[str, str]) -> dict[str, str]:
    """Columns under other headings that would change what a bet pays."""
    roles = {}
    for name in spare:
        words = table.select(text(name).str.to_lowercase()).to_series().drop_nulls()
        if len(words) and words.is_in(["back", "lay"]).mean() > 0.5:  # type: ignore[operator]
            roles["side"] = name
        elif "comm" in name.lower() and words.str.ends_with("%").any():
            roles["commission_rate"] = name
    return {role: name for role, name in roles.items() if role not in found}


def _refuse_swallowed_rows(table: pl.DataFrame, columns: list[str]) -> None:
    """A lone quotation mark opens a cell that runs on to the next one, over whole bets."""
    holds_a_row = r"\n([^\n,;\t]*[,;\t]){3,}[^\n]*\d"
    cells = pl.col(columns).cast(pl.String)
    for file, line in table.filter(pl.any_horizontal(cells.str.contains(holds_a_row)))[
        FILE, LINE
    ].rows():
        raise FairlineError(
            f'{file}, line {line}: a cell runs on over the rows below. Remove the stray " from it.'
        )


def as_bets(cells: pl.DataFrame, statistics: Collection[str], style: Style) -> pl.DataFrame:
    """A row for each of `cells`, and the `reason` if it cannot be read.

    Its selection is not yet tied to a side: see `Meaning.team`. `typed` describes it to the user.
    """
    unheard = Log()
    clock = Clock(style.timezone or "UTC", style.date_order)
    starts = read_times(cells, "date", "time", clock.like(cells["placed_at"]), unheard)
    placed = read_times(cells, "placed_at", None, clock.like(cells["date"]), unheard)
    meant = _meanings(cells, statistics)
    written = cells.select(
        FILE, LINE, worded=meant["line"].str.replace(r"^(.?\d),(\d\d?)$", "$1.$2")
    )
    side = pl.col("side").str.to_lowercase()
    books = {name: book_named(name) for name in cells["book"].drop_nulls().unique()}
    # Bettors mean the exchange, and to charge commission flatters nothing.
    books = {name: "betfair_exchange" if own == "betfair" else own for name, own in books.items()}
    rows = cells.select(
        *(FILE, LINE, "league", "result", "opposes"),
        *(tidy_names(cells[name]) for name in ("strategy", "home", "away")),
        *meant.select("market", "selection", "team", "shorthand"),
        typed=pl.concat_str(
            *("date", "home", pl.lit("v"), "away", "market", "side", "selection", "line"),
            pl.lit("at"),
            "odds",
            separator=" ",
            ignore_nulls=True,
        ).str.head(160),
        statistic=pl.coalesce("statistic", meant["statistic"], pl.lit(SCORE)),
        start=starts["at"],
        day=starts["day"],
        timed=starts["timed"],
        placed_at=placed["at"],
        placed_day=placed["day"],
        placed_timed=placed["timed"],
        line=numbers(cells, "line", unheard, line=True),
        worded_line=numbers(written, "worded", unheard, line=True),
        side=pl.when(meant["lay"])
        .then(pl.lit("lay"))
        .otherwise(side.fill_null("back").replace_strict(SIDE_WORDS, default=None)),
        book=pl.col("book").replace(books).fill_null(NO_BOOK),
        odds=_odds(cells, style.odds_format),
        commission_rate=numbers(cells, "commission_rate", unheard),
        stake=_money(cells, "stake"),
        stated_risk=_money(cells, "risked"),
        claimed_profit=_money(cells, "profit"),
        has_stake=pl.col("stake").is_not_null(),
        reason=pl.lit(None, pl.String),
        hint=pl.lit(None, pl.String),
    )
    several = r"(?i)acca|accumulator|parlay|multi|^double$|treble|teaser|each.?way|combo"
    faults: dict[str, pl.Expr | pl.Series] = {
        "more values than columns": cells["extra"].is_not_null(),
        "a team is missing": pl.col("home").is_null() | pl.col("away").is_null(),
        "no readable date": pl.col("day").is_null()
        & (cells["date"].is_not_null() | placed["day"].is_null()),
        "no readable time of placing": cells["placed_at"].is_not_null() & placed["at"].is_null(),
        "not a single bet": cells["type"].str.contains(several),
        "not on the whole match": ~cells["period"].str.contains(WHOLE_MATCH),
        "market not known": pl.col("market").is_null() & cells["selection"].is_not_null(),
        "selection not known": pl.col("selection").is_null(),
        "two different lines": pl.col("line") != pl.col("worded_line"),
        "neither back nor lay": pl.col("side").is_null(),
        "no possible odds": ~pl.col("odds").is_between(1, LONGEST_ODDS, "right").fill_null(False),
        "no possible commission rate": ~pl.col("commission_rate").is_between(0, 0.5),
    }
    for reason, where in faults.items():
        rows = rows.with_columns(
            left_out(pl.lit(where) if isinstance(where, pl.Series) else where, reason)
        )
    return rows.with_columns(line=pl.coalesce("line", "worded_line")).drop("worded_line")


def with_risk(bets: pl.DataFrame) -> pl.DataFrame:
    """With `risked`: the stake, or a lay's liability."""
    per_stake = pl.when(pl.col("side") == "lay").then(pl.col("odds") - 1).otherwise(1.0)
    stated = pl.when(~pl.col("has_stake")).then("stated_risk")
    bets = bets.with_columns(risked=pl.coalesce(pl.col("stake") * per_stake, stated))
    is_possible = pl.col("risked").is_between(0, MOST_STAKED, "right").fill_null(False)
    return bets.with_columns(left_out(~is_possible, "no possible stake"))


def _meanings(cells: pl.DataFrame, statistics: Collection[str]) -> pl.DataFrame:
    """Words repeat, so each distinct pair is read once."""
    has_line = ~pl.col("line").str.contains(r"^0(\.0+)?$").fill_null(True)
    words = cells.select(heading="market", words="selection", has_line=has_line)
    distinct = words.drop_nulls("words").unique()
    schema = dict.fromkeys(Meaning._fields, pl.String) | {"lay": pl.Boolean}
    found = [meaning(market, said, lined, statistics) for market, said, lined in distinct.rows()]
    distinct = distinct.hstack(pl.DataFrame([*map(tuple, found)], schema, orient="row"))
    return words.join(distinct, words.columns, "left", nulls_equal=True, maintain_order="left")


def _odds(cells: pl.DataFrame, form: OddsFormat) -> pl.Series:
    """One log may mix formats, so American prices are told from the rest cell by cell."""
    cells = cells.select(FILE, LINE, "odds")
    if form != "auto":
        return decimal_odds(cells, "odds", form, Log())
    number = numbers(cells, "odds", Log())
    is_signed = (number <= -100) | (cells["odds"].str.starts_with("+") & (number >= 100))
    is_large = (number >= 100) & (number % 1 == 0)
    loses_signs = is_signed.any() or 2 * is_large.sum() > number.count()
    is_american = (is_signed | (is_large & loses_signs)).fill_null(False)
    odds = pl.repeat(None, cells.height, dtype=pl.Float64, eager=True)
    forms: dict[OddsFormat, pl.Series] = {"american": is_american, "decimal": ~is_american}
    for own, rows in forms.items():
        if rows.any():
            odds.scatter(rows.arg_true(), decimal_odds(cells.filter(rows), "odds", own, Log()))
    return odds


def _money(cells: pl.DataFrame, column: str) -> pl.Series:
    amount = pl.col(column).str.replace_all(_CURRENCY, "")
    bare = cells.select(FILE, LINE, amount.str.replace_all(r"(\d)\s(\d{3})", "${1}${2}"))
    return numbers(with_decimal_points(bare, comma_separated=True), column, Log())
