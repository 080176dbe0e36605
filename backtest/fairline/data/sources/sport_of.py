"""A table's sport: as its config describes it, and as its scores and prices show it to be."""

from dataclasses import replace
from typing import Any

import polars as pl

from fairline.data.cleaning.overtime import IS_SUDDEN_DEATH
from fairline.data.matches import MATCHES_FOR_SCALE
from fairline.data.problems import ROW, Log, refuse_first
from fairline.data.quotes import MarketKey, QuoteTables
from fairline.data.reading.column_map import OwnSport
from fairline.markets.sports import SPORTS, Sport

MOST_MEAN_GOALS = 6
FEWEST_MATCHES = 20
RARE_TIES = 0.05
"""Goals left to themselves end level far more often than this."""
LUMPY = 1.5
"""Variance over mean, above which scores are too uneven for Poisson counts."""

# fmt: off
LEAGUES = {
    word: sport
    for sport, words in {
        "football": ["soccer"], "american_football": ["americanfootball", "nfl", "ncaaf"],
        "basketball": ["basketball", "nba", "wnba", "ncaab"], "baseball": ["baseball", "mlb"],
        "ice_hockey": ["icehockey", "nhl"], "australian_football": ["aussierules", "afl"],
        "rugby_league": ["rugbyleague", "nrl"], "tennis": ["tennis", "atp", "wta"],
        "mma": ["mma", "ufc"],
    }.items()
    for word in words
}
# fmt: on
"""By the first word of a league's name, or of The Odds API's key for it."""

HOME, AWAY = pl.col("home_score"), pl.col("away_score")


def sport_of(given: OwnSport | None, rows: pl.DataFrame, quotes: QuoteTables, log: Log) -> Sport:
    scores = rows.filter(pl.col("kickoff").is_not_null(), (HOME + AWAY).is_not_null())
    is_stated = given is not None
    given = given or _of_leagues(rows["league"], _guessed(scores, quotes), scores.height, log)
    _refuse_goals_and_behinds(scores, given, is_stated)
    usual = SPORTS.get(given.name, Sport(given.name, given.scoring, given.draws, given.hours))
    sport = replace(usual, scoring=given.scoring, draws=given.draws, hours=given.hours)
    ties = sport.draws or (True if given.ties is None else given.ties)
    if sport.scoring != "goals" or sport.draws or scores.height < FEWEST_MATCHES:
        return replace(sport, ties=ties)
    are_common = scores.select(((HOME == AWAY) & (HOME > 0)).mean()).item() > RARE_TIES
    if are_common and not ties:
        log.notice(
            "level scores", "The scores seem to leave out overtime. A tie voids the moneyline."
        )
    sport = replace(sport, ties=are_common or bool(given.ties))
    if given.name in SPORTS:
        return sport
    earliest = scores.sort("kickoff", "home", "away").head(MATCHES_FOR_SCALE)
    both = earliest.select(HOME, AWAY).to_numpy()
    mean, variance = max(float(both.mean()), 0.05), float(both.var())
    return replace(
        sport, usual_rate=mean, dispersion=(variance - mean) / mean**2 * (variance > LUMPY * mean)
    )


def _refuse_goals_and_behinds(scores: pl.DataFrame, sport: OwnSport, is_stated: bool) -> None:
    """As a number, 12.10 is 12.1 and less than 12.9, so its points cannot be worked out."""
    fractional = scores.filter(HOME % 1 != 0)
    may_be = not is_stated and sport.scoring == "points" and 2 * fractional.height > scores.height
    if sport.name == "australian_football" or may_be:
        remedy = "Map the columns of points" + ("." if is_stated else ", or set `sport`.")
        refuse_first(fractional, "home_score", f"looks like goals and behinds. {remedy}")


def _of_leagues(leagues: pl.Series, guess: OwnSport, played: int, log: Log) -> OwnSport:
    """The sport that the leagues' names give, if the scores agree; or else the guess."""
    words = leagues.unique().drop_nulls().str.to_lowercase().str.extract(r"^([a-z]+)")
    names = {LEAGUES.get(word) for word in words}
    sport = SPORTS.get(names.pop() or "") if len(names) == 1 else None
    if sport and (sport.scoring == guess.scoring or not played):
        log.notice(
            "sport assumed", f"The league's name says {sport.name}. Set `sport` to change this."
        )
        return OwnSport.of(sport)
    rule = "draws are a result" if guess.draws else "the result is a moneyline, with no draw"
    log.notice(
        "sport assumed", f"Scores are {guess.scoring}, and {rule}. Set `sport` to change this."
    )
    return guess


def _guessed(scores: pl.DataFrame, quotes: QuoteTables) -> OwnSport:
    mean, only_wins, ties = scores.select(
        mean=(HOME + AWAY).median().fill_null(0) / 2,
        only_wins=(HOME + AWAY).is_in([0.0, 1.0]).all() & ((HOME + AWAY).mean() > 0.6),
        ties=(HOME == AWAY).mean().fill_null(0),
    ).row(0)
    goals, share = mean <= MOST_MEAN_GOALS and not only_wins, _share_with_draw(quotes)
    if goals:
        draws = share is None or share > 0.5 or ties > RARE_TIES
        is_played_out = ties == 0 and (
            scores.height >= 5 * FEWEST_MATCHES or scores["_overtime"].sum() > 2
        )
        draws &= share is not None or not is_played_out
        # Hockey has three-way prices too, but its overtime ends with the first goal.
        draws &= not (ties == 0 and scores.select(IS_SUDDEN_DEATH).item())
    else:
        draws = (share or 0) > 0.9
    scoring: Any = "goals" if goals else "wins" if only_wins else "points"
    return (
        OwnSport.of(SPORTS["football"])
        if goals and draws
        else OwnSport(scoring=scoring, draws=draws)
    )


def _share_with_draw(quotes: QuoteTables) -> float | None:
    """Of the books' result prices, if there are any."""
    if (results := quotes.get(MarketKey("result"))) is None:
        return None
    if "draw" not in results.columns:
        return 0.0
    by_book = results.group_by(ROW, "book", "closing").agg(
        (pl.col("draw").fill_nan(None) > 1).any()
    )
    return float(by_book["draw"].sum()) / by_book.height
