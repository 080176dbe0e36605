"""Which matches a walk tests."""

from datetime import date

import polars as pl

from fairline.data.matches import Matches
from fairline.engine.config import Walk
from fairline.errors import FairlineError, suggest
from fairline.support.arrays import Bools


def in_leagues(matches: Matches, walk: Walk) -> pl.Expr:
    if walk.leagues is None:
        return pl.lit(True)
    known = set(matches.table["league"].unique())
    if unknown := sorted(set(walk.leagues) - known):
        hint = suggest(unknown[0], known)
        raise FairlineError(f"walk.leagues: the data has no league '{unknown[0]}'. {hint}")
    return pl.col("league").is_in(walk.leagues)


def in_period(matches: Matches, walk: Walk) -> Bools:
    """Matches of the test period that are over, whether played or void. It may be empty."""

    def position(bound: int | date) -> pl.Expr:
        return pl.col("kickoff").dt.date() if isinstance(bound, date) else pl.col("season")

    table = matches.table
    over = (pl.col("status") != "unplayed") & in_leagues(matches, walk)
    if walk.test_from is not None:
        over &= position(walk.test_from) >= walk.test_from
    elif len(seasons := table.filter(pl.col("status") == "played")["season"].unique().sort()) > 1:
        over &= pl.col("season") >= seasons[1]
    if walk.burn_in_matches:
        over &= pl.int_range(pl.len()).over("league", "season") >= walk.burn_in_matches
    if walk.test_to is not None:
        over &= position(walk.test_to) <= walk.test_to
    return table.select(over).to_series().to_numpy(writable=True)


def tested_matches(matches: Matches, walk: Walk) -> Bools:
    tested = in_period(matches, walk)
    table = matches.table
    if (table["status"] == "unplayed").all():
        raise FairlineError(
            "data: no match has a result. If the file has prices alone, make a file of results "
            "the `path`, and put this one under `quotes`."
        )
    if not tested.any():
        first, last = table["kickoff"][0], table["kickoff"][-1]
        raise FairlineError(
            f"walk.test_from: the test period ({walk.test_from or 'the start'} to "
            f"{walk.test_to or 'the end'}) has no played matches. The data runs from "
            f"{first:%Y-%m-%d} to {last:%Y-%m-%d} (seasons {table['season'].min()!s} to "
            f"{table['season'].max()!s}): choose a period within that."
        )
    return tested


def sealed_matches(matches: Matches, walk: Walk, tested: Bools) -> tuple[Bools, list[int]]:
    """The hold-out's matches and seasons."""
    season = matches.table["season"]
    seasons = season.filter(tested).unique().sort().to_list()
    if walk.holdout >= len(seasons):
        raise FairlineError(
            f"walk.holdout: sealing {walk.holdout} seasons leaves none of the {len(seasons)} in "
            "the test period. Seal fewer."
        )
    sealed = seasons[len(seasons) - walk.holdout :]
    return tested & season.is_in(sealed).to_numpy(), sealed


def unsealed_matches(matches: Matches, walk: Walk) -> Bools:
    """The test matches outside the hold-out."""
    tested = tested_matches(matches, walk)
    return tested & ~sealed_matches(matches, walk, tested)[0]
