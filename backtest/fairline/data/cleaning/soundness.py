"""Tests of the data as a whole. A fault that every row shares gets past the screen."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from fairline.data.matches import Matches
from fairline.data.quotes import MarketKey, selections_in
from fairline.errors import FairlineError
from fairline.markets.kinds import MARKETS
from fairline.support.arrays import Floats, Ints, group_numbers
from fairline.support.memo import remembered

FEWEST_LOST = 20
MOST_LOST = 0.2
"""Of rows or of prices. What is left may not be a fair sample."""
HARMLESS = "stale|max_age|missing or impossible line"
"""Prices set aside for these reasons say nothing against the rest. A line is often blank."""
ZERO_FOR_NO_PRICE = pl.col("detail").str.ends_with(" 0.0")
MOST_REPEATED = 0.05
FEWEST_CLOSES, WORSE_ERRORS = 300, 2.0

FEWEST_BETS = 30
ABSURD_RETURN = 0.05
ABSURD_ERRORS = 5.0
"""Standard errors above what the margin costs. Among thousands of blind bets, luck gives 4."""

REMEDY = "If the data is right as it is, set `data.screen: false`."
CAUSES = {
    "result": "Is the winner always listed first, or are the sides' scores or odds swapped?",
    "handicap": "Is the sign of `line` reversed, or is it the favourite's spread? It must be the "
    "home side's own handicap, negative when it is favoured. Or is the winner listed first?",
}
OTHER_CAUSE = "Do the scores and the prices count the same thing, and is `line` the right column?"


class BlindBet(NamedTuple):
    """One unit on a selection at every quote, whatever the price."""

    name: str
    odds: Floats
    profit: Floats


class BlindWin(NamedTuple):
    in_all_seasons: bool
    errors: float
    described: str


def require_sound(matches: Matches) -> list[str]:
    """Stop if the data as a whole cannot be true, naming the likely cause.

    Return the lesser doubts, such as one league's one season, which only rule out an `edge`.
    """
    wins = [*_absurd_returns(matches)] if matches.screened else []
    losses = _losses(matches) if matches.screened else ()
    for fault in (*losses, *(win.described for win in wins if win.in_all_seasons)):
        raise FairlineError(f"The data cannot be trusted. {fault} {REMEDY}")
    lesser = [win.described for win in wins]
    if matches.screened and not matches.simulated:
        lesser += [*_repeats(matches), *_closes_that_know_less(matches)]
    return [*matches.doubts, *(f"{doubt} {REMEDY}" for doubt in lesser)]


def _losses(matches: Matches) -> Iterator[str]:
    quotes = sum(table.height for table in matches.quote_tables.values())
    problems = matches.problems.filter(~pl.col("reason").str.contains(HARMLESS), ~ZERO_FOR_NO_PRICE)
    for kind, kept in (("row", len(matches)), ("price", quotes)):
        lost = problems.filter(kind=kind)
        if kind == "row" and matches.timing == "timestamped":
            kept = max(kept, quotes)
        if lost.height >= max(FEWEST_LOST, MOST_LOST * (lost.height + kept)):
            reason = lost["reason"].mode().min()
            first = lost.filter(reason=reason).row(0, named=True)
            yield (
                f"{lost.height / (lost.height + kept):.0%} of its {kind}s were set aside, mostly "
                f"for '{reason!s}' ({first['detail']}: {first['file']}, line {first['line']}). "
                "Correct them or the column map; `fairline check` lists them."
            )


def _repeats(matches: Matches) -> Iterator[str]:
    """A model that has seen the first copy of a match knows the second's result."""
    pair, scores = ("pool", "home", "away"), ("home_score", "away_score")

    def met(meetings_ago: int, days: int, *same: str) -> pl.Expr:
        alike = (pl.col(name) == pl.col(name).shift(meetings_ago) for name in same)
        lately = pl.col("kickoff").diff(meetings_ago).dt.total_days() <= days
        return pl.all_horizontal(lately, *alike).fill_null(False)

    played = matches.table.select(*pair, *scores, "kickoff").drop_nulls(scores)
    # Teams that meet day after day are playing a series.
    found = played.sort(pair, maintain_order=True).filter(
        met(1, 1, *pair, *scores), ~met(2, 7, *pair)
    )
    if found.height >= max(FEWEST_LOST, MOST_REPEATED * len(matches)):
        first = found.row(0, named=True)
        yield (
            f"{found.height:,} matches repeat the teams and score of a day before, such as "
            f"{first['home']} v {first['away']} on {first['kickoff']:%Y-%m-%d}. Remove the copies."
        )


def _closes_that_know_less(matches: Matches) -> Iterator[str]:
    quotes = matches.quoted("result").filter(~pl.col("lay"), pl.col("quoted_at").is_null())
    if not {"home", "away"} <= {*quotes.columns}:
        return
    lead = (matches.table["home_score"] - matches.table["away_score"]).gather(quotes["match"])
    winner, loser = (pl.when(pl.lit(lead) * s > 0).then("home").otherwise("away") for s in (1, -1))
    losses = quotes.select("match", "book", "closing", loss=(winner / loser).log1p()).filter(
        lead != 0
    )
    both = losses.filter("closing").join(losses.filter(~pl.col("closing")), ["match", "book"])
    worse = both.group_by("match").agg(by=(pl.col("loss") - pl.col("loss_right")).mean())["by"]
    by = worse.drop_nulls().to_numpy()
    if len(by) >= FEWEST_CLOSES and by.mean() > WORSE_ERRORS * by.std() / math.sqrt(len(by)):
        yield "The closing prices foretell the results worse than the early ones. Are they swapped?"


def _absurd_returns(matches: Matches) -> Iterator[BlindWin]:
    """For each market in which a blind bet wins absurdly, the clearest case."""
    for key in matches.quote_tables:
        is_whole_book = MARKETS[key.market].book_total == 1
        if is_whole_book and key.statistic in matches.statistics:
            yield from sorted(_blind_wins(matches, key))[-1:]


def _blind_wins(matches: Matches, key: MarketKey) -> Iterator[BlindWin]:
    """At each book, over all the matches and in each league's season."""
    table, season_of = matches.table, _seasons(matches)
    quotes = matches.quote_tables[key].filter(
        ~pl.col("lay"), pl.col("closing") | pl.col("quoted_at").is_null()
    )
    match = quotes["match"].to_numpy().astype(np.int64)
    series = (
        2 * quotes["book"].to_physical().to_numpy().astype(np.int64) + quotes["closing"].to_numpy()
    )
    shape = 2 * len(matches.books), int(season_of.max(initial=0)) + 1
    cell = np.ravel_multi_index((series, season_of[match]), shape)
    # A book's several lines on one match win together, so they count as one bet.
    same_match = np.ravel_multi_index((match, series), (len(matches), shape[0]))
    weight = 1 / np.bincount(same_match)[same_match]
    implied = sum(
        (1 / quotes[name].to_numpy() for name in selections_in(quotes)), np.zeros(len(match))
    )
    margin = np.nan_to_num(1 - 1 / np.maximum(implied, 1))
    for bet in _blind_bets(matches, key, quotes):
        known = ~np.isnan(bet.profit)
        sums = np.array(
            [
                np.bincount(cell, np.where(known, weight * values, 0), math.prod(shape))
                for values in (1.0, bet.profit, margin, bet.odds - 1)
            ]
        ).reshape(-1, *shape)
        bets, profit, paid, variance = np.dstack([sums.sum(axis=2), sums])
        errors = (profit + paid) / np.sqrt(np.maximum(variance, 1))
        is_absurd = (
            (bets >= FEWEST_BETS) & (profit > ABSURD_RETURN * bets) & (errors > ABSURD_ERRORS)
        )
        for own, season in np.argwhere(is_absurd):
            where = f"at {matches.books[own // 2]}"
            if season:
                first = table.row(int(np.argmax(season_of == season - 1)), named=True)
                where += f" in {first['league']} {first['season']}"
            returned = f"{profit[own, season] / bets[own, season]:+.0%} on {bets[own, season]:,.0f}"
            cause = CAUSES.get(key.market, OTHER_CAUSE)
            fault = (
                f"Backing {bet.name} blindly in the {key} market {where} returns {returned} bets."
            )
            yield BlindWin(not season, errors[own, season], f"{fault} {cause}")


@remembered
def _seasons(matches: Matches) -> Ints:
    """A number for each match's league and season."""
    league, season = matches.table["league"].rank("dense"), matches.table["season"]
    return group_numbers(league.to_numpy(), season.to_numpy())


def _blind_bets(matches: Matches, key: MarketKey, quotes: pl.DataFrame) -> Iterator[BlindBet]:
    """Each selection and, where there are two sides, the underdog."""
    market, line = MARKETS[key.market], quotes["line"].to_numpy()
    if "draw" not in quotes.columns and key.market == "result":
        market = market.as_offered(replace(matches.sport, draws=False))
    played = pl.when(pl.col("status") == "played")
    scores = matches.table.select(
        played.then(pl.col(f"home_{key.statistic}", f"away_{key.statistic}")).name.keep()
    )
    home, away = (side.cast(pl.Float64).to_numpy()[quotes["match"].to_numpy()] for side in scores)
    bets = {}
    for name in set(market.selections) & set(quotes.columns):
        odds, (won, lost) = quotes[name].to_numpy(), market.payoff(name, line, home, away)
        profit = np.where(np.isnan(home + away), np.nan, won * (odds - 1) - lost)
        bets[name] = BlindBet(name, odds, profit)
    yield from (bets[name] for name in market.selections if name in bets)
    if "home" in bets and "away" in bets:
        at_home, away_bet = bets["home"], bets["away"]
        is_home = line > 0 if market.has_line else at_home.odds > away_bet.odds
        yield BlindBet(
            "the underdog",
            np.where(is_home, at_home.odds, away_bet.odds),
            np.where(is_home, at_home.profit, away_bet.profit),
        )
