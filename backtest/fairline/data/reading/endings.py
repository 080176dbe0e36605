"""The words with which files say how a match stands, or how it ended."""

import polars as pl

from fairline.data.problems import refuse_first
from fairline.data.reading.cells import BLANKS, FALSE, TRUE, text

# Each is sought in the cell's `words`. German, French, Italian, Spanish and Dutch marks count too.
SHOOTOUT = (
    r"\b(pens?|penalties|penalty|so[wl]?|shoot ?out|a ?p|psc|p ?s ?o|[ni] ?e|n ?p|t ?a ?b|"
    r"d ?c ?r)\b"
)
OVERTIME = (
    r"\b(\d?ot[\dwl]?|aot|a ?e ?t|et|extra ?time|over ?time|extra innings|n ?v|prol|d ?t ?s|"
    rf"pr[oó]rroga)\b|{SHOOTOUT}"
)
VOID = (
    r"postp|abandon|cancel|\bvoid|walk ?over|suspend|interrupt|no contest|award|forfeit|retire|"
    r"dead ?heat|^(w ?o|nc|awd|pp|ppd|pst|p p|ab[dn]|aban|abbr|abg|susp|int|canc?|ret)$"
)
UNFINISHED = (
    r"\b(not?|un|in|non) ?(yet )?(start|play|complet|finish|final)|sched|upcoming|\blive\b|"
    r"progress|pending|half|quarter|period|delay|"
    r"^(ns|tb[ad]|ht|[12]h|q[1-4]|bt|pre|timed|open|false|no?|0)$"
)
FINISHED = (
    rf"\b(final|finished|completed?|played|full ?time|closed|ended|settled|ft)\b|{OVERTIME}|"
    r"^(f|f \d+|fin|end|over|post|done|result|reg|regulation|off|true|y|yes|1)$"
)
IN_REGULATION = r"^(no|not|non|without)\b|^(reg\w*( time)?|rt|normal( time)?|ft|full ?time|final)$"


def words(cell: pl.Expr) -> pl.Expr:
    """In lower case, with single spaces between."""
    return cell.str.to_lowercase().str.replace_all(r"[\W_]+", " ").str.strip_chars()


def says(cell: pl.Expr, pattern: str) -> pl.Expr:
    """Whether a cell has such words, and does not deny them as No OT does."""
    said = words(cell)
    return (said.str.contains(pattern) & ~said.str.contains(r"\b(no|not|without) ")).fill_null(
        False
    )


def looks_like_status(cells: pl.Series) -> bool:
    """Whether most of a column is words for how a match stands."""
    said = cells.cast(pl.String).drop_nulls().to_frame("cell").select(words(pl.col("cell")))["cell"]
    known = said.str.contains(f"{VOID}|{UNFINISHED}|{FINISHED}") & (said.str.len_chars() > 1)
    return 2 * known.sum() > len(said)


def marked(table: pl.DataFrame, column: str, is_over: pl.Series) -> pl.Series:
    """A column that says whether each match went on: in words, by a flag, or in overtimes."""
    over = table.filter(is_over)
    cell = text(column).str.to_lowercase()
    count = cell.cast(pl.Float64, strict=False).fill_nan(None)
    remedy = f"Make a true or false column under `prepare`, such as '\"{column}\" > 3'."
    if over.select((count > 1).sum() > (count <= 1).sum()).item():
        refuse_first(over.filter(count > 1), column, f"may count all the periods. {remedy}")
    is_marked = (
        pl.when(cell.is_null() | cell.is_in([*BLANKS, *FALSE]))
        .then(False)
        .when(count.is_not_null())
        .then(count > 0)
        .when(cell.is_in([*TRUE, "x", "*"]) | says(cell, OVERTIME))
        .then(True)
        .when(words(cell).str.contains(f"{IN_REGULATION}|{VOID}|{UNFINISHED}"))
        .then(False)
    )
    unknown = over.filter(is_marked.is_null())
    refuse_first(
        unknown, column, "does not say if there was overtime. Write OT, SO, true or false."
    )
    return table.select(is_marked.fill_null(False)).to_series()
