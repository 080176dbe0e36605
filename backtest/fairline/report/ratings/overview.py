"""Team ratings in words and terminal tables. The page adds the figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from fairline.evidence.standings import Ranking
from fairline.report.parts import Notice, Part, Table, Text
from fairline.report.ratings import standings_tables

MOST_PRINTED = 32
STALE_DAYS = 300


@dataclass(frozen=True, eq=False)
class RatingsOverview:
    name: str
    as_of: datetime
    last_result: datetime
    rankings: Sequence[Ranking]
    unrated: list[str]
    """The models that give teams no rating."""
    with_grids: list[str]
    """The strategies whose grids were not searched."""
    draws: bool
    """Whether the sport has them."""
    problems: pl.DataFrame
    """What reading the data set aside."""
    simulated: bool
    credit: str


def for_terminal(ratings: RatingsOverview) -> list[Part]:
    parts: list[Part] = [Text(subtitle(ratings)), *notices(ratings)]
    for ranking in ratings.rankings:
        own = ranking.standings
        more = own.table.height - MOST_PRINTED
        footnote = note(ranking) + f" The report has {more:,} more teams." * (more > 0)
        rows = own.table.head(MOST_PRINTED).to_dicts()
        table = Table(standings_tables.columns(own), rows, title(ranking, ratings), footnote)
        parts += [table, *standings_tables.unlinked(own)]
    return parts


def title(ranking: Ranking, ratings: RatingsOverview) -> str:
    one_pool = all(other.pool == ranking.pool for other in ratings.rankings)
    return ranking.name if one_pool else f"{ranking.name}: {ranking.pool}"


def subtitle(ratings: RatingsOverview) -> str:
    return (
        f"Ratings as of {ratings.as_of:%Y-%m-%d %H:%M} UTC, from the results known by then. The "
        f"last was played on {ratings.last_result:%Y-%m-%d}."
    )


def note(ranking: Ranking) -> str:
    text = f"Teams and records are from the matches since {ranking.since}; a draw is half a win."
    if "offensive_gwp" in ranking.standings.table.columns:
        text += (
            " The rating is the generic win probability (GWP): the chance of beating an average "
            "team on neutral ground. Offensive GWP takes the defence as average, and defensive "
            "GWP the offence."
        )
    return text


def venue(ranking: Ranking, ratings: RatingsOverview) -> str:
    conditions = dict(ranking.conditions)
    where = "on neutral ground" if conditions.pop("neutral") else "at home"
    draws = " (a draw is not a win)" * ratings.draws
    return ", ".join([where + draws, *(f"with {key} {value}" for key, value in conditions.items())])


def notices(ratings: RatingsOverview) -> list[Notice]:
    found = []
    if ratings.simulated:
        found.append(Notice("These teams and matches are made up.", title="Simulated."))
    if (days := (ratings.as_of - ratings.last_result).days) > STALE_DAYS:
        found.append(Notice(f"The last result is {days:,} days old.", title="Stale."))
    if len({ranking.pool for ranking in ratings.rankings}) > 1:
        text = "Each table is rated on its own, so ratings from two tables cannot be compared."
        found.append(Notice(text, "neutral"))
    problems = ratings.problems
    if count := problems["kind"].is_in(["row", "match", "join"]).sum():
        text = f"{count:,} faulty rows were left out. The command fairline check lists them."
        found.append(Notice(text))
    if ratings.with_grids:
        text = f"Rated at their own settings, without the grid: {', '.join(ratings.with_grids)}."
        found.append(Notice(text, "neutral"))
    if ratings.unrated:
        text = f"Left out, as they give teams no rating: {', '.join(ratings.unrated)}."
        found.append(Notice(text, "neutral"))
    return found
