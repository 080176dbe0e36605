"""Which side a cell names, and matches whose sides must change places."""

import hashlib
import re

import polars as pl

from fairline.data.matches import SIDES
from fairline.data.problems import ROW
from fairline.data.quotes import QuoteTables, by_market, selections_in
from fairline.data.reading.cells import folded, text
from fairline.markets.kinds import MARKETS, turned_name

# fmt: off
SIDE_WORDS = {
    **dict.fromkeys(("home", "h", "1", "10", "homewin", "hometeam", "host"), "home"),
    **dict.fromkeys(("away", "a", "2", "20", "awaywin", "awayteam", "visitor", "road"), "away"),
    **dict.fromkeys(("draw", "d", "x", "tie", "tied", "thedraw", "pick", "pk", "pickem"), "draw"),
    **dict.fromkeys(("nc", "nocontest", "noresult", "void", "overturned", "abandoned"), "void"),
}
# fmt: on
"""By `folded` spelling, in which 1.0 is 10."""
MOST_NAMES_OF_A_CLUB = 4


def side_named(table: pl.DataFrame, column: str, home: str, away: str) -> pl.Series:
    """For each row: home, away, draw or void; null if the cell is blank or names neither side.

    A cell may be a team's name, a word such as `home` or `Red`, or a team's code or short name.
    """
    words = SIDE_WORDS | {
        colour: side
        for side, name in zip(SIDES, (home, away), strict=True)
        for colour in ("red", "blue")
        if re.search(f"{colour}|^{colour[0]}[_ ]", name.lower())
    }
    cells = table.select(
        cell=folded(text(column)), home=folded(text(home)), away=folded(text(away))
    )
    by_name = [pl.when(pl.col("cell") == pl.col(side)).then(pl.lit(side)) for side in SIDES]
    by_word = pl.col("cell").replace_strict(words, default=None, return_dtype=pl.String)
    sides = cells.select(pl.coalesce(*by_name, by_word)).to_series()
    rest = cells.filter(sides.is_null()).drop_nulls().unique()
    if rest.is_empty():
        return sides
    found = cells.join(_by_code(rest), cells.columns, "left", maintain_order="left")["side"]
    return sides.fill_null(found)


def _by_code(rows: pl.DataFrame) -> pl.DataFrame:
    """A code is the team that has it against many opponents, or else the one spelt most like it."""
    meetings = pl.concat(
        [rows.select("cell", team=one, other=other) for one, other in (SIDES, SIDES[::-1])]
    )
    opponents = meetings.group_by("cell", "team").agg(pl.col("other").n_unique())
    count = {(cell, team): others for cell, team, others in opponents.rows()}
    teams = dict(opponents["cell"].value_counts().rows())

    def claim(cell: str, team: str, other: str) -> tuple[bool, int]:
        is_regular = count[cell, team] > max(2 * count[cell, other], teams[cell] / 5)
        return is_regular and count[cell, other] <= MOST_NAMES_OF_A_CLUB, _likeness(cell, team)

    claims = [
        (claim(cell, home, away), claim(cell, away, home)) for cell, home, away in rows.rows()
    ]
    sides = [None if home == away else SIDES[away > home] for home, away in claims]
    return rows.with_columns(side=pl.Series(sides, dtype=pl.String))


def _likeness(short: str, name: str) -> int:
    """3 if one starts the other, 2 if it is a part, 1 if its letters come in order."""
    if name.startswith(short) or short.startswith(name):
        return 3
    if len(short) > 3 and short in name:
        return 2
    letters = iter(name)
    return int(short[:1] == name[:1] and all(letter in letters for letter in short))


def in_random_order(first: pl.Series, second: pl.Series, days: pl.Series) -> pl.Series:
    """Whether to turn each match: a coin toss on the date and names, but not on their order."""

    def lot(name: object, day: object) -> bytes:
        return hashlib.sha256(f"{day} {name}".casefold().encode()).digest()

    matches = zip(first, second, days.cast(pl.String), strict=True)
    return pl.Series([lot(b, day) < lot(a, day) for a, b, day in matches], dtype=pl.Boolean)


def turned_rows(rows: pl.DataFrame, turn: pl.Series) -> pl.DataFrame:
    """With each `home` column and its `away` twin swapped, where `turn` is true."""
    twins = {name: turned_name(name) for name in rows.columns}
    return rows.with_columns(
        pl.when(turn).then(twin).otherwise(name).alias(name)
        for name, twin in twins.items()
        if twin != name and twin in twins
    )


def turn_quotes(quotes: QuoteTables, rows: pl.Series) -> None:
    """Put the quotes of these `ROW`s as they are seen from the other side."""
    if rows.is_empty():
        return
    parts = []
    for key in list(quotes):
        table, market = quotes.pop(key), MARKETS[key.market]
        turn = table[ROW].is_in(rows.implode())
        turned = table.filter(turn).rename({n: market.turned(n) for n in selections_in(table)})
        turned = turned.with_columns(pl.col("line") * market.line_sign("away"))
        parts += [
            (key, table.filter(~turn)),
            (key._replace(market=turned_name(key.market)), turned),
        ]
    quotes.update(by_market(parts))
