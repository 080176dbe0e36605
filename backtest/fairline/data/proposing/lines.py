"""Which column is the line of a total or a handicap, and whose it is."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from fairline.data.problems import Log
from fairline.data.proposing.headers import Header
from fairline.data.proposing.roles import Unplaced
from fairline.data.reading.cells import numbers

Entry = dict[str, Any]
"""One item of a map's `odds`."""
USUAL_PRICE = -110


def evidence_of_a_link(one: pl.Series, other: pl.Series) -> float:
    """Their correlation, in standard errors."""
    both = pl.DataFrame({"one": one, "other": other}).drop_nulls()
    if both.height < 2:
        return 0.0
    return float(both.select(pl.corr("one", "other").fill_nan(0) * pl.len().sqrt()).item())


class LineColumns:
    """The columns that could be lines, and which entry each belongs to."""

    def __init__(
        self,
        table: pl.DataFrame,
        headers: list[Header],
        margin: pl.Series | None,
        unplaced: Unplaced,
    ) -> None:
        self.table, self.margin, self.used = table, margin, set[str]()
        self.unread_prices = [header for header in headers if self._has_prices(header.name)]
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
        """In American sports a spread or total with no price is at -110. If there is a column
        that may be its price, -110 could flatter it."""
        priced = {entry["market"] for entry in entries}
        for header in self.unread_prices:
            by_side = {None: ["handicap", "total"], "over": ["total"], "under": ["total"]}
            priced |= (
                {header.market} if header.market else {*by_side.get(header.selection, ["handicap"])}
            )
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
        """Whether it is clear whose handicap it is. The results show which way it points."""
        line = self._values(column)
        if line.n_unique() > 3 and ((line <= 0).all() or (line >= 0).all()):
            entry["favourite"] = self.favourite
            return self.favourite is not None
        evidence = 0.0 if self.margin is None else evidence_of_a_link(line, self.margin)
        if evidence > 2:
            entry["line"] = f"home_line_{len(prepare) + 1}"
            prepare[entry["line"]] = f'-"{column}"'
        return abs(evidence) > 2 or Header.of(column).selection == "home"

    def _values(self, column: str) -> pl.Series:
        return numbers(self.table, column, Log(), line=True)

    def _has_prices(self, column: str) -> bool:
        cells = self.table[column].cast(pl.String).drop_nulls()
        is_named = re.search("(?i)odds|price|juice|vig", column) and not self._is_line(column)
        return bool(is_named) or cells.str.contains(r"[-\u2212]1\d\d\b").sum() > 0.3 * len(cells)

    def _is_line(self, column: str) -> bool:
        line = self._values(column).drop_nulls()
        is_price = (line.abs() >= 100).all() and (line % 1 == 0).all()
        return not is_price and (line * 4 % 1 == 0).sum() > 0.9 * self.table[column].count()
