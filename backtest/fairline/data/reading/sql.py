"""Users' SQL expressions, held to one row at a time so that none can look into the future."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Annotated

import polars as pl
from pydantic import AfterValidator

from fairline.errors import FairlineError, suggest

MOST_CHARACTERS = 2_000
MOST_BRACKETS = 100

_FUNCTIONS = """abs ceil ceiling floor round sign sqrt cbrt exp ln log log2 log10 log1p pow power
mod div pi sin cos tan asin acos atan atan2 greatest least coalesce ifnull nullif if cast try_cast
lower upper initcap length trim ltrim rtrim left right substr substring replace concat concat_ws
starts_with ends_with strpos split_part regexp_like date date_part extract strftime strptime"""
_OPERATORS = "and or not in when then else case between like ilike is"


def _row_wise(sql: str) -> str:
    if len(sql) > MOST_CHARACTERS or sql.count("(") > MOST_BRACKETS:
        raise ValueError(
            f"the expression is too long: the limit is {MOST_CHARACTERS:,} characters and "
            f"{MOST_BRACKETS} pairs of brackets."
        )
    bare = re.sub(r"""'[^']*'|"[^"]*"|`[^`]*`""", " quoted ", sql.lower())
    if found := re.search(r"\b(select|over)\b|--|/\*|[;\\$]", bare):
        raise ValueError(f"'{found[0]}' is not allowed: an expression may use only its own row.")
    for name in re.findall(r"(\w+)\s*\(", bare):
        if name not in _FUNCTIONS.split() + _OPERATORS.split():
            raise ValueError(
                f"'{name}' is not a function of one row. {suggest(name, _FUNCTIONS.split())}"
            )
    return sql


RowSql = Annotated[str, AfterValidator(_row_wise)]


def evaluate(table: pl.DataFrame, sql: str, where: str) -> pl.Series:
    """The value of an expression on each row. `where` is its key in the config."""
    try:
        for name in inputs(sql):
            if name not in table.columns:
                known = [column for column in table.columns if not column.startswith("_")]
                raise FairlineError(f"{where}: there is no column '{name}'. {suggest(name, known)}")
        values = table.with_columns(_value=pl.sql_expr(sql))["_value"]
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise FairlineError(f"{where}: {cause}. Correct the SQL expression.") from None
    return (
        values.set(~values.is_finite().fill_null(True), None) if values.dtype.is_float() else values
    )


def inputs(sql: str) -> list[str]:
    """The columns that an expression reads."""
    try:
        expression = pl.sql_expr(sql).meta
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise FairlineError(f"data: cannot read the SQL `{sql}`: {cause}.") from None
    if expression.has_multiple_outputs():
        raise FairlineError(f"data: the SQL `{sql}` must name each column that it reads.")
    return expression.root_names()


def with_derived(table: pl.DataFrame, columns: Mapping[str, str], where: str) -> pl.DataFrame:
    """`table` with each new column in turn, so that a later one can use an earlier one."""
    for name, sql in columns.items():
        table = table.with_columns(evaluate(table, sql, f"{where}.{name}").alias(name))
    return table
