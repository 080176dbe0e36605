"""How old prices with no time are.

An opening price is often posted before the previous round. The move from it to the close then
follows the surprise in each side's last result, which a model that saw that result would seem to
foresee.
"""

import math
from dataclasses import replace

import polars as pl

from fairline.data.matches import SIDES, Matches
from fairline.data.problems import Log

TOO_OLD = {"assumed": (0.07, 1.65), "stated": (0.1, 3.5)}
"""The correlation, and how many standard errors it must be, by who set the decision.

Prices that knew the last results give about 0.04, and openers that did not, 0.09 or more. Our own
guess gives way readily, as deciding earlier flatters nothing. The user's word takes clear evidence.
"""
FEWEST_MATCHES = 100
LONGEST_ROUND = pl.duration(days=21)

_HOME, _AWAY = pl.col("home_score"), pl.col("away_score")
MEASURES = {
    "result": ((pl.col("away") / pl.col("home")).log(), _HOME - _AWAY, -1),
    "handicap": (-pl.col("line"), _HOME - _AWAY, -1),
    "total": (pl.col("line"), _HOME + _AWAY, 1),
}
"""For each market: what a quote expects, what then happens, and its sign for the away side."""


def with_age_checked(matches: Matches, log: Log) -> Matches:
    """If the prices are older than the decision: decide earlier or, if the user set it, doubt."""
    meetings = _meetings(matches.table)
    found = {name: _following(matches, name, meetings) for name in matches.quoted_markets}
    if not (old := [name for name, correlation in found.items() if correlation]):
        return matches
    evidence = (
        f"The early {old[0]} prices were taken before the teams' last results: their move to the "
        f"close follows those results, with a correlation of {found[old[0]]:.2f}."
    )
    if matches.timing == "stated":
        doubt = f"{evidence} Make `data.decide` earlier, or leave it out."
        return replace(matches, doubts=(*matches.doubts, doubt))
    log.notice("decided a round earlier", f"{evidence} Bets are decided before those matches.")
    return replace(a_round_earlier(matches), problems=log.frame())


def a_round_earlier(matches: Matches) -> Matches:
    """With early prices bet before either team's last match."""
    before = _meetings(matches.table).group_by("match").agg(pl.min("last_kickoff"))
    table = matches.table.join(before, "match", "left", maintain_order="left")
    # Of prices with no time, only closing ones that are bet have been given one.
    tables = matches.quote_tables.values()
    at_close = {match for quotes in tables for match in quotes.drop_nulls("quoted_at")["match"]}
    is_early = ~pl.col("match").is_in(at_close)
    earlier = pl.min_horizontal("decided_at", pl.when(is_early).then("last_kickoff"))
    table = table.with_columns(decided_at=earlier).drop("last_kickoff")
    return replace(matches, table=table, timing="stated")


def _meetings(table: pl.DataFrame) -> pl.DataFrame:
    """A row for each side of each match that has played lately, with that `last_match`."""
    sides = pl.concat(
        table.select(
            "match", "pool", "kickoff", "known_at", "decided_at", team=side, side=pl.lit(side)
        )
        for side in SIDES
    ).sort("match")
    last = pl.col("match", "side", "kickoff", "known_at").shift().over("pool", "team")
    sides = sides.with_columns(last.name.prefix("last_"))
    return sides.filter(pl.col("kickoff") - pl.col("last_kickoff") < LONGEST_ROUND)


def _following(matches: Matches, market: str, meetings: pl.DataFrame) -> float:
    """The correlation of the move with the last surprises that models see; 0 unless too high."""
    quotes = matches.quoted(market)
    if market not in MEASURES or not {*MEASURES[market][0].meta.root_names()} <= {*quotes.columns}:
        return 0.0
    expected, happened, away_sign = MEASURES[market]
    prices = (
        quotes.filter(~pl.col("lay"))
        .group_by("match")
        .agg(
            early=expected.filter(~pl.col("closing")).median(),
            close=expected.filter("closing").median(),
        )
    )
    prices = prices.join(matches.table.select("match", happened=happened), "match")
    slope = pl.cov("happened", "close") / pl.col("close").var()
    miss = pl.col("happened") - slope * pl.col("close")
    surprises = prices.drop_nulls(["close", "happened"]).select(
        last_match="match", surprise=miss - miss.mean()
    )
    sign, last_sign = (
        pl.when(pl.col(n) == "home").then(1).otherwise(away_sign) for n in ("side", "last_side")
    )
    pairs = (
        meetings.filter(pl.col("last_known_at") <= pl.col("decided_at"))
        .join(surprises, "last_match")
        .group_by("match")
        .agg(news=(sign * last_sign * pl.col("surprise")).sum())
        .join(prices.select("match", move=pl.col("close") - pl.col("early")), "match")
        .drop_nulls()
    )
    if pairs.height < FEWEST_MATCHES:
        return 0.0
    correlation = pairs.select(pl.corr("news", "move").fill_nan(0)).item() or 0.0
    most, errors = TOO_OLD[matches.timing]
    return correlation if correlation > max(most, errors / math.sqrt(pairs.height)) else 0.0
