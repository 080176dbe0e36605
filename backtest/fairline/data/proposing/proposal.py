"""A `data:` block for a file, which has been tried on that file."""

import json
import re
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from fairline.data.cleaning.soundness import require_sound
from fairline.data.problems import FILE, LINE, Log, counted
from fairline.data.proposing.lines import USUAL_PRICE
from fairline.data.proposing.prices import favourites_lead, odds_of
from fairline.data.proposing.roles import TEAM_ROWS, Unplaced, roles_of, team_rows_of
from fairline.data.reading.cells import numbers
from fairline.data.reading.files import read_pieces
from fairline.data.reading.recognition import layout_of, top_of
from fairline.data.reading.score_cells import SCORE_CELL, in_points
from fairline.data.reading.tables import own_columns, stack
from fairline.data.reading.team_rows import TeamRows
from fairline.data.sources.base import load
from fairline.data.sources.sport_of import MOST_MEAN_GOALS
from fairline.errors import FairlineError

MOST_NAMED = 40
WIDTH = 100
CLEAR_ERRORS = 3


def propose_map(path: Path) -> str:
    """The block, under comments on what it found and left out. It is for the user to check."""
    block: dict[str, Any] = {"use": "table", "path": str(path)}
    if known := layout_of(top_of([Path(path)], Log())):
        notes = [f"The layout is {known.name}, which needs no map."]
        use = known.settings.get("use", "table")
        block["use"] = use if use in ("football_data", "nflverse", "tennis_data") else "table"
    else:
        notes = ["A map made from the headers and the values: check every line."]
        table = stack([next(read_pieces(Path(path), (), Log()))], Log())
        notes += _mapped(table, block)
    notes += _tried_or_mended(block)
    comments = [
        line
        for note in notes
        for line in textwrap.wrap(note, WIDTH - 2, break_long_words=False, break_on_hyphens=False)
    ]
    return "".join(f"# {line}\n" for line in comments) + _as_yaml(block)


def _mapped(table: pl.DataFrame, block: dict[str, Any]) -> list[str]:
    """Fill in the block, and return what to say of it."""
    unplaced = Unplaced(table, own_columns(table))
    if team_rows := team_rows_of(unplaced):
        block["team_rows"] = team_rows
        table, unplaced, columns = _paired(table, team_rows)
    else:
        columns = roles_of(unplaced)
    sides = {"home", "away"} <= columns.keys() or {"winner", "loser"} <= columns.keys()
    if lacking := ["dates"] * ("kickoff" not in columns) + ["both teams"] * (not sides):
        raise FairlineError(
            f"{block['path']}: no column was found for {' or '.join(lacking)}. A table needs a "
            "row of headers, a date with its year, and each side in a column. This one has: "
            f"{_listed(own_columns(table))}. If they are there under other names, "
            "write the map yourself; see docs/data.md."
        )
    block["columns"] = columns
    margin, scores_points = None, False
    if "home_score" in columns:
        scores = columns["home_score"], columns["away_score"]
        home, away = (
            numbers(table.select(FILE, LINE, in_points(table, n)), n, Log()) for n in scores
        )
        margin, scores_points = (
            home - away,
            pl.select(pl.lit(home).median() > MOST_MEAN_GOALS).item(),
        )
    odds, prepare = odds_of(unplaced, margin, bool(scores_points))
    block |= {key: value for key, value in (("prepare", prepare), ("odds", odds)) if value}
    notes = [] if odds else ["No prices were recognised."]
    if any(USUAL_PRICE in entry.values() for entry in odds):
        notes.append(f"Lines with no prices are taken to be at {USUAL_PRICE}.")
    if "score" in columns and table.columns.index(columns["away"]) < table.columns.index(
        columns["home"]
    ):
        notes.append(_score_put_in_order(table, block))
    elif not {"home_score", "score", "winner"} & columns.keys():
        notes.append(
            "No results were found, so a file of results is needed too. Make that the `path`, and "
            "put this block, without `use` and `results`, under `quotes`."
        )
        block["results"] = False
    if left_out := unplaced.names:
        notes.append(f"Left out, as their meaning is not certain: {_listed(left_out)}.")
    return notes


def _score_put_in_order(table: pl.DataFrame, block: dict[str, Any]) -> str:
    """With the away side on the left, 2-1 may be either side's. Only the prices can say."""
    column = block["columns"].pop("score")
    cell = table[column].str.strip_chars().str.to_lowercase()
    first, second = (cell.str.extract(SCORE_CELL, side).cast(pl.Float64) for side in (1, 2))
    evidence = favourites_lead(table, block.get("odds", []), first - second)
    if abs(evidence) < CLEAR_ERRORS:
        block["results"] = False
        return (
            f"The away side is listed first, and nothing says whose score is first in '{column}'. "
            "Add it to `columns` as `away_first_score` or, if it is the home side's, as `score`, "
            "and remove `results`."
        )
    side, role = ("home", "score") if evidence > 0 else ("away", "away_first_score")
    block["columns"][role] = column
    return f"The prices show that '{column}' gives the {side} side's score first."


def _paired(
    table: pl.DataFrame, team_rows: dict[str, Any]
) -> tuple[pl.DataFrame, Unplaced, dict[str, str]]:
    """A table of teams' rows as one of matches, and its `columns`."""
    own = Unplaced(
        table,
        [
            name
            for name in own_columns(table)
            if name not in (team_rows["team"], team_rows["venue"])
        ],
    )
    score = own.take(TEAM_ROWS["score"])
    columns = {
        role: name
        for role, name in roles_of(own).items()
        if role in ("kickoff", "time", "league", "season", "status", "id")
    }
    for side in ("home", "away"):
        columns |= {side: f"{side}_{team_rows['team']}"} | (
            {f"{side}_score": f"{side}_{score}"} if score else {}
        )
    paired = TeamRows(**team_rows).paired(
        [table.select("_file", "_line", *own_columns(table))], (), Log()
    )
    # A column for the opponent says again what the other row says.
    rest = [
        f"{side}_{name}"
        for name in own.names
        for side in ("home", "away")
        if not re.match("(?i)opp", name)
    ]
    return paired, Unplaced(paired, rest), columns


def _tried_or_mended(block: dict[str, Any]) -> list[str]:
    """If the block fails because of one market's prices, they are taken out of it."""
    try:
        return _tried(block)
    except FairlineError as error:
        cause = str(error)
    entries = block.get("odds", [])
    for market in ("handicap", "total"):
        if len(rest := [entry for entry in entries if entry.get("market") != market]) < len(
            entries
        ):
            with suppress(FairlineError):
                notes = _tried(block | {"odds": rest})
                block["odds"] = rest
                return [f"The {market} prices are left out. {cause}", *notes]
    return [f"Tried on the file, it STOPS: {cause}"]


def _tried(block: dict[str, Any]) -> list[str]:
    """Load the file with the block, and say what came of it."""
    matches = load(block)
    doubts = require_sound(matches)
    played = (matches.table["status"] == "played").sum()
    prices = ", ".join(f"{len(table):,} {key}" for key, table in matches.quote_tables.items())
    notes = [
        f"Tried on the file: {len(matches):,} matches, {played:,} played.",
        f"Quotes: {prices or 'none'}.",
    ]
    for problem in counted(matches.problems):
        if problem["kind"] != "notice":
            notes.append(f"Listed: {problem['reason']} ({problem['count']:,}).")
        elif problem["reason"] in (
            "sport assumed",
            "sheet left out",
            "prices not used: no scores",
        ) or (problem["reason"] == "no results" and "columns" not in block):
            notes.append(problem["detail"])
    return [*notes, *doubts]


def _listed(names: list[str]) -> str:
    more = f", and {len(names) - MOST_NAMED:,} more" if names[MOST_NAMED:] else ""
    return ", ".join(names[:MOST_NAMED]) + more


def _as_yaml(block: dict[str, Any]) -> str:
    lines = ["data:"]
    for key, value in block.items():
        if key in ("columns", "prepare"):
            lines += [f"  {key}:", *(f"    {name}: {_inline(own)}" for name, own in value.items())]
        elif key == "odds" and value:
            lines += ["  odds:", *(f"    - {_inline(entry)}" for entry in value)]
        else:
            lines.append(f"  {key}: {_inline(value)}")
    return "\n".join(lines) + "\n"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_inline(own)}" for key, own in value.items()) + "}"
    is_plain = (
        isinstance(value, str)
        and re.fullmatch(r"[\w./][\w./-]*", value)
        and value.lower() != "null"
    )
    return value if is_plain else json.dumps(value, ensure_ascii=False)
