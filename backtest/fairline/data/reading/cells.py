"""Cells as numbers, odds, flags and names."""

from __future__ import annotations

from typing import Literal

import polars as pl

from fairline.data.problems import FILE, LINE, Log, refuse_first

OddsFormat = Literal["decimal", "american", "fractional", "auto"]

BLANKS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "\u2013", "\u2014", "\\n"]
NOT_POSTED = ["nl", "off", "otb"]
"""No line, and off the board."""
TRUE = ["true", "yes", "y", "t", "1", "1.0"]
FALSE = ["false", "no", "n", "f", "0", "0.0"]

_WRONG_FORMAT = "looks like {0} odds. In a `table` source, set `odds_format: {0}`."
_LINE_WITH_PRICE = r"^\s*([-+]?[\d.\u00bd]+|pk)\s*(?:\(\s*([^()]+?)\s*\)|([-+]\d{3,}))\s*$"
"""Such as -1.5 (+120), which serves as a line and as a price."""
_COMMA_GROUPS = r"^\s*[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?\s*$"
_POINT_GROUPS = r"^\s*[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?\s*$"
_COMMA_DECIMAL = r"^\s*[-+\u2212]?\d*(\.\d{3})*,\d+([eE][-+]?\d+)?\s*%?\s*$"
_POINT_DECIMAL = r"^\s*[-+\u2212]?\d*(,\d{3})*\.\d+([eE][-+]?\d+)?\s*%?\s*$"


def with_decimal_points(table: pl.DataFrame, comma_separated: bool) -> pl.DataFrame:
    """One file's numbers, with decimal points and no thousands marks.

    1,234 and 1.234 are read like the unmistakable numbers in their column, or else in their file.
    """
    texts = [name for name, kind in table.schema.items() if kind == pl.String]
    if not texts:
        return table
    any_comma = table.select(pl.col(texts).str.contains(",", literal=True).any())
    if not any(column.item() for column in any_comma):
        return table

    def plainly(decimal: str, groups: str) -> dict[str, bool]:
        cells = pl.col(texts)
        sure = cells.str.contains(decimal) & ~cells.str.contains(groups)
        return table.select(sure.any()).row(0, named=True)

    commas, points = plainly(_COMMA_DECIMAL, _COMMA_GROUPS), plainly(_POINT_DECIMAL, _POINT_GROUPS)
    mended = []
    for name in texts:
        cell = pl.col(name)
        if commas[name] or (not points[name] and any(commas.values())):
            number = cell.str.contains(_COMMA_DECIMAL)
            if not any(points.values()):
                number |= cell.str.contains(_POINT_GROUPS)
            plain = cell.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
        elif any_comma[name].item():
            number = cell.str.contains(_COMMA_GROUPS)
            if not (comma_separated or any(points.values())):
                refuse_first(
                    table.filter(number & cell.str.contains(r"^[^,.]*,\d{3}\s*$")),
                    name,
                    "could hold a decimal comma or a thousands mark. Save the file without "
                    "thousands marks and with decimal points.",
                )
            plain = cell.str.replace_all(",", "", literal=True)
        else:
            continue
        mended.append(pl.when(number).then(plain).otherwise(cell).alias(name))
    return table.with_columns(mended)


def text(column: str | pl.Expr) -> pl.Expr:
    """Cells as trimmed text, null where empty."""
    cells = (pl.col(column) if isinstance(column, str) else column).cast(pl.String)
    trimmed = cells.str.strip_chars()
    return pl.when(trimmed != "").then(trimmed)


def tidy_names(cells: pl.Series) -> pl.Series:
    """Names with single spaces and composed accents, so that equal names compare equal."""
    cells = cells.cast(pl.String)
    given = cells.unique().drop_nulls()
    tidy = given.str.normalize("NFC").str.replace_all(r"\s+", " ")
    tidy = tidy.str.replace_all("[\\x00-\\x1f\u200b\ufeff]", "").str.strip_chars()
    return (
        cells
        if tidy.equals(given) and "" not in tidy
        else cells.replace(given, tidy.replace("", None))
    )


def folded(names: pl.Expr) -> pl.Expr:
    """Names without their letter case, accents, spaces and punctuation."""
    marks = "[\u0300-\u036f.'`\u2018\u2019\u2010-\u2015\\s-]"
    return names.str.normalize("NFKD").str.replace_all(marks, "").str.to_lowercase()


def _is_blank(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().str.to_lowercase().is_in(BLANKS + NOT_POSTED).fill_null(True)


def _loose_number(cell: pl.Expr) -> pl.Expr:
    bare = cell.str.normalize("NFKC").str.replace_all(r"^[\s'$£€@]+|[\s$£€%]+$", "")
    signed = bare.str.replace_all("[\u2212\u2013]", "-").str.replace(
        r"^\(([\d.]+)\)$|^([\d.]+)-$", "-${1}${2}"
    )
    ungrouped = signed.str.replace_all(r"(\d)[\s'\u2019](\d{3})", "${1}${2}")
    scale = pl.when(cell.str.contains(r"%\s*$")).then(100).otherwise(1)
    return ungrouped.cast(pl.Float64, strict=False) / scale


def _loose_line(cell: pl.Expr) -> pl.Expr:
    """Also a pick'em, 3\u00bd, o45.5, and a quarter line written as its halves, such as -0.5,-1."""
    cell = pl.coalesce(cell.str.extract(f"(?i){_LINE_WITH_PRICE}", 1), cell)
    cell = cell.str.replace(r"(?i)^\s*(over|under|[ou])\s*([\d.])", "${2}")
    for sign, digits in {"\u00bc": ".25", "\u00bd": ".5", "\u00be": ".75", " 1/2": ".5"}.items():
        cell = cell.str.replace(rf"\s*{sign}\s*$", digits)
    halves = cell.str.extract_groups(r"^\s*([-+]?[\d.]+)\s*[,/]\s*([-+]?[\d.]+)\s*$")
    first, second = (halves.struct[i].cast(pl.Float64, strict=False) for i in (0, 1))
    negative = cell.str.contains("-", literal=True)
    middle = (first.abs() + second.abs()) / pl.when(negative).then(-2).otherwise(2)
    return pl.coalesce(
        _loose_number(cell),
        pl.when((first.abs() - second.abs()).abs() == 0.5).then(middle),
        pl.when(cell.str.contains(r"(?i)^\s*(pk|pick|pick ?'?em|level|scratch)\s*$")).then(0.0),
    )


def _as_numbers(cells: pl.Series, line: bool = False) -> tuple[pl.Series, pl.Series]:
    """The numbers, and the positions of cells that hold something else."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        cells = cells.cast(pl.Float64).fill_nan(None)
    else:
        cells = cells.cast(pl.String)
    values = cells.cast(pl.Float64, strict=False)
    odd = (cells.is_not_null() & ~values.is_finite().fill_null(False)).arg_true()
    if odd.is_empty():
        return values, odd
    rest = cells.gather(odd).cast(pl.String)
    loose = (_loose_line if line else _loose_number)(pl.first())
    second = rest.to_frame().select(pl.when(loose.is_finite()).then(loose)).to_series()
    return values.scatter(odd, second), odd.filter(second.is_null() & ~_is_blank(rest))


def numbers(table: pl.DataFrame, column: str, log: Log, *, line: bool = False) -> pl.Series:
    """A column as Float64. A cell that holds something else is recorded and left empty."""
    values, bad = _as_numbers(table[column], line)
    if len(bad):
        detail = pl.format("{}: {}", pl.lit(column), pl.col(column).cast(pl.String).str.head(60))
        log.add(table[[FILE, LINE, column]][bad], "value", "not a number", detail)
    return values


def decimal_odds(table: pl.DataFrame, column: str, form: OddsFormat, log: Log) -> pl.Series:
    """A column of odds, as decimal odds. Impossible American odds become 0, for the screen.

    A cell that can be read in only one way, such as 5/2 or evens, is read so in any format.
    """
    given, typed = table[column].cast(pl.Float64, strict=False), None
    if given.is_finite().sum() < table[column].count():
        given, typed = _typed_odds(table, column, form, log)
    is_american = given <= -100
    if form == "auto":
        is_large = given.abs() >= 100
        form = "american" if 2 * is_large.sum() > (given != 0).sum() else "decimal"
    if form == "american":
        if (small := given.is_between(1, 99)).sum() > max(1, given.count() / 2):
            refuse_first(table.filter(small), column, _WRONG_FORMAT.format("decimal"))
        odds = _from_american(given)
    elif form == "decimal":
        if is_american.any() and 3 * given.is_between(1, 99).sum() < given.count():
            refuse_first(table.filter(is_american), column, _WRONG_FORMAT.format("american"))
        if typed is not None and typed.count() > given.count():
            # Among fractions, 3 may be 3/1.
            refuse_first(table.filter(given % 1 == 0), column, _WRONG_FORMAT.format("fractional"))
        if table[column].dtype == pl.String and (given >= 100).any():
            is_american |= table[column].str.contains(r"^\s*\+\d{3,}\s*$")
        odds = _from_american(given).zip_with(is_american, given) if is_american.any() else given
    else:
        odds = given + 1
    return odds if typed is None else odds.fill_null(typed)


def _typed_odds(
    table: pl.DataFrame, column: str, form: OddsFormat, log: Log
) -> tuple[pl.Series, pl.Series]:
    """The cells that are numbers; and as decimal odds, those that are fractions or evens."""
    cell = text(column).str.to_lowercase()
    parts = cell.str.extract_groups(_LINE_WITH_PRICE)
    cell = pl.coalesce(parts.struct[1], parts.struct[2], cell)
    cells = table.select(FILE, LINE, cell.alias(column))
    # Among decimals, 2-10 may be a date that a spreadsheet made of 2.10.
    between = "[-/]|to" if form == "fractional" else "/|to"
    parts = pl.col(column).str.extract_groups(rf"^@?\s*([\d.]+)\s*(?:{between})\s*([1-9]\d*)$")
    ratio = parts.struct[0].cast(pl.Float64, strict=False) / parts.struct[1].cast(pl.Float64)
    evens = pl.col(column).str.contains(r"^ev(s|en|ens)?( money)?$")
    typed = cells.select(1 + pl.when(evens).then(1.0).otherwise(ratio)).to_series()
    rest = cells.with_columns(pl.when(typed.is_null()).then(column).alias(column))
    return numbers(rest, column, log), typed


def _from_american(given: pl.Series) -> pl.Series:
    price = pl.lit(given)
    decimal = pl.when(price >= 100).then(1 + price / 100).when(price <= -100).then(1 - 100 / price)
    return pl.select(decimal.otherwise(price * 0)).to_series()


def flags(table: pl.DataFrame, column: str) -> pl.Series:
    """A column of yes and no, however spelt."""
    word = text(column).str.to_lowercase()
    unknown = table.filter(~word.is_in(TRUE + FALSE + BLANKS))
    refuse_first(unknown, column, "is neither true nor false. Use true and false, or 1 and 0.")
    return table.select(pl.when(~word.is_in(BLANKS)).then(word.is_in(TRUE))).to_series()


def inferred(cells: pl.Series) -> pl.Series:
    """Text as whole numbers, numbers or booleans if every filled cell is one; else as text."""
    if cells.dtype != pl.String:
        return cells.fill_nan(None) if cells.dtype.is_float() else cells
    if _as_numbers(cells.drop_nulls().head(50))[1].is_empty():
        values, bad = _as_numbers(cells)
        if bad.is_empty():
            if (values.head(50) % 1 != 0).any():
                return values
            whole = cells.str.strip_chars().cast(pl.Int64, strict=False)
            return whole if whole.null_count() == values.null_count() < len(cells) else values
    trimmed = cells.to_frame("cell").select(text("cell").alias(cells.name)).to_series()
    if trimmed.drop_nulls().unique().str.to_lowercase().is_in(["true", "false", *BLANKS]).all():
        words = trimmed.str.to_lowercase()
        return words.replace_strict({"true": True, "false": False}, default=None)
    return trimmed.replace(["NA", "N/A", "#N/A", "NaN", "NULL", "null"], None)


def mostly_numbers(table: pl.DataFrame, column: str, log: Log) -> pl.Series:
    """As `inferred`, but a few stray words among numbers are recorded and left empty."""
    cells = inferred(table[column])
    if (
        cells.dtype == pl.String
        and cells.cast(pl.Float64, strict=False).count() > 0.9 * cells.count()
    ):
        return numbers(table, column, log)
    return cells
