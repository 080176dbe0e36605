"""Which columns are prices, and of what. A header that is not understood is left alone."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from fairline.data.problems import Log
from fairline.data.proposing.roles import Unplaced
from fairline.data.reading.cells import decimal_odds, numbers
from fairline.errors import FairlineError
from fairline.markets.books import OTHER_SPELLINGS, book_named

Entry = dict[str, Any]

QUOTE_COLUMNS = {
    "book_column": r"book(maker|ie)?(key|name)?|sportsbook|(line)?provider",
    "market_column": r"market(key|type|name)?",
    "time": r"timestamp|lastupdate|(quote|snapshot|price|odds)time|(taken|quoted|updated|seen|fetched)at|snapshottakenat(utc)?",
    "selection": r"selection|(outcome|runner)(name)?|name|label",
    "price": r"(outcome)?price|odds|(best)?back.*",
    "line": r"line|(outcome)?point|handicap",
}
# fmt: off
MEANINGS = {
    word: meaning
    for meaning, words in {
        "home": "home h 1 r red hw team1 host casa winner",
        "draw": "draw d x tie",
        "away": "away a 2 b blue aw team2 visitor road fora loser",
        "over": "over o >", "under": "under u <", "yes": "yes", "no": "no",
        "handicap": "spread spreads sp handicap ah asian ats runline puckline",
        "total": "total totals ou overunder",
        "both_teams_to_score": "btts bts",
        "result": "ml moneyline money 1x2 h2h win",
        "line": "line lines",
        "open": "open opening opener early", "close": "close closing closer c final last",
        "": "odd odds price prices ft full time team decimal american score goals points coeff",
        "other": (
            "ht half 1h 2h fh sh q1 q2 q3 q4 first second quarter period inning f5 set map eh "
            "european dnb dc double chance corner corners card cards min live inplay lay prob implied "
            "fair ev edge model pred neg minus plus"
        ),
    }.items()
    for word in words.split()
}
# fmt: on
BOOKS = {*OTHER_SPELLINGS, "betfair", "bwin", "unibet", "caesars", "bovada"}
USUAL_PRICE = -110
FURTHEST_BOOK = 0.05
"""Two books' chances of a home win differ by less than this on the usual match."""


class Header(NamedTuple):
    """What a column's name says."""

    name: str
    selection: str | None
    market: str | None
    moment: str | None
    book: str
    number: float | None
    says_line: bool
    is_other: bool
    """Whether it names a part of the match, or a kind of figure, that no map here can place."""

    @classmethod
    def of(cls, name: str) -> "Header":
        text = re.sub(r"(?i)over.?under|\bo/u\b", " ou ", name)
        text = re.sub(r"(?i)money.?line", " ml ", text)
        text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])", " ", text)
        line = re.search(
            r"(?<![a-zA-Z\d])(\d+)[._](2?5|75|0)(?!\d)|(?i:over|under)_?(\d)(5)(?!\d)", text
        )
        number = float(".".join(filter(None, line.groups()))) if line else None
        if line:
            text = text[: line.start(line.lastindex - 1)] + text[line.end() :]  # type: ignore[operator]
        words = re.findall(r"[<>]|[^\W_]+", text.lower())
        meanings = [MEANINGS.get(word) for word in words]
        book = [word for word, meaning in zip(words, meanings, strict=True) if meaning is None]
        # Run together, as in B365H: a book, then perhaps C for the close, then the side.
        if len(words) == 1 and book and (run := re.fullmatch(r"(\w*?)(c?)([hdax12ou])", words[0])):
            book, meanings = [run[1]], [MEANINGS.get(part) for part in run.groups()[1:]]

        def first(*among: str) -> str | None:
            return next((meaning for meaning in meanings if meaning in among), None)

        selection = first("over", "under", "yes", "no") or first("home", "draw", "away")
        market = first("handicap", "total", "both_teams_to_score", "result")
        is_other = "other" in meanings or ("max" in book and len(words) > 3)
        moment, stem = first("open", "close"), "_".join(filter(None, book))
        return cls(name, selection, market, moment, stem, number, "line" in meanings, is_other)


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
    shared = {role: long[role] for role in ("book_column", "time") if role in long}
    headers = [h for h in map(Header.of, unplaced.names) if not h.is_other]
    entries = _agreeing(table, list(_priced(table, headers)))
    prepare: dict[str, str] = {}
    lines = _Lines(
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
            if len(own := [h.name for h in options if _chances(table, h.name) is not None]) == 1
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
            is_american = (
                table[priced[min(priced)]].cast(pl.String).str.contains(r"^\s*[-\u2212]\d{3}")
            ).any()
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


def _chances(table: pl.DataFrame, column: str) -> pl.Series | None:
    """One over the odds, if most of the column is odds."""
    try:
        odds = decimal_odds(table, column, "auto", Log())
    except FairlineError:
        return None
    filled = odds.filter(odds != 0)
    are_odds = (
        (filled > 1).sum() > 0.9 * len(filled) > 0.4 * table[column].count() * (odds != 0).mean()
    )  # type: ignore[operator]
    return 1 / odds.set(odds <= 1, None) if are_odds else None


def _is_a_book(table: pl.DataFrame, priced: dict[str, str]) -> bool:
    total = pl.select(
        pl.sum_horizontal((_chances(table, c) for c in priced.values()), ignore_nulls=False)
    )
    total = total.to_series().drop_nulls()
    return total.is_between(0.9, 1.25).sum() > 0.8 * len(total) > 0


def _agreeing(table: pl.DataFrame, entries: list[Entry]) -> list[Entry]:
    """Without results from 'books' whose prices show that the word meant something else."""

    def lean(entry: Entry) -> pl.Series:
        home, away = (_chances(table, entry[side]) for side in ("home", "away"))
        assert home is not None and away is not None
        draw = _chances(table, entry["draw"]) if "draw" in entry else None
        return home / (home + away + (0 if draw is None else draw.fill_null(0)))

    def is_named(entry: Entry) -> bool:
        return not entry["book"] or book_named(entry["book"]) in BOOKS

    results = sorted((e for e in entries if e["market"] == "result"), key=is_named, reverse=True)
    # Prices that hardly vary from match to match are a handicap's.
    results = [e for e in results if table.height < 20 or lean(e).std() > 0.02]  # type: ignore[operator]
    kept = [
        entry
        for entry in results
        if is_named(entry) or ((lean(entry) - lean(results[0])).abs().median() or 0) < FURTHEST_BOOK  # type: ignore[operator]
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


class _Lines:
    """The columns that could be lines, and which entry each belongs to."""

    def __init__(
        self,
        table: pl.DataFrame,
        headers: list[Header],
        margin: pl.Series | None,
        unplaced: Unplaced,
    ) -> None:
        self.table, self.margin, self.used = table, margin, set[str]()
        self.favourite = next(
            (n for n in unplaced.names if re.search("(?i)fav", n) and not self._is_line(n)), None
        )
        self.by_market: dict[str, list[Header]] = {"total": [], "handicap": []}
        for header in headers:
            if re.search("(?i)fav", header.name):
                header = header._replace(book="")
            if re.fullmatch(r"(?i)ahc?h?", header.name):
                header = header._replace(
                    market="handicap",
                    book="",
                    selection=None,
                    moment="close" if "c" in header.name.lower() else None,
                )
            market = header.market or ("handicap" if header.says_line else "")
            if (
                market in self.by_market
                and header.selection in (None, "home")
                and self._is_line(header.name)
            ):
                self.by_market[market].append(header)

    def without_prices(self, entries: list[Entry]) -> Iterator[Entry]:
        """In American sports a spread or total with no price is at -110."""
        priced = {entry["market"] for entry in entries}
        for market, sides in (("handicap", ("home", "away")), ("total", ("over", "under"))):
            moments = {
                h.moment for h in self.by_market[market] if not h.book and market not in priced
            }
            for moment in sorted(moments, key=str):
                yield {"book": "", "market": market, "moment": moment} | dict.fromkeys(
                    sides, USUAL_PRICE
                )

    def found_for(self, entry: Entry, prepare: dict[str, str]) -> bool:
        """Give an entry its line, if it needs one and just one column can be that."""
        if entry["market"] not in self.by_market or "line" in entry:
            return True
        options = [h for h in self.by_market[entry["market"]] if h.moment == entry["moment"]]
        own = [h for h in options if h.book == entry["book"]] or [h for h in options if not h.book]
        if entry["market"] == "total":
            # Points scored are always whole, and lines often are not.
            own = [h for h in own if (self._values(h.name) % 1 != 0).any()]
        if len(own) != 1:
            return False
        column = entry["line"] = own[0].name
        if entry["market"] == "handicap" and not self._is_signed(entry, column, prepare):
            return False
        self.used.add(column)
        return True

    def _is_signed(self, entry: Entry, column: str, prepare: dict[str, str]) -> bool:
        """Whether it is clear whose handicap the column is. The results show which way it points."""
        line = self._values(column)
        if line.n_unique() > 3 and ((line <= 0).all() or (line >= 0).all()):
            entry["favourite"] = self.favourite
            return self.favourite is not None
        both = pl.DataFrame({"line": line, "margin": self.margin}).drop_nulls()
        evidence = (
            both.select(pl.corr("line", "margin").fill_nan(0) * pl.len().sqrt()).item()
            if both.height > 1
            else 0
        )
        if evidence > 2:
            entry["line"] = f"home_line_{len(prepare) + 1}"
            prepare[entry["line"]] = f'-"{column}"'
        return abs(evidence) > 2 or Header.of(column).selection == "home"

    def _values(self, column: str) -> pl.Series:
        return numbers(self.table, column, Log(), line=True)

    def _is_line(self, column: str) -> bool:
        line = self._values(column).drop_nulls()
        is_price = (line.abs() >= 100).all() and (line % 1 == 0).all()
        return not is_price and (line * 4 % 1 == 0).sum() > 0.9 * self.table[column].count()
