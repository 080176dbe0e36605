"""Team ratings, as a page and as terminal tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fairline.rankings import standings_page
from fairline.report.parts import Notice, Page, Part, Section, Table, Text

if TYPE_CHECKING:
    from fairline.rankings.ratings import Ranking, Ratings

MOST_DRAWN = 8
MOST_PRINTED = 32
STALE_DAYS = 300


def page(ratings: Ratings) -> Page:
    sections = []
    for number, ranking in enumerate(ratings.rankings):
        own, note = ranking.standings, _note(ranking)
        parts = [
            *standings_page.unlinked(own),
            standings_page.table(own, ""),
            Text(note, small=True),
        ]
        if number < MOST_DRAWN:
            parts += standings_page.figures(own, _venue(ranking, ratings))
        else:
            parts.append(Text(f"Only the first {MOST_DRAWN} rankings have figures.", small=True))
        sections.append(Section(_title(ranking, ratings), parts))
    return Page(
        ratings.name,
        _subtitle(ratings),
        sections,
        _notices(ratings),
        ratings.matches.credit,
        watermark="simulated data" if ratings.matches.simulated else "",
    )


def for_terminal(ratings: Ratings) -> list[Part]:
    parts: list[Part] = [Text(_subtitle(ratings)), *_notices(ratings)]
    for ranking in ratings.rankings:
        own = ranking.standings
        more = own.table.height - MOST_PRINTED
        note = _note(ranking) + f" The report has {more:,} more teams." * (more > 0)
        rows = own.table.head(MOST_PRINTED).to_dicts()
        table = Table(standings_page.columns(own), rows, _title(ranking, ratings), note)
        parts += [table, *standings_page.unlinked(own)]
    return parts


def _title(ranking: Ranking, ratings: Ratings) -> str:
    one_pool = all(other.pool == ranking.pool for other in ratings.rankings)
    return ranking.name if one_pool else f"{ranking.name}: {ranking.pool}"


def _subtitle(ratings: Ratings) -> str:
    return (
        f"Ratings as of {ratings.as_of:%Y-%m-%d %H:%M} UTC, from the results known by then. The "
        f"last was played on {ratings.last_result:%Y-%m-%d}."
    )


def _note(ranking: Ranking) -> str:
    note = f"Teams and records are from the matches since {ranking.since}; a draw is half a win."
    if "offensive_gwp" in ranking.standings.table.columns:
        note += (
            " The rating is the generic win probability (GWP): the chance of beating an average "
            "team on neutral ground. Offensive GWP takes the defence as average, and defensive "
            "GWP the offence."
        )
    return note


def _venue(ranking: Ranking, ratings: Ratings) -> str:
    conditions = dict(ranking.conditions)
    where = "on neutral ground" if conditions.pop("neutral") else "at home"
    draws = " (a draw is not a win)" * ratings.matches.sport.draws
    return ", ".join([where + draws, *(f"with {key} {value}" for key, value in conditions.items())])


def _notices(ratings: Ratings) -> list[Notice]:
    notices = []
    if ratings.matches.simulated:
        notices.append(Notice("These teams and matches are made up.", title="Simulated."))
    if (days := (ratings.as_of - ratings.last_result).days) > STALE_DAYS:
        notices.append(Notice(f"The last result is {days:,} days old.", title="Stale."))
    if len({ranking.pool for ranking in ratings.rankings}) > 1:
        text = "Each pool of leagues is rated apart, so ratings from two pools cannot be compared."
        notices.append(Notice(text, "neutral"))
    problems = ratings.matches.problems
    if count := problems["kind"].is_in(["row", "match", "join"]).sum():
        text = f"Reading set aside {count:,} rows, matches or joins. `fairline check` lists them."
        notices.append(Notice(text))
    if ratings.with_grids:
        text = f"Rated at their own settings, without the grid: {', '.join(ratings.with_grids)}."
        notices.append(Notice(text, "neutral"))
    if ratings.unrated:
        text = f"Left out, as they give teams no rating: {', '.join(ratings.unrated)}."
        notices.append(Notice(text, "neutral"))
    return notices
