"""The column map that `fairline check` proposes for an unmapped file."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from fairline.data.problems import Log
from fairline.data.reading.cells import OddsFormat, decimal_odds, inferred
from fairline.data.reading.dates import Clock, read_times
from fairline.data.reading.files import key, read_pieces
from fairline.data.reading.tables import own_columns, stack
from fairline.errors import FairlineError

SAMPLE_ROWS = 20_000
KNOWN_SOURCES = {
    "football_data": ({"div", "date", "hometeam", "fthg"}, {"country", "league", "hg", "res"}),
    "nflverse": ({"gameday", "hometeam", "spreadline"},),
    "tennis_data": ({"winner", "loser", "wrank"},),
}
COLUMNS = {
    "kickoff": r"kickoff|commencetime|start(time|date)?|(match|game|event)?(dates?|day)(time)?",
    "time": r"(kickoff|ko|game)?time",
    "home": r"home(team|name|side)?|(team|player)(1|a|home)|ht|host",
    "away": r"away(team|name|side)?|(team|player)(2|b|away)|at|visitor",
    "home_score": r"(ft)?hg|home(team)?(score|goals|points|pts)|(score|goals|pts)(1|home)",
    "away_score": r"(ft)?ag|away(team)?(score|goals|points|pts)|(score|goals|pts)(2|away)",
    "score": r"(final)?score|ft",
    "league": r"league|div(ision)?|competition|sportkey",
    "season": r"season",
    "neutral": r"neutral(site|venue)?",
    "status": r"(match|game)?status",
    "id": r"(event|match|game|fixture)id",
}
REQUIRED = ("kickoff", "home", "away", "home_score", "away_score")
QUOTE_COLUMNS = {
    "book_column": r"book(maker|ie)?(key|name)?|sportsbook",
    "market_column": r"market(key)?",
    "selection": r"selection|(outcome|runner)(name)?|name",
    "price": r"(outcome)?price|odds|(best)?back.*",
    "line": r"line|(outcome)?point|handicap",
    "time": r"timestamp|lastupdate|(quote|snapshot|price|odds)?time|(taken|quoted|updated)at",
}
# Each family is the words that tell a market's columns apart, with any prefix and suffix.
FAMILIES = (
    ("result", {"home": "home", "draw": "draw", "away": "away"}),
    ("result", {"home": "h", "draw": "d", "away": "a"}),
    ("result", {"home": "1", "draw": "x", "away": "2"}),
    ("total", {"over": "over", "under": "under"}),
    ("total", {"over": ">", "under": "<"}),
    ("result", {"home": "home", "away": "away"}),
    ("result", {"home": "h", "away": "a"}),
    ("result", {"home": "1", "away": "2"}),
)


def propose_map(path: Path | str) -> str:
    """A `data:` block for a file, guessed from its header and values, for the user to check."""
    log = Log()
    table = stack([next(read_pieces(Path(path), (), Log())).head(SAMPLE_ROWS)], log)
    names = {key(name): name for name in own_columns(table)}
    for use, signatures in KNOWN_SOURCES.items():
        if any(signature <= names.keys() for signature in signatures):
            return f"data:\n  use: {use}\n  path: {_scalar(str(path))}\n"
    columns = _take(COLUMNS, names)
    if "home_score" in columns:
        columns.pop("score", None)
    lines = ["# A guess from the header: check every line.", "data:", "  use: table"]
    lines += [f"  path: {_scalar(str(path))}", "  columns:"]
    lines += [f"    {role}: {_scalar(name)}" for role, name in columns.items()]
    found = {*columns, *(REQUIRED[3:] if "score" in columns else ())}
    lines += [
        f"    # {role}: (not found: name its column)" for role in REQUIRED if role not in found
    ]
    if "kickoff" in columns:
        try:
            read_times(table, columns["kickoff"], None, Clock(), log)
        except FairlineError:
            lines.append("  # date_order: day_first or month_first (the dates do not show which)")
    odds = _long_odds(table, dict(names)) or _wide_odds(table, names)
    lines.append("  odds:" if odds else "  # odds: (no columns of odds were recognised)")
    for entry in odds:
        lines.append(f"    - {{{', '.join(f'{k}: {_scalar(v)}' for k, v in entry.items())}}}")
    if any("time" in entry for entry in odds):
        lines.append("  decide: {hours_before: 24}")
    return "\n".join(lines) + "\n"


def _scalar(value: str) -> str:
    plain = re.fullmatch(r"[\w./][\w./-]*", value) and value.lower() != "null"
    return value if plain else json.dumps(value, ensure_ascii=False)


def _take(patterns: Mapping[str, str], names: dict[str, str]) -> dict[str, str]:
    """The first column that fits each role. It is removed from `names`."""
    roles = {}
    for role, pattern in patterns.items():
        if found := next((name for name in names if re.fullmatch(pattern, name)), None):
            roles[role] = names.pop(found)
    return roles


def _odds_format(cells: pl.Series) -> OddsFormat | None:
    values = inferred(cells).drop_nulls()
    if values.is_empty():
        return None
    tests: dict[OddsFormat, pl.Series]
    if values.dtype.is_numeric():
        values = values.cast(pl.Float64)
        tests = {"american": values.abs() >= 100, "decimal": values > 1}
    else:
        tests = {"fractional": values.cast(pl.String).str.contains(r"(?i)^(\d+/\d+|ev\w*)$")}
    return next((form for form, fits in tests.items() if fits.sum() > 0.9 * len(fits)), None)


def _long_odds(table: pl.DataFrame, names: dict[str, str]) -> list[dict[str, str]]:
    entry = _take(QUOTE_COLUMNS, names)
    if not {"selection", "price"} <= entry.keys():
        return []
    book = {} if "book_column" in entry else {"book": "mybook"}
    return [book | entry | {"format": _odds_format(table[entry["price"]]) or "decimal"}]


def _wide_odds(table: pl.DataFrame, names: dict[str, str]) -> list[dict[str, str]]:
    entries = []
    for market, words in FAMILIES:
        first = next(iter(words.values()))
        for name in list(names):
            for found in reversed(list(re.finditer(re.escape(first), name))):
                before, after = name[: found.start()], name[found.end() :]
                family = {role: before + word + after for role, word in words.items()}
                if set(family.values()) <= names.keys():
                    columns = {role: names[member] for role, member in family.items()}
                    if form := _format_of_book(table, list(columns.values())):
                        for member in family.values():
                            del names[member]
                        entry = _describe(before + after, market, names)
                        entries.append(
                            entry | columns | ({} if form == "decimal" else {"format": form})
                        )
    return entries


def _format_of_book(table: pl.DataFrame, columns: list[str]) -> str | None:
    """The format in which these columns are odds that add up to about 100%, if there is one."""
    form = _odds_format(table[columns[0]])
    if form is None or any(_odds_format(table[name]) != form for name in columns):
        return None
    implied = [1 / decimal_odds(table, name, form, Log()) for name in columns]
    plausible = pl.select(
        pl.sum_horizontal(implied, ignore_nulls=False).is_between(0.9, 1.25).mean()
    )
    return form if (plausible.item() or 0) > 0.8 else None


def _describe(stem: str, market: str, names: Mapping[str, str]) -> dict[str, str]:
    """The book, market, line and moment that the rest of a column's name suggests."""
    if market == "result" and re.search(r"spread|handicap|ah$", stem):
        market = "handicap"
    number = re.search(r"\d+\.\d+", stem)
    book = re.sub(r"\d+\.\d+|odds?|price|moneyline|spread|handicap|total|ah$|^ml|ml$|\W", "", stem)
    bare = re.sub(r"clos(e|ing)|c$", "", book)
    entry = {"book": re.sub(r"open(ing)?", "", bare) or "mybook", "market": market}
    if bare != book:
        entry["closing"] = "true"
    if market != "result":
        pattern = r"total(line)?|ouline" if market == "total" else r"spread(line)?|handicap|ahh"
        column = next((names[n] for n in names if re.fullmatch(pattern, n)), "NAME_THE_COLUMN")
        entry["line"] = number[0] if number else column
    return entry
