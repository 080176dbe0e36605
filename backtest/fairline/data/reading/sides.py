"""Which side a cell names, and matches whose sides must change places."""

import hashlib
import re

import polars as pl

from fairline.data.matches import SIDES
from fairline.data.problems import ROW, refuse_first
from fairline.data.quotes import QuoteTables, by_market, selections_in
from fairline.data.reading.cells import BLANKS, FALSE, TRUE, folded, text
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
LONGEST_CODE = 4


def side_chosen(table: pl.DataFrame, column: str, home: str, away: str) -> pl.Series:
    """`side_named` for a winner or a favourite, which a file may also give as A or B, or as 1 or 0.

    Those mean different things in different files, so the headers must say what.
    """
    cell = text(column).str.to_lowercase()
    is_name = pl.any_horizontal(cell == text(side).str.to_lowercase() for side in (home, away))
    coded = table.filter(~cell.is_in(BLANKS), ~is_name.fill_null(False))
    is_code = cell.is_in([*TRUE, *FALSE, "2", "2.0", "-1", "-1.0", "a", "b"])
    if 2 * coded.filter(is_code).height <= table.filter(~cell.is_in(BLANKS)).height:
        return side_named(table, column, home, away)
    marks = {side: _marks(name) for side, name in zip(SIDES, (home, away), strict=True)}
    codes = set(coded.select(cell.unique()).to_series())
    meant: dict[str, str] = {}
    if "b" in codes or ("a" in codes and "h" not in codes):
        meant = {mark: side for side in SIDES for mark in marks[side] & {"a", "b"}}
        meant = meant if "b" in meant else {}
    for side, other in (SIDES, SIDES[::-1]):
        own = {side, *marks[side]} - {other, *marks[other]}
        asks = {other, *marks[other]}.isdisjoint(_marks(column) - own) and own & _marks(column)
        if asks and codes <= {*TRUE, *FALSE} and _marks(column).isdisjoint({"loss", "lost"}):
            meant = dict.fromkeys(TRUE, side) | dict.fromkeys(FALSE, other)
    unclear = [*{"b", "true", "yes", "-1", "-1.0", *FALSE} - meant.keys()]
    refuse_first(
        coded.filter(cell.is_in(unclear)),
        column,
        "is a code that could mean either side, or a draw. Under `prepare`, make a column that "
        f"says home, away or draw: CASE WHEN \"{column}\" = ... THEN 'home' ... END.",
    )
    by_code = table.select(cell.replace_strict(meant, default=None, return_dtype=pl.String))
    return by_code.to_series().fill_null(side_named(table, column, home, away))


def _marks(header: str) -> set[str]:
    """Its words that can stand for a side, as the A of Fighter A does, or turn that around."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d", header)
    return {word.lower() for word in words} & {*SIDES, *"ab12", "red", "blue", "loss", "lost"}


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
    given = table.select(cell=text(column), home=text(home), away=text(away))
    cells = pl.DataFrame([_respelt(names, folded(pl.first())) for names in given])
    by_name = [pl.when(pl.col("cell") == pl.col(side)).then(pl.lit(side)) for side in SIDES]
    by_word = pl.col("cell").replace_strict(words, default=None, return_dtype=pl.String)
    sides = cells.select(pl.coalesce(*by_name, by_word)).to_series()
    rest = cells.select(pl.all_horizontal(pl.all().is_not_null()) & sides.is_null()).to_series()
    if not rest.any():
        return sides
    first_letters = pl.first().str.to_lowercase().str.replace_all(r"(\w)\w*\W*", "${1}")
    initials = {f"{side}_initials": _respelt(given[side], first_letters) for side in SIDES}
    return sides.scatter(rest.arg_true(), _by_code(cells.with_columns(**initials).filter(rest)))


def _respelt(names: pl.Series, spelling: pl.Expr) -> pl.Series:
    """Worked out once for each name, as a file has few names and many rows."""
    distinct = names.unique().drop_nulls()
    return names.replace(distinct, distinct.to_frame().select(spelling).to_series())


def _by_code(rows: pl.DataFrame) -> pl.Series:
    """A code is the team that has it against many opponents, or else the one spelt most like it."""
    meetings = pl.concat(
        [rows.select("cell", team=one, other=other) for one, other in (SIDES, SIDES[::-1])]
    )
    opponents = meetings.unique().group_by("cell", "team").agg(met=pl.len())
    opponents = opponents.with_columns(teams=pl.len().over("cell"))
    for side in SIDES:
        own = opponents.select(
            "cell", "teams", pl.col("team").alias(side), pl.col("met").alias(f"{side}_met")
        )
        rows = rows.drop("teams", strict=False).join(own, ["cell", side], maintain_order="left")

    def is_regular(side: str, other: str) -> pl.Expr:
        met, others_met = pl.col(f"{side}_met"), pl.col(f"{other}_met")
        is_most = met > pl.max_horizontal(2 * others_met, pl.col("teams") / 5)
        return is_most & (others_met <= MOST_NAMES_OF_A_CLUB)

    def the_greater(home: pl.Expr, away: pl.Expr) -> pl.Expr:
        return pl.when(home > away).then(pl.lit("home")).when(away > home).then(pl.lit("away"))

    by_use = the_greater(is_regular("home", "away"), is_regular("away", "home"))
    sides = rows.select(pl.coalesce(by_use, the_greater(*map(_likeness, SIDES)))).to_series()
    unlike = rows.select(sides.is_null() & (_likeness("home") == 0)).to_series().arg_true()
    loosely = rows[unlike].select("cell", *SIDES, "home_met", "away_met").rows()
    return sides.scatter(unlike, pl.Series([_by_letters(*row) for row in loosely], dtype=pl.String))


def _likeness(side: str) -> pl.Expr:
    """2 if the cell or the name starts the other, and 1 if the cell is a part of the name.

    A code's few letters fit many names, so for it every likeness is 1, and two of them are a tie.
    """
    cell, name = pl.col("cell"), pl.col(side)
    length = cell.str.len_chars()
    starts = (name.str.starts_with(cell) & (length > 2)) | cell.str.starts_with(name)
    is_part = name.str.contains(cell, literal=True) & (length > 3)
    is_initials = pl.col(f"{side}_initials").str.starts_with(cell) & (length > 1)
    is_alike = (starts | is_part | is_initials).cast(pl.Int8)
    return is_alike + (starts & (length > LONGEST_CODE)).cast(pl.Int8)


def _by_letters(cell: str, home: str, away: str, home_met: int, away_met: int) -> str | None:
    """The one side whose name has the cell's letters in order. LAR is in Los Angeles Chargers, so
    a code must also go with that side against more opponents."""

    def fits(name: str) -> bool:
        letters = iter(name)
        return cell[:1] == name[:1] and all(letter in letters for letter in cell)

    if fits(home) == fits(away):
        return None
    side, lead = ("home", home_met - away_met) if fits(home) else ("away", away_met - home_met)
    return side if len(cell) > LONGEST_CODE or lead > 0 else None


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
