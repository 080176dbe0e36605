"""Which names are one team, and which rows are one match."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from fairline.data.problems import FILE, LINE, ROW, Log, teams
from fairline.data.quotes import QuoteTables, selections_in
from fairline.data.reading.tables import IS_FIXTURE
from fairline.errors import FairlineError

MOST_TEAMS = 50_000


def folded(names: pl.Expr) -> pl.Expr:
    """Names without their letter case, accents, apostrophes and full stops."""
    plain = names.str.normalize("NFKD").str.replace_all("[\u0300-\u036f.'`\u2018\u2019]", "")
    return plain.str.replace_all("[\u2010-\u2015]", "-").str.to_lowercase()


def with_one_spelling(
    rows: pl.DataFrame, columns: Sequence[str], log: Log, within: Sequence[str] = ()
) -> pl.DataFrame:
    """Names that are equal when `folded` all take their commonest spelling."""
    names = pl.concat(rows.select(*within, _name=column) for column in columns)
    names = names.group_by(*within, "_name").len().sort("len", "_name", descending=[True, False])
    if names.height > MOST_TEAMS:
        raise FairlineError(
            f"data: {names.height:,} names in `{columns[0]}` is more than the limit of "
            f"{MOST_TEAMS:,}. Check that it is the right column."
        )
    usual = pl.col("_name").first().over(*within, folded(pl.col("_name")))
    others = names.select(*within, "_name", _usual=usual).filter(
        pl.col("_name") != pl.col("_usual")
    )
    placed = others.with_columns(pl.lit("").alias(FILE), pl.lit(None).alias(LINE))
    detail = pl.format("'{}' is read as '{}'.", "_name", "_usual")
    log.add(placed, "notice", "two spellings of a name", detail)
    for column in columns if others.height else ():
        found = rows.join(
            others.rename({"_name": column}),
            on=[*within, column],
            how="left",
            maintain_order="left",
        )
        rows = found.with_columns(pl.coalesce("_usual", column).alias(column)).drop("_usual")
    return rows


def without_duplicates(rows: pl.DataFrame, quotes: QuoteTables, log: Log) -> pl.DataFrame:
    """One row for each match.

    A pair's rows on one day in one file are separate matches if their kick-off, score or id
    differs. The nth of them is the same match as the nth in another file.
    """
    pairing = ["pool", "_day", "home", "away"]
    repeated = rows.select(pl.struct(pairing).is_duplicated()).to_series()
    if not repeated.any():
        return rows
    prices = _price_counts(quotes, rows.filter(repeated)[ROW])
    played = pl.col("home_score").is_not_null()
    order = ["kickoff", "_id", "home_score", "away_score"]
    origin = [*pairing, FILE, IS_FIXTURE]
    again = rows.filter(repeated).join(prices, on=ROW, how="left")
    again = again.sort(
        *order,
        "_prices",
        "_sum",
        LINE,
        descending=[False] * 4 + [True, True, False],
        nulls_last=True,
    )
    copy = ~pl.struct(*origin, *order).is_first_distinct()
    again = log.drop(again, copy, "notice", "repeated row", teams())
    again = again.with_columns(_nth=pl.int_range(pl.len()).over(origin))

    best_first = [played, pl.col(IS_FIXTURE), pl.col("_prices").fill_null(0), pl.col("_timed")]
    again = again.sort(*best_first, FILE, descending=True, maintain_order=True)
    match = [*pairing, "_nth"]
    first = pl.struct(FILE, LINE, "home_score", "away_score").first().over(match)
    again = again.with_columns(_kept=first, _spare=~pl.struct(match).is_first_distinct())
    kept = pl.col("_kept").struct
    detail = pl.format("{}: using {}, line {}", teams(), kept[FILE], kept[LINE])
    differs = (kept["home_score"] != pl.col("home_score")) | (
        kept["away_score"] != pl.col("away_score")
    )
    spare = pl.col("_spare")
    again = log.drop(again, spare & IS_FIXTURE, "notice", "fixture already played", detail)
    again = log.drop(again, spare & differs, "match", "two files differ on the score", detail)
    again = again.filter(~(spare & ~played & pl.col(IS_FIXTURE).any().over(match)))
    again = log.drop(again, spare, "notice", "match in two files", detail)
    second = again.filter(pl.col("_nth") > 0)
    log.add(second, "notice", "two matches of one pair in a day", teams())
    return pl.concat([rows.filter(~repeated), again.select(rows.columns)])


def _price_counts(quotes: QuoteTables, rows: pl.Series) -> pl.DataFrame:
    """How many quotes each row has, and a sum of odds that breaks ties whatever the row order."""
    parts = [pl.DataFrame(schema={ROW: pl.UInt32, "odds": pl.Float64})]
    for table in quotes.values():
        odds = pl.coalesce(*selections_in(table), pl.lit(0.0)).fill_nan(0.0)
        parts.append(table.filter(pl.col(ROW).is_in(rows.implode())).select(ROW, odds=odds))
    return pl.concat(parts).group_by(ROW).agg(_prices=pl.len(), _sum=pl.col("odds").sort().sum())
