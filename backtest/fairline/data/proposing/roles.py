"""Which columns say who played, when, and how it ended."""

import re
from collections.abc import Callable
from typing import Any

import polars as pl

from fairline.data.problems import Log
from fairline.data.reading.cells import FALSE, TRUE, inferred, numbers
from fairline.data.reading.dates import Clock, read_times
from fairline.data.reading.endings import looks_like_status
from fairline.data.reading.score_cells import GOALS_AND_BEHINDS, SCORE_CELL
from fairline.data.reading.sides import side_named
from fairline.data.reading.team_rows import VENUES
from fairline.errors import FairlineError

_POINTS = r"(scores?|goals|points|pts|runs|final|goalcount|g)"
_TEAM = r"(teams?|name|teamname|side|club|player|fighter)"
SIDES = {
    "home": ("home|host|casa|local|heim", "1|a|r|red"),
    "away": ("away|visitor|visiting|visit|road|guest|fora|gast", "2|b|blue"),
}
"""Words for a side, and marks that stand for it only beside a word such as team."""

ROLES = {
    "kickoff": (
        r"(match|game|event|fixture|schedule|start|kickoff)?(dates?|data|datum|fecha|day)(time)?(utc|gmt)?"
        r"|kickoff(time)?(utc)?|commencetime|start(s|time)?(utc)?|utcdate|timestamp"
    ),
    "time": r"(kickoff|ko|game|match|start)?time(local|et|utc)?|kickoff(local)?",
    **{
        side: rf"{_TEAM}?({words}){_TEAM}?[hax]?|{side[0]}t"
        rf"|{_TEAM}({marks})(name)?|({marks}){_TEAM}"
        for side, (words, marks) in SIDES.items()
    },
    **{
        f"{side}_score": (
            rf"(ft)?{side[0]}g|{side[0]}score|({words})(team)?{_POINTS}|(gols|{_POINTS})(team)?({words}|{marks})"
            rf"|{_TEAM}({marks}){_POINTS}"
        )
        for side, (words, marks) in SIDES.items()
    },
    "score": r"(final|ft)?(score|result)|ft",
    "winner": r"winner(name|tie)?|winningteam",
    "loser": r"loser(name|tie)?|losingteam",
    "winner_score": rf"{_POINTS}w|w{_POINTS}|winner{_POINTS}",
    "loser_score": rf"{_POINTS}l|l{_POINTS}|loser{_POINTS}",
    "league": r"league(name)?|div(ision)?|competition|sportkey|sport",
    "season": r"(schedule|league)?season",
    "neutral": r"(is|stadium)?neutral(site|venue)?",
    "status": r"(match|game|fixture)?status(short|long)?|completed",
    "overtime": r"(is|went(to)?)?(ot|overtime|extratime|aet)|otso",
    "shootout": r"(is|went(to)?)?(so|shootout|penaltyshootout)",
    "id": r"(event|match|game|fixture)?id",
}
TEAM_ROWS = {
    "team": r"team(name|abbreviation)?",
    "venue": r"vh|ha|homeaway|homevisitor|ishome|venue|location|site|matchup",
    "opponent": r"opp(onent)?(team|name)?",
    "score": rf"(team)?{_POINTS}",
}


def plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header).casefold()


class Unplaced:
    """A file's columns, each of which can be given one role."""

    def __init__(self, table: pl.DataFrame, names: list[str]) -> None:
        self.table, self.names = table, [name for name in names if table[name].count()]

    def take(self, pattern: str, fits: Callable[[pl.Series], bool] = lambda _: True) -> str | None:
        """The first column whose header and values both fit."""
        for name in self.names:
            if re.fullmatch(pattern, plain(name)) and fits(self.table[name]):
                self.names.remove(name)
                return name
        return None


def team_rows_of(unplaced: Unplaced) -> dict[str, Any] | None:
    """The `team_rows` block, if each row is one team's."""
    own = Unplaced(unplaced.table, unplaced.names)
    if own.take(ROLES["home"], _are_names) and own.take(ROLES["away"], _are_names):
        return None
    own = Unplaced(unplaced.table, unplaced.names)
    block = {
        "team": own.take(TEAM_ROWS["team"], _are_names),
        "venue": own.take(TEAM_ROWS["venue"], _are_venues),
        "opponent": own.take(TEAM_ROWS["opponent"], _are_names),
    }
    block["same"] = own.take(ROLES["id"]) or (block["opponent"] and own.take(ROLES["kickoff"]))
    return {k: v for k, v in block.items() if v} if block["team"] and block["venue"] else None


def roles_of(unplaced: Unplaced) -> dict[str, str]:
    """The `columns` block. Its columns are taken from `unplaced`."""
    table = unplaced.table
    tests: dict[str, Callable[[pl.Series], bool]] = {
        "kickoff": lambda cells: _are_dates(table, cells.name),
        "time": lambda cells: _mostly(cells, r"(?i)^(1899\S+ )?\d\d?[:.]\d\d(:\d\d)?\s*([ap]m?)?$"),
        **dict.fromkeys(("home", "away", "winner", "loser", "league"), _are_names),
        **dict.fromkeys(("home_score", "away_score", "winner_score", "loser_score"), _are_scores),
        "score": lambda cells: _mostly(cells, f"(?i){SCORE_CELL}"),
        "season": lambda cells: _mostly(cells, r"\d\d"),
        "neutral": lambda cells: _mostly(cells, rf"(?i)^({'|'.join(TRUE + FALSE)})$"),
        "status": looks_like_status,
        "shootout": lambda cells: _mostly(cells, rf"(?i)^({'|'.join(TRUE + FALSE)}|so|x)$"),
    }
    # Beside behinds or tries, goals are only a part of the score.
    has_parts = any(re.search("behinds|tries|touchdowns", plain(name)) for name in unplaced.names)
    parts = [
        name for name in unplaced.names if has_parts and re.search("goals?|^[ha]?g$", plain(name))
    ]
    unplaced.names = [name for name in unplaced.names if name not in parts]
    # The exact start is better than a bare date beside it.
    found = {"kickoff": unplaced.take("commencetime|kickoff|starttime", tests["kickoff"])}
    for role, pattern in ROLES.items():
        if role in ("home_score", "away_score"):
            found[role] = _score_beside(unplaced, found[role.removesuffix("_score")])
        found[role] = found.get(role) or unplaced.take(pattern, tests.get(role, lambda _: True))
    found["overtime"] = found["overtime"] or unplaced.take(
        r"column\d+|unnamed\d+|notes?|decided(in|by)?|decision|ended(in)?|(last)?period(type)?",
        lambda cells: _mostly(cells, r"(?i)^(\d?ot|so|a?et|pen\.?|reg(ulation)?|ft)$"),
    )
    unplaced.names += parts
    has_sides, has_scores = (
        found["home"] and found["away"],
        found["home_score"] and found["away_score"],
    )
    as_listed = ["loser", "winner_score", "loser_score"]
    if has_scores and has_sides and not _winner_overrules(table, found):
        spare = ["score", "winner", *as_listed]
    elif has_sides:
        spare = ["home_score", "away_score", *as_listed, *["winner"] * bool(found["score"])]
    else:
        spare = ["home_score", "away_score", "score"]
        spare += [] if found["winner_score"] and found["loser_score"] else as_listed[1:]
    unplaced.names += filter(None, (found.pop(role) for role in spare))
    return {role: name for role, name in found.items() if name}


def _winner_overrules(table: pl.DataFrame, found: dict[str, Any]) -> bool:
    """Whether the higher score does not always win, as in cricket."""
    if not found["winner"]:
        return False
    winner = side_named(table, found["winner"], found["home"], found["away"])
    home, away = (numbers(table, found[f"{side}_score"], Log()) for side in SIDES)
    return (((winner == "home") & (home < away)) | ((winner == "away") & (home > away))).sum() > 1


def _score_beside(unplaced: Unplaced, team: str | None) -> str | None:
    """Some tables head both scores G or PTS, each to the right of its team."""
    columns = [*unplaced.table.columns, ""]
    beside = columns[columns.index(team) + 1] if team else ""
    if not re.fullmatch(rf"(?i){_POINTS}(\.1| \(2\))?", beside):
        return None
    return unplaced.take(plain(beside), lambda cells: cells.name == beside and _are_scores(cells))


def _mostly(cells: pl.Series, pattern: str) -> bool:
    filled = cells.cast(pl.String).drop_nulls().str.strip_chars()
    return filled.str.contains(pattern).sum() > 0.8 * len(filled)


def _are_names(cells: pl.Series) -> bool:
    return _mostly(cells, r"\p{L}")


def _are_venues(cells: pl.Series) -> bool:
    return _mostly(cells, "(?i)" + "|".join(VENUES.values())) and cells.n_unique() > 1


def _are_scores(cells: pl.Series) -> bool:
    score = rf"^(\d{{1,3}}([.,]0+)?|{GOALS_AND_BEHINDS}|-|NA|)$"
    return _mostly(cells, score) and inferred(cells).count() > 0


def _are_dates(table: pl.DataFrame, column: str) -> bool:
    for order in ("day_first", "month_first"):
        try:
            days = read_times(table, column, None, Clock(order=order), Log())["day"]
        except FairlineError:
            continue
        return days.count() > 0.8 * table[column].count()
    return False
