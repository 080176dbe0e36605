"""Tests of the data as a whole. A fault that every row shares gets past the screen."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from fairline.data.cleaning.duplicates import by_score
from fairline.data.cleaning.overtime import DRAWS_TO_MISS
from fairline.data.cleaning.overtime import REMEDY as OVERTIME_REMEDY
from fairline.data.matches import Matches, winner_loss
from fairline.data.quotes import MarketKey, for_each_quote, selections_in
from fairline.errors import FairlineError
from fairline.markets.kinds import MARKETS
from fairline.support import cache
from fairline.support.arrays import Floats, Ints, group_numbers
from fairline.support.memo import remembered

FEWEST_LOST = 20
MOST_LOST = 0.2
"""Of rows or of prices. What is left may not be a fair sample."""
HARMLESS = "stale|max_age|missing or impossible line"
"""Prices set aside for these reasons say nothing against the rest. A line is often blank."""
ZERO_FOR_NO_PRICE = pl.col("detail").str.ends_with(" 0.0")
MOST_REPEATED = 0.05
MEETINGS_IN_A_WEEK = 7
SAME_TEAMS_FACTOR = 1.25
"""The same two teams repeat a score a little more often than any two matches do."""
FEWEST_CLOSES, WORSE_ERRORS = 300, 2.0

NEAR = 0.6
"""Real early prices are about as far from the close as one another."""
FEWEST_LINES = 40
FEWEST_BETS = 30
ABSURD_RETURN = 0.05
ABSURD_ERRORS = 5.0
"""Standard errors above what the margin costs. Among thousands of blind bets, luck gives 4."""

REMEDY = "If the data is right as it is, set `data.screen: false`."
WINNER_FIRST = "If the winner is listed first, map those columns as `winner` and `loser`."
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
    return [*_kept_doubts(matches)]


@remembered
def _kept_doubts(matches: Matches) -> list[str]:
    if matches.cache_key is None:
        return _doubts(matches)
    if (doubts := cache.kept(key := cache.key_of(matches.cache_key, "doubts"))) is None:
        cache.keep(key, doubts := _doubts(matches))
    return doubts


def _doubts(matches: Matches) -> list[str]:
    wins = [*_absurd_returns(matches)] if matches.screened else []
    faults = [*_losses(matches), *_one_sided(matches)] if matches.screened else []
    for fault in (*faults, *(win.described for win in wins if win.in_all_seasons)):
        raise FairlineError(f"The data cannot be trusted. {fault} {REMEDY}")
    lesser = [win.described for win in wins]
    if matches.screened and not matches.simulated:
        lesser += _seasons_of_one_winner(matches)
        lesser += [*_repeats(matches), *_moments_mixed_up(matches)]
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


def _one_sided(matches: Matches) -> Iterator[str]:
    """Layouts in which the first column is not the home side, or its line not the home side's."""
    if matches.table.select(_one_side_always_wins()).item():
        yield f"The same side wins every match. {WINNER_FIRST}"
    lead = pl.col("home_score") - pl.col("away_score")
    results = matches.quoted("result")
    if (
        "draw" in results.columns
        and matches.sport.draws
        and not matches.table.select((lead == 0).any()).item()
    ):
        played = results.filter(for_each_quote(matches.table["status"] == "played"))
        expected = played.group_by("match").agg(draw=(1 / pl.col("draw")).mean())["draw"].sum()
        if expected > DRAWS_TO_MISS:
            yield f"The prices expect {expected:.0f} draws, and there is none. {OVERTIME_REMEDY}"
    at_home = matches.quoted("handicap").filter(for_each_quote(~matches.table["neutral"]))
    line = at_home["line"]
    if (
        at_home["match"].n_unique() >= FEWEST_LINES
        and line.n_unique() > 3
        and ((line <= 0).all() or (line >= 0).all())
    ):
        yield (
            "Every handicap has the same sign, so `line` is not the home side's. If it is the "
            "favourite's spread, name the column that says who that is as `favourite`."
        )


def _one_side_always_wins() -> pl.Expr:
    lead = pl.col("home_score") - pl.col("away_score")
    home, away = (lead > 0).sum(), (lead < 0).sum()
    has_many_teams = pl.col("home").n_unique() > 2
    return (
        (home + away >= FEWEST_BETS)
        & (pl.min_horizontal(home, away) * 50 < home + away)
        & has_many_teams
    )


def _seasons_of_one_winner(matches: Matches) -> list[str]:
    seasons = matches.table.group_by("league", "season").agg(fails=_one_side_always_wins())
    failing = seasons.filter("fails").sort("league", "season").head(1)
    return [
        f"The same side wins every match of {league} {season}. {WINNER_FIRST}"
        for league, season, _ in failing.rows()
    ]


def _repeats(matches: Matches) -> Iterator[str]:
    """A model that has seen the first copy of a match knows the second's result."""
    scores = ("home_score", "away_score")
    played = matches.table.select("pool", "home", "away", *scores, "kickoff").drop_nulls(scores)
    played = by_score(played).with_columns(_pair=pl.struct("pool", "_one", "_other").hash())
    played = played.sort("_pair", maintain_order=True)

    def met(meetings_ago: int, *same: str) -> pl.Expr:
        alike = (pl.col(name) == pl.col(name).shift(meetings_ago) for name in ("_pair", *same))
        lately = pl.col("kickoff").diff(meetings_ago).dt.total_days() <= 7
        return pl.all_horizontal(lately, *alike).fill_null(False)

    earlier = range(1, MEETINGS_IN_A_WEEK + 1)
    again = played.with_columns(
        meetings=pl.sum_horizontal(map(met, earlier)),
        repeats=pl.any_horizontal(met(ago, "_one_scored", "_other_scored") for ago in earlier),
    ).filter(pl.col("meetings") > 0)
    found = again.filter("repeats").sort("kickoff", "home", "away")
    if found.height < FEWEST_LOST:
        return
    # The games of a series repeat a score by chance, and a bare winner half of the time.
    shares = played.group_by(scores).len()["len"].to_numpy() / played.height
    chance = min(1.0, SAME_TEAMS_FACTOR * float(shares @ shares))
    by_chance = 1 - (1 - chance) ** again["meetings"].to_numpy()
    too_many = max(FEWEST_LOST, MOST_REPEATED * len(matches) * (1 - by_chance.mean()))
    if found.height - by_chance.sum() >= too_many:
        first = found.row(0, named=True)
        yield (
            f"{found.height:,} matches repeat the teams and score of one in the week before, such "
            f"as {first['home']} v {first['away']} on {first['kickoff']:%Y-%m-%d}. Remove the "
            "copies."
        )


def _moments_mixed_up(matches: Matches) -> Iterator[str]:
    """Early prices that know more than they could: swapped with the closes, or really a close."""
    quotes = matches.quoted("result").filter(~pl.col("lay"), pl.col("quoted_at").is_null())
    if not {"home", "away"} <= {*quotes.columns}:
        return
    lean = (pl.col("away") / pl.col("home")).log()
    quotes = quotes.select("match", "book", "closing", lean=lean, loss=winner_loss(matches))
    early = quotes.filter(~pl.col("closing"))
    both = quotes.filter("closing").join(early, ["match", "book"], suffix="_early")
    worse = both.group_by("match").agg(by=(pl.col("loss") - pl.col("loss_early")).mean())["by"]
    by = worse.drop_nulls().to_numpy()
    if len(by) >= FEWEST_CLOSES and by.mean() > WORSE_ERRORS * by.std() / math.sqrt(len(by)):
        yield "The closing prices foretell the results worse than the early ones. Are they swapped?"
    usual = both.group_by("match").agg(close=pl.median("lean"), opened=pl.median("lean_early"))
    to_close, to_early = ((pl.col("lean") - pl.col(n)).abs().mean() for n in ("close", "opened"))
    move = (pl.col("close") - pl.col("opened")).abs().mean()
    is_a_close = (pl.len() >= FEWEST_CLOSES) & (to_close < NEAR * pl.min_horizontal(to_early, move))
    books = early.join(usual, "match").group_by("book").agg(is_a_close=is_a_close)
    for book in books.filter("is_a_close")["book"].sort().head(1):
        yield (
            f"The early prices of {book} are far nearer the close than the other early prices. If "
            "they are closing prices, mark them `closing: true`."
        )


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
