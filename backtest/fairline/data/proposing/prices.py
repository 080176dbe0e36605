"""Which columns are prices, and of what. A header that is not understood is left alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from fairline.data.problems import Log
from fairline.data.proposing.headers import MEANINGS, Header
from fairline.data.proposing.lines import Entry, LineColumns, evidence_of_a_link
from fairline.data.proposing.roles import Unplaced
from fairline.data.reading.cells import decimal_odds
from fairline.errors import FairlineError
from fairline.markets.books import OTHER_SPELLINGS, book_named
from fairline.support.arrays import Floats

QUOTE_COLUMNS = {
    "book_column": r"book(maker|ie)?(key|name)?|sportsbook|(line)?provider",
    "market_column": r"market(key|type|name)?",
    "time": (
        r"timestamp|lastupdate|(quote|snapshot|price|odds)time"
        r"|(snapshot)?(taken|quoted|updated|seen|fetched)at(utc)?"
    ),
    "selection": r"selection|(outcome|runner)(name)?|name|label",
    "price": r"(outcome)?price|odds|(best)?back.*",
    "line": r"line|(outcome)?point|handicap",
}
BOOKS = {*OTHER_SPELLINGS, "betfair", "bwin", "unibet", "caesars", "bovada"}
FURTHEST_BOOK = 0.05
"""Two books' chances of a home win differ by less than this on the usual match."""


def odds_of(
    unplaced: Unplaced, margin: pl.Series | None, scores_points: bool
) -> tuple[list[Entry], dict[str, str]]:
    """The `odds` entries, and any `prepare` that they need. `margin` is the home side's."""
    table, trial = unplaced.table, Unplaced(unplaced.table, unplaced.names)
    long = {role: name for role, form in QUOTE_COLUMNS.items() if (name := trial.take(form))}
    if {"selection", "price"} <= long.keys():
        unplaced.names = trial.names
        book = {} if "book_column" in long else {"book": "mybook"}
        return [book | long | {"format": "auto"}], {}
    shared: Entry = {role: long[role] for role in ("book_column", "time") if role in long}
    headers = [h for h in map(Header.of, unplaced.names) if not h.is_other]
    entries = _agreeing(table, list(_priced(table, headers)))
    prepare: dict[str, str] = {}
    lines = LineColumns(
        table,
        [h for h in headers if not any(h.name in e.values() for e in entries)],
        margin,
        unplaced,
    )
    if scores_points:
        entries += lines.without_prices(entries)
    entries = [entry for entry in entries if lines.found_for(entry, prepare)]
    entries = list(_with_moments(entries))
    for entry in entries:
        entry |= shared
        if "book_column" in shared:
            del entry["book"]
        if "time" in shared:
            entry.pop("closing", None)
    used = {value for entry in entries for value in entry.values()} | lines.used
    unplaced.names = [name for name in unplaced.names if name not in used]
    return entries, prepare


def favourites_lead(table: pl.DataFrame, entries: list[Entry], margin: pl.Series) -> float:
    """In standard errors, how clearly `margin` rises with the home side's chance."""
    for entry in entries:
        if entry.get("market") == "result" and "home" in entry:
            lean = _chances(table, entry["home"]) - _chances(table, entry["away"])
            return evidence_of_a_link(lean, margin)
    return 0.0


def _priced(table: pl.DataFrame, headers: list[Header]) -> Iterator[Entry]:
    """Columns whose names differ only in the selection, and whose values make a whole book."""
    families: dict[tuple[Any, ...], dict[str, list[Header]]] = {}
    for one in (header for header in headers if header.selection):
        market = {"over": "total", "under": "total", "yes": None, "no": None}.get(
            str(one.selection), one.market
        )
        if one.selection in ("yes", "no"):
            market = one.market
        elif market is None or market == "result":
            market = "handicap" if one.says_line and not one.market else "result"
        family = families.setdefault((market, one.moment, one.book, one.number), {})
        family.setdefault(str(one.selection), []).append(one)
    for (market, moment, book, number), family in families.items():
        priced = {
            selection: own[0]
            for selection, options in family.items()
            if len(own := [h.name for h in options if _chances(table, h.name).count()]) == 1
        }
        sides = {"total": {"over", "under"}, "both_teams_to_score": {"yes", "no"}}.get(
            market, {"home", "away"}
        )
        allowed = sides | ({"draw"} if market == "result" else set())
        if (
            market
            and sides <= priced.keys() <= allowed
            and (number is None or market == "total")
            and _is_a_book(table, priced)
        ):
            is_american = any(
                table[column].cast(pl.String).str.contains(r"^\s*[-\u2212]\d{3}").any()
                for column in priced.values()
            )
            entry = {
                "book": book,
                "market": market,
                "moment": moment,
                **({"line": number} if number else {}),
            }
            yield (
                entry
                | dict(
                    sorted(priced.items(), key=lambda item: list(MEANINGS.values()).index(item[0]))
                )
                | ({"format": "american"} if is_american else {})
            )


def _chances(table: pl.DataFrame, column: str) -> pl.Series:
    """One over the odds; all null unless most of the column is odds. Zero stands for no price."""
    try:
        odds = decimal_odds(table, column, "auto", Log())
    except FairlineError:
        return pl.Series([None] * table.height, dtype=pl.Float64)
    are_odds = (odds > 1).sum() > 0.8 * (table[column].count() - int((odds == 0).sum()))
    return pl.select(pl.when((odds > 1) & are_odds).then(1 / odds)).to_series()


def _is_a_book(table: pl.DataFrame, priced: dict[str, str]) -> bool:
    chances = pl.DataFrame({name: _chances(table, column) for name, column in priced.items()})
    total = chances.drop_nulls().sum_horizontal()
    return total.is_between(0.9, 1.25).sum() > 0.8 * len(total)


def _agreeing(table: pl.DataFrame, entries: list[Entry]) -> list[Entry]:
    """Without results from 'books' whose prices show that the word meant something else."""

    def lean(entry: Entry) -> Floats:
        home, away = (_chances(table, entry[side]).to_numpy() for side in ("home", "away"))
        return np.ma.masked_invalid(home / (home + away))

    def is_named(entry: Entry) -> bool:
        return not entry["book"] or book_named(entry["book"]) in BOOKS

    results = sorted((e for e in entries if e["market"] == "result"), key=is_named, reverse=True)
    # Prices that hardly vary from match to match are a handicap's.
    results = [e for e in results if table.height < 20 or lean(e).std() > 0.02]
    kept = [
        entry
        for entry in results
        if is_named(entry) or np.ma.median(abs(lean(entry) - lean(results[0]))) < FURTHEST_BOOK
    ]
    books = {entry["book"] for entry in kept}
    return [
        e
        for e in entries
        if e in kept or (e["market"] != "result" and (is_named(e) or e["book"] in books))
    ]


def _with_moments(entries: list[Entry]) -> Iterator[Entry]:
    """Prices with no word for their moment are the close beside an open, and else early."""
    for entry in entries:
        moments = {
            e["moment"]
            for e in entries
            if (e["book"], e["market"]) == (entry["book"], entry["market"])
        }
        if entry["moment"] is None and {"open", "close"} <= moments:
            continue
        is_close = entry["moment"] == "close" or (entry["moment"] is None and "open" in moments)
        named = {"book": entry["book"] or "mybook", "market": entry["market"]}
        rest = {
            key: value for key, value in entry.items() if key not in ("book", "market", "moment")
        }
        yield named | ({"closing": True} if is_close else {}) | rest
