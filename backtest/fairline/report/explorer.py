"""Every bet of a run and its reasons, packed small enough for one page to hold and query."""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit

from fairline.evidence.inference import TAIL
from fairline.evidence.record import Record
from fairline.evidence.summary import Evidence
from fairline.evidence.verdict import FEWEST_BETS, FEWEST_WEEKS
from fairline.report.formats import plain
from fairline.report.parts import Interactive, Text

BYTES_A_REASON = 4
"""An upper estimate, once packed and encoded."""

_WORDS = ["statistic", "market", "side", "selection", "outcome"]
_NAMES = ["league", "season", "home", "away", "book", "closing_book"]
_DECIMALS = {"line": 2, "odds": 4, "stake": 2, "edge": 4, "clv": 4, "probability": 3}
_DECIMALS |= {"profit": 4, "flat_profit": 4}


class Explorer:
    """The bets that each verdict weighs. All go on the page, whatever else must make way."""

    def __init__(self, results: Record, accounts: Sequence[Evidence]) -> None:
        self._results = results
        bets = pl.concat(_rows(own, number) for number, own in enumerate(accounts))
        order = bets.select(pl.arg_sort_by("kickoff", "match", maintain_order=True)).to_series()
        self._bets = (
            bets.select("strategy", "match")[order]
            .join(_scores(results), on="match", how="left", maintain_order="left")
            .with_columns(fixture=pl.col("match").rle_id())
        )
        degrees = np.arange(1, bets["week"].n_unique())
        portfolios = (n for n, own in enumerate(accounts) if "members" in own.summary)
        facts = {
            "accounts": [plain(own.name) for own in accounts],
            "portfolio": next(portfolios, None),
            "totals": [[len(own.returns), own.summary["profit"]] for own in accounts],
            "studentT": stdtrit(degrees, 1 - TAIL).round(5).tolist(),
            # A log need not say when a bet was placed, and our guess is no fact about it.
            "isTimed": results.manifest["kind"] != "bet_log",
            "fewestBets": FEWEST_BETS,
            "fewestWeeks": FEWEST_WEEKS,
        }
        decimals = _DECIMALS | {"liability_over_stake": 2, "variance": 3}
        # A column at a time, since a sorted copy of a large run's bets would be its peak of memory.
        in_order = (column.gather(order) for column in bets.drop("match"))
        columns = chain(in_order, self._bets.drop("strategy", "match"))
        self.packed = _pack(columns, decimals, facts)

    def part(self, room: int) -> Interactive:
        """With as many reasons as fit in `room` bytes."""
        reasons, first = _reasons(self._results, self._bets, max(0, room) // BYTES_A_REASON)
        data = {"bets": self.packed, "reasons": _pack(reasons, {}, {"firstFixture": first})}
        pointer = Text("Filter and export the bets in report.html.")
        return Interactive("explorer.html", data, [pointer])


def _rows(own: Evidence, number: int) -> pl.DataFrame:
    bets, remarks = own.returns.bets, pl.lit(None, pl.String)
    if "cut_by" in bets.columns:
        cut = "stake cut by " + pl.col("cut_by").cast(pl.String)
        opposite = pl.when("opposite").then(pl.lit("opposite to another bet"))
        remarks = pl.concat_str(opposite, cut, separator=", ", ignore_nulls=True).replace("", None)
    kickoff = pl.col("kickoff").dt.epoch("s") // 60
    return bets.select(
        pl.col("match").cast(pl.Int32),
        pl.col("strategy", *_NAMES, *_WORDS).cast(pl.String).cast(pl.Categorical),
        pl.col(*_DECIMALS).cast(pl.Float64),
        account=pl.lit(number, pl.Int32),
        kickoff=kickoff,
        week=pl.col("week").cast(pl.Int32),
        remarks=remarks.cast(pl.Categorical),
        # Differences that are mostly zero, or mostly the same, take no room.
        minutes_before=kickoff - pl.col("struck_at").dt.epoch("s") // 60,
        liability_over_stake=(pl.col("risked") - pl.col("stake")).cast(pl.Float64),
        variance=pl.Series(own.returns.level_variance) - (pl.col("odds") - 1),
        paired=(
            pl.col("opposes").is_not_null() & (pl.col("market").cast(pl.String) == "double_chance")
        ).cast(pl.Int8),
        staked=(pl.col("risked") > 0).cast(pl.Int8),
    )


def _scores(results: Record) -> pl.DataFrame:
    return results.matches.select(pl.col("match").cast(pl.Int32), "home_score", "away_score")


def _reasons(results: Record, bets: pl.DataFrame, most: int) -> tuple[pl.DataFrame, int]:
    """Those of the latest matches, each match whole, and the first fixture that has them."""
    if results.details is None:
        return pl.DataFrame(), 0
    if not most:
        return pl.DataFrame(), bets.height
    reasons = (
        results.details.with_columns(pl.col("strategy", "name").cast(pl.Categorical))
        .join(bets.lazy().select("strategy", "match", "fixture").unique(), ["strategy", "match"])
        .select("strategy", "name", "fixture", "value")
        .collect()
    )
    if reasons.is_empty():
        return pl.DataFrame(), 0
    first = 0
    if reasons.height > most:
        first = reasons["fixture"].sort(descending=True)[most] + 1
    kept = reasons.filter(pl.col("fixture") >= first).sort("strategy", "name", "fixture")
    # The last byte of each value is beyond the four figures shown, and would not compress.
    values = kept["value"].cast(pl.Float32).to_numpy().view(np.uint32) & np.uint32(0xFFFFFF00)
    return kept.select(
        "strategy",
        "name",
        step=pl.col("fixture").cast(pl.Int32).diff().fill_null(pl.col("fixture")),
        value=pl.Series(values.view(np.float32)),
    ), first


def _pack(frame: Iterable[pl.Series], decimals: dict[str, int], facts: dict[str, Any]) -> str:
    """A line of JSON and then each column's floats, deflated. `unpack` in explorer.js reads it.

    Texts are sent once and numbered. Numbers are scaled to whole ones, and every column is laid
    out first bytes first, then second bytes, since like bytes compress well together.
    """
    columns, planes, rows = [], [], 0
    for series in frame:
        column: dict[str, Any] = {"key": series.name, "scale": 1}
        if series.dtype == pl.Categorical:
            texts = series.drop_nulls().unique().cast(pl.String).sort()
            shown = texts.str.replace_all("_", " ") if series.name in _WORDS else texts
            column["texts"] = [plain(text) for text in shown]
            values = series.cast(pl.Enum(texts)).to_physical().cast(pl.Float64).to_numpy()
        else:
            values = series.cast(pl.Float64).to_numpy()
        if series.name in decimals:
            values = values.round(most := decimals[series.name])
            exact = (n for n in range(most) if not (abs(values.round(n) - values) > 1e-9).any())
            column["scale"] = 10 ** next(exact, most)
            values = np.rint(values * column["scale"]) + 0.0  # Adding zero drops the sign of -0.
        column["width"] = width = 8 if (abs(values) > 2**24).any() else 4
        planes.append(values.astype(f"<f{width}").view(np.uint8).reshape(-1, width).T.tobytes())
        columns.append(column)
        rows = len(series)
    head = json.dumps({**facts, "rows": rows, "columns": columns}).encode()
    deflater = zlib.compressobj(4)
    deflated = [*map(deflater.compress, [head, b"\n", *planes]), deflater.flush()]
    return b64encode(b"".join(deflated)).decode()
